"""A model with priorities, as the planner's page and its script use it."""

import io
from dataclasses import replace

import numpy as np
import pydicom
import pytest

from apps.audit.models import Event
from apps.doseprediction import models, selectors, tasks
from apps.doseprediction.models import Plan, Prediction
from apps.doseprediction.services import plans
from apps.home.services import demo_remove
from apps.jobs.models import Job
from apps.jobs.services import job_cancel
from apps.optimisation.selectors import objectives_pct_of
from apps.patients.models import Case
from apps.patients.services.protocols import protocol_save
from apps.registry.services import version_enable
from apps.viewer import folders
from rtqa.dicom.doses import read_dose
from rtqa.errors import InputError
from tests.doseprediction.samples import clinic_model, prostate_model


def data_of(client, prediction):
    return client.get(f"{prediction.get_absolute_url()}data/").json()["prediction"]


def body_of(response):
    return b"".join(response.streaming_content)


def test_a_synthetic_pelvis_needs_no_typing(synthetic_case, activate, client_as, physicist):
    activate(clinic_model())
    version, client = activate(prostate_model()), client_as("planner")
    goals = [("Rectum", "Mean < 200 Gy"), ("PTV", "D95% >= 101%"), ("Bowel", "Max < 50 Gy")]
    goals = [{"role": role, "goal": goal} for role, goal in goals]
    protocol = protocol_save(user=physicist, name="Ours", goals=goals)
    address = f"/doseprediction/start/?case={synthetic_case.pk}"
    assert address in client.get(synthetic_case.get_absolute_url()).text

    shown = client.get(address).context
    assert shown["version"] == version
    untouched = {field.name: field.value() for field in shown["form"] if field.value()}
    client.post(address, untouched | {"protocol": protocol.pk})

    prediction = Prediction.objects.get()
    assert prediction.basis.structures["ptv"] == "PTV2"
    assert (prediction.basis.prescriptions_gy, prediction.basis.fractions) == ({"ptv": 70}, 29)
    assert "No prostate patient at all." in client.get(prediction.get_absolute_url()).text
    data = data_of(client, prediction)
    balanced = data["anchors"][0]
    assert (len(data["anchors"]), len(data["facets"])) == (25, 32)
    assert balanced["priorities"] == [1, 1, 1]
    assert [row["structure"] for row in data["goals"][:3]] == ["Rectum", "PTV2", "Bowel"]
    assert [each["verdict"] for each in balanced["goals"][:3]] == ["pass", "fail", "not_checked"]
    shown = zip(data["goals"], balanced["goals"], strict=True)
    d95 = [(row.get("comparison"), cell["value"]) for row, cell in shown if row["metric"] == "D95%"]
    assert d95 == [(">=", pytest.approx(100)), (None, pytest.approx(70)), (">=", 70)]
    assert str(prediction) in client.get("/doseprediction/").text


def test_an_exact_plan_is_predicted_once_and_exported_as_shown(prediction, client_as):
    client = client_as("planner")
    data, before = data_of(client, prediction), (Job.objects.count(), Event.objects.count())

    plan = client.post(data["exact_url"], {"priorities": "ptv=1,rectum=2.5"}).json()["plan"]
    again = client.post(data["exact_url"], {"priorities": "ptv=2,bladder=2,rectum=5"}).json()
    assert again["plan"] == plan
    assert plan["priorities"] == [1, 1, 2.5]
    assert all(plan["objectives"] != anchor["objectives"] for anchor in data["anchors"])
    assert (Job.objects.count(), Event.objects.count()) == before

    dataset = pydicom.dcmread(io.BytesIO(body_of(client.get(plan["dose_url"]))))
    assert dataset.ManufacturerModelName == "rtqa predicted dose"
    assert dataset.PatientID == prediction.case.patient.identifier
    assert "rectum=2.5" in dataset.ImageComments
    dose = read_dose(dataset).volume
    shown_gy = np.frombuffer(body_of(client.get(plan["values_url"])), "<u2") * plan["gy_per_step"]
    assert dose.values_zyx.ravel() == pytest.approx(shown_gy, abs=0.002)
    assert dose.grid.z_mm == pytest.approx(data["axes_mm"][2])
    assert "No prostate patient at all." in body_of(client.get(plan["goals_url"])).decode()
    assert Event.objects.filter(action="predicted_plan.exported").count() == 2

    refused = client.post(data["exact_url"], {"priorities": "rectum=30"})
    assert (refused.status_code, "has seen only" in refused.json()["error"]) == (400, True)
    read_only = data_of(client_as("viewer"), prediction)
    assert not any([read_only["exact_url"], read_only["pin_url"], read_only["optimise_url"]])
    assert client_as("viewer").get(plan["dose_url"]).status_code == 403

    folders.path(Plan.objects.last().file).write_bytes(b"altered")
    assert "missing or altered" in client.get(plan["dose_url"]).text


