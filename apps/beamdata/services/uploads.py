"""Taking files in as a draft set, handing them back, and discarding a draft."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from django.core.files import File
from django.db import transaction
from django.http import FileResponse
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.beamdata import setup, storage
from apps.beamdata.models import OriginalFile, ScanSet, StoredScan
from apps.beamdata.repeats import measurements_of
from apps.beamdata.selectors import scans_in_use
from apps.beamdata.wording import base_name, first_few
from apps.common.downloads import download
from apps.common.text import storable
from apps.machines.models import Machine
from apps.machines.services import machine_create
from rtqa.errors import InputError
from rtqa.scans.formats import MAX_BATCH_BYTES, ScanFile, read_files
from rtqa.scans.formats.limits import MEGABYTE
from rtqa.store.unpack import too_much


class Upload(NamedTuple):
    scan_set: ScanSet
    repeated: bool  # these very files were uploaded before, as this set


def scan_set_upload(
    *, user: User, machine: Machine | str, files: Sequence[File], name: str = "", demo: bool = False
) -> Upload:
    """`machine` may be the name of one to add, which needs a physicist."""
    require_role(user, Role.PLANNER)
    if isinstance(machine, Machine) and machine.demo != demo:
        raise InputError("The demo machine takes no uploads. Choose or add a machine of your own.")
    if sum(file.size for file in files) > MAX_BATCH_BYTES:
        raise too_much(f"{MAX_BATCH_BYTES // MEGABYTE} MB")
    read = read_files((storable(file.name or "file"), file.read()) for file in files)
    if not any(file.scans for file in read):
        problems = (storable(problem) for file in read for problem in file.problems)
        raise InputError(f"No scan could be read. {first_few(problems, most=10, between=' ')}")
    checksums = [storage.checksum_of(file.content) for file in read]
    checksum = storage.checksum_of(" ".join(sorted(checksums)).encode())
    with transaction.atomic():
        if isinstance(machine, str):
            machine = machine_create(user=user, name=machine)
        # The lock makes the second of two simultaneous, equal uploads find the first.
        Machine.objects.select_for_update().get(pk=machine.pk)
        in_use = machine.scan_sets.filter(pk__in=scans_in_use().values("scan_set"))
        if earlier := in_use.filter(checksum=checksum).first():
            return Upload(earlier, repeated=True)
        dates = [scan.measured_on for file in read for scan in file.scans if scan.measured_on]
        scan_set = ScanSet.objects.create(
            machine=machine,
            name=name or _default_name(files, [day.year for day in dates]),
            measured_on=max(dates, default=None),
            checksum=checksum,
            created_by=user,
        )
        _store(scan_set, read, checksums)
        record(user=user, action="scans.uploaded", subject=scan_set, files=len(read))
    return Upload(scan_set, repeated=False)


def _default_name(files: Sequence[File], years: Sequence[int]) -> str:
    if len(files) == 1:
        return base_name(storable(files[0].name or "file"))[:150]
    if not years:
        return f"Scans uploaded {timezone.localdate()}"
    first, last = min(years), max(years)
    return f"Scans of {first}" if first == last else f"Scans of {first}–{last}"


def _store(scan_set: ScanSet, read: Sequence[ScanFile], checksums: Sequence[str]) -> None:
    originals = OriginalFile.objects.bulk_create(
        OriginalFile(
            scan_set=scan_set,
            number=number,
            name=storable(file.name),
            size_bytes=len(file.content),
            checksum=checksum,
            format=file.format or "",
            problems=[storable(problem) for problem in file.problems],
        )
        for number, (file, checksum) in enumerate(zip(read, checksums, strict=True), start=1)
    )
    scans = [scan for file in read for scan in file.scans]
    measurements = measurements_of(scans)
    rows: list[StoredScan] = []
    seen: set[str] = set()
    for original, file in zip(originals, read, strict=True):
        for scan in file.scans:
            measurement = measurements[len(rows)]
            row = StoredScan(
                scan_set=scan_set,
                file=original,
                number=len(rows) + 1,
                checksum=scan.checksum,
                measurement=measurement,
                point_count=scan.dose.size,
                stated=setup.stated_by(scan),
                # The preview says so, and can take it back in. A planning system's inline and
                # crossline curves may well be equal.
                left_out=measurement in seen and scan.source != "calculated",
            )
            rows.append(row)
            seen.add(measurement)
    StoredScan.objects.bulk_create(rows, batch_size=500)
    storage.store(scan_set, [file.content for file in read], scans)


@transaction.atomic
def scan_set_discard(*, user: User, scan_set: ScanSet) -> None:
    """Another person's draft needs a physicist."""
    require_role(user, Role.PLANNER if scan_set.created_by_id == user.pk else Role.PHYSICIST)
    if locked(scan_set).confirmed_at:
        raise InputError("A confirmed set is kept. To stop it counting, leave out all its files.")
    record(user=user, action="scans.discarded", subject=scan_set)
    scan_set_delete(scan_set=scan_set)


def scan_set_delete(*, scan_set: ScanSet) -> None:
    ScanSet.objects.filter(pk=scan_set.pk).delete()
    transaction.on_commit(partial(storage.delete, scan_set))


def locked(scan_set: ScanSet) -> ScanSet:
    """Read afresh, and held against other writers until the transaction ends."""
    if current := ScanSet.objects.select_for_update().filter(pk=scan_set.pk).first():
        return current
    raise InputError(f"{scan_set} has been discarded. Upload its files again.")


def original_download(*, user: User, file: OriginalFile) -> FileResponse:
    if not file.size_bytes:
        raise InputError(f"{file} was empty or could not be unpacked, so there is no copy of it.")
    content = storage.original_of(file)
    record(user=user, action="scans.downloaded", subject=file)
    name = base_name(file.name)[-150:]
    return download(content, filename=name, content_type="application/octet-stream")
