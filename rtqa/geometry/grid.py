"""The one grid type, and values on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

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


@dataclass(frozen=True, eq=False)
class Volume:
    """A dose in Gy, a CT in HU, or anything else with a value at each voxel centre."""

    grid: Grid
    values_zyx: NDArray[np.float32]  # C-contiguous
