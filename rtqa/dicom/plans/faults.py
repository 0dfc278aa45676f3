"""What a treatment beam must have to be calculated, whether it was read or built."""

from collections.abc import Iterator

import numpy as np

from rtqa.dicom.plans.control_points import ControlPoints
from rtqa.dicom.plans.model import Beam
from rtqa.geometry.machine import PATIENT_POSITIONS

_CROSSING_MM = 0.011  # positions rounded to 0.01 mm can cross by that much
_WIDEST_SWEEP_DEG = 400  # no gantry, collimator or couch turns much more than once round
_FARTHEST_EDGE_MM = 1000


def beam_faults(beam: Beam) -> Iterator[str]:
    if not beam.deliveries:
        yield "No fraction group gives this beam's MU."
    for each in beam.deliveries:
        if each.mu is None:
            yield f"Fraction group {each.group.number} gives no MU for this beam."
        elif not each.mu >= 0:
            yield f"Fraction group {each.group.number} gives this beam {each.mu:g} MU."
    if not beam.patient_position:
        yield "The patient's position is not given."
    elif beam.patient_position not in PATIENT_POSITIONS:
        yield f"The patient position {beam.patient_position} is not supported."
    if not (beam.sad_mm or 0) > 0:
        yield "The source-axis distance is not given."
    if not (beam.energy_mv or 0) > 0:
        yield "The energy is not given."
    if beam.isocentre_xyz_mm is None:
        yield "The isocentre is not given."
    if beam.points is not None:
        yield from _weight_faults(beam.points, is_empty=beam.course_mu == 0)
        yield from _angle_faults(beam.points)
        yield from _edge_faults(beam.points)


def _weight_faults(points: ControlPoints, *, is_empty: bool) -> Iterator[str]:
    weight = points.weight
    falls = np.flatnonzero(np.diff(weight) < 0)
    if len(points) < 2:
        yield "The beam has only one control point."
    elif np.isnan(weight).any():
        yield "A control point has no cumulative weight."
    elif falls.size:
        yield f"The cumulative weight falls at control point {falls[0] + 1}."
    elif abs(weight[0]) > 1e-6:
        yield "The cumulative weight does not start at zero."
    elif abs(weight[-1] - 1) > 1e-6 and not is_empty:
        yield "The cumulative weight does not rise to its final value."


def _angle_faults(points: ControlPoints) -> Iterator[str]:
    for axis in ("gantry", "collimator", "couch"):
        angle_deg = getattr(points, f"{axis}_deg")
        if np.isnan(angle_deg).any():
            yield f"The first control point gives no {axis} angle."
        elif np.ptp(angle_deg) > _WIDEST_SWEEP_DEG:
            yield (
                f"The {axis} would turn through {np.ptp(angle_deg):.0f}°: "
                "its direction of rotation contradicts its angles."
            )


def _edge_faults(points: ControlPoints) -> Iterator[str]:
    if not points.is_bounded:
        yield "No jaws or leaves limit the field on every side."
    if not (np.abs(points.edges_mm) < _FARTHEST_EDGE_MM).all():
        yield "A jaw or leaf is a metre or more from the beam's axis."
    for name, jaws_mm in (("X", points.jaws_x_mm), ("Y", points.jaws_y_mm)):
        if jaws_mm is not None and (crossed := np.diff(jaws_mm)[:, 0] < -_CROSSING_MM).any():
            yield f"The {name} jaws cross at control point {crossed.argmax()}."
    for layer in points.layers:
        overlap_mm = layer.positions_mm[:, 0] - layer.positions_mm[:, 1]
        for index, pair in np.argwhere(overlap_mm > _CROSSING_MM)[:1]:
            yield (
                f"Leaf pair {pair + 1} crosses by {overlap_mm[index, pair]:.3g} mm "
                f"at control point {index}."
            )
