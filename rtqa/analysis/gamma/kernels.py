"""The compiled search for the least gamma over a trilinearly interpolated dose.

Lengths are in units of the distance criterion, measured from the reference point. The dose
difference f is in units of the dose criterion. So gamma squared at r is |r|² + f(r)².

Blocks of cells whose distance and dose range cannot beat the best gamma so far are passed over.
In each cell that is left, Gauss-Newton steps find a low point, and a lower bound proves that there
is none lower. For any number w, f² >= 2wf - w², and |r|² + 2wf(r) - w² has a floor that is a sum of
one parabola per axis. With w the value of f at the minimum, the floor meets that minimum unless
the dose is strongly twisted. Where it is, the cell is halved until it is not.

The kernels share a file because Numba's cache does not notice a change in another.
"""

from typing import cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from rtqa.arrays import Floats

Axes = tuple[Floats, ...]  # z, y, x
Doses = NDArray[np.float32]
Indices = NDArray[np.intp]
Triple = tuple[float, float, float]  # x, y, z
Place = tuple[float, float, float, float]  # x, y, z, and f there
Corners = tuple[float, ...]  # eight, with x varying fastest

PRECISION = 0.001  # a reported gamma is at most this much above the true minimum
PASSING = 1.00005  # rounds to 1
STEPS = 2
SMALLEST_BOX = 1e-7
MOST_BOXES = 160  # more than the halvings from any cell to the smallest box
WIDEST_RANGE = 4  # blocks along an axis, at the level where a search starts
MOST_BLOCKS = WIDEST_RANGE**3 + 8 * 32
ZERO = cast(int, np.intp(0))  # a literal 0 would compile each kernel it reaches a second time

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)


@kernel
def _worth_finding(best: float) -> float:
    """The gamma squared that a place must be able to beat for it to be searched."""
    found = np.sqrt(best)
    wanted = max(found - PRECISION, 0.0)
    if wanted < PASSING < found:  # a near miss is searched to the end, so no point fails wrongly
        wanted = min(PASSING, found - 1e-6)
    return wanted * wanted


@kernel
def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def _linear_optimum(f: float, slope: Triple, low: Triple, high: Triple) -> float:
    """The dose difference w where gamma is least in a box, for a dose f + slope·r.

    That place is r = -w slope, clipped to the box, so w is the root of a rising broken line.
    """
    gx, gy, gz = slope
    xx, yy, zz = gx * gx + 1e-30, gy * gy + 1e-30, gz * gz + 1e-30
    x0, x1 = min(gx * low[0], gx * high[0]), max(gx * low[0], gx * high[0])
    y0, y1 = min(gy * low[1], gy * high[1]), max(gy * low[1], gy * high[1])
    z0, z1 = min(gz * low[2], gz * high[2]), max(gz * low[2], gz * high[2])
    below, above = f + x0 + y0 + z0, f + x1 + y1 + z1
    for w in (-x0 / xx, -x1 / xx, -y0 / yy, -y1 / yy, -z0 / zz, -z1 / zz):
        excess = w - f - _clip(-w * xx, x0, x1) - _clip(-w * yy, y0, y1) - _clip(-w * zz, z0, z1)
        below = max(below, w if excess <= 0 else below)
        above = min(above, w if excess > 0 else above)
    w = (below + above) / 2
    x, y, z = _clip(-w * xx, x0, x1), _clip(-w * yy, y0, y1), _clip(-w * zz, z0, z1)
    rise = 1 + xx * (x0 < x < x1) + yy * (y0 < y < y1) + zz * (z0 < z < z1)
    return w - (w - f - x - y - z) / rise


@kernel
def _parabola_floor(square: float, half_slope: float, low: float, high: float) -> float:
    """The least of square d² + 2 half_slope d for d from low to high."""
    d = _clip(-half_slope / max(square, 1e-30), low, high)
    ends = min(low * (square * low + 2 * half_slope), high * (square * high + 2 * half_slope))
    return min(ends, d * (square * d + 2 * half_slope))


