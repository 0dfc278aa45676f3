"""Approving scans as a machine's baseline, and withdrawing an approval."""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.beamdata.models import Baseline, ScanSet
from apps.beamdata.services.uploads import locked
from apps.beamdata.wording import counted
from rtqa.analysis.verdicts import Verdict
from rtqa.errors import InputError
from rtqa.scans.scan import SYNTHETIC_NOTE


@transaction.atomic
def baseline_approve(
    *, user: User, scan_set: ScanSet, scans: Collection[int] | None = None, reason: str = ""
) -> Baseline:
    """`scans` are ids; by default, all the photon tank scans of the set's latest check."""
    require_role(user, Role.PHYSICIST)
    scan_set = locked(scan_set)
    if not scan_set.latest_check:
        raise InputError("Only checked scans can be approved. Check this set first.")
    results = {each.scan_id: each for each in scan_set.latest_check.results.select_related("scan")}
    if scans is not None and not set(scans) <= results.keys():
        raise InputError("Only photon tank scans of this set's latest check can be approved.")
    chosen = [each for pk, each in results.items() if scans is None or pk in scans]
    if not chosen:
        raise InputError("A baseline needs at least one photon tank scan.")
    notes = (note for each in chosen for note in each.scan.stated["notes"])
    if not scan_set.demo and SYNTHETIC_NOTE in notes:
        raise InputError("Synthetic scans cannot join a real machine's baseline.")
    not_passed = sum(each.verdict != Verdict.PASS for each in chosen)
    if not_passed and not reason.strip():
        raise InputError(
            f"Give a reason for approving {counted(not_passed, 'scan')} without a pass."
        )
    last = Baseline.objects.filter(scan_set__machine=scan_set.machine, withdrawn_at=None).first()
    if last and set(last.scans.all()) == {each.scan for each in chosen}:
        raise InputError("These very scans are already the approved baseline.")
    baseline = Baseline.objects.create(
        scan_set=scan_set, report=scan_set.latest_check.report, reason=reason, approved_by=user
    )
    baseline.scans.set(each.scan_id for each in chosen)
    record(
        user=user,
        action="baseline.approved",
        subject=baseline,
        scans=len(chosen),
        not_passed=not_passed,
        reason=reason,
    )
    return baseline


@transaction.atomic
def baseline_withdraw(*, user: User, baseline: Baseline, reason: str) -> Baseline:
    """An earlier approval of the same set-ups then counts again."""
    require_role(user, Role.PHYSICIST)
    if not reason.strip():
        raise InputError("Give a reason for withdrawing the approval.")
    standing = Baseline.objects.filter(pk=baseline.pk, withdrawn_at=None)
    if not standing.update(
        withdrawn_at=timezone.now(), withdrawn_by=user, withdrawal_reason=reason
    ):
        raise InputError("This approval has already been withdrawn.")
    record(user=user, action="baseline.withdrawn", subject=baseline, reason=reason)
    return Baseline.objects.get(pk=baseline.pk)
