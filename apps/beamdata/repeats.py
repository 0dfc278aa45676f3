"""Curves that have been uploaded before."""

from collections import defaultdict
from dataclasses import dataclass

from apps.beamdata.models import ScanSet
from apps.beamdata.selectors import listed_sets, scans_in_use
from apps.beamdata.wording import counted


@dataclass(frozen=True)
class Repeat:
    """Some of a set's curves, found in an earlier set."""

    earlier: ScanSet
    curves: int
    other_machine: bool

    @property
    def message(self) -> str:
        found = f"{counted(self.curves, 'curve')} of this set {'is' if self.curves == 1 else 'are'}"
        if self.other_machine:
            return (
                f"{found} also in “{self.earlier}”, under another machine, {self.earlier.machine}. "
                "One of the two sets may be under the wrong machine."
            )
        return f"{found} also in “{self.earlier}”, uploaded earlier. Trends count each curve once."


def repeats_of(scan_set: ScanSet) -> list[Repeat]:
    """Those under another machine come first."""
    own = scans_in_use().filter(scan_set=scan_set).values("checksum")
    same = scans_in_use().filter(checksum__in=own, scan_set_id__lt=scan_set.pk)
    curves = defaultdict(set)
    for earlier, checksum in same.values_list("scan_set_id", "checksum"):
        curves[earlier].add(checksum)
    repeats = [
        Repeat(earlier, len(curves[earlier.pk]), earlier.machine_id != scan_set.machine_id)
        for earlier in listed_sets().filter(pk__in=curves)
    ]
    return sorted(repeats, key=lambda repeat: not repeat.other_machine)


def copies_within(scan_set: ScanSet) -> dict[int, str]:
    """By a scan's id, the earlier file of the same set that holds the same points."""
    firsts: dict[str, str] = {}
    copies = {}
    for pk, checksum, file in scan_set.scans.values_list("pk", "checksum", "file__name"):
        if checksum in firsts:
            copies[pk] = firsts[checksum]
        firsts.setdefault(checksum, file)
    return copies
