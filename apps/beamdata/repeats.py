"""Curves that have been uploaded before."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from apps.beamdata.models import ScanSet, StoredScan
from apps.beamdata.selectors import listed_sets, loaded, scans_in_use
from apps.beamdata.wording import counted
from rtqa.scans.scan import Scan


def measurements_of(scans: Sequence[Scan]) -> list[str]:
    """For each, the checksum of the first upload of that measurement, in whichever format."""
    stored = StoredScan.objects.filter(checksum__in={scan.checksum for scan in scans})
    known = dict(stored.values_list("checksum", "measurement"))
    earlier: dict[int, list[tuple[Scan, str]]] = defaultdict(list)  # by their number of points
    for each in loaded(_candidates([scan for scan in scans if scan.checksum not in known])):
        earlier[each.row.point_count].append((each.stated, each.row.measurement))
    for scan in scans:
        alike = earlier[scan.dose.size]
        if scan.checksum not in known:
            found = (measurement for other, measurement in alike if scan.repeats(other))
            known[scan.checksum] = next(found, scan.checksum)
        alike.append((scan, known[scan.checksum]))
    return [known[scan.checksum] for scan in scans]


def _candidates(scans: Sequence[Scan]) -> QuerySet[StoredScan]:
    """Chosen by their rows, so that an upload does not read the points of every year."""
    rows = StoredScan.objects.filter(point_count__in={scan.dose.size for scan in scans})
    if all(scan.measured_on for scan in scans):
        days = {str(scan.measured_on) for scan in scans}
        rows = rows.filter(Q(stated__measured_on__in=days) | Q(stated__measured_on=None))
    return rows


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
    own = scans_in_use().filter(scan_set=scan_set).values("measurement")
    same = scans_in_use().filter(measurement__in=own, scan_set_id__lt=scan_set.pk)
    curves = defaultdict(set)
    for earlier, measurement in same.values_list("scan_set_id", "measurement"):
        curves[earlier].add(measurement)
    repeats = [
        Repeat(earlier, len(curves[earlier.pk]), earlier.machine_id != scan_set.machine_id)
        for earlier in listed_sets().filter(pk__in=curves)
    ]
    return sorted(repeats, key=lambda repeat: not repeat.other_machine)


def copies_within(scan_set: ScanSet) -> dict[int, str]:
    """By a scan's id, the earlier file of the same set that holds the same measurement."""
    firsts: dict[str, str] = {}
    copies = {}
    for pk, measurement, file in scan_set.scans.values_list("pk", "measurement", "file__name"):
        if measurement in firsts:
            copies[pk] = firsts[measurement]
        firsts.setdefault(measurement, file)
    return copies
