"""Keeps faulty scans out of training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from apps.beamdata.selectors import baseline_scans, scan_tolerances
from apps.scanlibrary.members import Member
from apps.scanlibrary.models import LibrarySet
from apps.scanlibrary.selectors import with_scans
from rtqa.analysis.verdicts import Verdict
from rtqa.scans.checks.results import ScanCheck
from rtqa.scans.checks.run import check_scans
from rtqa.scans.library import ScanSet
from rtqa.scans.model import ScanModel


@dataclass(frozen=True, kw_only=True, eq=False)
class Screened:
    row: LibrarySet
    kept: ScanSet
    left_out: list[ScanCheck]  # failed
    approved: list[ScanCheck]  # failed, but kept because a physicist approved them as baseline


def screened(
    members: Sequence[Member], model: ScanModel, progress: Callable[[float], None]
) -> list[Screened]:
    """Each set is checked by itself. Imported ones take the site's default tolerances."""
    baseline_of = cache(lambda machine: baseline_scans(machine) if machine else [])
    found: list[Screened] = []
    for member, scan_set in with_scans(members):
        progress(len(found) / len(members))
        machine = member.row.scan_set.machine if member.row.scan_set else None
        baseline = baseline_of(machine)
        checks = check_scans(
            scan_set.scans, model=model, tolerances=scan_tolerances(machine), approved=baseline
        )
        approvals = {scan.checksum for scan in baseline}
        failed = [check for check in checks if check.verdict == Verdict.FAIL]
        left_out = [check for check in failed if check.curve.scan.checksum not in approvals]
        found.append(
            Screened(
                row=member.row,
                kept=replace(scan_set, scans=[c.curve.scan for c in checks if c not in left_out]),
                left_out=left_out,
                approved=[check for check in failed if check not in left_out],
            )
        )
    return found
