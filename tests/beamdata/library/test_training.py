import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from io import BytesIO

import pytest

from apps.beamdata.selectors import active_model
from apps.beamdata.services.baselines import baseline_approve
from apps.beamdata.services.confirmation import check_start
from apps.jobs.models import Job
from apps.jobs.runner import Run
from apps.jobs.services import job_cancel
from apps.registry.models import ModelVersion
from apps.registry.services import model_folder, version_activate
from apps.scanlibrary.models import Prediction, Training
from apps.scanlibrary.services.prediction import prediction_start
from apps.scanlibrary.services.training import training_start
from apps.scanlibrary.training import screening
from apps.scanlibrary.training.comparison import Pairing
from apps.scanlibrary.training.outcome import outcome_in_words
from rtqa.errors import InputError
from rtqa.scans.checks.tolerances import ScanTolerances
from rtqa.scans.formats import write_csv
from rtqa.scans.model import ScanModel
from rtqa.scans.scan import Energy
from rtqa.store.folders import ModelFolder
from tests.beamdata.library.samples import (
    confirmed,
    imported,
    measured,
    named_file,
    other_set,
    with_wrong_field,
)

API = "/api/v1/scan-trainings/"


def trained(user, **options):
    job = training_start(user=user, **options)
    job.refresh_from_db()
    assert job.state == "succeeded", job.error
    return Training.objects.get(pk=job.result["training"])


def tables_of(report, title):
    (section,) = (each for each in report.document["sections"] if each["title"].startswith(title))
    return [table["rows"] for table in section["tables"]]


def test_the_default_is_trained_on_the_filtered_library_and_awaits_activation(
    inline_jobs, client_as, physicist, tmp_path
):
    imported(physicist, *map(other_set, (1, 2, 3)), other_set(4, institution="Clinic C"))
    client = client_as("physicist")

    client.post("/scanlibrary/training/new/", {"method": "default", "institution": ["Clinic B"]})

    training = Training.objects.get()
    version, report = training.version, training.report
    assert (training.machines, training.sets) == (3, 3)
    assert "3 machines at Clinic B." in version.trained_on
    assert ScanModel.starter().card.trained_on in version.trained_on
    assert [row["Machines"] for row in model_folder(version).card.accuracy] == [3, 3]
    assert active_model()[0] == training.compared_with != version
    assert str(training.compared_with) in report.summary
    assert len(report.results["sensitivity"]) == 4
    assert len(report.chart_numbers) == 4  # by field size and learning curve, for each kind
    assert len(tables_of(report, "By machine")[0]) == 6
    activate = f"/registry/{version.pk}/activate/"
    assert activate in client.get(report.get_absolute_url()).text
    assert activate not in client_as("planner").get(report.get_absolute_url()).text
    assert "the version in use" in client_as("viewer").get("/scanlibrary/training/").text

    folder = client.get(f"/scanlibrary/training/{training.pk}/folder/").getvalue()
    zipfile.ZipFile(BytesIO(folder)).extractall(tmp_path)
    assert ModelFolder.load(tmp_path / "beam-data-v2").card == model_folder(version).card


def test_a_library_unlike_the_starters_machines_gives_a_better_version(
    inline_jobs, physicist, monkeypatch
):
    lenient = ScanTolerances(calibrated_fail=50)
    monkeypatch.setattr(screening, "scan_tolerances", lambda machine: lenient)

    def softer_at_20_cm(seed):
        large = measured(seed, sides_mm=[200], harder_pct=-0.5)
        return other_set(seed, scans=measured(seed, sides_mm=[100]) + large)

    imported(physicist, *map(softer_at_20_cm, (1, 2, 3)))
    results = trained(physicist).report.results
    depth_dose = results["against_in_use"][0]
    assert depth_dose["new_re_pct"] < 0.9 * depth_dose["in_use_re_pct"]
    assert depth_dose["outcome"] == "Better"


def test_one_machine_trains_but_is_not_said_to_be_better(inline_jobs, physicist, machine):
    scan_set = confirmed(physicist, machine, measured())
    training = trained(physicist)
    assert training.report.summary.startswith("Not shown to be better")

    version_activate(user=physicist, version=training.version)
    prediction_start(user=physicist, scan_set=scan_set, energy=Energy(6), fields_mm=[(200, 200)])

    report = Prediction.objects.get().report
    assert report.model_version == training.version
    assert "trained on this scan" in report.results["curves"][0]["agreement"]["caveat"]


def test_ridge_has_its_own_accuracy_and_predicts_once_active(
    inline_jobs, api_as, physicist, machine
):
    imported(physicist, other_set(1), other_set(2))
    api = api_as("physicist")
    assert api.post(API, {"method": "ridge"}).status_code == 202
    (listed,) = api_as("viewer").get(API, {"method": "ridge"}).data["results"]
    training = Training.objects.get(pk=listed["id"])
    assert {row["Method"] for row in model_folder(training.version).card.accuracy} == {"Ridge"}
    assert "Ridge needs about 20 sets, and had 2." in training.report.document["notices"]

    version_activate(user=physicist, version=training.version)
    scan_set = confirmed(physicist, machine, measured(sides_mm=[100]))
    asked = {"scan_set": scan_set.pk, "energy": "6", "method": "ridge"}
    refused = api.post("/api/v1/scan-predictions/", asked | {"fields_mm": ["300"]})
    assert "trained for 100, 200 mm" in refused.data["detail"]
    api.post("/api/v1/scan-predictions/", asked | {"fields_mm": ["200"]})

    report = Prediction.objects.get(method="ridge").report
    assert report.model_version == training.version
    assert not any(curve["validated"] for curve in report.results["curves"])