def test_only_pinned_and_recent_plans_are_kept(prediction, client_as, administrator, monkeypatch):
    monkeypatch.setattr(plans, "MOST_KEPT", 2)
    monkeypatch.setattr(plans, "MOST_PINNED", 1)
    client = client_as("planner")
    data = data_of(client, prediction)
    client.post(data["pin_url"], {"priorities": "rectum=1.1", "name": "Rectum first"})
    assert "Remove one" in client.post(data["pin_url"], {"priorities": "rectum=7"}).json()["error"]
    for ratio in (2, 4, 2, 5):
        client.post(data["exact_url"], {"priorities": f"rectum={ratio}"})

    kept = prediction.plans.filter(is_anchor=False)
    assert [plan.priorities["rectum"] for plan in kept] == [1.1, 2, 5]
    assert len(list(folders.path(prediction.folder).iterdir())) == 5 + 3
    [pin] = data_of(client, prediction)["pins"]
    assert pin["label"] == "Rectum first"
    client.post(pin["unpin_url"])
    assert data_of(client, prediction)["pins"] == []

    demo_remove(user=administrator)
    assert not Plan.objects.exists()
    assert not folders.path(prediction.folder).exists()


def test_a_plan_that_no_worker_takes_is_given_up(prediction, client_as, monkeypatch):
    monkeypatch.setattr(tasks, "send", lambda plan_id: None)
    monkeypatch.setattr(plans, "WAIT_S", 0)
    client = client_as("planner")
    waiting = client.post(data_of(client, prediction)["exact_url"], {"priorities": "rectum=2"})
    address = waiting.json()["url"]
    assert client.get(address).json() == {"step": "Predicting"}
    assert "still being predicted" in client.get(f"{address}dose/").text
    monkeypatch.setattr(models, "LOST_AFTER", models.timedelta())
    assert "No worker" in client.get(address).json()["error"]

    tasks.predict_plan(Plan.objects.last().pk)
    assert client.get(address).json()["plan"]["priorities"] == [1, 1, 2]


def test_later_changes_mark_a_prediction_and_stop_new_plans(
    prediction, activate, planner, client_as, monkeypatch
):
    folder = prostate_model()
    activate(replace(folder, card=replace(folder.card, trained_on="Others.")))
    page = client_as("viewer").get(prediction.get_absolute_url())
    assert "the active model is now dose-prostate v2" in page.text
    assert plans.plan_ask(user=planner, prediction=prediction, priorities={"rectum": 2})

    monkeypatch.setattr(selectors, "__version__", "99")
    with pytest.raises(InputError, match="this is 99"):
        plans.plan_ask(user=planner, prediction=prediction, priorities={"rectum": 4})

    Case.objects.update(outline=prediction.case.outline | {"structure_set_uid": "1.2.3"})
    prediction = Prediction.objects.get()
    assert selectors.ANATOMY_CHANGED in selectors.changes_since(prediction)
    with pytest.raises(InputError, match="structure set has changed"):
        plans.plan_ask(user=planner, prediction=prediction, priorities={"rectum": 4})
    with pytest.raises(InputError, match="structure set has changed"):
        plans.dose_download(user=planner, plan=prediction.plans.first())


def test_the_optimiser_runs_once_on_a_point_and_is_compared(
    prediction, client_as, api_as, quick_optimiser
):
    client = client_as("planner")
    address, point = data_of(client, prediction)["optimise_url"], {"priorities": "rectum=2"}
    started = client.post(address, point).json()
    assert client.post(address, point).json() == started

    result, optimisation = (
        client.get(started["url"]).json()["plan"],
        prediction.case.optimisations.get(),
    )
    assert optimisation.priorities == {"ptv": 1, "bladder": 1, "rectum": 2}
    own = objectives_pct_of(optimisation)
    assert result["objectives"] == pytest.approx(
        [own[r] for r in ("ptv", "bladder", "rectum")], abs=0.02
    )
    assert result["predicted"]["priorities"] == [1, 1, 2]
    assert len(result["goals"]) == len(result["predicted"]["goals"])
    assert 1 < result["rmse_pct"] < 100
    plan = api_as("viewer").get(f"/api/v1/predicted-plans/{optimisation.trial.plan_id}/").json()
    assert plan["optimised"]["figures"]["rmse_pct"] == result["rmse_pct"]

    address = f"{prediction.get_absolute_url()}delete/"
    assert address not in client_as("viewer").get(prediction.get_absolute_url()).text
    assert client_as("viewer").post(address).status_code == 403
    assert address in client_as("planner").get(prediction.get_absolute_url()).text
    client_as("planner").post(address)
    assert not (Plan.objects.exists())
    assert not (folders.path(prediction.folder).exists())
    assert prediction.case.optimisations.get().is_finished


def test_a_real_patient_is_optimised_only_with_a_beam_model(
    prediction, predict, beam_model, planner, physicist, monkeypatch
):
    monkeypatch.setattr(Case, "is_synthetic", False)
    version_enable(user=physicist, version=prediction.version, enabled=True)
    case, point = prediction.case, {"user": planner, "priorities": {"bladder": 3}}
    [ptv] = [each["number"] for each in prediction.structures if each["role"] == "ptv"]
    stated = {"structures": {"ptv": ptv}, "prescriptions_gy": {"ptv": 60}, "fractions": 20}
    with pytest.raises(InputError, match="ptv could be"):
        predict(case)
    with pytest.raises(InputError, match="needs an approved beam model"):
        plans.trial_start(prediction=predict(case, **stated), **point)

    complete = predict(case, beam_model=beam_model.pk, **stated)
    monkeypatch.setattr("apps.jobs.services.send", lambda job: None)
    asked = plans.trial_start(prediction=complete, **point).optimisation
    assert (asked.beam_model, asked.prescription_gy, asked.fractions) == (beam_model, 60, 20)
    assert asked.structures["ptv"] == ptv

    job_cancel(user=planner, job=asked.job)
    assert plans.trial_start(prediction=complete, **point).optimisation != asked
