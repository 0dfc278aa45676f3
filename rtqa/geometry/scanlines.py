"""Where outlines cross lines of constant y. Masks, DVHs and sections are all built on this."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtqa.arrays import Floats


@njit(cache=True, nogil=True)
def crossings(edges_xyxy_mm: Floats, rows_mm: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """Row `j` crosses at `x[starts[j]:starts[j + 1]]`, ascending: in, out, in, out.

    A side holds its lower end and not its upper, so every row has an even number of crossings.
    """
    starts = np.zeros(rows_mm.size + 2, np.int64)
    spans = np.empty((len(edges_xyxy_mm), 2), np.int64)
    row = 0
    for e in range(len(edges_xyxy_mm)):
        for end in range(2):  # outlines are continuous, so the row is near the last one found
            y = edges_xyxy_mm[e, 1 + 2 * end]
            while row < rows_mm.size and rows_mm[row] < y:
                row += 1
            while row > 0 and rows_mm[row - 1] >= y:
                row -= 1
            spans[e, end] = row
        for j in range(min(spans[e, 0], row), max(spans[e, 0], row)):
            starts[j + 2] += 1
    for j in range(rows_mm.size):
        starts[j + 2] += starts[j + 1]
    x_mm = np.empty(starts[-1])
    for e in range(len(edges_xyxy_mm)):
        low = 0 if spans[e, 0] < spans[e, 1] else 1
        # Always from the lower end, so that both sides of a keyhole's slit agree to the last bit.
        x0, y0 = edges_xyxy_mm[e, 2 * low], edges_xyxy_mm[e, 2 * low + 1]
        x1, y1 = edges_xyxy_mm[e, 2 - 2 * low], edges_xyxy_mm[e, 3 - 2 * low]
        for j in range(spans[e, low], spans[e, 1 - low]):
            x_mm[starts[j + 1]] = x0 + (x1 - x0) * (rows_mm[j] - y0) / (y1 - y0)
            starts[j + 1] += 1
    kept = first = 0
    for j in range(rows_mm.size):
        last = starts[j + 1]
        if last - first > 2:
            sort(x_mm[first:last])
        elif last > first and x_mm[first] > x_mm[first + 1]:
            x_mm[first], x_mm[first + 1] = x_mm[first + 1], x_mm[first]
        for n in range(first, last):  # two crossings at one place are none
            if kept > starts[j] and x_mm[kept - 1] == x_mm[n]:
                kept -= 1
            else:
                x_mm[kept] = x_mm[n]
                kept += 1
        starts[j + 1], first = kept, last
    return x_mm, starts


@njit(cache=True, nogil=True)
def sort(values: Floats) -> None:
    """Shell's sort: the arrays are short, and Numba's own sort is slow to compile."""
    gap = values.size
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for n in range(gap, values.size):
            value, place = values[n], n
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value


@njit(cache=True, nogil=True)
def areas_mm2(edges_xyxy_mm: Floats, plane_starts: NDArray[np.int64]) -> Floats:
    """The area inside each plane's outlines. Width is linear between vertices, so it is exact."""
    areas = np.empty(plane_starts.size - 1)
    for plane in range(areas.size):
        edges = edges_xyxy_mm[plane_starts[plane] : plane_starts[plane + 1]]
        levels, rows = np.empty(len(edges)), np.empty(len(edges))
        for e in range(len(edges)):
            levels[e] = edges[e, 1]
        sort(levels)
        count = 0
        for n in range(1, levels.size):
            if levels[n] > levels[count]:
                count += 1
                levels[count] = levels[n]
                rows[count - 1] = (levels[count - 1] + levels[count]) / 2
        x_mm, starts = crossings(edges, rows[:count])
        areas[plane] = 0.0
        for j in range(count):
            for n in range(starts[j], starts[j + 1], 2):
                areas[plane] += (x_mm[n + 1] - x_mm[n]) * (levels[j + 1] - levels[j])
    return areas
