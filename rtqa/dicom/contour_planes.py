"""Which planes contours lie on, and which slices lie between them."""

from collections.abc import Sequence

import numpy as np

from rtqa.arrays import Floats
from rtqa.geometry.structures import ContourPlane

ROUNDING_MM = 0.11  # some systems write z to a tenth of a millimetre


def rise_mm(contours_xyz_mm: Sequence[Floats]) -> float:
    """The largest change of z within one contour."""
    z_mm = np.concatenate([contour[:, 2] for contour in contours_xyz_mm])
    starts = np.cumsum([0] + [len(contour) for contour in contours_xyz_mm[:-1]])
    return float((np.maximum.reduceat(z_mm, starts) - np.minimum.reduceat(z_mm, starts)).max())


def levelled(contours_xyz_mm: Sequence[Floats]) -> tuple[list[Floats], float]:
    """With their common tilt sheared away about their middle, and the farthest a point moved."""
    offsets = np.concatenate([contour - contour.mean(axis=0) for contour in contours_xyz_mm])
    slope = np.linalg.lstsq(offsets[:, :2], offsets[:, 2])[0]
    points = np.concatenate(contours_xyz_mm)
    lift_mm = points[:, :2] @ slope
    points[:, 2] -= lift_mm - (lift_mm.min() + lift_mm.max()) / 2
    ends = np.cumsum([len(contour) for contour in contours_xyz_mm[:-1]], dtype=int)
    return np.split(points, ends), float(np.ptp(lift_mm)) / 2


def into_planes(contours_xyz_mm: Sequence[Floats]) -> tuple[list[ContourPlane], int]:
    """Closed axial contours by plane, and how many were repeats, which would cancel out."""
    by_z: list[tuple[float, list[Floats]]] = []
    repeats = 0
    for contour in sorted(contours_xyz_mm, key=lambda points: points[0, 2]):
        z_mm, outline = float(contour[0, 2]), np.ascontiguousarray(contour[:, :2])
        if not by_z or z_mm - by_z[-1][0] > ROUNDING_MM:
            by_z.append((z_mm, []))
        by_z[-1][1].append(outline)
    planes = []
    for z_mm, outlines in by_z:
        if len(outlines) > 1:
            distinct = {_edges(outline): outline for outline in outlines}
            repeats += len(outlines) - len(distinct)
            outlines = list(distinct.values())
        planes.append(ContourPlane(z_mm, tuple(outlines)))
    return planes, repeats


def _edges(outline_xy_mm: Floats) -> bytes:
    """The same for an outline wherever it starts and whichever way it runs."""
    points = np.round(outline_xy_mm, 2).view(complex).ravel()
    return (np.sort(np.round(points + np.concatenate([points[1:], points[:1]]), 2)) + 0j).tobytes()


def slices_for(planes_z_mm: Sequence[Floats], ct_z_mm: Floats | None) -> list[Floats]:
    """For each structure, the slices it could have been drawn on.

    Structures share the CT's slices, or without a CT each other's. One drawn between those, on a
    finer or shifted set of planes, keeps to its own: mixing the two would thin every slab.
    """
    stacks = [] if ct_z_mm is None or len(ct_z_mm) < 2 else [np.sort(np.asarray(ct_z_mm, float))]
    stack_of: dict[int, int] = {}
    drawn = [index for index, z_mm in enumerate(planes_z_mm) if z_mm.size]
    for index in sorted(drawn, key=lambda index: -planes_z_mm[index].size):
        z_mm = planes_z_mm[index]
        for place, stack in enumerate(stacks):
            if (merged := _merged(stack, z_mm)) is not None:
                stacks[place], stack_of[index] = merged, place
                break
        else:
            if z_mm.size == 1 and stacks:
                z_mm = stacks[0] + (z_mm - stacks[0][nearest(stacks[0], z_mm)])
            stack_of[index] = len(stacks)
            stacks.append(z_mm)
    stacks = stacks or [np.empty(0)]
    return [stacks[stack_of.get(index, 0)] for index in range(len(planes_z_mm))]


def nearest(slices_z_mm: Floats, z_mm: Floats) -> np.ndarray:
    return np.searchsorted((slices_z_mm[1:] + slices_z_mm[:-1]) / 2, z_mm)


def _merged(stack_z_mm: Floats, z_mm: Floats) -> Floats | None:
    """The stack with the planes it lacked, or None if some fall between its slices."""
    closest = nearest(stack_z_mm, z_mm)
    distance_mm = np.abs(z_mm - stack_z_mm[closest])
    new = distance_mm > ROUNDING_MM
    if stack_z_mm.size > 1:
        gaps_mm = np.pad(np.diff(stack_z_mm), 1, mode="edge")
        spacing_mm = np.minimum(gaps_mm[:-1], gaps_mm[1:])[closest]
        if (distance_mm < spacing_mm - 2 * ROUNDING_MM)[new].any():
            return None
    if np.unique(closest[~new]).size < np.count_nonzero(~new):
        return None
    return np.union1d(stack_z_mm, z_mm[new])
