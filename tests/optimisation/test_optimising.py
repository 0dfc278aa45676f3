from dataclasses import replace
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from apps.beammodels.services.demo import demo_model_create
from apps.beammodels.services.versions import version_withdraw
from apps.jobs import runner
from apps.jobs import services as jobs
from apps.machines.models import Machine
from apps.optimisation import selectors, services
from apps.optimisation.models import Optimisation
from apps.patients.selectors import COURSE, dose_of
from apps.patients.services.deletion import case_delete
from apps.reports.models import Report
from rtqa.dicom.writing import Patient, to_bytes
from rtqa.errors import InputError
from rtqa.planning.pelvis import SyntheticPelvis
from tests.beammodels.samples import mapped_model
from tests.optimisation.cases import coarse_pelvis

API = "/api/v1/optimisations/"
ROLES = {"ptv": 5, "bladder": 6, "rectum": 7, "femur_l": 8, "femur_r": 9}
FORM = {"protocol": "prostate-70", "ptv": 1, "bladder": 1, "rectum": 3} | {
    f"structure_{role}": number for role, number in ROLES.items()
}

pytestmark = pytest.mark.usefixtures("quick_optimiser")


@pytest.fixture
def held_jobs(monkeypatch):
    """Once called, jobs wait for `runner.execute`."""
    return lambda: monkeypatch.setattr(jobs, "send", lambda job: None)


@pytest.fixture
def real_case(import_files, monkeypatch):
    """The same anatomy under a clinic's ID and names."""
    monkeypatch.setattr(SyntheticPelvis, "patient", lambda _: Patient(name="Doe^John", id="4711"))
    names = {"PTV1": "PTV_7000", "PTV2": "PTV_5600", "Femur_Head_L": "Lt Femoral Head"}
    pelvis = coarse_pelvis()
    renamed = tuple(replace(s, name=names.get(s.name, s.name)) for s in pelvis.structures)
    ct, structure_set = replace(pelvis, structures=renamed).datasets()
    files = {f"{n}.dcm": to_bytes(each) for n, each in enumerate([*ct, structure_set])}
    return import_files(files).cases.get()


def test_plan_is_optimised_shown_downloaded_and_checked_as_a_self_check(
    synthetic_case, client_as, api_as, import_files, physicist, settings
):
    case, client, api = synthetic_case, client_as("planner"), api_as("planner")
    version = case.version
    page = client.post(f"/optimisation/start/?case={case.pk}", FORM, follow=True)
    asked = Optimisation.objects.get()
    assert page.redirect_chain[-1][0] == asked.result.report.get_absolute_url()
    for words in ("UNAPPROVED", "Rectum D25", "Femur_Head_L D0.01cc", "demo beam", "RT Plan"):
        assert words in page.text
    assert "Add the RT Plan" not in page.text
    assert asked.get_absolute_url() in client.get(case.get_absolute_url()).text
    case.refresh_from_db()
    assert case.version == version

    dvhs, result = selectors.dvhs_of(asked), api.get(f"{API}{asked.pk}/").data["result"]
    assert dvhs["ptv"].dose_to_pct(95) == pytest.approx(70, rel=0.001)
    assert result["objectives"]["rectum"] == pytest.approx(dvhs["rectum"].dose_to_pct(25) / 0.7)
    assert result["constraints"][0]["value"] == pytest.approx(
        dvhs["ptv"].dose_to_pct(93) / 0.7, 1e-4
    )
    assert result["objective"] == asked.history[-1][1] < asked.history[0][1]
    assert result["verdict"] != "pass"
    assert "ran out of iterations" in " ".join(result["notices"])
    assert selectors.dose_map_of(asked).layer()["prescription_gy"] == 70

    assert api_as("viewer").get(f"{API}{asked.pk}/plan/").status_code == 403
    files = {
        "plan.dcm": b"".join(client.get(f"/optimisation/{asked.pk}/plan/").streaming_content),
        "dose.dcm": b"".join(api.get(f"{API}{asked.pk}/dose/").streaming_content),
    }
    Machine.objects.create(name="Demo linac", demo=True).beams.create(energy_mv=6)
    demo_model_create(physicist)
    planned = import_files(files).cases.get()
    assert (planned.pk, planned.demo, planned.patient.demo) == (case.pk, True, True)
    assert planned.summary()["plan"]["approval"] == "UNAPPROVED"
    assert_allclose(dose_of(planned, COURSE).values_zyx, selectors.dose_of(asked).values_zyx)
    check = planned.dose_results.get()
    assert (check.pass_pct, check.report.results["independent"]) == (100, False)
    assert "1% more output" not in str(check.report.document["notices"])

    Path(settings.MEDIA_ROOT, asked.result.folder, "plan.dcm").write_bytes(b"altered")
    assert "altered" in api.get(f"{API}{asked.pk}/plan/").json()["detail"]
    case_delete(user=physicist, case=planned)
    assert (Optimisation.objects.count(), Report.objects.count()) == (0, 0)
    assert not list(Path(settings.MEDIA_ROOT).rglob("*.dcm"))