@kernel
def _corner_floor(f: Corners, low: Triple, high: Triple, place: Place) -> float:
    """A quick floor, tight for a cell that touches the best place, where f is w.

    With |r|² replaced by its tangent plane, |r|² + 2wf - w² is trilinear, so least at a corner.
    """
    x, y = _clip(place[0], low[0], high[0]), _clip(place[1], low[1], high[1])
    z, w = _clip(place[2], low[2], high[2]), place[3]
    dx, dy, dz = x * (high[0] - low[0]), y * (high[1] - low[1]), z * (high[2] - low[2])
    lower = min(min(w * f[0], w * f[1] + dx), min(w * f[2], w * f[3] + dx) + dy)
    upper = min(min(w * f[4], w * f[5] + dx), min(w * f[6], w * f[7] + dx) + dy)
    least = min(lower, upper + dz) + x * low[0] + y * low[1] + z * low[2]
    return 2 * least - x * x - y * y - z * z - w * w


@kernel
def _search_cell(
    f: Corners, low: Triple, high: Triple, best: float, bar: float, place: Place, boxes: Floats
) -> tuple[float, float, Place]:
    """Improve on the best gamma squared so far, the bar that goes with it, and its place."""
    x0, y0, z0 = low
    x1, y1, z1 = high
    # The cells of a plane have no thickness, and equal doses on both faces.
    ix, iy, iz = 1 / max(x1 - x0, 1e-9), 1 / max(y1 - y0, 1e-9), 1 / max(z1 - z0, 1e-9)
    fx, fy, fz = (f[1] - f[0]) * ix, (f[2] - f[0]) * iy, (f[4] - f[0]) * iz
    twist = (f[3] - f[2]) - (f[1] - f[0])
    fxy = twist * ix * iy
    fxz = ((f[5] - f[4]) - (f[1] - f[0])) * ix * iz
    fyz = ((f[6] - f[4]) - (f[2] - f[0])) * iy * iz
    fxyz = (((f[7] - f[6]) - (f[5] - f[4])) - twist) * ix * iy * iz
    waiting = 0
    while True:
        reach = np.sqrt(bar)  # nothing farther off can do better
        x0, x1 = _clip(-reach, x0, x1), _clip(reach, x0, x1)
        y0, y1 = _clip(-reach, y0, y1), _clip(reach, y0, y1)
        z0, z1 = _clip(-reach, z0, z1), _clip(reach, z0, z1)
        x, y, z = _clip(place[0], x0, x1), _clip(place[1], y0, y1), _clip(place[2], z0, z1)
        settled = False
        for _ in range(STEPS):
            u, v, t = x - low[0], y - low[1], z - low[2]
            hxy, hxz, hyz = fxy + fxyz * t, fxz + fxyz * v, fyz + fxyz * u
            gx, gy, gz = fx + fxz * t + hxy * v, fy + fyz * t + hxy * u, fz + fyz * v + hxz * u
            here = f[0] + fz * t + (fy + fyz * t) * v + gx * u
            apart = x * x + y * y + z * z
            # The dose is exactly linear along an axis. Sliding along the steepest lands on the
            # isodose even where a step would miss it by many tolerances.
            along_x = abs(gx) >= max(abs(gy), abs(gz))
            along_y = not along_x and abs(gy) >= abs(gz)
            start, g, first, last = (
                (x, gx, x0, x1) if along_x else (y, gy, y0, y1) if along_y else (z, gz, z0, z1)
            )
            end = _clip(g * (g * start - here) / (1 + g * g), first, last)
            there = here + g * (end - start)
            slid = apart - start * start + end * end + there * there
            if slid < best:
                to = (end, y, z) if along_x else (x, end, z) if along_y else (x, y, end)
                place = (to[0], to[1], to[2], there)
                best = max(slid, 0.0)
                bar = _worth_finding(best)
            at_origin = here - gx * x - gy * y - gz * z
            w = _linear_optimum(at_origin, (gx, gy, gz), (x0, y0, z0), (x1, y1, z1))
            next_place = _clip(-w * gx, x0, x1), _clip(-w * gy, y0, y1), _clip(-w * gz, z0, z1)
            w = _clip(w, -1 - bar, 1 + bar)  # a larger one proves no more, and magnifies the twist
            # Each mixed derivative flattens the parabolas of its two axes, as 2|ab| <= a² + b².
            xy = abs(w) * (abs(hxy) + abs(fxyz) * max(z - z0, z1 - z))
            xz, yz = abs(w * hxz), abs(w * hyz)
            floor = apart + w * (2 * here - w)
            floor += _parabola_floor(1 - xy - xz, x + w * gx, x0 - x, x1 - x)
            floor += _parabola_floor(1 - xy - yz, y + w * gy, y0 - y, y1 - y)
            floor += _parabola_floor(1 - xz - yz, z + w * gz, z0 - z, z1 - z)
            if max(floor, 0.0) >= bar:
                settled = True
                break
            x, y, z = next_place

        longest = max(x1 - x0, y1 - y0, z1 - z0)
        if not settled and longest > SMALLEST_BOX and waiting < MOST_BOXES:
            box = (x0, y0, z0, x1, y1, z1)
            axis = 0 if x1 - x0 >= max(y1 - y0, z1 - z0) else 1 if y1 - y0 >= z1 - z0 else 2
            for side in range(6):
                boxes[waiting, side] = boxes[waiting + 1, side] = box[side]
            middle = box[axis] + longest / 2
            upper_first = (x, y, z)[axis] > middle
            boxes[waiting + upper_first, axis] = middle
            boxes[waiting + 1 - upper_first, axis + 3] = middle
            waiting += 2
        while True:  # take the next box whose distance and dose range leave it a chance
            if not waiting:
                return best, bar, place
            waiting -= 1
            x0, y0, z0 = boxes[waiting, 0], boxes[waiting, 1], boxes[waiting, 2]
            x1, y1, z1 = boxes[waiting, 3], boxes[waiting, 4], boxes[waiting, 5]
            least, greatest = 1e300, -1e300
            for t in (z0 - low[2], z1 - low[2]):
                for v in (y0 - low[1], y1 - low[1]):
                    gx = fx + fxz * t + (fxy + fxyz * t) * v
                    for u in (x0 - low[0], x1 - low[0]):
                        here = f[0] + fz * t + (fy + fyz * t) * v + gx * u
                        least, greatest = min(least, here), max(greatest, here)
            apart = _clip(0.0, x0, x1) ** 2 + _clip(0.0, y0, y1) ** 2 + _clip(0.0, z0, z1) ** 2
            if apart + _clip(0.0, least, greatest) ** 2 < bar:
                break


