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
        _sort(x_mm, first, last)
        for n in range(first, last):  # two crossings at one place are none
            if kept > starts[j] and x_mm[kept - 1] == x_mm[n]:
                kept -= 1
            else:
                x_mm[kept] = x_mm[n]
                kept += 1
        starts[j + 1], first = kept, last
    return x_mm, starts


@njit(cache=True, nogil=True, inline="always")
def _sort(values: Floats, first: int, last: int) -> None:
    """Shell's sort: rows mostly hold two values, and Numba's own sort is slow to compile."""
    gap = last - first
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for n in range(first + gap, last):
            value, place = values[n], n
            while place - gap >= first and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
