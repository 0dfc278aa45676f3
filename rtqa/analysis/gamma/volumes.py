"""The search of a volume: prepares the evaluated dose and shares the points among threads."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from rtqa.analysis.gamma.kernels import WIDEST_RANGE, Doses, Indices, merge_ranges, search_points
from rtqa.arrays import Floats
from rtqa.geometry.grid import Volume

POINTS_PER_TASK = 4096
THREADS = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def search_volume(
    axes_mm: list[Floats],
    flat_index: Indices,
    dose: Floats,
    dose_unit: Floats,
    evaluated: Volume,
    *,
    unit_mm: float,
    cap: float,
) -> Floats:
    """Distance in tolerance units from points of a grid to the evaluated dose, at most the cap."""
    knots_mm, doses = _within_reach(axes_mm, flat_index, evaluated, cap * unit_mm)
    axes = tuple(axis / unit_mm for axis in axes_mm)
    knots = tuple(axis / unit_mm for axis in knots_mm)
    ranges, levels = _dose_ranges(doses)
    found = np.empty(dose.size)

    def search(start: int) -> None:
        part = slice(start, start + POINTS_PER_TASK)
        points = (axes, flat_index[part], dose[part], dose_unit[part])
        search_points(*points, knots, doses, ranges, levels, float(cap), found[part])

    # Our own threads, since Numba's do not survive a worker's fork.
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(search, range(0, dose.size, POINTS_PER_TASK)))
    return found


def _within_reach(
    axes_mm: list[Floats], flat_index: Indices, evaluated: Volume, reach_mm: float
) -> tuple[list[Floats], Doses]:
    """The part of the evaluated dose that the points can reach, at least two knots a side."""
    plane, row = axes_mm[1].size * axes_mm[2].size, axes_mm[2].size
    used = (flat_index[[0, -1]] // plane, flat_index % plane // row, flat_index % row)
    parts, knots_mm = [], []
    for axis_mm, index, all_mm in zip(axes_mm, used, evaluated.grid.axes_zyx_mm, strict=True):
        ends_mm = axis_mm[index.min()] - reach_mm, axis_mm[index.max()] + reach_mm
        first, last = np.searchsorted(all_mm, ends_mm)
        parts.append(slice(max(first - 1, 0), last + 1))
        knots_mm.append(all_mm[parts[-1]].astype(float))
    doses = evaluated.values_zyx[tuple(parts)]
    shape = np.maximum(doses.shape, 2)
    knots_mm = [np.resize(axis, size) for axis, size in zip(knots_mm, shape, strict=True)]
    return knots_mm, np.array(np.broadcast_to(doses, shape), dtype=np.float32, order="C")


def _dose_ranges(doses: Doses) -> tuple[Doses, Indices]:
    """The least and greatest dose in blocks of 2, 4, 8... cells a side, and how to find them.

    A row of the second array is a level's first block and its numbers of rows and columns.
    """
    shape = np.array(doses.shape) - 1
    least = greatest = doses
    ranges: list[Doses] = []
    levels, first = [(0, 0, 0)], 0
    while not ranges or shape.max() > WIDEST_RANGE:
        shape = (shape + 1) // 2
        level = np.empty((2, *shape), dtype=np.float32)
        # Neighbouring cells share their corners, but neighbouring blocks share no cells.
        merge_ranges(least, greatest, 2 if ranges else 3, level[0], level[1])
        least, greatest = level
        ranges.append(level.reshape(2, -1))
        levels.append((first, shape[1], shape[2]))
        first += least.size
    return np.concatenate(ranges, axis=1), np.array(levels)
