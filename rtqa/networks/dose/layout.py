"""How a patient's encoding is laid out, so that points can be drawn from it and it be mirrored."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rtqa.networks.dose.anatomy import Treatment, other_side
from rtqa.networks.weights import Arrays

LATTICE_AXES = ("lattice_z_mm", "lattice_y_mm", "lattice_x_mm")
VIEW_AXES = ("view_up_mm", "view_across_mm")
# Channels come first for each target, then for each organ, and then for the whole patient.
_OF_BEAMS = {"lattice": (2, 1, 6), "views": (1, 1, 3), "local": (3, 2, 13)}
_OF_ARCS = {"lattice": (2, 2, 3), "views": (1, 1, 3), "local": (2, 2, 8), "whole": (1, 3, 1)}
_CHANNEL_AXES = {"lattice": 0, "views": 1, "local": 1, "whole": 0}
_PER_POINT = ("points_zyx_mm", "local", "depths_mm", "skin")


def channels(part: str, treatment: Treatment) -> int:
    each_target, each_organ, shared = _counts(treatment)[part]
    return each_target * len(treatment.targets) + each_organ * len(treatment.organs) + shared


def at_points(encoded: Arrays, chosen: slice | NDArray[np.integer]) -> dict[str, NDArray[Any]]:
    return {name: each[chosen] if name in _PER_POINT else each for name, each in encoded.items()}


def mirrored(encoded: Arrays, treatment: Treatment) -> dict[str, NDArray[Any]]:
    """The same points of the patient with left and right swapped."""
    angles = [angle % 360 for angle in treatment.gantry_deg]
    beams = [angles.index(-angle % 360) for angle in angles]
    found = dict(encoded)
    for part, counts in _counts(treatment).items():
        sizes = [counts[role in treatment.organs] for role in treatment.roles]
        starts = dict(zip(treatment.roles, np.cumsum([0, *sizes]).tolist(), strict=False))
        order = [
            starts[other_side(role)] + k
            for role, size in zip(treatment.roles, sizes, strict=True)
            for k in range(size)
        ]
        order += range(len(order), channels(part, treatment))
        if part in found:
            found[part] = found[part].take(order, axis=_CHANNEL_AXES[part])
    if "points_zyx_mm" in found:
        found["points_zyx_mm"] = found["points_zyx_mm"] * np.array([1, 1, -1], np.float32)
    if "depths_mm" in found:
        found["depths_mm"] = found["depths_mm"].take(beams, axis=1)
    return found | {
        "lattice": found["lattice"][..., ::-1],
        "views": found["views"][beams, ..., ::-1],
        "lattice_x_mm": -found["lattice_x_mm"][::-1],
    }


def axis_over(covered_mm: Tensor, margin_mm: float, step_mm: float) -> Tensor:
    low_mm, high_mm = float(covered_mm.min()), float(covered_mm.max())
    count = round((high_mm - low_mm + 2 * margin_mm) / step_mm) + 1
    return (torch.arange(count) - (count - 1) / 2) * step_mm + (low_mm + high_mm) / 2


def density_of(hu: Tensor) -> Tensor:
    """A rough electron density is enough for a network."""
    return (1 + torch.minimum(hu / 1000, hu / 2000)).clamp_(0, 2)


def _counts(treatment: Treatment) -> dict[str, tuple[int, int, int]]:
    return _OF_ARCS if treatment.is_arcs else _OF_BEAMS
