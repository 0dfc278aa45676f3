"""The positions that the views step through, and the CT plane at each."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from rtqa.arrays import Floats

SAME_MM = 0.11
FINEST_MM = 0.2  # so that rounding in a file cannot make thousands of slices
PLAIN_STEP_MM = 2.0
LONE_SLICE_MM = 2.0  # how thick a single slice is drawn
GAP_RATIO = 1.5  # a step this many times those beside it has lost slices
MOST_ADDED = 600  # in one stretch


@dataclass(frozen=True, eq=False)
class CtAxis:
    centres_mm: Floats

    @property
    def reach_mm(self) -> float:
        """How far an image is drawn past an end, or into a gap."""
        steps_mm = np.diff(self.centres_mm)
        return float(steps_mm.min() if steps_mm.size else LONE_SLICE_MM) / 2

    def described(self) -> dict[str, object]:
        return {
            "centres_mm": self.centres_mm.round(6).tolist(),
            "reach_mm": self.reach_mm,
            "gaps": _gaps(self.centres_mm).tolist(),
        }

    def planes_at(self, positions_mm: Floats) -> list[int]:
        """The nearest plane to each position, or -1 where there is no CT."""
        centres = self.centres_mm
        nearest = np.abs(positions_mm[:, None] - centres).argmin(axis=1)
        step = np.searchsorted(centres, positions_mm) - 1
        between = np.isin(step, np.setdiff1d(range(centres.size - 1), _gaps(centres)))
        near = np.abs(positions_mm - centres[nearest]) < self.reach_mm
        return np.where(between | near, nearest, -1).tolist()


def lattice(sources_mm: Sequence[Floats], *, also_mm: Floats, cover_mm: Floats) -> Floats:
    """The first source with several positions, and `also_mm`, carried on to span `cover_mm`."""
    positions = next((each for each in sources_mm if each.size > 1), also_mm)
    usual_mm = float(np.median(np.diff(positions))) if positions.size > 1 else PLAIN_STEP_MM
    step_mm = max(usual_mm, FINEST_MM)
    positions = positions if positions.size else cover_mm[:1]
    apart = np.abs(also_mm[:, None] - positions).min(axis=1) > max(SAME_MM, step_mm / 10)
    filled = [
        np.linspace(low, high, min(round((high - low) / step_mm), MOST_ADDED) + 1)[1:-1]
        for low, high in (positions[gap : gap + 2] for gap in _gaps(positions))
    ]
    beyond = [
        end + sign * step_mm * np.arange(1, min(ceil(far / step_mm - 0.01), MOST_ADDED) + 1)
        for end, sign, far in (
            (positions[0], -1, positions[0] - cover_mm.min()),
            (positions[-1], 1, cover_mm.max() - positions[-1]),
        )
    ]
    real = np.concatenate([positions, also_mm[apart]])
    added = np.concatenate([*filled, *beyond])
    added = added[np.abs(added[:, None] - real).min(axis=1) > step_mm / 4]
    return np.unique(np.concatenate([real, added]).round(6))


def _gaps(positions_mm: Floats) -> np.ndarray:
    steps = np.diff(positions_mm)
    if steps.size < 2:
        return np.empty(0, int)
    padded = np.pad(steps, 1)
    return np.flatnonzero(steps > GAP_RATIO * np.maximum(padded[:-2], padded[2:]))
