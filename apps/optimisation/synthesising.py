"""The job that makes a synthetic patient and stores him as demo data."""

import uuid
from collections.abc import Iterable
from urllib.parse import urlsplit

from django.db import transaction

from apps.accounts.models import User
from apps.jobs.runner import Run
from apps.optimisation.selectors import case_of_seed
from apps.patients.analysing import run_analysis
from apps.patients.importing import files_store, original_of
from apps.patients.models import Case, Upload
from apps.patients.services.locking import lock_cases
from rtqa.dicom.uploads import DicomFile, read_uploads
from rtqa.dicom.writing import to_bytes
from rtqa.planning.pelvis import SyntheticPelvis, synthetic_pelvis


def make_and_analyse(run: Run, seed: int, then: str) -> None:
    """The case is stored before the job ends, and a second run finds it by its seed."""
    if not (case := case_of_seed(seed)):
        files = files_of(synthetic_pelvis(seed))
        run.progress(0.6, "Storing the CT and structures")
        with transaction.atomic():
            lock_cases()
            case = case_of_seed(seed) or case_store(user=run.user, files=files)
    url = _with_case(then, case) if then else case.get_absolute_url()
    run.set_result(url=url, case=case.pk)
    run_analysis(run, case.pk, then=url)


def files_of(pelvis: SyntheticPelvis) -> list[DicomFile]:
    ct, structure_set = pelvis.datasets()
    named = [(f"ct-{each.InstanceNumber:03}.dcm", to_bytes(each)) for each in ct]
    named.append(("structures.dcm", to_bytes(structure_set)))
    return [file for file in read_uploads(named) if isinstance(file, DicomFile)]


@transaction.atomic
def case_store(*, user: User, files: Iterable[DicomFile]) -> Case:
    upload = Upload.objects.create(token=uuid.uuid4().hex, created_by=user)
    rows = [original_of(file, upload, demo=True) for file in files]
    [case] = files_store(user=user, upload=upload, files=rows)
    return case


def _with_case(path: str, case: Case) -> str:
    parts = urlsplit(path)
    return parts._replace(query=f"{parts.query}&case={case.pk}".lstrip("&")).geturl()
