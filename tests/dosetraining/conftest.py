import pytest

from apps.dosetraining.effort import PAPER_SIZES
from apps.dosetraining.running import studies
from apps.dosetraining.services import cohorts
from rtqa.networks.training import Schedule
from tests.dosetraining.phantoms import patient_files
from tests.patients.cases import import_files  # noqa: F401


@pytest.fixture
def add_case(import_files):  # noqa: F811
    def add(number, variant=0, change=lambda files: files, **options):
        return import_files(change(dict(patient_files(number, variant))), **options).cases.get()

    return add


@pytest.fixture
def cohort_of(physicist):
    def make(*cases, **settings):
        usual = {
            "targets": [{"role": "ptv", "prescription_gy": None}],
            "organs": ["lung_l", "spinalcord"],
            "voxel_mm": 10,
        }
        cohort = cohorts.cohort_create(user=physicist, name="Ours", site="lung", **usual | settings)
        cohorts.cases_add(user=physicist, cohort=cohort, case_ids=[each.pk for each in cases])
        return cohort

    return make


@pytest.fixture(autouse=True)
def tiny_networks(monkeypatch):
    tiny = studies.Sizes(unet=(8,), view=8, head=8)
    monkeypatch.setattr(studies.Sizes, "suiting", lambda treatment: tiny)
    monkeypatch.setitem(PAPER_SIZES, "compact", {"pixels": 10, "blocks": 0})
    monkeypatch.setattr("rtqa.networks.dose.fitting._FALL_OFF", Schedule(steps=1))
