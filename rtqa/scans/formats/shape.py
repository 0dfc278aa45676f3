"""What a curve's own shape says where its file gives no unit or direction."""

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError

_LONGEST_SCAN_CM = 80  # the diagonal of the largest tank


def is_profile(position: Floats, dose: Floats) -> bool:
    """Whether the curve has both field edges, with the peak well away from a depth dose's."""
    low_ends = max(dose[0], dose[-1]) < 0.5 * dose.max()
    return bool(low_ends and position[0] < -0.2 * (position[-1] - position[0]))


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
    if span > _LONGEST_SCAN_CM:
        return 1.0
    if is_depth_dose(position, dose) and span >= 10 and position[dose.argmax()] <= 4:
        return 10.0  # no beam peaks within 4 mm and then falls away within a few cm
    if is_profile(position, dose):
        # A field edge is 3 to 15 mm wide whatever the field size, so 0.3 to 1.5 in cm.
        quarter, three_quarters = (_edge(position, dose, level) for level in (0.25, 0.75))
        edge = 2 * (three_quarters - quarter)
        if edge < 1.8:
            return 10.0
        if (
            edge > 2.5
            and width_at_half_height(position, dose) < 60
            and np.diff(position).min() < edge / 2
        ):
            return 1.0
    raise InputError(
        "its positions could be in mm or in cm. Add a first row with the unit, such as "
        "'Position (mm), Dose'."
    )


def _edge(position: Floats, dose: Floats, level: float) -> float:
    """Where the rising edge crosses this fraction of the dose just inside the field."""
    inside = position[dose >= 0.3 * dose.max()]
    shoulder = np.interp(inside[0] + 0.2 * (inside[-1] - inside[0]), position, dose)
    rising = slice(0, int(dose.argmax()) + 1)
    return float(np.interp(level * shoulder, np.maximum.accumulate(dose[rising]), position[rising]))
