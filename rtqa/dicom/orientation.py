"""Between the frames, rows and columns of a file and the ascending axes of a grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from rtqa.arrays import Floats
from rtqa.dicom.values import missing, numbers
from rtqa.geometry.grid import Grid

# Image Orientation (Patient) of axial slices, for each Patient Position.
ORIENTATIONS = {
    "HFS": (1, 0, 0, 0, 1, 0),
    "HFP": (-1, 0, 0, 0, -1, 0),
    "FFS": (-1, 0, 0, 0, 1, 0),
    "FFP": (1, 0, 0, 0, -1, 0),
    "HFDL": (0, -1, 0, 1, 0, 0),
    "HFDR": (0, 1, 0, -1, 0, 0),
    "FFDL": (0, 1, 0, 1, 0, 0),
    "FFDR": (0, -1, 0, -1, 0, 0),
}
MAX_MISPLACEMENT_MM = 0.2  # of any voxel, from treating rounded directions as exact
MAX_TILT_DEG = 30.5  # as far as a CT gantry tilts
SAME_PLANE_MM = 0.01
EXPORT_STRAIGHT = "Export it resampled to straight axial planes."


@dataclass(frozen=True, eq=False)
class Layout:
    """Where stored voxels lie. Each frame is placed by its first voxel."""

    corners_xyz_mm: Floats  # (frames, 3), in order along the stack
    orientation: Floats  # the direction along a row, then down a column
    spacing_mm: Floats  # between rows, then between columns
    rows: int
    columns: int

    def axes(self) -> tuple[int, int, int]:
        """Which of x, y and z (0, 1, 2) the frames, rows and columns step along."""
        column, row = np.abs(self.orientation).reshape(2, 3).argmax(axis=1).tolist()
        return 3 - row - column, row, column

    @property
    def centres_xyz_mm(self) -> Floats:
        return self.corners_xyz_mm + self._sides_mm() @ self.orientation.reshape(2, 3) / 2

    @property
    def tilt_deg(self) -> float:
        """How far the rows or columns turn from the nearest of the patient's axes."""
        nearest = np.abs(self.orientation).reshape(2, 3).max(axis=1).min()
        return float(np.degrees(np.arccos(min(nearest, 1))))

    @property
    def is_straight(self) -> bool:
        """Whether the voxels lie on the patient's axes, to within rounding."""
        if self.tilt_deg > MAX_TILT_DEG:
            return False
        _, row, column = self.axes()
        stray = np.abs(self.orientation).reshape(2, 3)
        stray[0, column] = stray[1, row] = 0
        sideways_mm = np.ptp(self.centres_xyz_mm[:, [row, column]], axis=0).max()
        return bool(max((self._sides_mm() @ stray).max(), sideways_mm) / 2 <= MAX_MISPLACEMENT_MM)

    def positions_mm(self) -> list[Floats]:
        """The coordinate of each frame, row and column, where they are straight."""
        stack, row, column = self.axes()
        across, down = self.orientation.reshape(2, 3)
        centres = self.centres_xyz_mm
        middle = (centres.min(axis=0) + centres.max(axis=0)) / 2
        return [
            centres[:, stack],
            middle[row] + centred(self.rows) * self.spacing_mm[0] * np.sign(down[row]),
            middle[column] + centred(self.columns) * self.spacing_mm[1] * np.sign(across[column]),
        ]

    def _sides_mm(self) -> Floats:
        """From the first voxel to the end of its row, and of its column."""
        return self.spacing_mm[::-1] * (self.columns - 1, self.rows - 1)

    def allocate(self) -> tuple[Grid, NDArray[np.float32], NDArray[np.float32]]:
        """The grid, an empty array for it, and a view of that by frame, row and column."""
        positions = [np.round(axis, 9) for axis in self.positions_mm()]
        ascending = {
            axis: np.sort(position) for axis, position in zip(self.axes(), positions, strict=True)
        }
        grid = Grid(x_mm=ascending[0], y_mm=ascending[1], z_mm=ascending[2])
        values_zyx = np.empty(grid.shape_zyx, dtype=np.float32)
        steps = tuple(slice(None, None, 1 if p[0] <= p[-1] else -1) for p in positions)
        return grid, values_zyx, values_zyx.transpose([2 - axis for axis in self.axes()])[steps]


def normal(orientation: Floats) -> Floats:
    return np.cross(orientation[:3], orientation[3:])


def read_orientation(dataset: Dataset) -> Floats:
    directions = numbers(dataset, "ImageOrientationPatient", 6).reshape(2, 3)
    if np.abs(directions @ directions.T - np.eye(2)).max() > 0.01:
        raise missing("ImageOrientationPatient")
    return (directions / np.linalg.norm(directions, axis=1, keepdims=True)).ravel()


def read_spacing_mm(dataset: Dataset) -> Floats:
    spacing_mm = numbers(dataset, "PixelSpacing", 2)
    if spacing_mm.min() <= 0:
        raise missing("PixelSpacing")
    return spacing_mm


def as_stored(grid: Grid, values_zyx: NDArray[Any], position: str) -> tuple[Layout, NDArray[Any]]:
    """Axial frames for a patient lying in `position`, stacked along their normal."""
    orientation = np.array(ORIENTATIONS[position], dtype=float)
    directions = normal(orientation), orientation[3:], orientation[:3]
    axes = [int(np.abs(direction).argmax()) for direction in directions]
    steps = tuple(slice(None, None, int(direction.sum())) for direction in directions)
    along = [grid.axes_zyx_mm[2 - axis][step] for axis, step in zip(axes, steps, strict=True)]
    corners = np.empty((along[0].size, 3))
    corners[:, axes[0]], corners[:, axes[1]], corners[:, axes[2]] = (
        along[0],
        along[1][0],
        along[2][0],
    )
    spacing_mm = np.array([_even_spacing_mm(axis) for axis in along[1:]])
    layout = Layout(corners, orientation, spacing_mm, along[1].size, along[2].size)
    return layout, values_zyx.transpose([2 - axis for axis in axes])[steps]


def _even_spacing_mm(axis_mm: Floats) -> float:
    if axis_mm.size == 1:
        return 1.0
    if np.abs(axis_mm - np.linspace(axis_mm[0], axis_mm[-1], axis_mm.size)).max() > SAME_PLANE_MM:
        raise ValueError("DICOM images need evenly spaced x and y.")
    return float(np.ptp(axis_mm)) / (axis_mm.size - 1)


def centred(count: int) -> Floats:
    return np.arange(count, dtype=float) - (count - 1) / 2
