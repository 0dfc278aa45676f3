"""The solid between two contoured planes, as boxes.

What is inside both planes runs straight through. What is inside only one is a wedge, which reaches
half-way on average. So the volume is that of the slabs, and only its place along z is refined.
"""

import numpy as np
from numba import njit

from rtqa.arrays import Floats
from rtqa.geometry.scanlines import crossings, sort

X0, X1, Y0, Y1, Z0, Z1 = range(6)  # the columns of a box
MOST_STEPS = 12  # in one wedge
MOST_DISTANCES = 1_000_000  # from boxes to edges; a more intricate layer keeps flat domes
STRAIGHT_SIDE_MM = 5.0


@njit(cache=True, nogil=True)
def boxes_between(
    lower: Floats, upper: Floats, z0: float, z1: float, cuts_y_mm: Floats, pitch_mm: float
) -> Floats:
    """Boxes between two planes' edges, under `pitch_mm` in y, and none across `cuts_y_mm`."""
    faces = _row_faces(lower, upper, cuts_y_mm, pitch_mm)
    rows = np.empty(faces.size - 1)
    for j in range(rows.size):
        rows[j] = (faces[j] + faces[j + 1]) / 2
    lower_x, lower_starts = crossings(lower, rows)
    upper_x, upper_starts = crossings(upper, rows)
    most_steps = min(int(2 * (z1 - z0) / pitch_mm + 0.5), MOST_STEPS)
    boxes = np.empty(((lower_x.size + upper_x.size) * max(most_steps, 1), 6))
    domes = np.empty(len(boxes), np.int64)  # the boxes whose heights come from distances
    count = dome_count = 0
    for j in range(rows.size):
        a, b = lower_starts[j], upper_starts[j]
        in_lower = in_upper = left_is_lower = False
        left = 0.0
        while a < lower_starts[j + 1] or b < upper_starts[j + 1]:
            is_lower = b == upper_starts[j + 1] or (
                a < lower_starts[j + 1] and lower_x[a] <= upper_x[b]
            )
            right = lower_x[a] if is_lower else upper_x[b]
            if (in_lower or in_upper) and right > left:
                slopes = is_lower != left_is_lower  # from one plane's outline to the other's
                steps = 1
                if in_lower != in_upper and (slopes or most_steps > 3):
                    steps = max(min(int(2 * (right - left) / pitch_mm) + 1, most_steps), 1)
                width = (right - left) / steps
                for step in range(steps):
                    height = 0.5  # the share of the way from the plane that holds this box
                    if in_lower and in_upper:
                        height = 1.0
                    elif slopes:
                        height = (step + 0.5) / steps
                        height = height if left_is_lower == in_lower else 1 - height
                    elif steps > 1:
                        domes[dome_count] = count
                        dome_count += 1
                    boxes[count, X0] = left + step * width
                    boxes[count, X1] = left + (step + 1) * width
                    boxes[count, Y0], boxes[count, Y1] = faces[j], faces[j + 1]
                    boxes[count, Z0] = z0 if in_lower else z1 - height * (z1 - z0)
                    boxes[count, Z1] = z1 if in_upper else z0 + height * (z1 - z0)
                    count += 1
            if is_lower:
                a, in_lower = a + 1, not in_lower
            else:
                b, in_upper = b + 1, not in_upper
            left, left_is_lower = right, is_lower
    if dome_count * (len(lower) + len(upper)) <= MOST_DISTANCES:
        _shape_domes(boxes, domes[:dome_count], lower, upper, z0, z1)
    return boxes[:count]


@njit(cache=True, nogil=True)
def _row_faces(lower: Floats, upper: Floats, cuts_y_mm: Floats, pitch_mm: float) -> Floats:
    """Rows end where outlines do, so that no small island is missed and flat sides are sharp."""
    marks = np.empty(2 * (len(lower) + len(upper)) + cuts_y_mm.size)
    count = 0
    bottom, top = np.inf, -np.inf
    for edges in (lower, upper):
        least, most = np.inf, -np.inf
        for e in range(len(edges)):
            x, y, next_x, next_y = edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3]
            least, most = min(least, y), max(most, y)
            if e + 1 == len(edges) or edges[e + 1, 0] != next_x or edges[e + 1, 1] != next_y:
                marks[count], marks[count + 1] = least, most
                bottom, top = min(bottom, least), max(top, most)
                count, least, most = count + 2, np.inf, -np.inf
            elif y == next_y and abs(next_x - x) > max(STRAIGHT_SIDE_MM, 8 * pitch_mm):
                marks[count] = y
                count += 1
    for y in cuts_y_mm:
        if bottom < y < top:
            marks[count] = y
            count += 1
    sort(marks[:count])
    faces = np.empty(count + int((top - bottom) / pitch_mm) + 1)
    faces[0], size = bottom, 1
    for n in range(1, count):
        span = marks[n] - marks[n - 1]
        parts = int(np.ceil(span / pitch_mm - 1e-6))
        for part in range(parts):
            faces[size] = marks[n - 1] + span * (part + 1) / parts
            size += 1
    return faces[:size]


