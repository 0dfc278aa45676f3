"""Plans as plain values, for JSON."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rtqa.arrays import Floats
from rtqa.dicom.plans.aperture import Aperture
from rtqa.dicom.plans.control_points import STILL, ControlPoints
from rtqa.dicom.plans.mlc import mlc_label
from rtqa.dicom.plans.model import Beam, Plan
from rtqa.errors import InputError


def plan_record(plan: Plan) -> dict[str, Any]:
    return {
        "label": plan.label,
        "name": plan.name,
        "approval": plan.approval,
        "planning_system": plan.planning_system,
        "uid": plan.uid,
        "structure_set_uid": plan.structure_set_uid,
        "frame_of_reference_uid": plan.frame_of_reference_uid,
        "supported": plan.supported,
        "reason": plan.reason,
        "notes": list(plan.notes),
        "prescriptions": [
            asdict(each) | {"point_xyz_mm": _listed(each.point_xyz_mm)}
            for each in plan.prescriptions
        ],
        "fraction_groups": [
            asdict(group)
            | {
                "beams": [
                    {"number": beam.number, "mu": each.mu, "dose_gy": each.dose_gy}
                    for beam in plan.beams
                    for each in beam.deliveries
                    if each.group.number == group.number
                ]
            }
            for group in plan.fraction_groups
        ],
        "beams": [_beam_record(beam) for beam in plan.beams],
    }


def beam_motion_record(beam: Beam) -> dict[str, Any]:
    """A beam's angles, jaws and leaves, one entry per control point, to 0.01 mm.

    Angles are unwrapped, so that everything can be interpolated linearly.
    """
    points = beam.points
    if points is None:
        raise InputError(f"Beam {beam.number} has no control points to show. {beam.reason or ''}")
    apertures = [points.aperture(index) for index in range(len(points)) if points.is_bounded]
    ever_open = Aperture(np.vstack([np.empty((0, 4)), *(each.rectangles_mm for each in apertures)]))
    return {
        "number": beam.number,
        "mu": beam.mu,
        "weight": _rounded(points.weight, 6),
        "gantry_deg": _rounded(points.gantry_deg),
        "collimator_deg": _rounded(points.collimator_deg),
        "couch_deg": _rounded(points.couch_deg),
        "jaws_x_mm": _rounded(points.jaws_x_mm),
        "jaws_y_mm": _rounded(points.jaws_y_mm),
        "layers": [
            {
                "travel": layer.travel,
                "boundaries_mm": _rounded(layer.boundaries_mm),
                "positions_mm": _rounded(layer.positions_mm),
            }
            for layer in points.layers
        ],
        "area_mm2": [round(each.area_mm2, 1) for each in apertures] or None,
        "bounds_mm": ever_open.bounds_mm and _rounded(np.array(ever_open.bounds_mm)),
    }


def _beam_record(beam: Beam) -> dict[str, Any]:
    points = beam.points
    rate = points.dose_rate_mu_min if points else None
    return {
        "number": beam.number,
        "name": beam.name,
        "purpose": beam.purpose,
        "mu": beam.mu,
        "course_mu": beam.course_mu,
        "supported": beam.supported,
        "reason": beam.reason,
        "notes": list(beam.notes),
        "machine_name": beam.machine_name,
        "radiation": beam.radiation,
        "energy_mv": beam.energy_mv,
        "energy_label": beam.energy_label,
        "fluence_mode": beam.fluence_mode,
        "fff": beam.fff,
        "technique": beam.technique,
        "mlc": beam.mlc,
        "mlc_label": mlc_label(points.layers) if points else None,
        "control_points": len(points) if points else None,
        "gantry_start_deg": _angle(points.gantry_deg[0]) if points else None,
        "gantry_stop_deg": _angle(points.gantry_deg[-1]) if points else None,
        "gantry_travel_deg": _rounded(np.array(points.gantry_travel_deg)) if points else None,
        "gantry_direction": _direction(points) if points else None,
        "collimator_deg": _angle(points.collimator_deg[0]) if points else None,
        "couch_deg": _angle(points.couch_deg[0]) if points else None,
        "eccentric_deg": beam.eccentric_deg,
        "pitch_deg": beam.pitch_deg,
        "roll_deg": beam.roll_deg,
        "dose_rate_mu_min": None if rate is None else float(rate.max()),
        "sad_mm": beam.sad_mm,
        "isocentre_xyz_mm": _listed(beam.isocentre_xyz_mm),
        "patient_position": beam.patient_position,
        "boluses": [asdict(each) for each in beam.boluses],
    }


def _direction(points: ControlPoints) -> str | None:
    step_deg = np.diff(points.gantry_deg)
    turns = (bool((step_deg > STILL).any()), bool((step_deg < -STILL).any()))
    return {(True, False): "CW", (False, True): "CCW", (True, True): "both"}.get(turns)


def _angle(angle_deg: float) -> float | None:
    return None if np.isnan(angle_deg) else round(round(float(angle_deg), 2) % 360, 2)


def _rounded(values: Floats | None, decimals: int = 2) -> Any:
    if values is None or np.isnan(values).any():
        return None
    return (values.round(decimals) + 0.0).tolist()


def _listed(point: tuple[float, float, float] | None) -> list[float] | None:
    return None if point is None else list(point)
