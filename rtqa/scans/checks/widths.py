"""A profile's width against the field that was set, and what would explain a wrong one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rtqa.analysis.verdicts import Verdict, graded
from rtqa.scans.checks.results import Cause, Finding
from rtqa.scans.checks.suspects import Suspect, explain, likeliest
from rtqa.scans.checks.tolerances import ScanTolerances
from rtqa.scans.curves import magnification
from rtqa.scans.scan import SAD_MM, Scan

_USUAL_EXCESS_MM = 0.5  # of a measured width over the set one
_USUAL_DEPTHS_MM = (15, 25, 50, 100, 150, 200, 300)
_JAW_ERROR_MM = 10.0  # a larger error is a wrong setting, not a calibration
_SAME_MISTAKE = 1.0  # log odds gained for each other scan that the same mistake explains


def width_findings(
    measured: Sequence[tuple[Scan, float]], tolerances: ScanTolerances
) -> list[Finding]:
    """For crossline and inline profiles taken together, each with its width in mm."""
    errors_mm = [_error_mm(scan, width_mm) for scan, width_mm in measured]
    warn_mm, fail_mm = tolerances.width_warn_mm, tolerances.width_fail_mm
    suspects = [
        _suspects(scan, width_mm) if abs(error_mm) > warn_mm else []
        for (scan, width_mm), error_mm in zip(measured, errors_mm, strict=True)
    ]
    votes = Counter(
        _mistake(scan, each)
        for (scan, _), found in zip(measured, suspects, strict=True)
        for each in found
        if each.log_odds > -3 and each.cause != Cause.JAW
    )
    findings = []
    for (scan, _), error_mm, found in zip(measured, errors_mm, suspects, strict=True):
        finding = Finding(
            check="Width",
            verdict=graded(error_mm, warn=warn_mm, fail=fail_mm),
            measured=f"{error_mm:+.1f} mm from the set field",
            limit=f"±{warn_mm:g} mm",
        )
        if finding.verdict != Verdict.PASS:
            support = [min(max(votes[_mistake(scan, each)] - 1, 0), 12) for each in found]
            # A small error shared by many scans is a jaw's, however many they are.
            gain = _SAME_MISTAKE * (abs(error_mm) > _JAW_ERROR_MM / 2)
            best = likeliest(
                [
                    replace(each, log_odds=each.log_odds + gain * others * (each.log_odds > -4))
                    for each, others in zip(found, support, strict=True)
                ]
            )
            causes = tuple(each.cause for each in best)
            finding = replace(finding, causes=causes, explanation=explain(scan, best))
        findings.append(finding)
    return findings


def _geometry_mm(scan: Scan) -> tuple[float, float, float]:
    field_mm, ssd_mm, depth_mm = scan.geometry_mm
    return field_mm[scan.axis == "inline"], ssd_mm, depth_mm


def _error_mm(scan: Scan, width_mm: float) -> float:
    side_mm, ssd_mm, depth_mm = _geometry_mm(scan)
    return width_mm / magnification(ssd_mm, depth_mm) - side_mm


def _mistake(scan: Scan, suspect: Suspect) -> tuple[object, ...]:
    """Equal for scans that one slip would have spoiled together."""
    side_mm, ssd_mm, depth_mm = _geometry_mm(scan)
    stated = {Cause.SSD: ssd_mm, Cause.FIELD_SIZE: side_mm}.get(suspect.cause, depth_mm)
    return suspect.cause, stated, suspect.value


def _suspects(scan: Scan, width_mm: float) -> list[Suspect]:
    side_mm, ssd_mm, depth_mm = _geometry_mm(scan)
    error_mm = _error_mm(scan, width_mm)

    def misfit(side_mm: float, ssd_mm: float, depth_mm: float) -> float:
        left_mm = width_mm / magnification(ssd_mm, depth_mm) - side_mm - _USUAL_EXCESS_MM
        return 0.5 * (left_mm / (1.0 + 0.002 * side_mm)) ** 2

    # The numbers taken off below rank the slips by how easily they are made.
    ssds = {ssd_mm + step: -2.0 for step in (-200, -150, -50, 50, 150, 200)}
    ssds |= {SAD_MM - depth_mm: -1.0, ssd_mm - 100: 0.0, ssd_mm + 100: 0.0, SAD_MM: 0.0}
    nearest_mm = max(5 * round((side_mm + error_mm) / 5), 5)
    sides = {float(nearest_mm): -2.5, side_mm * SAD_MM / ssd_mm: -0.5}
    sides |= {float(max(10 * round((side_mm + error_mm) / 10), 10)): -0.5}
    found = [Suspect(Cause.JAW, error_mm, -1.5 if abs(error_mm) < _JAW_ERROR_MM else -6.0)]
    found += [
        Suspect(Cause.SSD, other, prior - misfit(side_mm, other, depth_mm))
        for other, prior in ssds.items()
        if other != ssd_mm and other > 0
    ]
    found += [
        Suspect(Cause.FIELD_SIZE, other, prior - misfit(other, ssd_mm, depth_mm))
        for other, prior in sides.items()
        if other != side_mm
    ]
    return found + [
        Suspect(Cause.PROFILE_DEPTH, other, -1.5 - misfit(side_mm, ssd_mm, other))
        for other in _USUAL_DEPTHS_MM
        if abs(other - depth_mm) > 20
    ]
