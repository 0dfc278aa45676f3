"""A case's contours and CT as a dose model's patient."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rtqa.arrays import Floats
from rtqa.dicom.ct import AIR_HU
from rtqa.dose.medium.regions import bounds_mm
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.masks import mask, occupancy
from rtqa.geometry.structures import Structure
from rtqa.networks.dose.anatomy import REACH_MM, PatientAnatomy

_MOST_VOXELS = 10_000_000


def anatomy_of(
    roles: Mapping[str, Structure],
    prescriptions_gy: Mapping[str, float],
    *,
    body: Structure,
    ct: Volume | None,
    voxel_zyx_mm: Sequence[float],
    exact_voxels: bool = False,
) -> PatientAnatomy:
    """On those of the CT's voxels that lie about `voxel_zyx_mm` apart, or else on new ones.

    `exact_voxels` lie at whole multiples of that size, as the optimiser's do.
    """
    low_mm, high_mm = bounds_mm(body)[:, ::-1]
    aimed_mm = bounds_mm(*(roles[role] for role in prescriptions_gy))[:, 2]
    drawn_mm = bounds_mm(*roles.values())[:, 2]
    low_mm[0] = max(low_mm[0], min(aimed_mm[0] - REACH_MM, drawn_mm[0]))
    high_mm[0] = min(high_mm[0], max(aimed_mm[1] + REACH_MM, drawn_mm[1]))
    if not 0 < np.prod((high_mm - low_mm) / voxel_zyx_mm) <= _MOST_VOXELS:
        raise InputError(f"{body.name} is too large for a patient, or lies away from the targets.")
    own_mm = [np.zeros(1)] * 3
    if not exact_voxels:
        own_mm = list(ct.grid.axes_zyx_mm) if ct else [body.slices_z_mm, *own_mm[1:]]
    z_mm, y_mm, x_mm = map(_axis_mm, own_mm, low_mm, high_mm, voxel_zyx_mm)
    grid = Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm)
    return anatomy_on(grid, roles, prescriptions_gy, body=body, ct=ct)


def anatomy_on(
    grid: Grid,
    roles: Mapping[str, Structure],
    prescriptions_gy: Mapping[str, float],
    *,
    body: Structure,
    ct: Volume | None,
) -> PatientAnatomy:
    """Targets are cropped to the body. An organ that holds no voxel is left out."""
    inside = mask(body, grid)
    masks = {role: mask(each, grid) for role, each in roles.items()}
    for role in prescriptions_gy:
        masks[role] &= inside
        if not masks[role].any():
            raise InputError(
                f"{roles[role].name} is too small for the model's voxels, or lies outside "
                f"{body.name}."
            )
    masks = {role: each for role, each in masks.items() if each.any()}
    shares = {role: _shares(roles[role], grid) for role in masks}
    for role in prescriptions_gy:
        shares[role] *= inside
    return PatientAnatomy(
        grid=grid,
        body=inside,
        masks=masks,
        shares=shares,
        prescriptions_gy=prescriptions_gy,
        ct_hu=_averaged_hu(ct, grid) if ct else None,
    )


def part_around(grid: Grid, *structures: Structure) -> tuple[tuple[slice, ...], Grid]:
    """The box of the grid that holds them with a voxel to spare, and that box's own grid."""
    pairs = zip(grid.axes_zyx_mm, bounds_mm(*structures).T[::-1], strict=True)
    ends = (axis.searchsorted(ends_mm).tolist() for axis, ends_mm in pairs)
    box = tuple(slice(max(first - 2, 0), last + 2) for first, last in ends)
    z_mm, y_mm, x_mm = (axis[part] for axis, part in zip(grid.axes_zyx_mm, box, strict=True))
    return box, Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm)


def _shares(structure: Structure, grid: Grid) -> NDArray[np.float32]:
    shares, (box, near) = np.zeros(grid.shape_zyx, np.float32), part_around(grid, structure)
    shares[box] = occupancy(structure, near)
    return shares


def _axis_mm(own_mm: Floats, low_mm: float, high_mm: float, wanted_mm: float) -> Floats:
    step_mm, gaps_mm = wanted_mm, np.diff(own_mm)
    if gaps_mm.size and np.ptp(gaps_mm) < 0.02 and gaps_mm[0] < 1.6 * wanted_mm:
        step_mm = gaps_mm.mean() * max(round(wanted_mm / gaps_mm.mean()), 1)
    first, last = np.round((np.array([low_mm, high_mm]) - own_mm[0]) / step_mm)
    return own_mm[0] + np.arange(first - 2, last + 3) * step_mm


def _averaged_hu(ct: Volume, grid: Grid) -> NDArray[np.float32]:
    """The mean over the part of each voxel that the CT covers, and air beyond the CT."""
    along_z, along_y, along_x = map(_overlaps, ct.grid.edges_zyx_mm, grid.edges_zyx_mm)
    slices = sparse.csr_array(along_z) @ ct.values_zyx.reshape(ct.grid.z_mm.size, -1)
    hu = along_y @ slices.reshape(-1, *ct.grid.shape_zyx[1:]) @ along_x.T
    for axis, shares in enumerate((along_z, along_y, along_x)):
        hu.swapaxes(0, axis)[~shares.any(axis=1)] = AIR_HU
    return hu


def _overlaps(own_edges_mm: Floats, new_edges_mm: Floats) -> NDArray[np.float32]:
    """(new, own): each of the CT's voxels' share in each new one."""
    lengths_mm = np.diff(own_edges_mm.clip(new_edges_mm[:-1, None], new_edges_mm[1:, None]))
    return (lengths_mm / lengths_mm.sum(axis=1, keepdims=True).clip(1e-9)).astype(np.float32)
