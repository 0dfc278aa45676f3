"""Confirming or correcting a set's set-up, and starting its check."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.beamdata import setup
from apps.beamdata.models import OriginalFile, ScanSet, StoredScan
from apps.beamdata.references import REFERENCES
from apps.beamdata.selectors import Loaded, loaded, scans_of
from apps.beamdata.services.uploads import locked
from apps.beamdata.tasks import check_scans
from apps.beamdata.wording import counted, first_few
from apps.jobs.models import Job
from apps.jobs.services import job_start
from apps.machines.services import beam_ensure
from rtqa.errors import InputError
from rtqa.scans.scan import ATTRIBUTE_WORDS, Energy, Scan

# An `id`, and any of `left_out` and `setup.ATTRIBUTES`. None takes a given value back.
Entry = Mapping[str, Any]
_DETAILS = ("name", "date_given", "planning_system")
_EARLIEST = date(1970, 1, 1)


@transaction.atomic
def scan_set_confirm(*, user: User, scan_set: ScanSet, **answers: Any) -> ScanSet:
    """`setup_confirm`, then a check unless one of this very set-up is done or under way."""
    scan_set = setup_confirm(user=user, scan_set=scan_set, **answers)
    under_way = scan_set.job and scan_set.job.is_active
    if not (scan_set.latest_check or under_way) and _has_something_to_check(scan_set):
        scan_set.job = check_start(user=user, scan_set=scan_set)
    return scan_set


@transaction.atomic
def setup_confirm(
    *,
    user: User,
    scan_set: ScanSet,
    files: Sequence[Entry] = (),
    scans: Sequence[Entry] = (),
    unshifted: bool = False,
    **answers: Any,
) -> ScanSet:
    """Store what the user says, if it completes every scan in use. What is not said stays.

    `answers` are the set's `name`, `date_given` and `planning_system`, and any of
    `setup.ATTRIBUTES`, each of which goes to every file that is silent on it. `unshifted` says
    that some depth dose must be given a cavity radius.
    """
    require_role(user, Role.PLANNER)
    scan_set = locked(scan_set)
    before = loaded(scan_set.scans.all())
    meaning = _meaning(scan_set, before)
    for name in answers.keys() & _DETAILS:
        setattr(scan_set, name, answers.pop(name))
    if scan_set.date_given and not _EARLIEST <= scan_set.date_given <= timezone.localdate():
        raise InputError(f"The measurement date must be from {_EARLIEST.year} up to today.")
    _store_entries(scan_set, before, answers, files, scans)
    after = [_completed(each, scan_set) for each in before]
    used = [each for each in after if each.row.in_use]
    _require_complete(used, is_draft=not scan_set.confirmed_at)
    if unshifted and not any(each.shifted_by_radius_mm for each in used):
        raise InputError("Give the chamber's cavity radius for each file that is not yet shifted.")
    if not scan_set.confirmed_at or _meaning(scan_set, after) != meaning:
        _start_revision(user, scan_set, used)
    scan_set.full_clean()
    scan_set.save()
    return scan_set


def _meaning(scan_set: ScanSet, scans: Sequence[Loaded]) -> list[Any]:
    """Everything that a check depends on."""
    left_out = list(scan_set.files.filter(left_out=True).values_list("pk", flat=True))
    return [left_out, *(each.row.in_use and setup.stated_by(each.scan) for each in scans)]


def _store_entries(
    scan_set: ScanSet,
    scans: Sequence[Loaded],
    everywhere: Entry,
    file_entries: Sequence[Entry],
    scan_entries: Sequence[Entry],
) -> None:
    files = {file.pk: file for file in scan_set.files.all()}
    stated: dict[int, list[Scan]] = {pk: [] for pk in files}
    for each in scans:
        each.row.file = files[each.row.file_id]
        stated[each.row.file_id].append(each.stated)
    spread = []
    for pk, its_scans in stated.items():
        gaps = {name for scan in its_scans for name in setup.gaps(scan)}
        spread.append({"id": pk} | {name: everywhere[name] for name in gaps & everywhere.keys()})
    were_in_use = [each.row for each in scans if each.row.in_use]
    _store(OriginalFile, files, stated, [*spread, *file_entries])
    rows = {each.row.pk: each.row for each in scans}
    _store(StoredScan, rows, {each.row.pk: [each.stated] for each in scans}, scan_entries)
    _take_in_copies([row for row in were_in_use if row.file.left_out], list(rows.values()))


def _take_in_copies(dropped: Sequence[StoredScan], rows: Sequence[StoredScan]) -> None:
    """When a file is left out, the copies that gave way to its curves take their place."""
    lost = {row.measurement for row in dropped} - {row.measurement for row in rows if row.in_use}
    for row in rows:
        if row.measurement in lost and not row.file.left_out:
            lost.remove(row.measurement)
            row.left_out = False
            row.save(update_fields=["left_out"])


def _store(
    model: type[OriginalFile] | type[StoredScan],
    rows: Mapping[int, Any],
    stated: Mapping[int, Sequence[Scan]],
    entries: Sequence[Entry],
) -> None:
    changed = {}
    for entry in entries:
        if not (row := rows.get(entry["id"])):
            raise InputError(f"This set has no {model._meta.verbose_name} {entry['id']}.")
        said = {name: entry[name] for name in setup.ATTRIBUTES if name in entry}
        _require_open(said, stated[row.pk])
        given = {name: value for name, value in (row.given | said).items() if value is not None}
        new = given, entry.get("left_out", row.left_out)
        if new != (row.given, row.left_out):
            row.given, row.left_out = new
            changed[row.pk] = row
    # Most rows get the same answers, so they are written in a few groups.
    groups = defaultdict(list)
    for row in changed.values():
        groups[repr((sorted(row.given.items()), row.left_out))].append(row)
    for alike in groups.values():
        same = model.objects.filter(pk__in=[row.pk for row in alike])
        same.update(given=alike[0].given, left_out=alike[0].left_out)


def _require_open(said: Entry, stated: Sequence[Scan]) -> None:
    """Refuse an answer that would otherwise be dropped in silence, or that is no energy."""
    if said.get("energy_mv") is not None:
        Energy.parse(f"{said['energy_mv']:g}")
    asked = {name for scan in stated for name in setup.asked(scan)}
    for name in said.keys() & ATTRIBUTE_WORDS.keys() - asked:
        for scan in filter(setup.needs_setup, stated):
            own = setup.stated_by(scan)[name]
            if own is not None and said[name] not in (None, own):
                raise InputError(
                    f"{scan.file} states its own {ATTRIBUTE_WORDS[name]}, which cannot be "
                    "overruled. Correct it in the tank's software and export again."
                )


def _completed(each: Loaded, scan_set: ScanSet) -> Loaded:
    try:
        scan = setup.completed(each.stated, each.row.file.given | each.row.given, scan_set)
    except InputError as error:
        raise InputError(f"{each.stated.file}: {error}") from error
    return replace(each, scan=scan)


def _require_complete(used: Sequence[Loaded], *, is_draft: bool) -> None:
    if is_draft and not used:
        raise InputError("Every scan is left out. Take one in, or discard the upload.")
    lacking = {}
    for each in used:
        if setup.needs_setup(each.scan) and each.scan.missing:
            # The core takes energy and filter together, so it misses both until both are given.
            given = each.row.file.given | each.row.given
            words = [ATTRIBUTE_WORDS[name] for name in each.scan.missing if name not in given]
            lacking[each.row.file_id] = f"{each.scan.file}: {', '.join(words)}"
    if lacking:
        raise InputError(
            f"Give what is still missing for {counted(len(lacking), 'file')}, or leave "
            f"{'it' if len(lacking) == 1 else 'them'} out. "
            f"{first_few(lacking.values(), most=3, between='; ')}."
        )


def _start_revision(user: User, scan_set: ScanSet, used: Sequence[Loaded]) -> None:
    if scan_set.is_baseline:
        raise InputError(
            "This set holds an approved baseline, so its set-up cannot change. "
            "A physicist must withdraw the approval first."
        )
    by_energy = defaultdict(list)
    for each in used:
        if each.scan.energy and setup.needs_setup(each.scan):
            by_energy[each.scan.energy].append(each.row.pk)
    scan_set.scans.update(beam=None)
    for energy, rows in by_energy.items():
        beam = beam_ensure(user=user, machine=scan_set.machine, energy=energy)
        scan_set.scans.filter(pk__in=rows).update(beam=beam)
    action = "scans.corrected" if scan_set.confirmed_at else "scans.confirmed"
    beams = ", ".join(map(str, sorted(by_energy)))
    record(user=user, action=action, subject=scan_set, scans=len(used), beams=beams)
    scan_set.measured_on = max(filter(None, (e.scan.measured_on for e in used)), default=None)
    scan_set.confirmed_by, scan_set.confirmed_at = user, timezone.now()
    scan_set.revision += 1
    scan_set.latest_check = scan_set.job = None


def _has_something_to_check(scan_set: ScanSet) -> bool:
    return any(scan.source != "calculated" for scan in scans_of(scan_set))


@transaction.atomic
def check_start(*, user: User, scan_set: ScanSet, references: Sequence[str] = REFERENCES) -> Job:
    """Check against the prediction, and against those of `references` that have curves."""
    require_role(user, Role.PLANNER)
    scan_set = locked(scan_set)
    if not scan_set.confirmed_at:
        raise InputError("Confirm the set-up of these scans first.")
    if not _has_something_to_check(scan_set):
        raise InputError("This set has no measured scan in use, so there is nothing to check.")
    last = scan_set.job
    if last and last.is_active and last.arguments["references"] == list(references):
        return last  # asked for twice
    scan_set.job = job = job_start(
        kind=check_scans,
        user=user,
        title=f"Check {scan_set}",
        machine=scan_set.machine,
        scan_set_id=scan_set.pk,
        revision=scan_set.revision,
        references=list(references),
    )
    scan_set.save(update_fields=["job"])
    return job
