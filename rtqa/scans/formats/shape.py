"""What a curve's own shape says where its file gives no unit or direction."""

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError

LONGEST_SCAN_CM = 80  # the diagonal of the largest tank


def is_profile(position: Floats, dose: Floats) -> bool:
    """Whether the curve falls below half at both ends, and peaks later than a depth dose."""
    span = position[-1] - position[0]
    peaks_late = position[dose.argmax()] > position[0] + 0.3 * span
    return bool(max(dose[0], dose[-1]) < 0.5 * dose.max()) and bool(
        position[0] < -0.2 * span or (peaks_late and position[0] > 0.1 * span)
    )


def is_depth_dose(position: Floats, dose: Floats) -> bool:
    """Whether the curve starts near the surface, peaks early and falls gently, as photons do."""
    span = position[-1] - position[0]
    peak = int(dose.argmax())
    if abs(position[0]) > 0.1 * span or position[peak] > 0.3 * span:
        return False
    beyond = np.interp(np.linspace(position[peak], position[-1], 21), position, dose) / dose[peak]
    return bool(0.03 < beyond[-1] < 0.85 and np.abs(np.diff(beyond)).max() < 0.15)


def width_at_half_height(position: Floats, dose: Floats) -> float:
    inside = position[dose >= 0.5 * dose.max()]
    return float(inside[-1] - inside[0])


def mm_per_position_unit(position: Floats, dose: Floats) -> float:
    """1 or 10, where only one of mm and cm gives a curve that a linac can make."""
    span = position[-1] - position[0]
    if span > LONGEST_SCAN_CM:
        return 1.0
    if is_depth_dose(position, dose) and span >= 10 and position[dose.argmax()] <= 4:
        return 10.0  # no beam peaks within 4 mm and then falls away within a few cm
    if is_profile(position, dose):
        # Whatever the field size, its edge is 3 to 18 mm wide: 0.3 to 1.8 in cm.
        edge, step = _edge_width(position, dose), np.diff(position).min()
        if 0.15 < edge < 2 and step <= 0.5:
            return 10.0
        if edge > 2.5 and step <= 2:
            return 1.0
    raise InputError(
        "its positions could be in mm or in cm. Add a first row with the unit, such as "
        "'Position (mm), Dose'."
    )


def _edge_width(position: Floats, dose: Floats) -> float:
    """How far the rising edge would take to reach its shoulder, at its steepest."""
    rising = slice(0, int(dose.argmax()) + 1)
    levels = np.linspace(0.1, 0.7, 13)
    crossings = np.interp(
        levels, np.maximum.accumulate(dose[rising]) / dose.max(), position[rising]
    )
    climbs = np.where(levels[:-3] > dose[0] / dose.max(), crossings[3:] - crossings[:-3], np.inf)
    steepest = int(climbs.argmin())
    low, high = levels[steepest], levels[steepest + 3]
    return float(climbs[steepest] * (low + high) / (high - low))
