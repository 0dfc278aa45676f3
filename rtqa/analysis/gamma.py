"""Gamma index (Low et al., 1998) and distance to agreement between two curves.

The evaluated curve is a polyline, so each minimum is an exact point-to-segment distance rather
than the result of a search at some step.
"""

from dataclasses import dataclass

import numpy as np

from rtqa.arrays import Floats

GAMMA_CAP = 3.0  # larger values are reported as this, and fail
PAIRS_PER_BLOCK = 1 << 18  # bounds memory on finely sampled curves


@dataclass(frozen=True, kw_only=True)
class GammaCriteria:
    dose_pct: float
    distance_mm: float
    local: bool = False  # percent of each reference point's dose, not of the reference maximum
    cutoff_pct: float = 0.0

    def __str__(self) -> str:
        return f"{self.dose_pct:g}%/{self.distance_mm:g} mm"


@dataclass(frozen=True, kw_only=True)
class GammaResult:
    criteria: GammaCriteria
    gamma: Floats  # per reference point; NaN only at or below the cut-off

    @property
    def points(self) -> int:
        return int(np.isfinite(self.gamma).sum())

    @property
    def pass_pct(self) -> float | None:
        return 100 * float((self.gamma <= 1).sum()) / self.points if self.points else None


def gamma(
    *, reference: tuple[Floats, Floats], evaluated: tuple[Floats, Floats], criteria: GammaCriteria
) -> GammaResult:
    """Gamma at each reference point. A curve is (ascending position in mm, dose)."""
    position_mm, dose = reference
    counted = dose > criteria.cutoff_pct / 100 * dose.max()
    position_mm, dose = position_mm[counted], dose[counted]
    dose_unit = criteria.dose_pct / 100 * (dose if criteria.local else dose.max(initial=0))
    index = np.full(counted.shape, np.nan)
    index[counted] = _nearest(
        position_mm, dose, evaluated, criteria.distance_mm, np.broadcast_to(dose_unit, dose.shape)
    )
    return GammaResult(criteria=criteria, gamma=index)


def distance_to_agreement_mm(
    *, reference: tuple[Floats, Floats], evaluated: tuple[Floats, Floats], cap_mm: float = 10.0
) -> Floats:
    """From each reference point to the nearest place where the evaluated curve has its dose."""
    position_mm, dose = reference
    # Gamma with a vanishing dose tolerance is a pure distance.
    dose_unit = np.full(dose.shape, 1e-7 * np.abs(dose).max())
    unit_mm = cap_mm / GAMMA_CAP
    return unit_mm * _nearest(position_mm, dose, evaluated, unit_mm, dose_unit)


def _nearest(
    position_mm: Floats,
    dose: Floats,
    evaluated: tuple[Floats, Floats],
    unit_mm: float,
    dose_unit: Floats,
) -> Floats:
    """Distance in tolerance units from each point to the polyline, at most GAMMA_CAP."""
    line_mm, line_dose = evaluated
    last_segment = line_mm.size - 2
    reach_mm = GAMMA_CAP * unit_mm
    first = np.clip(np.searchsorted(line_mm, position_mm - reach_mm) - 1, 0, last_segment)
    span = int((np.searchsorted(line_mm, position_mm + reach_mm) - first).max(initial=1))
    nearest = np.empty(dose.shape)
    rows = max(1, PAIRS_PER_BLOCK // span)
    for start in range(0, dose.size, rows):
        block = (slice(start, start + rows), None)
        segment = np.minimum(first[block] + np.arange(span), last_segment)
        x = (line_mm[segment] - position_mm[block]) / unit_mm
        y = (line_dose[segment] - dose[block]) / dose_unit[block]
        dx = (line_mm[segment + 1] - line_mm[segment]) / unit_mm
        dy = (line_dose[segment + 1] - line_dose[segment]) / dose_unit[block]
        along = np.clip(-(x * dx + y * dy) / (dx * dx + dy * dy), 0, 1)
        nearest[block[0]] = ((x + along * dx) ** 2 + (y + along * dy) ** 2).min(axis=1)
    return np.minimum(np.sqrt(nearest), GAMMA_CAP)
