from dataclasses import replace

import pytest

from apps.audit.models import Event
from apps.common.files import read_stored
from apps.home.services import demo_remove
from apps.jobs.models import Job
from apps.machines.models import Machine
from apps.scanlibrary.models import Prediction
from apps.scanlibrary.services.prediction import prediction_start
from rtqa.errors import InputError
from rtqa.scans.formats import read_files
from rtqa.scans.scan import Energy
from tests.beamdata.library.samples import confirmed, measured, uploaded, with_wrong_field

API = "/api/v1/scan-predictions/"


def predicted(user, scan_set, *sides_mm, **options):
    fields_mm = [(side, side) for side in sides_mm]
    job = prediction_start(
        user=user,
        scan_set=scan_set,
        energy=options.pop("energy", Energy(6)),
        fields_mm=fields_mm,
        **options,
    )
    job.refresh_from_db()
    assert job.state == "succeeded", job.error
    return Prediction.objects.get(pk=job.result["prediction"])


@pytest.fixture
def first_day(planner, machine):
    """One machine, with only its 10×10 cm scans."""
    return confirmed(planner, machine, measured(sides_mm=[100]))


def test_a_planner_predicts_from_10x10_scans_on_the_first_day(inline_jobs, client_as, first_day):
    client = client_as("planner")
    address = f"/scanlibrary/predict/?scan_set={first_day.pk}"
    assert address in client.get("/scanlibrary/choose/").text
    assert "Ridge" not in client.get(address).text

    entered = {"energy": "6 MV", "fields_mm": "50, 100x300", "depths_mm": "50,200", "ssd_mm": 900}
    client.post(address, entered)

    prediction = Prediction.objects.get()
    report = prediction.report
    curves = report.results["curves"]
    assert (prediction.curves, report.verdict, report.machine) == (10, "", first_day.machine)
    assert {(*c["field_mm"], c["ssd_mm"]) for c in curves} == {(50, 50, 900), (100, 300, 900)}
    assert {curve["depth_mm"] for curve in curves} == {None, 50, 200}
    assert [each["verdict"] for each in report.results["inputs"]] == ["pass"] * 3
    assert "low" in report.charts([1])[0]["panels"][0]["series"][0]
    page = client_as("viewer").get(report.get_absolute_url()).text
    assert "predicted, not measured" in page
    assert report.model_version.trained_on in page
    assert "Curves as w2CAD" in page
    assert "Predicted scans, 6 MV" in client_as("viewer").get("/scanlibrary/").text


def test_a_measured_curve_is_overlaid_on_the_predictions_scale(inline_jobs, planner, machine):
    scan_set = confirmed(planner, machine, measured())
    report = predicted(planner, scan_set, 200, 300, from_reference_only=True).report

    assert {tuple(each["field_mm"]) for each in report.results["inputs"]} == {(100, 100)}
    found = [curve["agreement"] for curve in report.results["curves"]]
    assert found[3:] == [None] * 3
    assert all(each["core_re_pct"] < 0.3 and each["caveat"] is None for each in found[:3])
    expected, seen = report.charts([1])[0]["panels"][0]["series"]
    assert seen["name"] == "Measured"
    assert seen["y"] == pytest.approx(expected["y"], abs=1)


def test_agreement_with_the_only_input_is_called_not_independent(inline_jobs, planner, first_day):
    report = predicted(planner, first_day, 100).report
    assert "very scan" in report.results["curves"][0]["agreement"]["caveat"]
    assert "to compare with 2 of them" in report.summary  # each profile, from the other


def test_a_faulty_scan_is_left_out_with_its_cause(inline_jobs, planner, machine):
    scan_set = confirmed(planner, machine, with_wrong_field(measured()))
    report = predicted(planner, scan_set, 300).report
    (left_out,) = report.results["left_out"]
    assert left_out["label"] == "Crossline 25×25 cm at 100 mm"
    assert "fails its check" in left_out["reason"]
    assert any("Left out" in notice for notice in report.document["notices"])


