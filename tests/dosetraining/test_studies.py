import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from apps.dosetraining import storage
from apps.dosetraining.models import Participant, Study
from apps.dosetraining.running import generating, watching
from apps.dosetraining.selectors import was_trained_on
from apps.dosetraining.services import cohorts
from apps.dosetraining.services.studies import study_start
from apps.jobs.services import job_cancel, job_retry
from apps.patients.services.deletion import case_delete, patient_delete
from apps.registry.selectors import serves_real_patients
from apps.registry.services import active_version_or_none, model_folder, version_activate
from rtqa.networks.dose.scope import Scope

STUDIES = "/api/v1/dose-studies/"


def finished(study):
    study = Study.objects.get(pk=study.pk)
    assert study.job.state == "succeeded", study.job.error
    return study


def test_a_clinic_trains_a_version_that_is_not_yet_active(add_case, cohort_of, api_as, physicist):
    cases = [add_case(2), add_case(1), add_case(1, variant=1)]
    cohort, api = cohort_of(*cases), api_as("physicist")
    settings = {"cohort": cohort.pk, "steps": 2, "held_out_pct": 50, "seed": 3}
    assert api_as("planner").post(STUDIES, settings).status_code == 403
    job = api.get(f"/api/v1/jobs/{api.post(STUDIES, settings).json()['id']}/").json()
    study = finished(Study.objects.get(job=job["id"]))
    version, results = study.version, study.report.results

    assert active_version_or_none("dose-lung") is None
    assert [each["step"] for each in api.get(f"{STUDIES}{study.pk}/").json()["history"]] == [1, 2]
    assert [was_trained_on(version, case) for case in cases] == [True, False, False]
    assert (len(results["trained"]), len(results["held_out"])) == (1, 2)
    card = model_folder(version).card
    errors = card.settings["dvh_errors"]
    assert card.accuracy[0]["Number"] == errors["ptv"]["D95"]["patients"] == 1
    assert errors == results["structure_errors"]
    assert card.accuracy[0]["RMSE (%)"] == pytest.approx(results["scores"]["rmse_pct"], abs=0.01)
    assert Scope.of(card).usual_doses_gy == {"ptv": 60}
    assert "tested on only 1 patient" in card.trained_on
    assert serves_real_patients(version)
    public = json.dumps([asdict(card), study.report.document, job])
    assert "Secret" not in public
    assert "MRN" not in public
    assert api.get(f"/api/v1/models/{version.pk}/folder/").getvalue().startswith(b"PK")

    version_activate(user=physicist, version=version)
    paper = {"user": physicist, "cohort": cohort, "method": "paper", "held_out_pct": 50}
    assert "On 2 cases new to both" in finished(study_start(**paper, seed=3)).report.summary
    assert "new to both" not in finished(study_start(**paper, seed=0)).report.summary

    patient_delete(user=physicist, patient=cases[1].patient)
    assert [path.name for path in storage.cohort_folder(cohort).iterdir()] == [
        f"case-{cases[0].pk}"
    ]
    assert Participant.objects.get(version=version).patient == cases[0].patient
    cohorts.cohort_delete(user=physicist, cohort=cohort)
    assert not storage.cohort_folder(cohort).exists()
    assert Study.objects.last().version == version


def test_a_stopped_training_goes_on_and_never_keeps_a_deleted_case(
    add_case, cohort_of, physicist, client_as, monkeypatch
):
    cases, steps, show = [add_case(1), add_case(2)], [], watching.Watch.__call__

    def interrupt(watch, report):
        show(watch, report)
        steps.append(report.step)
        if len(steps) == 1:
            job_cancel(user=physicist, job=watch.run.job)
            watch.run._reported_at = 0
            watch.still_wanted()
        if len(steps) == 2:
            case_delete(user=physicist, case=cases[1])

    monkeypatch.setattr(watching.Watch, "__call__", interrupt)
    study = study_start(user=physicist, cohort=cohort_of(*cases), steps=2, held_out_pct=0)
    page = client_as("physicist").get(study.get_absolute_url()).text
    assert "Go on from the last checkpoint" in page
    assert "Training loss" in page

    job_retry(user=physicist, job=study.job)
    study.job.refresh_from_db()
    assert steps == [1, 2]
    assert "A case was deleted" in study.job.error

    job_retry(user=physicist, job=study.job)
    assert steps == [1, 2, 1, 2]
    assert finished(study).version.trained_on == (
        "1 lung plan of 1 patient at this site, prescribed 60 Gy. Beams: full arcs. "
        "No patient was held out, so its accuracy is unknown."
    )


