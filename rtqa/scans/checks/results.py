"""What a check says of a scan."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from rtqa.analysis.gamma import GammaCriteria, GammaResult, gamma
from rtqa.analysis.verdicts import Verdict, overall
from rtqa.arrays import Floats
from rtqa.scans.curves import Curve

SHOWN_GAMMAS = tuple(
    GammaCriteria(dose_pct=pct, distance_mm=1, local=True, cutoff_pct=10) for pct in (1, 2)
)


class Cause(StrEnum):
    """In order of precedence: an earlier cause also produces the symptoms of later ones."""

    SSD = "ssd"
    FIELD_SIZE = "field_size"
    PROFILE_DEPTH = "profile_depth"
    ENERGY = "energy"
    DEPTH_OFFSET = "depth_offset"
    TRUNCATED = "truncated"
    SPIKES = "spikes"
    NOISE = "noise"
    OFF_CENTRE = "off_centre"
    TILT = "tilt"
    JAW = "jaw"
    BLUR = "detector_blur"
    FLATNESS = "flatness"
    BEAM_QUALITY = "beam_quality"
    SHAPE = "shape"
    CHANGED = "differs_from_reference"


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One test of one scan."""

    check: str
    verdict: Verdict
    measured: str = ""
    limit: str = ""
    causes: tuple[Cause, ...] = ()  # the likeliest first, then any that fit nearly as well
    explanation: str = ""  # the cause and what to do, or why nothing was checked
    tentative: bool = False  # any other finding explains the scan better

    @property
    def flagged(self) -> bool:
        return self.verdict in (Verdict.WARN, Verdict.FAIL)


@dataclass(frozen=True, kw_only=True, eq=False)
class Comparison:
    """A scan beside what it should be, at the scan's own positions."""

    against: str
    position_mm: Floats
    measured_pct: Floats
    expected_pct: Floats
    half_band_pct: Floats | None = None  # of the 95% band, for a prediction

    @cached_property
    def gammas(self) -> tuple[GammaResult, ...]:
        return tuple(
            gamma(
                reference=(self.position_mm, self.measured_pct),
                evaluated=(self.position_mm, self.expected_pct),
                criteria=criteria,
            )
            for criteria in SHOWN_GAMMAS
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class ScanCheck:
    curve: Curve
    parameters: dict[str, float]
    findings: tuple[Finding, ...]
    comparisons: tuple[Comparison, ...] = ()

    @property
    def verdict(self) -> Verdict:
        """Absolute limits can fault a scan, but only a comparison can pass it."""
        made = [each.verdict for each in self.findings if each.verdict != Verdict.NOT_CHECKED]
        verdict = overall(made)
        return Verdict.NOT_CHECKED if verdict == Verdict.PASS and not self.comparisons else verdict

    @cached_property
    def _leading(self) -> Finding | None:
        order = list(Cause)
        flagged = [each for each in self.findings if each.flagged]
        return min(
            flagged, key=lambda each: (each.tentative, order.index(each.causes[0])), default=None
        )

    @property
    def causes(self) -> tuple[Cause, ...]:
        return self._leading.causes if self._leading else ()

    @property
    def likely_cause(self) -> str | None:
        return self._leading.explanation if self._leading else None

    @property
    def reason(self) -> str | None:
        """Why the scan was not checked, if it was not."""
        if self.verdict != Verdict.NOT_CHECKED:
            return None
        reasons = [e.explanation for e in self.findings if e.verdict == Verdict.NOT_CHECKED]
        return " ".join(dict.fromkeys(reasons))
