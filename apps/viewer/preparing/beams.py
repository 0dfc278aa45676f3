"""Beams for the beam's-eye view."""

import json
from typing import Any

import numpy as np

from rtqa.dicom.plans import Beam, ControlPoints, Plan, beam_motion_record, plan_record
from rtqa.errors import InputError

FRAME_STEP_DEG = 2.0  # the browser blends the frames either side, which is then exact to 0.02%


def described(plan: Plan) -> list[dict[str, Any]]:
    return [
        {
            "label": " · ".join(filter(None, [f"Beam {beam.number}", beam.name])),
            "about": _about(record),
            "is_treatment": beam.purpose == "treatment",
            "control_points": record["control_points"] if _is_drawn(beam) else None,
            "remarks": _remarks(beam),
        }
        for beam, record in zip(plan.beams, plan_record(plan)["beams"], strict=True)
    ]


def beam_record(beam: Beam) -> bytes:
    if not (beam.points and _is_drawn(beam)):
        return b"{}"
    record = {"motion": beam_motion_record(beam), "frames": _frames(beam, beam.points)}
    return json.dumps(record, separators=(",", ":"), allow_nan=False).encode()


def _is_drawn(beam: Beam) -> bool:
    points = beam.points
    if not points:
        return False
    limits = [points.jaws_x_mm, points.jaws_y_mm, *(each.positions_mm for each in points.layers)]
    stated = [each for each in limits if each is not None]
    return bool(stated) and all(np.isfinite(each).all() for each in stated)


def _about(record: dict[str, Any]) -> str:
    purpose = record["purpose"] != "treatment" and f"{record['purpose']} beam"
    parts = [purpose, record["energy_label"], record["technique"], record["mlc_label"]]
    return " · ".join(filter(None, [*parts, record["patient_position"]]))


def _remarks(beam: Beam) -> str:
    if not _is_drawn(beam):
        lack = "states no jaw or leaf positions" if beam.points else "has no control points"
        return f"Beam {beam.number} {lack} that can be shown. {beam.reason or ''}".strip()
    remarks = [f"{beam.reason} Only its jaws and leaves are drawn."] if beam.reason else []
    try:
        beam.frame(0)
    except InputError as error:
        remarks.append(f"{error} No structures are drawn.")
    return " ".join(remarks)


def _frames(beam: Beam, points: ControlPoints) -> dict[str, Any] | None:
    """The gantry system at fractional control points, or None if the plan does not place it."""
    turns_deg = np.nan_to_num(np.abs(np.diff([points.gantry_deg, points.couch_deg])).max(axis=0))
    indices = {0.0, len(points) - 1.0}
    for first in np.flatnonzero(turns_deg).tolist():
        steps = int(np.ceil(turns_deg[first] / FRAME_STEP_DEG))
        indices.update(np.linspace(first, first + 1, steps + 1).tolist())
    try:
        rotations = [beam.frame(index).rotation("gantry") for index in sorted(indices)]
    except InputError:
        return None
    return {
        "isocentre_mm": beam.isocentre_xyz_mm,
        "sad_mm": beam.sad_mm,
        "indices": sorted(indices),
        "rotations": np.round(rotations, 6).tolist(),
    }
