"""A model without priorities, on a case that has a planned dose."""

from dataclasses import replace

import pytest

from apps.doseprediction import predicting
from apps.doseprediction.models import Prediction
from apps.doseprediction.options import Options
from apps.doseprediction.services.predictions import prediction_delete, prediction_start
from apps.jobs.models import Job
from apps.patients.services.deletion import case_delete
from apps.registry.services import version_enable
from apps.viewer import folders
from apps.viewer.models import DoseMap
from rtqa.errors import InputError
from tests.doseprediction.samples import clinic_model
from tests.patients.cases import phantom_files
from tests.patients.samples import edited


def test_a_poor_plan_stands_out_in_a_stored_report(case, activate, predict, client_as, physicist):
    version = activate(clinic_model(sd_pct=0.5))
    prediction, client = predict(case), client_as("viewer")

    report = prediction.report
    assert (report.verdict, report.model_version) == ("warn", version)
    assert "worse than predicted for" in report.summary
    data = client.get(f"{prediction.get_absolute_url()}data/").json()["prediction"]
    assert (data["priorities"], data["facets"], len(data["anchors"])) == ([], [], 1)
    own = {each["name"]: each["mean_gy"] for each in case.summary()["dvhs"]}
    [cord] = [
        r for r in data["findings"] if (r["structure"], r["metric"]) == ("SpinalCord", "mean")
    ]
    assert cord["planned_gy"] == pytest.approx(own["SpinalCord"], rel=1e-4)
    assert client.get(data["case_plan"]["layer"]["url"]).status_code == 200
    assert prediction.get_absolute_url() in client.get(report.get_absolute_url()).text
    assert str(prediction) in client.get(case.get_absolute_url()).text

    activate(clinic_model())
    assert "Outdated." in client.get(report.get_absolute_url()).text

    with pytest.raises(InputError, match="has a report"):
        prediction_delete(user=physicist, prediction=prediction)
    case_delete(user=physicist, case=case)
    assert (Prediction.objects.count(), DoseMap.objects.count()) == (0, 0)
    assert not folders.path(prediction.folder).exists()


def test_agreement_passes_only_a_new_patient_at_the_same_dose(case, activate, predict, monkeypatch):
    activate(clinic_model())
    assert predict(case).report.verdict == "pass"

    other = predict(case, prescriptions_gy={"ptv": 61}).report
    assert other.verdict == "not_checked"
    assert "prescribes 60 Gy, but the prediction is for 61" in other.summary

    monkeypatch.setattr(predicting, "was_trained_on", lambda version, case: True)
    seen = predict(case).report
    assert seen.verdict == "not_checked"
    assert "in the model's training set" in seen.summary


def test_an_imported_prediction_is_not_shown_as_the_plan(import_files, activate, predict):
    files = phantom_files()
    dose = edited(files["dose.dcm"], ManufacturerModelName="rtqa predicted dose")
    activate(clinic_model())
    prediction = predict(import_files(files | {"dose.dcm": dose}).cases.get())
    assert (prediction.planned, prediction.report) == (None, None)
    assert "is a prediction" in prediction.basis.warnings[-1]


def test_a_patient_outside_the_range_is_refused_with_a_way_on(case, activate, predict, client_as):
    activate(clinic_model())
    client = client_as("planner")
    refused = predict(case, structures={"lung_l": None})
    assert refused.outside_range
    assert not refused.plans.exists()
    page = client.get(refused.get_absolute_url())
    assert "had lung_l, and this one has not" in page.text
    assert not Job.objects.exclude(error="").exists()

    address = page.context["again_url"]
    form = client.get(address).context["form"]
    same = {field.name: field.value() for field in form if field.value()}
    assert same["structure_lung_l"] == "none"
    assert (
        "whole course"
        in client.post(address, same | {"gy_ptv": ""}).context["form"].errors["gy_ptv"][0]
    )
    client.post(address, same | {"beyond_range": "on"})
    anyway = Prediction.objects.first()
    assert "its error is unknown" in client.get(anyway.get_absolute_url()).text
    assert anyway.report.verdict == "not_checked"


def test_a_synthetic_model_needs_enabling_for_a_real_patient(
    case, activate, predict, planner, physicist, client_as
):
    folder = clinic_model()
    card = replace(folder.card, settings=folder.card.settings | {"synthetic": True})
    version, client = activate(replace(folder, card=card)), client_as("planner")
    page = client.get(f"/doseprediction/start/?case={case.pk}")
    assert "A physicist can enable it" in page.text
    assert ">Predict</button>" not in page.text
    with pytest.raises(InputError, match="physicist can enable it"):
        prediction_start(user=planner, case=case, options=Options())

    version_enable(user=physicist, version=version, enabled=True)
    prediction = predict(case)
    assert "only synthetic patients" in prediction.basis.warnings[0]

    version_enable(user=physicist, version=version, enabled=False)
    assert "no longer enabled" in client.get(prediction.get_absolute_url()).text
    assert client.get(f"/doseprediction/plans/{prediction.plans.get().pk}/dose/").status_code == 400
