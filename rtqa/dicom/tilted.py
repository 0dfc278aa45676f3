"""Resampling planes that are tilted, turned or sheared onto the patient's axes."""

import numpy as np
from numpy.typing import NDArray

from rtqa.arrays import Floats
from rtqa.dicom.orientation import (
    EXPORT_STRAIGHT,
    MAX_MISPLACEMENT_MM,
    MAX_TILT_DEG,
    Layout,
    centred,
    normal,
)
from rtqa.dicom.values import Unusable
from rtqa.geometry.grid import Grid, Volume

_MOST_GROWTH = 4  # in voxels; a turn of 30° doubles them


class TiltedStack:
    """Stored voxels form a straight grid in their own coordinates: along rows, columns, normal."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        across, down = layout.orientation.reshape(2, 3)
        along = normal(layout.orientation)
        offsets_mm = layout.corners_xyz_mm - layout.corners_xyz_mm[0]
        along *= np.sign(offsets_mm[-1] @ along) or 1
        depths_mm = offsets_mm @ along
        step = offsets_mm[-1] / depths_mm[-1] if depths_mm[-1] else along
        if np.abs(offsets_mm - depths_mm[:, None] * step).max() > MAX_MISPLACEMENT_MM:
            raise Unusable(f"its planes are shifted unevenly against each other. {EXPORT_STRAIGHT}")
        shear_deg = np.degrees(np.arccos(min(1 / np.linalg.norm(step), 1)))
        self.tilt_deg = max(layout.tilt_deg, float(shear_deg))
        self._refusal = Unusable(
            f"its planes are tilted or oblique, by {self.tilt_deg:.2f}°, and are too steep or too "
            f"few to resample. {EXPORT_STRAIGHT}"
        )
        if self.tilt_deg > MAX_TILT_DEG:
            raise self._refusal
        self._own = Grid(
            x_mm=np.arange(layout.columns) * layout.spacing_mm[1],
            y_mm=np.arange(layout.rows) * layout.spacing_mm[0],
            z_mm=depths_mm,
        )
        self._sides_mm = np.array([axis[-1] for axis in self._own.axes_zyx_mm[::-1]])
        self._to_patient = np.array([across, down, step])
        self._to_own = np.linalg.inv(self._to_patient)
        self._middle_mm = layout.corners_xyz_mm[0] + self._sides_mm / 2 @ self._to_patient

    def grid_inside(self) -> tuple[Grid, NDArray[np.intp]]:
        """A grid that lies wholly among the stored voxels, and the frames that it keeps."""
        half_mm = np.linalg.solve(np.abs(self._to_own).T, self._sides_mm / 2 + 1e-6)
        return self._grid(half_mm)

    def grid_around(self) -> tuple[Grid, NDArray[np.intp]]:
        """One that holds every frame's whole width, less the end frames that it would overhang."""
        half_mm = self._sides_mm / 2 @ np.abs(self._to_patient)
        stack = self._layout.axes()[0]
        half_mm[stack] = 0
        rise = np.abs(self._to_own[:, 2])
        room_mm = self._sides_mm[2] / 2 + MAX_MISPLACEMENT_MM - half_mm @ rise
        half_mm[stack] = room_mm / rise[stack]
        return self._grid(half_mm)

    def resampled(self, by_frame: NDArray[np.float32], grid: Grid, outside: float) -> Volume:
        """Trilinear values of the stored frames, rows and columns."""
        stored = Volume(self._own, by_frame)
        values_zyx = np.empty(grid.shape_zyx, np.float32)
        plane_mm = np.stack(np.meshgrid(grid.x_mm, grid.y_mm, [0.0]), axis=-1)[:, :, 0]
        plane_mm = (plane_mm - self._layout.corners_xyz_mm[0]) @ self._to_own
        for values, z_mm in zip(values_zyx, grid.z_mm, strict=True):
            points_mm = plane_mm + z_mm * self._to_own[2]
            points_mm[..., 2] = points_mm[..., 2].clip(0, self._sides_mm[2])
            values[:] = np.nan_to_num(stored.at(points_mm), copy=False, nan=outside)
        return Volume(grid, values_zyx)

    def _grid(self, half_mm: Floats) -> tuple[Grid, NDArray[np.intp]]:
        """Planes pass through the frames' centres, so that a turn within them moves none."""
        layout, (stack, row, column) = self._layout, self._layout.axes()
        centres_mm = layout.centres_xyz_mm[:, stack]
        kept = np.flatnonzero(np.abs(centres_mm - self._middle_mm[stack]) <= half_mm[stack])
        if not kept.size or half_mm.min() < 0:
            raise self._refusal
        axes_mm = {stack: np.sort(centres_mm[kept])}
        for axis, spacing_mm in zip((row, column), layout.spacing_mm, strict=True):
            count = int(2 * half_mm[axis] / spacing_mm) + 1
            axes_mm[axis] = self._middle_mm[axis] + centred(count) * spacing_mm
        if axes_mm[row].size * axes_mm[column].size > _MOST_GROWTH * layout.rows * layout.columns:
            raise self._refusal
        x_mm, y_mm, z_mm = (np.round(axes_mm[axis], 9) for axis in range(3))
        return Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm), kept
