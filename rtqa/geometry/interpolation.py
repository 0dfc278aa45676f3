"""Linear interpolation on axes that may be uneven."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtqa.arrays import Floats

ROUNDING_MM = 1e-4  # a point this near the last voxel centre is on it


@njit(cache=True, nogil=True)
def bracket(axis_mm: Floats, position_mm: float) -> tuple[int, int, float]:
    """The points on either side and the weight of the second. Past an end, that end."""
    low, high = 0, axis_mm.size - 1
    if position_mm <= axis_mm[low]:
        return low, low, 0.0
    if position_mm >= axis_mm[high]:
        return high, high, 0.0
    while high - low > 1:
        middle = (low + high) >> 1
        if axis_mm[middle] <= position_mm:
            low = middle
        else:
            high = middle
    return low, high, (position_mm - axis_mm[low]) / (axis_mm[high] - axis_mm[low])


@njit(cache=True, nogil=True)
def brackets(axis_mm: Floats, positions_mm: Floats) -> tuple[NDArray, NDArray, Floats]:
    """`bracket` for many positions. The weight is NaN past the ends."""
    low, high = np.zeros(positions_mm.size, np.int64), np.zeros(positions_mm.size, np.int64)
    weight = np.empty(positions_mm.size)
    for n in range(positions_mm.size):
        weight[n] = np.nan
        if axis_mm[0] - ROUNDING_MM <= positions_mm[n] <= axis_mm[-1] + ROUNDING_MM:
            low[n], high[n], weight[n] = bracket(axis_mm, positions_mm[n])
    return low, high, weight


@njit(cache=True, nogil=True, inline="always")
def _blend(values: NDArray, zs: tuple, ys: tuple, xs: tuple, k: int, j: int, i: int) -> float:
    z0, z1, w = zs[0][k], zs[1][k], zs[2][k]
    y0, y1, v = ys[0][j], ys[1][j], ys[2][j]
    x0, x1, u = xs[0][i], xs[1][i], xs[2][i]
    front_low = values[z0, y0, x0] * (1 - u) + values[z0, y0, x1] * u
    back_low = values[z0, y1, x0] * (1 - u) + values[z0, y1, x1] * u
    front_high = values[z1, y0, x0] * (1 - u) + values[z1, y0, x1] * u
    back_high = values[z1, y1, x0] * (1 - u) + values[z1, y1, x1] * u
    return (front_low * (1 - v) + back_low * v) * (1 - w) + (
        front_high * (1 - v) + back_high * v
    ) * w


@njit(cache=True, nogil=True)
def at_points(values: NDArray, zs: tuple, ys: tuple, xs: tuple, out: Floats) -> None:
    for n in range(out.size):
        out[n] = _blend(values, zs, ys, xs, n, n, n)


@njit(cache=True, nogil=True)
def on_grid(values: NDArray, zs: tuple, ys: tuple, xs: tuple, out: NDArray) -> None:
    for k in range(out.shape[0]):
        for j in range(out.shape[1]):
            for i in range(out.shape[2]):
                out[k, j, i] = _blend(values, zs, ys, xs, k, j, i)
