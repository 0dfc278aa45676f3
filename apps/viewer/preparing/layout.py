"""Where a case's slices lie, and what its views are first fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from apps.viewer.preparing.contours import bounds_mm
from apps.viewer.preparing.lattice import SAME_MM, lattice
from rtqa.arrays import Floats
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.structures import Structure

TREATED_SHARE, AROUND_TREATED_MM = 0.1, 35.0
_NONE = np.empty(0)


@dataclass(frozen=True)
class DoseExtent:
    grid: Grid
    treated_xyz_mm: list[Floats]  # the positions along each axis that the wash reaches

    @classmethod
    def of(cls, dose: Volume) -> Self:
        treated = dose.values_zyx >= TREATED_SHARE * dose.values_zyx.max()
        reached = (treated.any(axis=others) for others in ((0, 1), (0, 2), (1, 2)))
        return cls(
            dose.grid, [axis[kept] for axis, kept in zip(_xyz(dose.grid), reached, strict=True)]
        )


def lay_out(
    ct: Volume | None,
    structures: Sequence[Structure],
    doses: Sequence[DoseExtent],
    isocentres_mm: Sequence[Sequence[float]],
) -> dict[str, Any]:
    """Empty if there is nothing to show."""
    if not (ct or structures or doses):
        return {}
    boxes = {each: bounds_mm(each) for each in structures}
    contoured_mm = np.unique([z for each in structures for z in each.slabs.z_mm])
    contoured_mm = contoured_mm[np.diff(contoured_mm, prepend=-np.inf) > SAME_MM]
    is_outlined = any(each.kind == "EXTERNAL" for each in structures)

    axes_mm, fitted_mm = [], []
    for axis in range(3):
        is_z = axis == 2
        image = _xyz(ct.grid)[axis] if ct else _NONE
        planes = contoured_mm if is_z else _NONE
        grids = [_xyz(dose.grid)[axis] for dose in doses]
        drawn = [planes] if is_z else [box[axis] for box in boxes.values()]
        lone = [each for each in grids if each.size == 1]
        points = [point[axis] for point in isocentres_mm]
        positions = lattice(
            [image, planes, *grids],
            also_mm=np.unique(np.concatenate([planes, image if is_z else _NONE, *lone])),
            cover_mm=np.concatenate([image, *grids, *drawn, points]),
        )
        # Across the whole patient, but only along the part that is treated.
        fitted = [dose.treated_xyz_mm[axis] for dose in doses]
        if is_z and doses:
            fitted = [each + sign * AROUND_TREATED_MM for each in fitted for sign in (-1, 1)]
        else:
            fitted += [box[axis] for each, box in boxes.items() if each.kind != "SUPPORT"]
            fitted += [] if is_outlined else [image]
        span = np.concatenate(fitted).clip(positions[0], positions[-1])
        span = span if span.size else positions
        axes_mm.append(positions.tolist())
        fitted_mm.append([span.min(), span.max()])
    return {"axes_mm": axes_mm, "bounds_mm": fitted_mm}


def _xyz(grid: Grid) -> tuple[Floats, Floats, Floats]:
    return grid.x_mm, grid.y_mm, grid.z_mm
