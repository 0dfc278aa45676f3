"""A network's doses at points, put back on the patient's grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from rtqa.arrays import Mask
from rtqa.geometry.grid import Grid
from rtqa.geometry.structures import Structure
from rtqa.networks.dose.anatomy import PatientAnatomy
from rtqa.networks.dose.contours import part_around


@dataclass(frozen=True, eq=False)
class Placing:
    grid: Grid
    points_zyx: NDArray[np.intp]  # which point each voxel takes its dose from, or -1 for no dose

    @classmethod
    def of(cls, anatomy: PatientAnatomy, where: Mask) -> Self:
        """Just outside the skin and beside a structure, a voxel takes its nearest point's dose.

        A DVH interpolates between voxels, and a zero there would cool the tissue within.
        """
        points = np.full(where.shape, -1, np.intp)
        points[where] = np.arange(np.count_nonzero(where))
        drawn = np.logical_or.reduce(list(anatomy.masks.values())) & where
        (tight,) = ndimage.find_objects(drawn.view(np.int8))
        box = tuple(slice(max(each.start - 1, 0), each.stop + 1) for each in tight)
        outside = ~anatomy.body[box]
        if (beside := outside & ndimage.maximum_filter(drawn[box], 3)).any():
            nearest = ndimage.distance_transform_edt(
                ~where[box], anatomy.voxel_zyx_mm, return_distances=False, return_indices=True
            )
            points[box][beside] = points[box][tuple(nearest[:, beside])]
        return cls(anatomy.grid, points)

    def around(self, structures: Sequence[Structure]) -> "Placing":
        """The part that these structures' DVHs read."""
        box, grid = part_around(self.grid, *structures)
        return Placing(grid, self.points_zyx[box].copy())

    def values(self, points_gy: NDArray[np.float32]) -> NDArray[np.float32]:
        """(plans, z, y, x) from (plans, points)."""
        values = points_gy.take(self.points_zyx, axis=1)
        values *= self.points_zyx >= 0
        return values
