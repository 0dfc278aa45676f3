"""The anatomy that a model has seen, and what to say of a patient who is unlike it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rtqa.networks.dose.anatomy import PatientAnatomy, Treatment

Measures = Mapping[tuple[str, str], float]  # by structure and quantity
Rows = list[dict[str, Any]]

_VOLUME, _DOSE, _CT = "volume (cc)", "dose (Gy)", ("CT", "given (1) or not (0)")
_PLACES = ("above the targets (mm)", "behind the targets (mm)", "left of the targets (mm)")
# How far past the range a value is first flagged, and then refused: in mm, or else as a factor.
_SLACK_MM, _SLACK_VOLUME, _SLACK_DOSE = (10.0, 40.0), (1.1, 2.0), (1.001, 1.03)


@dataclass(frozen=True)
class Objections:
    refusals: list[str] = field(default_factory=list)  # the prediction would mean little
    warnings: list[str] = field(default_factory=list)


def measure(anatomy: PatientAnatomy) -> Measures:
    targets = np.logical_or.reduce([anatomy.masks[role] for role in anatomy.prescriptions_gy])

    def centre_mm(mask: np.ndarray) -> np.ndarray:
        voxels = np.unravel_index(np.flatnonzero(mask), mask.shape)  # quicker than nonzero
        pairs = zip(anatomy.grid.axes_zyx_mm, voxels, strict=True)
        return np.array([mm[index].mean() for mm, index in pairs])

    found, middle_mm = {_CT: float(anatomy.ct_hu is not None)}, centre_mm(targets)
    for role, mask in anatomy.masks.items():
        found[role, _VOLUME] = anatomy.volume_cc(role)
        if role in anatomy.prescriptions_gy:
            found[role, _DOSE] = anatomy.prescriptions_gy[role]
        else:
            for place, mm in zip(_PLACES, centre_mm(mask) - middle_mm, strict=True):
                found[role, place] = float(mm)
    slices = np.flatnonzero(targets.any(axis=(1, 2)))
    body, (z_mm, y_mm, x_mm) = anatomy.body[slices], anatomy.voxel_zyx_mm.tolist()
    return found | {
        ("targets", "length (mm)"): float(np.ptp(slices) + 1) * z_mm,
        ("body", "median width (mm)"): float(np.median(body.any(axis=1).sum(axis=1))) * x_mm,
        ("body", "median depth (mm)"): float(np.median(body.any(axis=2).sum(axis=1))) * y_mm,
    }


def range_of(patients: Sequence[Measures]) -> Rows:
    """As rows for the model's card."""
    rows = []
    for key in sorted({key for each in patients for key in each}):
        seen = [each[key] for each in patients if key in each]
        rows.append(
            {
                "Structure": key[0],
                "Quantity": key[1],
                "Least": round(min(seen), 2),
                "Most": round(max(seen), 2),
                "Patients": len(seen),
            }
        )
    return rows


def usual_doses_gy(rows: Rows) -> dict[str, float]:
    """Of the targets that had one and the same dose in every plan."""
    doses = (row for row in rows if row["Quantity"] == _DOSE)
    return {row["Structure"]: row["Least"] for row in doses if row["Least"] == row["Most"]}


def at_any_dose(rows: Rows) -> Rows:
    return [row for row in rows if row["Quantity"] != _DOSE]


def always_drawn(rows: Rows) -> list[str]:
    everyone = max((row["Patients"] for row in rows), default=0)
    volumes = (row for row in rows if row["Quantity"] == _VOLUME)
    return [row["Structure"] for row in volumes if row["Patients"] == everyone]


def objections(anatomy: PatientAnatomy, treatment: Treatment, rows: Rows) -> Objections:
    found = Objections()
    seen = {(row["Structure"], row["Quantity"]): (row["Least"], row["Most"]) for row in rows}
    absent = [role for role in treatment.roles if role not in anatomy.masks]
    if needed := [role for role in absent if role in always_drawn(rows)]:
        found.refusals.append(
            f"Every patient the model learnt from had {', '.join(needed)}, and this one has not."
        )
    if others := [role for role in absent if role not in needed and (role, _VOLUME) in seen]:
        found.warnings.append(
            f"No structure is given for {', '.join(others)}. The dose is that of a plan which "
            "does not take them into account."
        )
    for (name, quantity), value in measure(anatomy).items():
        if (name, quantity) not in seen:
            if quantity == _VOLUME:
                found.refusals.append(f"No patient the model learnt from had {name}.")
            continue
        least, most = seen[name, quantity]
        if (name, quantity) == _CT:
            if not least <= value <= most:
                kind = "with" if least else "without"
                found.refusals.append(f"The model has learnt only from patients {kind} a CT.")
            continue
        if quantity.endswith("(mm)"):
            past, slack = max(least - value, value - most), _SLACK_MM
        else:
            past = max(least / value, value / max(most, 0.01))
            slack = _SLACK_DOSE if quantity == _DOSE else _SLACK_VOLUME
        if past > slack[0]:
            span = f"only {least:.4g}" if least == most else f"{least:.4g} to {most:.4g}"
            sentence = f"For {name}, {quantity} is {value:.4g}; the model has seen {span}."
            (found.refusals if past > slack[1] else found.warnings).append(sentence)
    return found