@njit(cache=True, nogil=True, error_model="numpy")
def _rise(lower: Floats, upper: Floats, x: float, y: float) -> float:
    """How far up the surface passes over a point, by its distances from both planes' outlines.

    NaN if one plane's outline is only reached across the other's: an island or a hole ends here.
    """
    lower_dx, lower_dy = _to_nearest(lower, x, y)
    upper_dx, upper_dy = _to_nearest(upper, x, y)
    to_lower = np.sqrt(lower_dx**2 + lower_dy**2)
    to_upper = np.sqrt(upper_dx**2 + upper_dy**2)
    nearer, dx, dy = (lower, upper_dx, upper_dy)
    if to_upper < to_lower:
        nearer, dx, dy = (upper, lower_dx, lower_dy)
    for e in range(len(nearer)):
        x0, y0, x1, y1 = nearer[e, 0] - x, nearer[e, 1] - y, nearer[e, 2] - x, nearer[e, 3] - y
        side0, side1 = dx * y0 - dy * x0, dx * y1 - dy * x1
        if (side0 > 0) != (side1 > 0) and 0 < (x0 * y1 - x1 * y0) / (side1 - side0) < 1:
            return np.nan
    return to_lower / (to_lower + to_upper)


@njit(cache=True, nogil=True, error_model="numpy")
def _to_nearest(edges: Floats, x: float, y: float) -> tuple[float, float]:
    best, best_dx, best_dy = np.inf, 0.0, 0.0
    for e in range(len(edges)):
        dx, dy = edges[e, 0] - x, edges[e, 1] - y
        along_x, along_y = edges[e, 2] - edges[e, 0], edges[e, 3] - edges[e, 1]
        share = -(dx * along_x + dy * along_y) / (along_x**2 + along_y**2 + 1e-30)
        share = min(max(share, 0.0), 1.0)
        dx, dy = dx + share * along_x, dy + share * along_y
        if dx * dx + dy * dy < best:
            best, best_dx, best_dy = dx * dx + dy * dy, dx, dy
    return best_dx, best_dy


@njit(cache=True, nogil=True, error_model="numpy")
def _shape_domes(
    boxes: Floats, domes: np.ndarray, lower: Floats, upper: Floats, z0: float, z1: float
) -> None:
    """Give boxes their rises, with the odds scaled until each plane's reach half-way on average."""
    rises = np.empty(domes.size)
    for n in range(domes.size):
        x = (boxes[domes[n], X0] + boxes[domes[n], X1]) / 2
        rises[n] = _rise(lower, upper, x, (boxes[domes[n], Y0] + boxes[domes[n], Y1]) / 2)
    for from_lower in (True, False):
        odds = 1.0
        for _ in range(8):  # Newton's method on the logarithm of the odds
            excess = slope = 0.0
            for n in range(domes.size):
                box = domes[n]
                if 0 < rises[n] < 1 and (boxes[box, Z0] == z0) == from_lower:
                    rise = odds * rises[n] / (odds * rises[n] + 1 - rises[n])
                    area = (boxes[box, X1] - boxes[box, X0]) * (boxes[box, Y1] - boxes[box, Y0])
                    excess, slope = excess + area * (rise - 0.5), slope + area * rise * (1 - rise)
                    rise = min(max(rise, 1e-3), 1 - 1e-3)
                    boxes[box, Z1 if from_lower else Z0] = z0 + rise * (z1 - z0)
            if abs(excess) <= 1e-4 * slope:
                break
            odds *= np.exp(min(max(-excess / slope, -1.5), 1.5))
