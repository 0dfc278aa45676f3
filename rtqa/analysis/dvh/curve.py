"""One structure's cumulative DVH, and the figures read from it."""

from dataclasses import dataclass, replace

import numpy as np

from rtqa.arrays import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Dvh:
    """Percentages are of the whole structure, including any part outside the dose grid.

    That part is never counted as receiving a dose. Vx, Dx and the maximum are then lower bounds,
    the mean and minimum are those of the covered part, and a Dx past the covered volume is None.
    """

    name: str
    number: int
    volume_cc: float
    covered_cc: float
    mean_gy: float | None  # None, with an empty curve, if nothing is covered
    dose_gy: Floats  # ascending from the minimum to the maximum
    at_least_cc: Floats  # the volume that receives at least each dose
    notes: tuple[str, ...] = ()

    @property
    def uncovered_cc(self) -> float:
        return self.volume_cc - self.covered_cc

    @property
    def min_gy(self) -> float | None:
        return float(self.dose_gy[0]) if self.dose_gy.size else None

    @property
    def max_gy(self) -> float | None:
        return float(self.dose_gy[-1]) if self.dose_gy.size else None

    def scaled(self, factor: float) -> "Dvh":
        """Of the same dose times a factor above zero."""
        mean_gy = self.mean_gy and self.mean_gy * factor
        return replace(self, mean_gy=mean_gy, dose_gy=self.dose_gy * factor)

    def dose_to_cc(self, volume_cc: float) -> float | None:
        """The least dose in the hottest `volume_cc`."""
        if not self.dose_gy.size or volume_cc > self.covered_cc * (1 + 1e-9):
            return None
        if volume_cc >= self.covered_cc:
            return self.min_gy
        return float(np.interp(-volume_cc, -self.at_least_cc, self.dose_gy))

    def dose_to_pct(self, volume_pct: float) -> float | None:
        return self.dose_to_cc(self.volume_cc * volume_pct / 100)

    def cc_receiving(self, dose_gy: float) -> float | None:
        return float(self.curve_cc(np.array(dose_gy))) if self.dose_gy.size else None

    def pct_receiving(self, dose_gy: float) -> float | None:
        volume_cc = self.cc_receiving(dose_gy)
        return None if volume_cc is None else 100 * (volume_cc / self.volume_cc)

    def curve_cc(self, doses_gy: Floats) -> Floats:
        """The volume that receives at least each of these doses."""
        if not self.dose_gy.size:
            return np.full(np.shape(doses_gy), np.nan)
        reached_gy = doses_gy - 2e-7 * np.abs(doses_gy)  # doses are held in single precision
        return np.interp(reached_gy, self.dose_gy, self.at_least_cc, left=self.covered_cc, right=0)