def test_an_energy_of_few_machines_is_labelled_not_validated(inline_jobs, planner, machine):
    scan_set = confirmed(planner, machine, measured(energy="10FFF", sides_mm=[100]))
    report = predicted(planner, scan_set, 400, energy=Energy(10, fff=True)).report
    notices = " ".join(report.document["notices"])
    assert "Not validated" in notices
    assert "Extrapolated" in notices
    assert "not validated" in report.document["sections"][0]["summary"]


@pytest.mark.parametrize("form", ["w2cad", "csv"])
def test_page_and_api_hand_out_curves_marked_as_predicted(
    inline_jobs, api_as, client_as, first_day, form
):
    started = api_as("planner").post(
        API, {"scan_set": first_day.pk, "energy": "6", "fields_mm": [300]}
    )
    assert started.status_code == 202
    pk = Job.objects.get(pk=started.data["id"]).result["prediction"]

    response = api_as("viewer").get(f"{API}{pk}/{form}/")
    content = response.getvalue()
    assert content == client_as("viewer").get(f"/scanlibrary/{pk}/{form}/").getvalue()
    assert "PREDICTED-Linac-1" in response["Content-Disposition"]
    scans = read_files([("curves", content)])[0].scans
    assert [(scan.source, scan.field_mm) for scan in scans] == [("predicted", (300, 300))] * 3
    assert b"SYNTHETIC" not in content
    assert Event.objects.filter(action="prediction.exported").count() == 2
    assert api_as("viewer").get(API, {"machine": first_day.machine_id}).data["count"] == 1


def test_a_demo_prediction_is_marked_synthetic_and_goes_with_the_demo(inline_jobs, physicist):
    demo = Machine.objects.create(name="Demo linac", demo=True)
    prediction = predicted(physicist, confirmed(physicist, demo, measured()), 300)
    files = list(prediction.files.values())
    assert all(read_stored(name).count(b"SYNTHETIC") == 3 for name in files)

    demo_remove(user=physicist)

    assert not Prediction.objects.exists()
    with pytest.raises(FileNotFoundError):
        read_stored(files[0])


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({"fields_mm": ["10"]}, "30 to 400 mm"),
        ({"fields_mm": ["wide"]}, "not a field size"),
        ({"fields_mm": []}, "1 to 30 fields"),
        ({"fields_mm": [str(side) for side in range(50, 81)]}, "1 to 30 fields"),
        ({"depths_mm": [500]}, "0 to 400 mm"),
        ({"ssd_mm": 100}, "750 to 1200 mm"),
        ({"energy": "15"}, "no 15 MV scan"),
        ({"method": "ridge"}, "No ridge version is active"),
    ],
)
def test_what_cannot_be_predicted_is_refused_before_a_job(api_as, first_day, change, refusal):
    asked = {"scan_set": first_day.pk, "energy": "6", "fields_mm": ["300"]} | change
    response = api_as("planner").post(API, asked)
    assert response.status_code == 400
    assert refusal in response.data["detail"]
    assert not Job.objects.exists()


def test_a_depth_that_is_no_number_is_refused_on_the_form(client_as, first_day):
    entered = {"energy": "6 MV", "fields_mm": "50", "depths_mm": "nan"}
    page = client_as("planner").post(f"/scanlibrary/predict/?scan_set={first_day.pk}", entered)
    assert "Only depths from 0 to 400 mm" in page.text


def test_a_draft_is_not_predicted_from(planner, machine):
    with pytest.raises(InputError, match="Confirm"):
        predicted(planner, uploaded(planner, machine, measured()), 300)


def test_predicted_curves_are_not_predicted_from(client_as, planner, machine):
    scans = [replace(scan, source="predicted") for scan in measured()]
    address = f"/scanlibrary/predict/?scan_set={confirmed(planner, machine, scans).pk}"
    assert "Nothing to predict from" in client_as("planner").get(address).text


def test_a_viewer_cannot_predict(client_as, api_as, first_day):
    page = client_as("viewer").get(f"/scanlibrary/predict/?scan_set={first_day.pk}")
    assert page.status_code == api_as("viewer").post(API, {}).status_code == 403
