"""Gamma at each point, and the figures drawn from it."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from math import ceil, floor
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rtqa.analysis.gamma.criteria import GammaCriteria
from rtqa.arrays import Floats, Mask
from rtqa.errors import InputError

BINS_PER_UNIT = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class GammaResult:
    criteria: GammaCriteria
    normalisation_dose: float  # the one used, whether given or the reference maximum
    shape: tuple[int, ...]  # of the reference dose
    # One entry for each point that counts:
    flat_index: NDArray[np.intp]
    values: Floats
    outside: Mask  # lies beyond the evaluated dose; searched and counted like any other

    @cached_property
    def gamma(self) -> NDArray[np.float32]:
        """The map, shaped like the reference. NaN only at or below the cut-off, or off the mask."""
        everywhere = np.full(self.shape, np.nan, dtype=np.float32)
        everywhere.reshape(-1)[self.flat_index] = self.values
        return everywhere

    @property
    def points(self) -> int:
        return self.values.size

    @property
    def points_passed(self) -> int:
        return int(np.count_nonzero(self.values <= 1))

    @property
    def points_capped(self) -> int:
        return int(np.count_nonzero(self.values >= self.criteria.cap))

    @property
    def points_outside(self) -> int:
        return int(np.count_nonzero(self.outside))

    @property
    def pass_pct(self) -> float | None:
        return 100 * self.points_passed / self.points if self.points else None

    @property
    def mean(self) -> float | None:
        return float(self.values.mean()) if self.points else None

    def percentile(self, pct: float) -> float | None:
        return float(np.percentile(self.values, pct)) if self.points else None

    def histogram(self) -> tuple[Floats, NDArray[np.intp]]:
        """Edges and counts. A bin holds its upper edge, so the bins up to 1 hold the passes."""
        edges = np.arange(ceil(self.criteria.cap * BINS_PER_UNIT) + 1) / BINS_PER_UNIT
        bins = np.searchsorted(edges[1:-1], self.values)
        return edges, np.bincount(bins, minlength=edges.size - 1)

    def within(self, mask: Mask) -> Self:
        """The part inside a structure's mask on the reference grid. It may hold no points."""
        kept = checked_mask(mask, self.shape).reshape(-1)[self.flat_index]
        return replace(
            self,
            flat_index=self.flat_index[kept],
            values=self.values[kept],
            outside=self.outside[kept],
        )


def checked_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    if mask.shape != shape or mask.dtype != bool:
        raise InputError("A mask must be true or false at each point of the reference dose.")
    return mask


def gamma_record(result: GammaResult) -> dict[str, Any]:
    """A result without its map, in plain values for JSON."""
    edges, counts = result.histogram()
    figures = {
        "mean": result.mean,
        "median": result.percentile(50),
        "p95": result.percentile(95),
        "p99": result.percentile(99),
        "max": result.percentile(100),
    }
    # Rounded down, so that 94.9996% cannot read as having met a limit of 95%.
    pass_pct = result.points and floor(100_000 * result.points_passed / result.points) / 1000
    return {
        "pass_pct": pass_pct if result.points else None,
        "points": result.points,
        "points_passed": result.points_passed,
        "points_capped": result.points_capped,
        "points_outside": result.points_outside,
        **{f"{name}_gamma": value and round(value, 4) for name, value in figures.items()},
        "histogram": {"edges": edges.tolist(), "points": counts.tolist()},
        "criteria": asdict(result.criteria),
        "normalisation_dose": result.normalisation_dose,
    }
