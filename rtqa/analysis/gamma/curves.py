"""The search along a curve: a point-to-segment distance in closed form, with nothing to compile."""

import numpy as np

from rtqa.arrays import Floats

Curve = tuple[Floats, Floats]  # ascending position in mm, dose

PAIRS_PER_BLOCK = 1 << 18  # bounds memory on finely sampled curves


def distance_to_agreement_mm(*, reference: Curve, evaluated: Curve, cap_mm: float = 10.0) -> Floats:
    """From each reference point to the nearest place where the evaluated curve has its dose."""
    position_mm, dose = reference
    # Gamma with a vanishing dose tolerance is a pure distance.
    dose_unit = np.full(dose.shape, 3e-7 * np.abs(dose).max())
    return cap_mm * search_curve(position_mm, dose, dose_unit, evaluated, unit_mm=cap_mm, cap=1)


def search_curve(
    position_mm: Floats,
    dose: Floats,
    dose_unit: Floats,
    evaluated: Curve,
    *,
    unit_mm: float,
    cap: float,
) -> Floats:
    """Distance in tolerance units from each point to the polyline, at most the cap."""
    line_mm, line_dose = evaluated
    last = line_mm.size - 1
    first = np.maximum(np.searchsorted(line_mm, position_mm - cap * unit_mm) - 1, 0)
    span = int((np.searchsorted(line_mm, position_mm + cap * unit_mm) - first).max(initial=1))
    nearest = np.empty(dose.shape)
    rows = max(1, PAIRS_PER_BLOCK // span)
    for start in range(0, dose.size, rows):
        block = (slice(start, start + rows), None)
        knots = np.minimum(first[block] + np.arange(span + 1), last)
        x = (line_mm[knots] - position_mm[block]) / unit_mm
        y = (line_dose[knots] - dose[block]) / dose_unit[block]
        x, y, dx, dy = x[:, :-1], y[:, :-1], np.diff(x), np.diff(y)
        along = np.clip(-(x * dx + y * dy) / np.maximum(dx * dx + dy * dy, 1e-30), 0, 1)
        nearest[block[0]] = ((x + along * dx) ** 2 + (y + along * dy) ** 2).min(axis=1)
    return np.minimum(np.sqrt(nearest), cap)