def test_real_patient_needs_every_choice_and_a_model_that_stays_approved(
    real_case, beam_model, api_as, client_as, physicist, held_jobs
):
    form = client_as("planner").get(f"/optimisation/start/?case={real_case.pk}").context["form"]
    assert [field.value() for field in form.structures] == [None, 6, 7, 8, 9]
    assert [form[name].value() for name in ("prescription_gy", "beam_model")] == [None, None]

    api, body = api_as("planner"), {"case": real_case.pk}
    assert "needs a beam model" in api.post(API, body).data["detail"]
    body |= {"beam_model": beam_model.pk, "prescription_gy": 60, "fractions": 20}
    assert "bladder, rectum" in api.post(API, body | {"structures": {"ptv": 4}}).data["detail"]
    body["structures"] = ROLES
    held_jobs()
    started = api.post(API, body)
    assert (started.status_code, started.data["result"]) == (202, None)

    version_withdraw(user=physicist, version=beam_model, comment="Refit.")
    assert "not the approved model" in api.post(API, body).data["detail"]
    runner.execute(started.data["job"])
    assert "no longer the approved" in api.get(f"{API}{started.data['id']}/").data["refusal"]
    assert not Report.objects.filter(cases=real_case).exists()


def test_clinics_mapping_and_the_cases_plan_reach_the_optimiser(
    case, machine, physicist, monkeypatch
):
    def stopped(anatomy, model, protocol, **options):
        given.update(options, anatomy=anatomy, model=model, protocol=protocol)
        raise InputError("Enough.")

    given, numbers = {}, [each["number"] for each in case.summary()["structures"]]
    monkeypatch.setattr("apps.optimisation.optimising.Optimiser", stopped)
    model = mapped_model(physicist, machine.beams.get(), machine_name="LA2", dose_to="medium")
    services.optimisation_start(
        user=physicist,
        case=case,
        structures=dict(zip(ROLES, numbers, strict=True)),
        prescription_gy=36.25,
        fractions=5,
        beam_model=model,
        start="case_plan",
    )
    assert (given["model"].machine, given["settings"].dose_to) == ("LA2", "medium")
    assert {beam.machine_name for beam in given["start"].beams} == {"LA2"}
    assert (given["protocol"].prescription_gy, given["protocol"].fractions) == (36.25, 5)
    assert not given["anatomy"].synthetic


def test_bad_settings_start_nothing(synthetic_case, api_as):
    api = api_as("planner")
    for given, words in [
        ({"priorities": {"ptv": 0}}, "above zero"),
        ({"priorities": {"liver": 2}}, "no such field"),
        ({"prescription_gy": 7000}, "whole course in Gy"),
        ({"fractions": 0}, "whole course in Gy"),
        ({"structures": {"ptv": 6}}, "two parts"),
        ({"structures": {"ptv": 99}}, "numbered 99"),
        ({"outer_contour": 99}, "numbered 99"),
        ({"start": "case_plan"}, "There is no plan"),
    ]:
        answer = api.post(API, {"case": synthetic_case.pk} | given)
        assert answer.status_code == 400
        assert words in str(answer.data)
    assert not Optimisation.objects.exists()


def test_refusal_that_names_a_structure_stays_out_of_the_job(synthetic_case, planner, client_as):
    asked = services.optimisation_start(user=planner, case=synthetic_case, outer_contour=10)
    asked.job.refresh_from_db()
    assert asked.job.state == "failed"
    assert "PTV2" not in asked.job.error
    page = client_as("planner").get(asked.get_absolute_url())
    assert "PTV2 reaches outside the patient" in page.text
    assert "outer_contour=10" in page.text


def test_progress_is_drawn_live_and_a_cancelled_job_stores_nothing(
    synthetic_case, planner, client_as, held_jobs, monkeypatch
):
    held_jobs()
    asked, seen = services.optimisation_start(user=planner, case=synthetic_case), []
    progress, client = runner.Run.progress, client_as("viewer")

    def watched(run, fraction, step=""):
        if step.endswith("iteration 3"):
            seen.append(client.get(asked.get_absolute_url(), headers={"HX-Request": "true"}).text)
            jobs.job_cancel(user=planner, job=asked.job)
        progress(run, fraction, step)

    monkeypatch.setattr(runner.Run, "progress", watched)
    monkeypatch.setattr("apps.optimisation.optimising.SHOWN_EVERY_S", 0)
    runner.execute(asked.job_id)
    assert "Objective against time" in seen[0]
    assert not Report.objects.exists()
    assert "It was cancelled" in client.get(asked.get_absolute_url()).text
