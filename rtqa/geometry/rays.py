"""Radiological depth: the integral of density along a ray, exactly as Siddon's method gives it.

A voxel is uniform up to the faces that its grid gives, and there is nothing beyond the grid.
"""

import numpy as np
from numpy.typing import ArrayLike

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.geometry.grid import Volume


def depth_along_rays_mm(density: Volume, from_xyz_mm: ArrayLike, to_xyz_mm: ArrayLike) -> Floats:
    """Between points (..., 3) that broadcast together."""
    starts, ends = np.broadcast_arrays(_zyx(from_xyz_mm), _zyx(to_xyz_mm))
    shape, ends = ends.shape[:-1], ends.reshape(-1, 3)
    depths_mm = _traced(density, [0, 1, 2], starts.reshape(-1, 3), ends[:, :2], ends[:, 2:])
    return depths_mm.reshape(shape).astype(float)


def depth_to_columns_mm(
    density: Volume, from_xyz_mm: ArrayLike, to_xy_mm: Floats, to_z_mm: Floats
) -> np.ndarray:
    """From points (..., 3) to every z of columns (..., 2), whose rays share one path: (..., z)."""
    shape = to_xy_mm.shape[:-1]
    starts = np.broadcast_to(_zyx(from_xyz_mm)[..., ::-1], (*shape, 3)).reshape(-1, 3)
    heights = np.broadcast_to(to_z_mm, (len(starts), to_z_mm.size))
    return _traced(density, [2, 1, 0], starts, to_xy_mm.reshape(-1, 2), heights).reshape(*shape, -1)


def radiological_depth_mm(density: Volume, source_xyz_mm: ArrayLike) -> Volume:
    """From one point to the centre of every voxel."""
    source, axes = _zyx(source_xyz_mm), density.grid.axes_zyx_mm
    # The work grows with the faces crossed along the last axis, so that is the one crossed least.
    reach = [np.abs(axis - at).mean() for axis, at in zip(axes, source, strict=True)]
    order = np.argsort(reach)[::-1].tolist()
    first, second, last = (axes[axis] for axis in order)
    columns = np.stack(np.meshgrid(first, second, indexing="ij"), axis=-1).reshape(-1, 2)
    starts, heights = (np.tile(each, (len(columns), 1)) for each in (source[order], last))
    depths_mm = _traced(density, order, starts, columns, heights)
    depths_mm = depths_mm.reshape(first.size, second.size, last.size).transpose(np.argsort(order))
    return Volume(density.grid, np.ascontiguousarray(depths_mm))


def _traced(
    density: Volume, order: list[int], starts: Floats, columns: Floats, heights: Floats
) -> np.ndarray:
    from rtqa.geometry.tracing import to_columns

    if min(density.grid.shape_zyx) < 2:
        raise InputError("Depth needs a volume with at least two voxels along each axis.")
    values = np.ascontiguousarray(density.values_zyx.transpose(order), np.float32)
    faces = tuple(density.grid.edges_zyx_mm[axis] for axis in order)
    depths_mm = np.empty(heights.shape, np.float32)
    starts, columns, heights = (np.array(e, float, order="C") for e in (starts, columns, heights))
    to_columns(values, faces, starts, columns, heights, depths_mm)
    return depths_mm


def _zyx(points_xyz_mm: ArrayLike) -> Floats:
    points = np.asarray(points_xyz_mm, float)
    if points.shape[-1:] != (3,) or not np.isfinite(points).all():
        raise InputError("Each end of a ray needs three finite coordinates.")
    return points[..., ::-1]
