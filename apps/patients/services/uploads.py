"""Taking files in, and clearing up after uploads that came to nothing."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.common.text import storable
from apps.jobs.models import ACTIVE
from apps.jobs.services import job_cancel, job_start
from apps.patients import storage
from apps.patients.models import STAGING, Upload
from apps.patients.services.locking import site_key
from apps.patients.tasks import import_upload
from rtqa.errors import InputError

LONGEST_STAGING = timedelta(hours=1)
KEPT_FOR = timedelta(days=7)


def upload_start(*, user: User, files: Sequence[File], pseudonymise: bool = False) -> Upload:
    """Stage files or zips for a worker to import. Pseudonymising comes first, in memory."""
    require_role(user, Role.PLANNER)
    uploads_sweep()
    upload = Upload.objects.create(
        token=uuid.uuid4().hex, pseudonymised=pseudonymise, created_by=user
    )
    try:
        for number, file in enumerate(_pseudonymised(upload, files) if pseudonymise else files):
            default_storage.save(f"{upload.staging_folder}/{number}", file)
            upload.names.append(storable(file.name or "unnamed"))
        with transaction.atomic():
            title = f"Import DICOM files ({upload})"
            upload.job = job_start(kind=import_upload, user=user, title=title, upload_id=upload.pk)
            upload.save()
    except Exception:
        storage.delete_folder(upload.staging_folder)
        upload.delete()
        raise
    return upload


def upload_cancel(*, user: User, upload: Upload) -> None:
    if upload.job:
        job_cancel(user=user, job=upload.job)
    uploads_sweep()


def uploads_sweep() -> None:
    """Delete the files of imports that were cancelled or died, and old messages about files."""
    now, tokens = timezone.now(), []
    with suppress(FileNotFoundError):
        tokens = default_storage.listdir(STAGING)[0]
    under_way = Q(job__state__in=ACTIVE) | Q(job=None, created_at__gt=now - LONGEST_STAGING)
    ended = Upload.objects.exclude(pk__in=Upload.objects.filter(under_way))
    for upload in ended.filter(token__in=tokens):
        upload_clear(upload=upload)
    ended.filter(created_at__lt=now - KEPT_FOR).delete()


def upload_clear(*, upload: Upload) -> None:
    if Upload.objects.filter(pk=upload.pk, stored=0).exists():
        storage.delete_folder(upload.originals_folder)
    storage.delete_folder(upload.staging_folder)
    Upload.objects.filter(pk=upload.pk).update(names=[])


def nothing_usable(skipped: Sequence[str]) -> InputError:
    return InputError(" ".join(["There is no CT, structure set, plan or dose.", *skipped[:3]]))


def _pseudonymised(upload: Upload, files: Sequence[File]) -> Iterator[File]:
    from rtqa.dicom.pseudonyms import Pseudonyms
    from rtqa.dicom.uploads import Skipped, read_uploads

    pseudonyms, skipped = Pseudonyms(bytes.fromhex(site_key().secret)), []
    for file in read_uploads(((each.name or "", each) for each in files), pseudonyms=pseudonyms):
        if isinstance(file, Skipped):
            skipped.append(file.sentence)
        else:
            yield ContentFile(file.content, name=file.header.name)
    if not upload.names:
        raise nothing_usable(skipped)
    if skipped:
        upload.skipped = [f"Files of other kinds ({len(skipped)}), whose names are not kept."]
