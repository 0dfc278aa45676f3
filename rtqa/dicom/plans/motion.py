"""Reading a beam's control points: weights, angles and their directions of travel."""

import numpy as np
from pydicom import Dataset

from rtqa.arrays import Floats
from rtqa.dicom.plans.control_points import STILL, ControlPoints
from rtqa.dicom.plans.devices import read_devices
from rtqa.dicom.plans.elements import held
from rtqa.dicom.plans.findings import Findings
from rtqa.dicom.values import Unusable, integer, number, text

# Each axis's keyword, and the direction in which its angle grows. DICOM sees the gantry from the
# isocentre, the collimator from the source and the couch from above.
AXES = {
    "gantry": ("Gantry", "CW"),
    "collimator": ("BeamLimitingDevice", "CC"),
    "couch": ("PatientSupport", "CC"),
}
_WEIGHT_ROUNDING = 1e-4  # of the final weight
_SHORT_STEP_DEG = 10  # up to this, a step without a direction can only mean the short way round


def read_points(beam: Dataset, points: list[Dataset], found: Findings) -> ControlPoints:
    _check_listing(beam, points, found)
    weight = _weights(beam, points, found)
    is_dynamic = text(beam, "BeamType") != "STATIC"
    angles_deg = {axis: _angles(points, axis, weight, is_dynamic, found) for axis in AXES}
    is_ion = "IonControlPointSequence" in beam
    jaws_x_mm, jaws_y_mm, layers = (None, None, ()) if is_ion else read_devices(beam, points)
    dose_rate = held(points, "DoseRateSet")[:, 0]
    return ControlPoints(
        weight=weight,
        gantry_deg=angles_deg["gantry"],
        collimator_deg=angles_deg["collimator"],
        couch_deg=angles_deg["couch"],
        jaws_x_mm=jaws_x_mm,
        jaws_y_mm=jaws_y_mm,
        layers=layers,
        dose_rate_mu_min=None if np.isnan(dose_rate).any() else dose_rate,
    )


def _check_listing(beam: Dataset, points: list[Dataset], found: Findings) -> None:
    stated = integer(beam, "NumberOfControlPoints")
    if stated is not None and stated != len(points):
        found.problems.append(
            f"The beam should have {stated} control points but has {len(points)}."
        )
    if (np.diff(held(points, "ControlPointIndex")[:, 0]) < 0).any():
        found.problems.append("The control points are out of order.")


def _weights(beam: Dataset, points: list[Dataset], found: Findings) -> Floats:
    weight = np.array([number(each, "CumulativeMetersetWeight") for each in points], np.float64)
    final = number(beam, "FinalCumulativeMetersetWeight")
    if not weight[-1] > 0:
        return np.where(np.isnan(weight).any(), np.nan, weight)
    if final is not None and abs(weight[-1] - final) > _WEIGHT_ROUNDING * weight[-1]:
        found.problems.append(
            f"The last cumulative weight is {weight[-1]:g}, but the final weight is {final:g}."
        )
    weight /= weight[-1]
    rising = np.minimum(np.maximum.accumulate(weight), 1)
    return rising if np.abs(rising - weight).max() < 1e-6 else weight


def _angles(
    points: list[Dataset], axis: str, weight: Floats, is_dynamic: bool, found: Findings
) -> Floats:
    """Unwrapped by the directions stated, as DICOM PS3.3 C.8.8.14.8 has them."""
    keyword, growing = AXES[axis]
    angle_deg = held(points, f"{keyword}Angle")[:, 0]
    signs = {"CW": -1.0, "CC": -1.0, "NONE": 0.0} | {growing: 1.0}
    signs["CCW"] = signs["CC"]
    sign = np.zeros(len(points) - 1)
    for index, point in enumerate(points[:-1]):
        direction = text(point, f"{keyword}RotationDirection")
        if direction and direction not in signs:
            raise Unusable(f"'{direction}' is not a direction for the {axis} to turn in.")
        sign[index] = signs[direction] if direction else sign[index - 1]

    shortest_deg = (np.diff(angle_deg) + 180) % 360 - 180
    moves = np.abs(shortest_deg) > STILL
    beam_on = np.diff(weight) > 0
    step_deg = np.where(moves & (sign * shortest_deg < 0), shortest_deg + 360 * sign, shortest_deg)

    undirected = moves & beam_on & (sign == 0)
    if (np.abs(step_deg[undirected]) > _SHORT_STEP_DEG).any():
        found.problems.append(f"The {axis} angle changes, but no direction of rotation is given.")
    elif undirected.any():
        found.notes.append(f"The {axis} has no direction of rotation: it is taken the short way.")

    # An unchanged angle with a direction is a full turn by the standard. Planning systems also
    # leave the direction standing while an arc pauses, which is no turn at all.
    full_turn = ~moves & beam_on & (sign != 0) & np.isfinite(shortest_deg)
    if is_dynamic and full_turn.any():
        if axis == "gantry" and len(points) == 2:
            step_deg = 360 * sign
        else:
            found.notes.append(
                f"The {axis} has a direction of rotation where its angle does not change: "
                "it is taken to stand still there."
            )
    return angle_deg[0] % 360 + np.concatenate([[0], np.cumsum(step_deg)])
