import io
import zipfile
from dataclasses import replace

import pytest

from apps.home.services import demo_remove, needing_attention
from apps.jobs.models import Job
from apps.optimisation import selectors, synthesising
from apps.patients.models import Case, Patient
from tests.optimisation.cases import coarse_pelvis

FORM, API = "/optimisation/synthetic-patient/", "/api/v1/synthetic-patients/"


@pytest.fixture(autouse=True)
def _coarse(monkeypatch):
    monkeypatch.setattr(
        synthesising, "synthetic_pelvis", lambda s: replace(coarse_pelvis(), seed=s)
    )


def test_new_patient_is_demo_data_that_lacks_nothing(inline_jobs, client_as, planner, physicist):
    client = client_as("planner")
    assert FORM in client.get("/patients/").text
    assert 'value="10001"' in client.get(FORM).text
    page = client.post(FORM, {"seed": 10001}, follow=True)
    case = Case.objects.get()
    assert page.redirect_chain[-1][0] == case.get_absolute_url()
    assert (case.is_analysed, case.demo, case.patient.demo) == (True, True, True)
    assert "A synthetic patient" in page.text
    assert "Still missing" not in page.text
    assert f"/optimisation/start/?case={case.pk}" in page.text
    assert needing_attention(planner) == []
    assert selectors.offered_seed() == 10002

    zipped = b"".join(client.get(f"/api/v1/cases/{case.pk}/originals/").streaming_content)
    assert len(zipfile.ZipFile(io.BytesIO(zipped)).namelist()) == case.files.count() + 1

    again = client.post(f"{FORM}?then=/reports/%3Fkind=x", {"seed": 10001}, follow=True)
    assert again.redirect_chain[-1][0] == f"/reports/?kind=x&case={case.pk}"
    assert Case.objects.count() == 1

    demo_remove(user=physicist)
    assert not Patient.objects.exists()


def test_api_offers_a_seed_and_refuses_a_bad_one(api_as):
    api = api_as("planner")
    assert api.post(API, {"seed": -1}).status_code == 400
    assert api.post(API, {"seed": 2**32}).status_code == 400
    assert api.post(API, {}).status_code == 202
    assert Job.objects.get().arguments["seed"] == 10001


def test_it_leads_on_only_to_this_site(client_as):
    page = client_as("planner").post(f"{FORM}?then=//example.org/", {"seed": 1})
    assert "a path of this site" in page.text
    assert not Job.objects.exists()
