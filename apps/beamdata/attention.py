"""What the home page says of beam data."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import F

from apps.accounts.models import User
from apps.beamdata.models import Baseline, ScanResult, ScanSet, SetCheck
from apps.beamdata.selectors import confirmed_sets
from apps.common.extensions import Attention
from rtqa.analysis.verdicts import Verdict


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
    covers: dict[int, set[object]] = defaultdict(set)  # beams and set-ups, by check
    needs: dict[int, set[object]] = defaultdict(set)
    results = ScanResult.objects.filter(set_check=F("set_check__scan_set__latest_check"))
    for check, beam, setup, verdict in results.values_list(
        "set_check", "scan__beam", "setup_key", "verdict"
    ):
        needs[check] |= {beam, setup} if verdict in (Verdict.WARN, Verdict.FAIL) else {beam}
        covers[check] |= {beam, setup} if verdict != Verdict.NOT_CHECKED else set()
    later: dict[int, set[object]] = defaultdict(set)
    sets = confirmed_sets().select_related("latest_check")
    for each in sorted(sets, key=lambda s: (s.measured_on or s.created_at.date(), s.pk))[::-1]:
        if set_check := each.latest_check:
            if later[each.machine_id] and needs[set_check.pk] <= later[each.machine_id]:
                yield set_check.report_id
            later[each.machine_id] |= covers[set_check.pk]