@kernel
def merge_ranges(least: Doses, greatest: Doses, width: int, lows: Doses, highs: Doses) -> None:
    """The dose range of each block, from the corners or smaller blocks that it spans."""
    planes, rows, columns = least.shape
    for k in range(lows.shape[0]):
        for j in range(lows.shape[1]):
            for i in range(lows.shape[2]):
                x0, x1, x2 = 2 * i, min(2 * i + 1, columns - 1), min(2 * i + width, columns) - 1
                low, high = least[2 * k, 2 * j, x0], greatest[2 * k, 2 * j, x0]
                for z in range(2 * k, min(2 * k + width, planes)):
                    for y in range(2 * j, min(2 * j + width, rows)):
                        low = min(low, least[z, y, x0], least[z, y, x1], least[z, y, x2])
                        high = max(high, greatest[z, y, x0], greatest[z, y, x1], greatest[z, y, x2])
                lows[k, j, i], highs[k, j, i] = low, high


@kernel
def _cell_at(knots: Floats, position: float, cell: int) -> int:
    """The cell that holds a position, or the nearest, by walking from a cell close by."""
    while cell > 0 and position < knots[cell]:
        cell -= 1
    while cell < knots.size - 2 and position > knots[cell + 1]:
        cell += 1
    return cell


@kernel
def _sides(knots: Floats, block: int, level: int, origin: float) -> tuple[float, float]:
    return knots[block << level] - origin, knots[min((block + 1) << level, knots.size - 1)] - origin


