"""The import job: check every file, then store all or none."""

import hashlib
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO

from django.core.files.storage import default_storage

from apps.accounts.models import User
from apps.audit.services import record
from apps.common.files import store_once
from apps.common.text import storable
from apps.jobs.models import ACTIVE, Job
from apps.jobs.runner import Run
from apps.patients import handover, storage
from apps.patients.models import Case, Original, Upload
from apps.patients.services.locking import lock_cases
from apps.patients.services.regrouping import regroup
from apps.patients.services.uploads import nothing_usable, upload_clear
from rtqa.dicom.cases import find_conflicts
from rtqa.dicom.headers import Header
from rtqa.dicom.uploads import DicomFile, read_uploads
from rtqa.errors import InputError

MOST_SKIPPED_LISTED = 50
GONE = "The upload's files are no longer here. Upload them again."


def run_import(run: Run, upload_id: int) -> None:
    upload = Upload.objects.filter(pk=upload_id).first()
    if not (upload and upload.names):
        raise InputError(GONE)
    try:
        files = _checked(run, upload)
        run.progress(0.95, "Grouping into cases")
        with run.finishing():
            cases = files_store(user=run.user, upload=upload, files=files)
            ids = {"upload": upload.pk, "cases": [case.pk for case in cases]}
            run.set_result(url=upload.get_absolute_url(), **ids)
    except InputError as error:
        Upload.objects.filter(pk=upload.pk).update(refusal=storable(str(error)))
        upload_clear(upload=upload)
        raise InputError(
            f"Nothing was stored. The file and the cause are at {upload.get_absolute_url()}"
        ) from None
    except Exception:
        upload_clear(upload=upload)
        raise
    finally:
        # If the job has gone to another worker, that one needs the files.
        if not Job.objects.filter(pk=run.job.pk, state__in=ACTIVE).exists():
            upload_clear(upload=upload)


def original_of(file: DicomFile, upload: Upload, *, demo: bool = False) -> Original:
    """The file's row, unsaved. Its bytes are stored unless the object is here already."""
    described = storage.storable_json(file.header.to_json())
    header, checksum = Header.from_json(described), hashlib.sha256(file.content).hexdigest()
    references = (*header.plan_uids, header.structure_set_uid, *header.ct_series_uids)
    row = Original(
        uid=header.uid,
        kind=header.kind.value,
        header=described,
        size=len(file.content),
        checksum=checksum,
        pseudonymised=upload.pseudonymised,
        demo=demo,
        identifier=header.patient.id,
        link_uid=header.link_uid,
        refers_to=next(filter(None, references), ""),
        study_uid=header.study_uid,
        frame_uid=header.frame_of_reference_uid,
    )
    if not Original.objects.filter(uid=row.uid).exists():
        row.file = f"{upload.originals_folder}/{checksum}.dcm"
        store_once(row.file, file.content)
    return row


def files_store(*, user: User, upload: Upload, files: Sequence[Original]) -> list[Case]:
    """In a transaction. Returns the cases that hold the files."""
    lock_cases()
    given = {file.uid: file for file in reversed(files)}
    stored = list(
        Original.objects.filter(uid__in=given)
        | Original.objects.filter(link_uid__in={file.link_uid for file in files})
    )
    _require_no_conflict(files, stored)
    known = {file.uid for file in stored}
    new = [file for uid, file in given.items() if uid not in known][::-1]
    if not all(file.file for file in new):
        raise InputError("A case was deleted while its files were being read. Upload them again.")
    Original.objects.bulk_create(new)
    storage.delete_on_commit({file.file for file in files} - {file.file for file in new} - {""})
    if new:
        regroup(user=user, around=new)
    cases = list(Case.objects.filter(pk__in=Case.objects.filter(files__uid__in=given)))
    upload.stored, upload.repeated = len(new), len(files) - len(new)
    upload.save()
    upload.cases.set(cases)
    record(
        user=user,
        action="cases.imported",
        subject=upload,
        files=upload.stored,
        repeated=upload.repeated,
        pseudonymised=upload.pseudonymised,
        cases=", ".join(str(case.pk) for case in cases),
    )
    return cases


def _checked(run: Run, upload: Upload) -> list[Original]:
    expected = sum(_count(file) for _, file in _staged(upload))
    files, skipped, parsed, room = [], [], {}, handover.MOST_BYTES
    for done, file in enumerate(read_uploads(_staged(upload)), start=1):
        run.progress(0.95 * done / max(done, expected), f"Checking file {done} of {expected}")
        if isinstance(file, DicomFile):
            files.append(row := original_of(file, upload))
            if row.file and (room := room - row.size) > 0:
                parsed[row.file] = replace(file, content=b"")
        else:
            skipped.append(storable(file.sentence))
    if not files:
        raise nothing_usable(skipped)
    upload.skipped += skipped[:MOST_SKIPPED_LISTED]
    if unlisted := len(skipped[MOST_SKIPPED_LISTED:]):
        upload.skipped.append(f"And {unlisted} more.")
    run.log(f"Checked {len(files)} files, and left out {len(skipped)} of other kinds.")
    handover.offer(parsed)
    return files


def _staged(upload: Upload) -> Iterator[tuple[str, IO[bytes]]]:
    for number, name in enumerate(upload.names):
        try:
            file = default_storage.open(f"{upload.staging_folder}/{number}")
        except FileNotFoundError:
            raise InputError(GONE) from None
        with file:
            yield name, file


def _count(file: IO[bytes]) -> int:
    """Only for the progress bar. The core says what is wrong with a damaged zip."""
    try:
        return sum(not entry.is_dir() for entry in zipfile.ZipFile(file).infolist())
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return 1


def _require_no_conflict(files: Sequence[Original], stored: Sequence[Original]) -> None:
    here = "A file already stored"
    headers = [Header.from_json(file.header) for file in files]
    headers += [replace(Header.from_json(file.header), name=here) for file in stored]
    for conflict in find_conflicts(headers):
        if all(header.name != here for header in conflict.headers):
            raise InputError(conflict.sentence)
        holders = Case.objects.filter(files__uid__in=[each.uid for each in conflict.headers])
        listed = ", ".join(sorted({str(case).lower() for case in holders}))
        raise InputError(
            f"{conflict.sentence.replace(' ' + here, ' ' + here.lower())} "
            f"To replace the stored one, have a physicist delete {listed} first."
        )
