"""Integrate a trilinear dose over a structure's boxes.

Boxes are cut at the dose grid's planes, so the dose is smooth within each cell. A cell's volume is
spread evenly over a range of dose with the cell's own mean and variance. That is exact where the
gradient lies along an axis, and needs far fewer cells than sampling points would.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtqa.arrays import Floats
from rtqa.geometry.interpolation import bracket
from rtqa.geometry.scanlines import crossings
from rtqa.geometry.solid import X0, X1, Y0, Y1, Z0, Z1, boxes_between

COVERED_MM3, GY_MM3, LEAST_GY, MOST_GY = range(4)  # the totals
ON_EDGE = 0.01  # of a bin: a flat dose that rounding left this far under an edge has reached it
Dose = tuple[NDArray[np.float32], Floats, Floats, Floats]  # values, and the z, y and x axes


@njit(cache=True, nogil=True)
def integrate(
    edges: Floats,
    layers: NDArray[np.int64],
    layers_z_mm: Floats,
    layers_mm3: Floats,
    doses: Dose,
    pitch_mm: float,
    first_gy: float,
    bin_gy: float,
    bins: Floats,
    totals: Floats,
) -> None:
    """Add each layer (the edge ranges of its lower and upper plane) to `bins` and `totals`.

    Those and the values of `doses` have a first axis of doses. A bin's volume is its first column
    plus the running sum of the second.
    """
    values, z_mm, y_mm, x_mm = doses
    for n in range(len(layers)):
        z0, z1 = layers_z_mm[n, 0], layers_z_mm[n, 1]
        if z1 <= z_mm[0] or z0 >= z_mm[-1]:
            continue
        lower, upper = edges[layers[n, 0] : layers[n, 1]], edges[layers[n, 2] : layers[n, 3]]
        boxes = boxes_between(lower, upper, z0, z1, y_mm, pitch_mm)
        sampled_mm3 = 0.0
        for b in range(len(boxes)):
            area = (boxes[b, X1] - boxes[b, X0]) * (boxes[b, Y1] - boxes[b, Y0])
            sampled_mm3 += area * (boxes[b, Z1] - boxes[b, Z0])
        for d in range(len(values) if sampled_mm3 > 0 else 0):
            dose, scale = (values[d], z_mm, y_mm, x_mm), layers_mm3[n] / sampled_mm3
            _add_boxes(boxes, scale, dose, 2 * pitch_mm, first_gy, bin_gy, bins[d], totals[d])
            _try_voxels(lower, upper, z0, z1, dose, totals[d])
            _try_outline(lower, z0, dose, totals[d])
            if layers[n, 0] == layers[n, 2]:
                _try_outline(upper, z1, dose, totals[d])


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "arcp", "nsz"})
def _add_boxes(
    boxes: Floats,
    scale: float,
    dose: Dose,
    cell_mm: float,
    first_gy: float,
    bin_gy: float,
    bins: Floats,
    totals: Floats,
) -> None:
    values, z_mm, y_mm, x_mm = dose
    covered = integral = 0.0
    least, most = totals[LEAST_GY], totals[MOST_GY]
    per_gy, per_cell = 1 / bin_gy, 1 / cell_mm
    last_bin = len(bins) - 2.0
    first_k = j = first_i = 0
    for b in range(len(boxes)):
        left, right = max(boxes[b, X0], x_mm[0]), min(boxes[b, X1], x_mm[-1])
        bottom, top = max(boxes[b, Z0], z_mm[0]), min(boxes[b, Z1], z_mm[-1])
        y, height = (boxes[b, Y0] + boxes[b, Y1]) / 2, boxes[b, Y1] - boxes[b, Y0]
        if left >= right or bottom >= top or not y_mm[0] < y < y_mm[-1]:
            continue
        while y_mm[j + 1] < y:
            j += 1
        while x_mm[first_i + 1] <= left:
            first_i += 1
        while x_mm[first_i] > left:
            first_i -= 1
        while z_mm[first_k + 1] <= bottom:
            first_k += 1
        while z_mm[first_k] > bottom:
            first_k -= 1
        per_y = 1 / (y_mm[j + 1] - y_mm[j])
        v, dv = (y - y_mm[j]) * per_y, height * per_y
        k, z = first_k, bottom
        while z < top:
            end_z = min(top, z_mm[k + 1])
            end_z = end_z if end_z - z < 1.5 * cell_mm else z + cell_mm
            per_z = 1 / (z_mm[k + 1] - z_mm[k])
            w, dw = ((z + end_z) / 2 - z_mm[k]) * per_z, (end_z - z) * per_z
            section = scale * height * (end_z - z)
            i, x = first_i, left
            d1, y1, z1 = _column(values, k, j, i, v, w)
            while x < right:
                d0, y0, z0 = d1, y1, z1
                d1, y1, z1 = _column(values, k, j, i + 1, v, w)
                end_x, per_x = min(right, x_mm[i + 1]), 1 / (x_mm[i + 1] - x_mm[i])
                parts = max(int((end_x - x) * per_cell + 0.5), 1)
                width = (end_x - x) / parts
                du, volume = width * per_x, width * section
                u = (x - x_mm[i]) * per_x + du / 2
                for _ in range(parts if d0 + d1 == d0 + d1 else 0):  # no dose where it is NaN
                    gy = d0 + (d1 - d0) * u
                    along_x = (d1 - d0) * du
                    along_y = (y0 + (y1 - y0) * u) * dv
                    along_z = (z0 + (z1 - z0) * u) * dw
                    u += du
                    covered += volume
                    integral += volume * gy
                    # Extremes along the middle of the row only: its sides may be outside.
                    twist = (z1 - z0) * du * dw / 4
                    with_x, against_x = abs(along_x + along_z) / 2, abs(along_x - along_z) / 2
                    most = max(most, gy + max(with_x + twist, against_x - twist))
                    least = min(least, gy - max(with_x - twist, against_x + twist))

                    centre = (gy - first_gy) * per_gy
                    half = np.sqrt(along_x**2 + along_y**2 + along_z**2) * per_gy / 2
                    half = min(half, min(centre, last_bin - centre))
                    if half < 0.05:
                        bins[np.uint64(centre + ON_EDGE), 0] += volume
                    else:
                        density = volume / (2 * half)
                        low, high = np.uint64(centre - half), np.uint64(centre + half)
                        bins[low, 0] -= density * (centre - half - low)
                        bins[low, 1] += density
                        bins[high, 0] += density * (centre + half - high)
                        bins[high, 1] -= density
                i, x = i + 1, end_x
            if end_z == z_mm[k + 1]:
                k += 1
            z = end_z
    totals[COVERED_MM3] += covered
    totals[GY_MM3] += integral
    totals[LEAST_GY], totals[MOST_GY] = least, most


@njit(cache=True, nogil=True, fastmath={"contract"})
def _column(
    values: NDArray[np.float32], k: int, j: int, i: int, v: float, w: float
) -> tuple[float, float, float]:
    """The dose within one plane of constant x, and its change across a voxel in y and in z."""
    near_k, near_j, at_i = np.uint64(k), np.uint64(j), np.uint64(i)  # unsigned is not wrapped
    far_k, far_j = np.uint64(k + 1), np.uint64(j + 1)
    low, high = np.float64(values[near_k, near_j, at_i]), np.float64(values[far_k, near_j, at_i])
    low_y, high_y = values[near_k, far_j, at_i] - low, values[far_k, far_j, at_i] - high
    low, high = low + low_y * v, high + high_y * v
    return low + (high - low) * w, low_y + (high_y - low_y) * w, high - low


@njit(cache=True, nogil=True)
def _try_voxels(
    lower: Floats, upper: Floats, z0: float, z1: float, dose: Dose, totals: Floats
) -> None:
    """A trilinear dose peaks at a voxel centre, or on the surface. Try the centres inside."""
    values, z_mm, y_mm, x_mm = dose
    first_k = bracket(z_mm, z0 - 1e-9)[1]
    if z_mm[first_k] > z1:
        return
    lower_x, lower_starts = crossings(lower, y_mm)
    upper_x, upper_starts = crossings(upper, y_mm)
    least, most = totals[LEAST_GY], totals[MOST_GY]
    for j in range(y_mm.size):
        a, b = lower_starts[j], upper_starts[j]
        while a < lower_starts[j + 1] and b < upper_starts[j + 1]:
            left, right = max(lower_x[a], upper_x[b]), min(lower_x[a + 1], upper_x[b + 1])
            first_i = bracket(x_mm, left)[1]
            for k in range(first_k, z_mm.size if x_mm[first_i] >= left else 0):
                if z_mm[k] > z1:
                    break
                for i in range(first_i, x_mm.size):
                    if x_mm[i] > right:
                        break
                    if values[k, j, i] < least:
                        least = values[k, j, i]
                    if values[k, j, i] > most:
                        most = values[k, j, i]
            a, b = (a + 2, b) if lower_x[a + 1] == right else (a, b + 2)
    totals[LEAST_GY], totals[MOST_GY] = least, most


@njit(cache=True, nogil=True, error_model="numpy")
def _try_outline(edges: Floats, z: float, dose: Dose, totals: Floats) -> None:
    values, z_mm, y_mm, x_mm = dose
    if not z_mm[0] <= z <= z_mm[-1]:
        return
    k = min(bracket(z_mm, z)[0], z_mm.size - 2)
    w = (z - z_mm[k]) / (z_mm[k + 1] - z_mm[k])
    j = i = 0
    for e in range(len(edges)):
        x, y = edges[e, 0], edges[e, 1]
        if x_mm[0] <= x <= x_mm[-1] and y_mm[0] <= y <= y_mm[-1]:
            while not x_mm[i] <= x <= x_mm[i + 1]:
                i += 1 if x > x_mm[i] else -1
            while not y_mm[j] <= y <= y_mm[j + 1]:
                j += 1 if y > y_mm[j] else -1
            v = (y - y_mm[j]) / (y_mm[j + 1] - y_mm[j])
            d0, d1 = _column(values, k, j, i, v, w)[0], _column(values, k, j, i + 1, v, w)[0]
            gy = d0 + (d1 - d0) * (x - x_mm[i]) / (x_mm[i + 1] - x_mm[i])
            if gy < totals[LEAST_GY]:
                totals[LEAST_GY] = gy
            if gy > totals[MOST_GY]:
                totals[MOST_GY] = gy