@pytest.mark.parametrize(("approved", "fate"), [(False, "Left out"), (True, "Kept: baseline")])
def test_a_failing_scan_is_trained_on_only_if_approved(
    inline_jobs, physicist, machine, approved, fate
):
    scan_set = confirmed(physicist, machine, with_wrong_field(measured()))
    if approved:
        check_start(user=physicist, scan_set=scan_set)
        baseline_approve(user=physicist, scan_set=scan_set, reason="Known and accepted")

    (sets,), failed = tables_of(trained(physicist).report, "Training data")

    fates = {row[2]: row[3] for row in failed}
    assert sets[-2:] == [5 + approved, 1 - approved]
    assert fates["6 MV Crossline 25×25 cm at 100 mm"] == fate


def test_a_vendor_average_is_asked_for_its_gaps_and_then_compared(
    inline_jobs, client_as, physicist
):
    imported(physicist, other_set(1))
    average = [replace(scan, ssd_mm=None) for scan in measured(8, harder_pct=2)]

    def send(**gaps):
        entered = {"method": "default", "vendor_files": named_file(write_csv(average), "gold.csv")}
        return client_as("physicist").post("/scanlibrary/training/new/", entered | gaps)

    assert "gold.csv does not give the SSD" in send().text
    assert not Job.objects.exists()
    send(vendor_ssd_mm=1000, vendor_energy="6", vendor_field_mm="100")

    (rows,) = tables_of(Training.objects.get().report, "Default and the vendor")
    *_, default_pct, vendor_pct = rows[0]
    assert vendor_pct > 5 * default_pct


def test_too_small_a_library_is_refused_with_advice(physicist, machine):
    with pytest.raises(InputError, match="import a bundle"):
        training_start(user=physicist)
    confirmed(physicist, machine, measured())
    with pytest.raises(InputError, match="1 such machine"):
        training_start(user=physicist, method="ridge")
    with pytest.raises(InputError, match="matches these filters"):
        training_start(user=physicist, linac_models=["Edge"])


def test_a_version_that_cannot_be_tested_is_not_registered(inline_jobs, physicist, machine):
    confirmed(physicist, machine, measured(sides_mm=[100]))
    training_start(user=physicist)
    assert "no set has both a 10×10 cm scan and another" in Job.objects.get().error
    assert not ModelVersion.objects.filter(starter=False).exists()


def test_a_cancelled_training_leaves_no_version(inline_jobs, physicist, monkeypatch):
    imported(physicist, other_set(1))
    monkeypatch.setattr(Run, "log", lambda run, text: job_cancel(user=physicist, job=run.job))
    training_start(user=physicist)
    assert Job.objects.get().state == "cancelled"
    assert not ModelVersion.objects.filter(starter=False).exists()


def test_a_planner_cannot_train_or_take_a_model_folder(api_as, client_as):
    refused = [
        api_as("planner").post(API, {}),
        api_as("planner").get(f"{API}1/folder/"),
        client_as("planner").get("/scanlibrary/training/new/"),
        client_as("planner").get("/scanlibrary/training/1/folder/"),
    ]
    assert {response.status_code for response in refused} == {403}


@pytest.mark.parametrize(
    ("new_pct", "opening"),
    [
        ([[0.2, 0.2, 0.2]], "Better"),
        ([[0.4, 0.4]], "Worse"),
        ([[0.295, 0.295, 0.295]], "About as accurate"),
        ([[0.05, 0.31, 0.31]], "About as accurate"),
        ([[0.1, 0.1]], "Not shown to be better"),
        ([[0.2, 0.2, 0.2], [0.4, 0.4, 0.4]], "Partly better and partly worse"),
    ],
)
def test_a_gain_counts_only_if_it_is_clear_and_shared(new_pct, opening):
    pairings = [
        Pairing(
            energy=Energy(6),
            kind=kind,
            curves=9,
            by_machine={str(machine): (pct, 0.3) for machine, pct in enumerate(errors)},
            error_pct=(sum(errors) / len(errors), 0.3),
        )
        for kind, errors in zip(("pdd", "profile"), new_pct, strict=False)
    ]
    assert outcome_in_words(pairings, "v1").startswith(opening)


def test_the_web_process_loads_neither_pandas_nor_scikit_learn():
    code = (
        "import sys, django; django.setup(); import rtqa.urls;"
        "print({'pandas', 'sklearn'} & sys.modules.keys())"
    )
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "rtqa.settings"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == "set()"
