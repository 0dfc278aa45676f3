"""A structure's outlines in the plane of a view."""

from itertools import pairwise
from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtqa.arrays import Floats, Mask
from rtqa.geometry.scanlines import crossings
from rtqa.geometry.structures import Structure

View = Literal["axial", "coronal", "sagittal"]
_DOWN, _UP = 0, 1


def section(structure: Structure, view: View, position_mm: float) -> list[Floats]:
    """Closed outlines, each (points, 2) with its first point not repeated, to fill odd-even.

    Axial at z gives (x, y); coronal at y gives (x, z); sagittal at x gives (y, z).
    """
    slabs = structure.slabs
    if view == "axial":
        holds = (slabs.low_mm <= position_mm) & (position_mm < slabs.high_mm)
        shown_mm = slabs.z_mm[holds | (slabs.z_mm == position_mm)][:1].tolist()
        shown = [plane for plane in structure.planes if plane.z_mm in shown_mm]
        return [outline for plane in shown for outline in plane.outlines_xy_mm]
    across = {"sagittal": 0, "coronal": 1}[view]
    along_mm, starts = _cut(slabs.edges_xyxy_mm, slabs.starts, across, float(position_mm))
    points, ends = _trace(along_mm, starts, slabs.z_mm, slabs.low_mm, slabs.high_mm, slabs.joined)
    return [points[first:last] for first, last in pairwise(ends.tolist())]


@njit(cache=True, nogil=True)
def _cut(
    edges: Floats, plane_starts: NDArray[np.int64], across: int, position_mm: float
) -> tuple[Floats, NDArray[np.int64]]:
    """Where each plane's outlines cross the view, ascending."""
    row, along_mm, cut = np.empty(1), np.empty(len(edges)), np.empty((len(edges), 4))
    row[0], starts = position_mm, np.zeros(plane_starts.size, np.int64)
    for plane in range(starts.size - 1):
        count = 0
        for e in range(plane_starts[plane], plane_starts[plane + 1]):
            if (edges[e, across] > position_mm) != (edges[e, across + 2] > position_mm):
                cut[count, 0], cut[count, 1] = edges[e, 1 - across], edges[e, across]
                cut[count, 2], cut[count, 3] = edges[e, 3 - across], edges[e, across + 2]
                count += 1
        starts[plane + 1] = starts[plane]
        if count:
            found_mm, found = crossings(cut[:count], row)
            for n in range(found[1]):
                along_mm[starts[plane] + n] = found_mm[n]
            starts[plane + 1] += found[1]
    return along_mm, starts


@njit(cache=True, nogil=True)
def _trace(
    along_mm: Floats,
    starts: NDArray[np.int64],
    z_mm: Floats,
    low_mm: Floats,
    high_mm: Floats,
    joined: Mask,
) -> tuple[Floats, NDArray[np.int64]]:
    """Link the crossings into loops: at each face, sorted together, they pair off in order."""
    total = starts[-1]
    links, plane_of = np.empty((total, 2), np.int64), np.empty(total, np.int64)
    for k in range(z_mm.size):
        for n in range(starts[k], starts[k + 1]):
            plane_of[n] = k
            if k == 0 or not joined[k - 1]:
                links[n, _DOWN] = n ^ 1
        a = starts[k]
        b = last_a = starts[k + 1]
        last_b = starts[k + 2] if joined[k] else b
        waiting = waiting_side = -1
        while a < last_a or b < last_b:
            if b == last_b or (a < last_a and along_mm[a] <= along_mm[b]):
                n, side, a = a, _UP, a + 1
            else:
                n, side, b = b, _DOWN, b + 1
            if waiting >= 0:
                links[n, side], links[waiting, waiting_side] = waiting, n
            waiting, waiting_side = (n, side) if waiting < 0 else (-1, -1)

    points, ends = np.empty((3 * total, 2)), np.zeros(total // 2 + 1, np.int64)
    count = loops = 0
    for first in range(total):
        n, side = first, _UP
        while plane_of[n] >= 0:
            k, following = plane_of[n], links[n, side]
            points[count, 0], points[count, 1] = along_mm[n], z_mm[k]
            count, plane_of[n] = count + 1, -1
            if starts[k] <= following < starts[k + 1]:  # the outline turns back over an end
                face_mm = high_mm[k] if side == _UP else low_mm[k]
                points[count, 0], points[count, 1] = along_mm[n], face_mm
                points[count + 1, 0], points[count + 1, 1] = along_mm[following], face_mm
                count, side = count + 2, 1 - side
            n = following
        if count > ends[loops]:
            loops += 1
            ends[loops] = count
    return points[:count], ends[: loops + 1]
