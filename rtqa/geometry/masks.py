"""Structures as voxels, on any grid. Each plane fills its slab."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtqa.arrays import Floats, Mask
from rtqa.geometry.grid import Grid
from rtqa.geometry.scanlines import crossings
from rtqa.geometry.structures import Structure

ROWS_PER_VOXEL = 8


def mask(structure: Structure, grid: Grid) -> Mask:
    """Whether each voxel centre is inside, in zyx order. A low face is inside, a high one not."""
    slabs, inside = structure.slabs, np.zeros(grid.shape_zyx, bool)
    x_mm, y_mm = np.array(grid.x_mm, float), np.array(grid.y_mm, float)
    firsts, lasts = np.searchsorted(grid.z_mm, [slabs.low_mm, slabs.high_mm])
    for plane in np.flatnonzero(lasts > firsts).tolist():
        first, last = firsts[plane], lasts[plane]
        crossed_mm, starts = crossings(slabs.edges_of(plane), y_mm)
        _fill(np.searchsorted(x_mm, crossed_mm[: starts[y_mm.size]]), starts, inside[first])
        inside[first + 1 : last] = inside[first]
    return inside


def occupancy(structure: Structure, grid: Grid) -> NDArray[np.float32]:
    """The fraction of each voxel that is inside, in zyx order.

    It is exact along x and z and sampled along y. The grid needs two points along each axis.
    """
    if min(grid.shape_zyx) < 2:
        raise ValueError("Voxels have no size on a grid with one point along an axis.")
    slabs, fractions = structure.slabs, np.zeros(grid.shape_zyx, np.float32)
    z_edges, y_edges, x_edges = grid.edges_zyx_mm
    within = (np.arange(ROWS_PER_VOXEL) + 0.5) / ROWS_PER_VOXEL
    rows_mm = (y_edges[:-1, None] + np.diff(y_edges)[:, None] * within).ravel()
    for plane, limits_mm in enumerate(zip(slabs.low_mm, slabs.high_mm, strict=True)):
        shares = np.diff(np.clip(z_edges, *limits_mm)) / np.diff(z_edges)
        if shares.any():
            crossed_mm, starts = crossings(slabs.edges_of(plane), rows_mm)
            columns = np.interp(crossed_mm[: starts[rows_mm.size]], x_edges, range(x_edges.size))
            area = np.zeros(grid.shape_zyx[1:], np.float32)
            _cover(columns, starts, area)
            for k in np.flatnonzero(shares):
                fractions[k] += np.float32(shares[k]) * area
    return np.minimum(fractions, 1, out=fractions)


@njit(cache=True, nogil=True)
def _fill(columns: NDArray[np.int64], starts: NDArray[np.int64], inside_yx: Mask) -> None:
    for j in range(len(inside_yx)):
        for n in range(starts[j], starts[j + 1], 2):
            for i in range(columns[n], columns[n + 1]):
                inside_yx[j, i] = True


@njit(cache=True, nogil=True)
def _cover(columns: Floats, starts: NDArray[np.int64], area_yx: NDArray[np.float32]) -> None:
    for row in range(len(area_yx) * ROWS_PER_VOXEL):
        for n in range(starts[row], starts[row + 1], 2):
            left, right = columns[n], columns[n + 1]
            for i in range(int(left), min(int(right) + 1, area_yx.shape[1])):
                share = min(right, i + 1.0) - max(left, float(i))
                area_yx[row // ROWS_PER_VOXEL, i] += share / ROWS_PER_VOXEL
