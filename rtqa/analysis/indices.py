"""Homogeneity, conformity and gradient indices of a target."""

from dataclasses import dataclass

import numpy as np

from rtqa.analysis.dvh import Dvh, compute_dvh
from rtqa.geometry.grid import Volume
from rtqa.geometry.structures import cuboid


@dataclass(frozen=True, kw_only=True)
class Isodose:
    dose_gy: float
    volume_cc: float | None  # None if it runs off the dose grid
    islands: int


@dataclass(frozen=True, kw_only=True)
class Conformity:
    """With TV the target's volume, PIV the prescription isodose's, and TV_PIV their overlap."""

    prescription_gy: float
    coverage_pct: float | None = None  # TV_PIV / TV
    rtog_index: float | None = None  # PIV / TV
    paddick_index: float | None = None  # TV_PIV² / (TV × PIV)
    gradient_index: float | None = None  # the half-prescription isodose's volume / PIV
    notes: tuple[str, ...] = ()


def homogeneity_index(dvh: Dvh) -> float | None:
    """(D2% − D98%) / D50%. None unless the whole structure has a dose."""
    hot, cold, median = map(dvh.dose_to_pct, (2, 98, 50))
    if dvh.uncovered_cc or hot is None or cold is None or not median:
        return None
    return (hot - cold) / median


def isodose(dose: Volume, dose_gy: float) -> Isodose:
    """Everything on the dose grid that receives at least this dose, in the patient or not."""
    from scipy import ndimage  # slow to import, and most DVH commands never need it

    within = dose.values_zyx >= np.float32(dose_gy)
    if not within.any():
        return Isodose(dose_gy=dose_gy, volume_cc=0.0, islands=0)
    [box] = ndimage.find_objects(within.view(np.uint8))
    islands = ndimage.label(within[box], np.ones((3, 3, 3)))[1]
    sides = list(zip(box, dose.grid.axes_zyx_mm, strict=True))[::-1]
    volume_cc = None
    if all(side.start > 0 and side.stop < axis.size for side, axis in sides):
        low_mm = [axis[side.start - 1] for side, axis in sides]
        around = compute_dvh(cuboid(low_mm, [axis[side.stop] for side, axis in sides]), dose)
        volume_cc = None if around.uncovered_cc else around.cc_receiving(dose_gy)
    return Isodose(dose_gy=dose_gy, volume_cc=volume_cc, islands=islands)


def conformity(target: Dvh, dose: Volume, prescription_gy: float) -> Conformity:
    treated_cc = target.cc_receiving(prescription_gy)
    if treated_cc is None or target.uncovered_cc:
        note = f"{target.name} has no conformity indices: the dose grid does not cover it."
        return Conformity(prescription_gy=prescription_gy, notes=(note,))
    full, half = isodose(dose, prescription_gy), isodose(dose, prescription_gy / 2)
    notes = [
        f"The {each.dose_gy:g} Gy isodose runs off the dose grid, so its volume is unknown."
        for each in (full, half)
        if each.volume_cc is None
    ]
    if full.volume_cc == 0:
        notes.append(f"Nothing receives the prescription of {prescription_gy:g} Gy.")
    if full.islands > 1:
        notes.append(
            f"The {prescription_gy:g} Gy isodose has {full.islands} separate parts. Conformity and "
            "gradient indices count them all, so they suit only a target that is meant to hold all."
        )
    coverage = treated_cc / target.volume_cc
    full_cc = full.volume_cc
    return Conformity(
        prescription_gy=prescription_gy,
        coverage_pct=100 * coverage,
        rtog_index=None if full_cc is None else full_cc / target.volume_cc,
        paddick_index=coverage * min(treated_cc / full_cc, 1) if full_cc else None,
        gradient_index=half.volume_cc / full_cc if full_cc and half.volume_cc else None,
        notes=tuple(notes),
    )
