"""The one grid type, and values on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtqa.arrays import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Grid:
    """Voxel centres in patient coordinates: x to the left, y to the back, z to the head.

    Each axis ascends strictly, whatever way the patient lay, and may be uneven. A plane or a line
    is a grid with one point along the other axes.
    """

    x_mm: Floats
    y_mm: Floats
    z_mm: Floats

    @property
    def axes_zyx_mm(self) -> tuple[Floats, Floats, Floats]:
        return self.z_mm, self.y_mm, self.x_mm

    @property
    def shape_zyx(self) -> tuple[int, int, int]:
        return self.z_mm.size, self.y_mm.size, self.x_mm.size

    @property
    def edges_zyx_mm(self) -> tuple[Floats, Floats, Floats]:
        """Voxel faces: midway between centres, and as far again past the ends."""
        return _edges_mm(self.z_mm), _edges_mm(self.y_mm), _edges_mm(self.x_mm)


@dataclass(frozen=True, eq=False)
class Volume:
    """A dose in Gy, a CT in HU, or anything else with a value at each voxel centre."""

    grid: Grid
    values_zyx: NDArray[np.float32]  # C-contiguous

    def at(self, points_xyz_mm: ArrayLike) -> Floats:
        """Trilinear values at points of shape (..., 3). NaN past the outermost voxel centres."""
        from rtqa.geometry import interpolation

        points = np.asarray(points_xyz_mm, dtype=float)
        x_mm, y_mm, z_mm = points.reshape(-1, points.shape[-1]).T
        values = np.empty(x_mm.size)
        interpolation.at_points(self.values_zyx, *self._brackets(z_mm, y_mm, x_mm), values)
        return values.reshape(points.shape[:-1])

    def resampled(self, grid: Grid) -> "Volume":
        """Trilinear values on another grid. NaN past the outermost voxel centres."""
        from rtqa.geometry import interpolation

        values = np.empty(grid.shape_zyx, np.float32)
        interpolation.on_grid(self.values_zyx, *self._brackets(*grid.axes_zyx_mm), values)
        return Volume(grid, values)

    def _brackets(self, z_mm: Floats, y_mm: Floats, x_mm: Floats) -> tuple[tuple, tuple, tuple]:
        from rtqa.geometry import interpolation

        zs, ys, xs = (
            interpolation.brackets(np.array(axis, float), np.array(positions, float))
            for axis, positions in zip(self.grid.axes_zyx_mm, (z_mm, y_mm, x_mm), strict=True)
        )
        return zs, ys, xs


def _edges_mm(centres_mm: Floats) -> Floats:
    padded = np.pad(np.asarray(centres_mm, float), 1, mode="reflect", reflect_type="odd")
    return (padded[:-1] + padded[1:]) / 2
