"""A scan against a curve it should equal: a baseline, a matched machine's, a calculated one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rtqa.analysis.gamma import distance_to_agreement_mm
from rtqa.analysis.verdicts import Verdict, graded
from rtqa.arrays import Floats
from rtqa.scans.checks.limits import off_centre_explanation
from rtqa.scans.checks.results import Cause, Comparison, Finding, ScanCheck
from rtqa.scans.checks.tolerances import ScanTolerances
from rtqa.scans.curves import NORMALISATION_DEPTH_MM, Curve, process
from rtqa.scans.parameters import peak
from rtqa.scans.scan import Scan
from rtqa.scans.smoothing import running_mean

_SMOOTHING_MM = 8.0  # of the difference, so that one noisy point is not a change in the beam
_SURFACE_MM = 3.0  # shallower readings belong to the detector more than to the beam
_LEAST_OVERLAP = 0.5


@dataclass(frozen=True)
class Reference:
    """Curves that scans of the same set-up should equal. Of several, the first counts."""

    name: str  # as it reads after "the": "baseline", "matched machine", "planning system"
    scans: Sequence[Scan]

    @cached_property
    def _by_setup(self) -> dict[tuple, list[Scan]]:
        found = defaultdict(list)
        for scan in self.scans:
            if scan.source in ("tank", "calculated") and not scan.missing:
                found[scan.setup_key].append(scan)
        return found

    def compare(self, curve: Curve, limits: ScanTolerances) -> tuple[Finding, Comparison | None]:
        check = self.name[0].upper() + self.name[1:]
        alike = self._by_setup.get(curve.scan.setup_key, [])
        others = [
            scan
            for scan in alike
            if scan.checksum != curve.scan.checksum and not scan.repeats(curve.scan)
        ]
        if not others:
            why = "is this very scan" if alike else "has no curve of this set-up"
            return _not_checked(check, f"The {self.name} {why}."), None
        expected = process(others[0])
        position_mm, span_mm = curve.position_mm, expected.position_mm[[0, -1]]
        shared = (position_mm >= span_mm[0]) & (position_mm <= span_mm[1])
        if curve.scan.axis == "depth":
            shared &= position_mm >= 0
            normalised = all(each.reaches(NORMALISATION_DEPTH_MM) for each in (curve, expected))
        else:
            normalised = bool(curve.edges and expected.edges)
        if (
            curve.hole_mm
            or expected.hole_mm
            or not normalised
            or shared.sum() < max(5, _LEAST_OVERLAP * shared.size)
        ):
            why = f"This scan and that of the {self.name} have too little range in common."
            return _not_checked(check, why), None
        when = f" of {others[0].measured_on:%Y-%m-%d}" if others[0].measured_on else ""
        comparison = Comparison(
            against=check + when,
            position_mm=position_mm[shared],
            measured_pct=curve.dose_pct[shared],
            expected_pct=np.interp(position_mm[shared], *expected.points),
        )
        measured = position_mm[shared], curve.clean_pct[shared]
        finding = self._finding(check, curve, measured, expected, limits)
        if curve.edges and expected.edges and not finding.flagged:
            moved = self._moved(check, curve.edges.centre_mm - expected.edges.centre_mm, limits)
            finding = moved if moved.flagged else finding
        return finding, comparison

    def coverage(self, checks: Sequence[ScanCheck]) -> tuple[int, str]:
        """How many of the scans were compared with this reference, and that as a sentence."""
        count = sum(
            finding.check.lower() == self.name.lower() and finding.verdict != Verdict.NOT_CHECKED
            for check in checks
            for finding in check.findings
        )
        return count, f"{count} of {len(checks)} scans could be compared with the {self.name}."

    def _moved(self, check: str, by_mm: float, limits: ScanTolerances) -> Finding:
        """Both curves were centred, which hides this."""
        return Finding(
            check=check,
            verdict=graded(by_mm, warn=limits.centre_warn_mm, fail=limits.centre_fail_mm),
            measured=f"centre {by_mm:+.1f} mm",
            limit=f"{limits.centre_warn_mm:g} mm",
            causes=(Cause.OFF_CENTRE,),
            explanation=off_centre_explanation(by_mm, f"that of the {self.name}"),
        )

    def _finding(
        self,
        check: str,
        curve: Curve,
        measured: tuple[Floats, Floats],
        expected: Curve,
        limits: ScanTolerances,
    ) -> Finding:
        pct, mm, tail_pct, fail = (
            (
                limits.planning_pct,
                limits.planning_mm,
                limits.planning_tail_pct,
                limits.planning_fail,
            )
            if expected.scan.source == "calculated"
            else (
                limits.reference_pct,
                limits.reference_mm,
                limits.reference_tail_pct,
                limits.reference_fail,
            )
        )
        position_mm, dose_pct = measured
        clean = expected.position_mm, expected.clean_pct
        expected_pct = np.interp(position_mm, *clean)
        if curve.edges:
            past_mm = np.abs(position_mm) - curve.edges.half_width_mm
            flat = (past_mm < -0.2 * curve.edges.half_width_mm) & (past_mm < -5)
            unit_pct = np.where(
                flat, pct * expected_pct / 100, np.where(past_mm > 0, tail_pct, pct)
            )
            counted = np.ones(flat.shape, dtype=bool)
        else:
            flat = position_mm >= (peak(expected) or (0.0, 0.0))[0]
            unit_pct, counted = pct * expected_pct / 100, position_mm >= _SURFACE_MM
        excess = (dose_pct - expected_pct) / np.maximum(unit_pct, 1e-3)
        # Where the dose is steep, a point may agree in distance instead.
        apart_mm = distance_to_agreement_mm(reference=measured, evaluated=clean)
        by_distance = ~flat & (apart_mm / mm < np.abs(excess))
        excess = np.where(by_distance, np.sign(excess) * apart_mm / mm, excess)
        for part, width_mm in ((flat, _SMOOTHING_MM), (~flat & counted, _SMOOTHING_MM / 4)):
            excess[part] = running_mean(position_mm[part], excess[part], width_mm=width_mm)
        worst = np.abs(excess * counted).argmax()
        size = abs(excess[worst])
        if by_distance[worst]:
            measured_text, limit_text = f"{size * mm:.1f} mm", f"{mm:g} mm"
        else:
            limit_pct = tail_pct if curve.edges and past_mm[worst] > 0 else pct
            measured_text, limit_text = f"{excess[worst] * limit_pct:+.1f}%", f"{limit_pct:g}%"
        where = f"{measured_text} at {position_mm[worst]:.0f} mm"
        finding = Finding(
            check=check, verdict=graded(size, warn=1, fail=fail), measured=where, limit=limit_text
        )
        why = (
            f"Differs from the {self.name} by {where}. Scan again with the same detector and a "
            "fresh set-up: a difference that remains is in the beam."
        )
        if not curve.edges and not flat[worst]:
            why += (
                " In the build-up it is often a depth offset, or a cavity shift made on one only."
            )
        flagged = replace(finding, causes=(Cause.CHANGED,), explanation=why)
        return flagged if finding.flagged else finding


def _not_checked(check: str, why: str) -> Finding:
    return Finding(check=check, verdict=Verdict.NOT_CHECKED, explanation=why)