@pytest.fixture
def generated(inline_jobs, physicist, monkeypatch):
    """Ten seeds, with a ball and a formula in place of the pelvis and the optimiser."""
    from rtqa.geometry.grid import Grid
    from rtqa.networks.dose.anatomy import PatientAnatomy, PlannedPatient

    planned, axis_mm = [], np.arange(-45.0, 46, 10)
    z, y, x = np.meshgrid(axis_mm, axis_mm, axis_mm, indexing="ij")

    def plan(seed, sets, protocol, model):
        planned.append(seed)
        if len(planned) == 4:
            raise MemoryError
        return {"seed": seed, "priorities": [list(asdict(each).values()) for each in sets]}

    def ball(arrays):
        past_mm = np.sqrt(x**2 + y**2 + z**2) - 15 - arrays["seed"] % 10
        priorities = np.array(arrays["priorities"])
        masks = {"ptv": past_mm < 0, "bladder": y < -30, "rectum": y > 30}
        grid = Grid(x_mm=axis_mm, y_mm=axis_mm, z_mm=axis_mm)
        anatomy = PatientAnatomy(grid=grid, body=x < 99, masks=masks, prescriptions_gy={"ptv": 70})
        doses_gy = [70 * np.exp(-past_mm.clip(0) * each[1] ** 0.2 / 20) for each in priorities]
        return PlannedPatient(anatomy=anatomy, doses_gy=np.float32(doses_gy), priorities=priorities)

    monkeypatch.setattr(generating, "plan_patient", plan)
    monkeypatch.setattr(generating, "planned_from", ball)
    monkeypatch.setattr(generating, "PROSTATE", replace(generating.PROSTATE, symmetric=False))
    settings = {"name": "Balls", "site": "balls", "patients": 10, "plans": 3}
    cohort = cohorts.cohort_create(user=physicist, source="generated", **settings)
    job_retry(user=physicist, job=cohort.job)
    assert planned == [*range(1000, 1004), *range(1003, 1010)]
    cohort.refresh_from_db()
    return cohort


def test_the_starters_own_pelvises_cannot_be_generated(api_as):
    asked = {"name": "Seen", "site": "prostate", "source": "generated", "first_seed": 0}
    assert "first_seed" in api_as("physicist").post("/api/v1/dose-cohorts/", asked).text


def test_a_generated_cohort_is_validated_and_its_model_marked(
    generated, physicist, api_as, client_as, monkeypatch
):
    asked = {"cohort": generated.pk, "kind": "size_sweep", "length": "quick"}
    effort = api_as("physicist").post(f"{STUDIES}estimate/", asked).json()
    assert (effort["trainings"], effort["steps"]) == (90, 500)
    too_many = api_as("physicist").post(STUDIES, asked | {"kind": "cross_validation", "folds": 11})
    assert "at least 11 usable patients" in too_many.json()["detail"]

    study = finished(study_start(user=physicist, cohort=generated, steps=1, held_out_pct=10))
    assert not serves_real_patients(study.version)
    assert Scope.of(model_folder(study.version).card).planned_with["protocol"] == "prostate-70"
    # Scaled to the plan's D95, as a planner's predictions will be
    results = study.report.results
    assert results["structure_errors"]["ptv"]["D95"]["bias_pct"] == pytest.approx(0, abs=0.01)
    assert study.history[-1]["held_out"] == pytest.approx(results["scores"])

    monkeypatch.setattr("apps.dosetraining.running.studies.MOST_TRAINING_SCORED", 1)
    start = {"user": physicist, "cohort": generated, "method": "paper"}
    report = finished(study_start(kind="cross_validation", folds=2, **start)).report
    assert sorted(each["label"] for each in report.results["held_out"]) == [
        f"Seed {seed}" for seed in generated.seeds
    ]
    page = client_as("viewer").get(report.get_absolute_url()).text
    assert "Hausdorff" in page
    assert "no claim about real patients" in page

    swept = finished(study_start(kind="size_sweep", cycles=1, **start)).report.results["summary"]
    tested = [row for row in swept if (row["side"], row["measure"]) == ("test", "rmse_pct")]
    assert {row["training_pct"]: row["count"] for row in tested} == {
        pct: 10 - pct // 10 for pct in range(10, 100, 10)
    }
