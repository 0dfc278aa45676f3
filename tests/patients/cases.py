"""Synthetic cases on the site. Import the fixtures into a conftest.py to use them elsewhere."""

from functools import cache

import pytest
from django.core.files.base import ContentFile

from apps.patients.services.uploads import upload_start
from rtqa.dicom.demo import synthetic_case
from rtqa.dicom.writing import Patient


@cache
def phantom_files(name="Synthetic^Phantom", id="SYNTHETIC-1", variant=0, **options):
    """Contents by file name: ct-001.dcm and on, structures.dcm, plan.dcm and dose.dcm.

    Each `variant` has UIDs of its own. `options` are those of `synthetic_case`.
    """
    options = {"slices": 20, "pixels": 64, "dose_spacing_mm": 5.0} | options
    patient = Patient(name=name, id=id, birth_date="19570314")
    return dict(synthetic_case(patient=patient, **options).files())


def only(files, *starts):
    return {name: content for name, content in files.items() if name.startswith(starts)}


def as_uploads(files):
    return [ContentFile(content, name=name) for name, content in files.items()]


@pytest.fixture
def import_files(inline_jobs, planner):
    """`import_files({name: content})` is the finished `Upload`; see its `cases` and `refusal`."""

    def imported(files, **options):
        upload = upload_start(user=planner, files=as_uploads(files), **options)
        return type(upload).objects.get(pk=upload.pk)

    return imported


@pytest.fixture
def case(import_files):
    """A whole, analysed case: CT, five structures, an arc plan and 60 Gy in 20 fractions."""
    return import_files(phantom_files()).cases.get()


@pytest.fixture
def real_case_files(reference_data):
    """`real_case_files("breast-eclipse-imrt")` is what `import_files` takes."""
    return lambda name: {
        path.name: path.read_bytes() for path in (reference_data / "cases" / name).iterdir()
    }
