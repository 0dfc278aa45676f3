"""What counts as agreement at a point, and how many points must agree."""

from dataclasses import dataclass
from math import inf

from rtqa.analysis.verdicts import Verdict
from rtqa.errors import InputError


@dataclass(frozen=True, kw_only=True)
class GammaCriteria:
    dose_pct: float
    distance_mm: float
    local: bool = False  # percent of each reference point's dose, not of the normalisation dose
    cutoff_pct: float = 0.0  # of the normalisation dose; only reference points above it count
    normalisation_dose: float | None = None  # in the doses' unit; None for the reference maximum
    cap: float = 3.0  # larger values are reported as this, and fail

    def __post_init__(self) -> None:
        if not 0.01 <= self.dose_pct <= 100:
            raise InputError("The dose criterion must be from 0.01% to 100%.")
        if not 0.01 <= self.distance_mm <= 100:
            raise InputError("The distance criterion must be from 0.01 mm to 100 mm.")
        if not 0 <= self.cutoff_pct < 100:
            raise InputError("The cut-off must be at least 0% and less than 100%.")
        if self.normalisation_dose is not None and not 0 < self.normalisation_dose < inf:
            raise InputError("The normalisation dose must be a number above zero.")
        if not 1.1 <= self.cap <= 20:
            raise InputError("The cap on gamma must be from 1.1 to 20.")

    def __str__(self) -> str:
        return f"{self.dose_pct:g}%/{self.distance_mm:g} mm"

    @property
    def in_words(self) -> str:
        return f"{'local' if self.local else 'global'} {self} above {self.cutoff_pct:g}%"


PLAN_CRITERIA = GammaCriteria(dose_pct=3, distance_mm=2, cutoff_pct=10)


@dataclass(frozen=True, kw_only=True)
class GammaLimits:
    """Limits on the pass rate. The defaults go with PLAN_CRITERIA."""

    warn_below_pct: float = 95.0
    fail_below_pct: float = 90.0

    def __post_init__(self) -> None:
        if not 0 <= self.fail_below_pct <= self.warn_below_pct <= 100:
            raise InputError(
                "Pass-rate limits must be from 0% to 100%, with the limit for failing no higher "
                "than the limit for warning."
            )

    def verdict(self, pass_pct: float | None) -> Verdict:
        if pass_pct is None:
            return Verdict.NOT_CHECKED
        if pass_pct < self.fail_below_pct:
            return Verdict.FAIL
        return Verdict.WARN if pass_pct < self.warn_below_pct else Verdict.PASS
