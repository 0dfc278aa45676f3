"""A clinic's finished plan as something to learn from."""

import numpy as np

from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from rtqa.networks.dose.anatomy import PatientAnatomy, PlannedPatient

_LOW_DOSE_SHARE = 0.1  # of the highest prescription


class NotCovered(InputError):
    """The dose grid leaves out a part of the patient that matters."""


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
