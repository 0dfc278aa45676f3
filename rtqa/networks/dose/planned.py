"""A clinic's finished plan as something to learn from."""

import numpy as np

from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from rtqa.networks.dose.anatomy import PatientAnatomy, PlannedPatient, other_side

_LOW_DOSE_SHARE = 0.1  # of the highest prescription
_MIDDLE_MM = 10.0


class NotCovered(InputError):
    """The dose grid leaves out a part of the patient that matters."""


class Swapped(InputError):
    """A pair's left structure lies on the patient's right."""


def require_sides(anatomy: PatientAnatomy, notes: list[str]) -> None:
    """One without its partner only gets a note, since a right ventricle may lie on the left."""
    sided = {role: mask for role, mask in anatomy.masks.items() if other_side(role) != role}
    left_mm = {
        role: float(np.average(anatomy.grid.x_mm, weights=mask.sum(axis=(0, 1))))
        for role, mask in {**sided, "": anatomy.body}.items()
    }
    for role in sided:
        side, partner = 1 if role.endswith("_l") else -1, other_side(role)
        if partner in sided and side * (left_mm[role] - left_mm[partner]) < 0:
            raise Swapped(f"{role} and {partner} lie on each other's sides. Swap their structures.")
        if partner not in sided and side * (left_mm[role] - left_mm[""]) < -_MIDDLE_MM:
            notes.append(f"{role} lies on the patient's other side, and is taken as it is named.")


def with_dose(anatomy: PatientAnatomy, dose_gy: Volume, notes: list[str]) -> PlannedPatient:
    """Past its grid the dose is taken as nothing, but only where it has become low by then."""
    near, covered = [], []
    for ours_mm, theirs_mm in zip(anatomy.grid.axes_zyx_mm, dose_gy.grid.axes_zyx_mm, strict=True):
        near.append(ours_mm.clip(theirs_mm[0], theirs_mm[-1]))
        covered.append(np.abs(near[-1] - ours_mm) <= np.diff(theirs_mm).max(initial=0))
    z_mm, y_mm, x_mm = near
    values_gy = dose_gy.resampled(Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm)).values_zyx
    beyond = ~(covered[0][:, None, None] & covered[1][:, None] & covered[2])
    if (unknown := beyond & anatomy.within_reach).any():
        edge_gy = float(values_gy[unknown].max())
        if edge_gy > _LOW_DOSE_SHARE * anatomy.highest_gy:
            raise NotCovered(
                f"The dose grid ends inside the body, where the dose is still {edge_gy:.1f} Gy. "
                "Calculate and export it on a grid that covers the body."
            )
        notes.append(
            f"Past its grid, where it is at most {edge_gy:.1f} Gy, the dose is taken as 0."
        )
    values_gy[beyond] = 0
    return PlannedPatient(anatomy=anatomy, doses_gy=values_gy[None])
