"""What the home page says of beam data."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from django.db.models import F
from django.utils.timezone import localdate

from apps.accounts.models import User
from apps.beamdata.models import Baseline, ScanResult, ScanSet, SetCheck
from apps.beamdata.selectors import confirmed_sets
from apps.common.extensions import Attention
from rtqa.analysis.verdicts import Verdict

_When = tuple[date | None, int]  # the day of a scan, and the id of its set


def waiting_for(user: User) -> Iterator[Attention]:
    in_use = ScanSet.objects.filter(machine__retired=False).select_related("machine")
    if user.is_planner:
        for draft in in_use.filter(confirmed_at=None):
            yield _item(draft, "Draft", "Confirm its set-up to have it checked, or discard it.")
        for stopped in in_use.filter(latest_check=None, job__state__in=["failed", "cancelled"]):
            yield _item(stopped, "Unchecked", "Its check did not finish. Check it again.")
    if user.is_physicist:
        approved = Baseline.objects.filter(withdrawn_at=None).values("scan_set__machine")
        checked = in_use.filter(latest_check__results__verdict=Verdict.PASS).distinct()
        newest = {each.machine_id: each for each in checked.exclude(machine__in=approved).reverse()}
        for each in newest.values():
            yield _item(each, "No baseline", "Approve scans as its baseline, so that drift shows.")


def _item(scan_set: ScanSet, label: str, advice: str) -> Attention:
    return Attention(
        title=scan_set.name,
        url=scan_set.get_absolute_url(),
        detail=f"{scan_set.machine} · {advice}",
        label=label,
        since=scan_set.created_at,
    )


def settled_reports() -> Iterator[int]:
    """The ids of reports that no longer describe their machine.

    A set's report gives way once later measurements cover each of its beams and each set-up that
    it flagged. So neither a good 6 MV set nor an old one uploaded late hides a 15 MV failure.
    """
    retracted = SetCheck.objects.filter(scan_set__latest_check=None, scan_set__job=None)
    yield from retracted.values_list("report", flat=True)
    sets = confirmed_sets().select_related("latest_check")
    by_check = {each.latest_check_id: each for each in sets}
    # By machine, and by beam or set-up. None stands for any.
    measured: dict[tuple[int, object], set[_When]] = defaultdict(set)
    needs: dict[int, set[tuple[object, date | None]]] = defaultdict(set)
    for check, beam, setup, verdict, day in ScanResult.objects.filter(
        set_check=F("set_check__scan_set__latest_check")
    ).values_list("set_check", "scan__beam", "setup_key", "verdict", "measured_on"):
        flagged = verdict in (Verdict.WARN, Verdict.FAIL)
        needs[check] |= {(beam, day), (setup, day)} if flagged else {(beam, day)}
        if verdict != Verdict.NOT_CHECKED and (each := by_check.get(check)):
            for key in (None, beam, setup):
                measured[each.machine_id, key].add((day, each.pk))
    for each in sets:
        if each.latest_check and all(
            any(_follows(other, each, day) for other in measured[each.machine_id, key])
            for key, day in needs[each.latest_check.pk] or [(None, each.measured_on)]
        ):
            yield each.latest_check.report_id


def _follows(other: _When, scan_set: ScanSet, day: date | None) -> bool:
    """A scan without a date may be from any day up to its upload, so it follows no dated one."""
    other_day, other_set = other
    if other_day is None:
        return day is None and other_set > scan_set.pk
    own = day or localdate(scan_set.created_at), scan_set.pk
    return other_set != scan_set.pk and (other_day, other_set) > own