@kernel
def search_points(
    axes: Axes,
    flat_index: Indices,
    dose: Floats,
    dose_unit: Floats,
    knots: Axes,
    doses: Doses,
    ranges: Doses,
    levels: Indices,
    cap: float,
    found: Floats,
) -> None:
    """Fill `found` with the gamma of each point. The evaluated dose is `doses` at `knots`."""
    zs, ys, xs = knots
    boxes = np.empty((MOST_BOXES + 2, 6))
    pending = np.empty((MOST_BLOCKS, 4), dtype=np.intp)  # blocks to open: level, z, y, x
    place = (0.0, 0.0, 0.0, 0.0)
    seed_z = seed_y = seed_x = ZERO
    for point in range(flat_index.size):
        row, column = divmod(flat_index[point], axes[2].size)
        plane, row = divmod(row, axes[1].size)
        pz, py, px = axes[0][plane], axes[1][row], axes[2][column]
        target, per_unit = dose[point], 1 / dose_unit[point]
        best = cap * cap
        bar = _worth_finding(best)
        # A point mostly agrees in the same direction as its neighbour, so look there first.
        k0 = k1 = seed_z = _cell_at(zs, pz + place[2], seed_z)
        j0 = j1 = seed_y = _cell_at(ys, py + place[1], seed_y)
        i0 = i1 = seed_x = _cell_at(xs, px + place[0], seed_x)
        level = waiting = ZERO
        seeding = True
        while True:
            for k in range(k0, k1 + 1):
                z0, z1 = _sides(zs, k, level, pz)
                for j in range(j0, j1 + 1):
                    y0, y1 = _sides(ys, j, level, py)
                    row_apart = _clip(0.0, z0, z1) ** 2 + _clip(0.0, y0, y1) ** 2
                    if row_apart >= bar:
                        continue
                    for i in range(i0, i1 + 1):
                        x0, x1 = _sides(xs, i, level, px)
                        apart = row_apart + _clip(0.0, x0, x1) ** 2
                        if apart >= bar:
                            continue
                        if level:
                            block = levels[level, 0] + (k * levels[level, 1] + j) * levels[level, 2]
                            gap = max(ranges[0, block + i] - target, target - ranges[1, block + i])
                            if apart + (max(gap, 0.0) * per_unit) ** 2 < bar:
                                pending[waiting, 0], pending[waiting, 1] = level, k
                                pending[waiting, 2], pending[waiting, 3] = j, i
                                waiting += 1
                            continue
                        if not seeding and i == seed_x and j == seed_y and k == seed_z:
                            continue
                        f = (
                            (doses[k, j, i] - target) * per_unit,
                            (doses[k, j, i + 1] - target) * per_unit,
                            (doses[k, j + 1, i] - target) * per_unit,
                            (doses[k, j + 1, i + 1] - target) * per_unit,
                            (doses[k + 1, j, i] - target) * per_unit,
                            (doses[k + 1, j, i + 1] - target) * per_unit,
                            (doses[k + 1, j + 1, i] - target) * per_unit,
                            (doses[k + 1, j + 1, i + 1] - target) * per_unit,
                        )
                        if apart + _clip(0.0, min(f), max(f)) ** 2 >= bar:
                            continue
                        near, far = (x0, y0, z0), (x1, y1, z1)
                        if _corner_floor(f, near, far, place) < bar:
                            best, bar, place = _search_cell(f, near, far, best, bar, place, boxes)
            if seeding:
                seeding, reach = False, np.sqrt(bar)
                k0, k1 = _cell_at(zs, pz - reach, seed_z), _cell_at(zs, pz + reach, seed_z)
                j0, j1 = _cell_at(ys, py - reach, seed_y), _cell_at(ys, py + reach, seed_y)
                i0, i1 = _cell_at(xs, px - reach, seed_x), _cell_at(xs, px + reach, seed_x)
                while max(k1 - k0, j1 - j0, i1 - i0) >= WIDEST_RANGE:
                    k0, k1, j0, j1, i0, i1 = k0 >> 1, k1 >> 1, j0 >> 1, j1 >> 1, i0 >> 1, i1 >> 1
                    level += 1
            elif waiting:
                waiting -= 1
                level = pending[waiting, 0] - 1
                k0, k1 = _halves(pending[waiting, 1], level, zs.size)
                j0, j1 = _halves(pending[waiting, 2], level, ys.size)
                i0, i1 = _halves(pending[waiting, 3], level, xs.size)
            else:
                break
        found[point] = np.sqrt(best) if best < cap * cap else cap


@kernel
def _halves(block: int, level: int, knots: int) -> tuple[int, int]:
    """The first and last block at this level inside a block of the level above."""
    return 2 * block, min(2 * block + 1, (knots - 2) >> level)
