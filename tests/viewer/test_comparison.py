import csv
import io

import numpy as np
import pytest
from django.core.files.storage import default_storage
from numpy.testing import assert_allclose
from pypdf import PdfReader

from apps.home.services import demo_remove
from apps.jobs.models import Job
from apps.patients.models import Case, Patient
from apps.patients.services.analyses import prescription_set
from apps.patients.services.deletion import case_delete, patient_delete
from apps.reports.models import Report
from apps.viewer.models import Comparison, DoseMap, Scene
from rtqa.dicom.files import read_dataset
from rtqa.dicom.writing import to_bytes, write_dose
from rtqa.geometry.grid import Grid
from tests.viewer.samples import DOSE_GRID, person, ramp_files, ramp_gy, sampled, without

API = "/api/v1/dose-comparisons/"
WIDER = Grid(**dict.fromkeys(("x_mm", "y_mm", "z_mm"), np.arange(-55, 56, 5.0)))


def flat(gy):
    return lambda x, y, z: gy


@pytest.fixture
def two_cases(import_files):
    def imported(reference=ramp_gy, evaluated=ramp_gy, *, other=None, grid=WIDER):
        patient = person()
        first = import_files(without(ramp_files(patient, dose=reference), "ct")).cases.get()
        files = ramp_files(other or patient, dose=evaluated, dose_grid=grid)
        import_files(without(files, "ct"))
        return first, Case.objects.exclude(pk=first.pk).get()

    return imported


@pytest.fixture
def compare(api_as):
    client = api_as("planner")

    def compared(reference, evaluated, **more):
        cases = {"reference_case": reference.pk, "evaluated_case": evaluated.pk}
        started = client.post(API, cases | more)
        if started.status_code != 202:
            return started.json()
        job = Job.objects.get(pk=started.json()["id"])
        assert job.state == "succeeded", job.error
        return client.get(f"{API}{job.result['comparison']}/").json()

    return compared


def test_flat_doses_give_the_known_gamma_difference_and_maps(two_cases, compare, client_as):
    cases = two_cases(flat(2), flat(2.05))
    found = compare(*cases)
    results = found["results"]
    assert (found["verdict"], found["pass_pct"], results["doubts"]) == ("pass", 100, [])
    assert results["mean_gamma"] == pytest.approx(0.833, abs=1e-3)
    assert results["difference"]["mean_gy"] == pytest.approx(0.05, abs=1e-4)
    assert results["structures"][0]["mean_change_pct"] == pytest.approx(2.5, abs=0.01)

    expected = {"a": 2, "b": 2.05, "difference": 0.05, "gamma": 0.833}
    for row in DoseMap.objects.all():
        layer = row.layer()
        response = client_as("viewer").get(layer["url"])
        values = np.frombuffer(b"".join(response), "<f4")
        assert "no-store" in response["Cache-Control"]
        assert values.size == np.prod([len(axis) for axis in layer["axes_mm"]])
        assert_allclose(values, expected.pop(layer["key"]), atol=1e-3)
    assert not expected

    stricter = compare(*cases, dose_pct=2, within=1)
    assert (stricter["verdict"], stricter["pass_pct"]) == ("fail", 0)
    assert stricter["results"]["mean_gamma"] == pytest.approx(1.25, abs=1e-3)
    assert stricter["results"]["points"] == results["structures"][0]["points"] < results["points"]
    assert any("meant for global 3%/2 mm" in notice for notice in stricter["notices"])


@pytest.mark.parametrize(("scale", "verdict"), [(1.04, "warn"), (0.94, "fail")])
def test_the_targets_mean_dose_is_judged_though_gamma_passes(two_cases, compare, scale, verdict):
    found = compare(*two_cases(flat(2), flat(2 * scale)), dose_pct=10)
    assert (found["pass_pct"], found["verdict"]) == (100, verdict)


def test_a_dose_against_itself_is_said_and_never_passes(case, compare):
    found = compare(case, case)
    assert (found["verdict"], found["results"]["comparison"]) == ("warn", "pass")
    assert found["results"]["self_comparison"]
    assert Report.objects.get().summary.startswith("A dose was compared with itself.")


def test_other_frames_of_reference_need_a_choice_that_the_report_states(two_cases, compare):
    cases = two_cases(other=person())
    assert "share no frame of reference" in compare(*cases)["detail"]
    found = compare(*cases, across_frames=True)
    assert (found["verdict"], found["pass_pct"]) == ("warn", 100)
    assert "planner chose to compare the coordinates" in str(Report.objects.get().document["facts"])


def test_two_doses_of_one_case_are_compared_and_their_bases_stated(import_files, compare, api_as):
    patient = person()
    files = without(ramp_files(patient), "ct")
    plan_uid = read_dataset("plan.dcm", files["plan.dcm"]).SOPInstanceUID
    half = sampled(lambda *xyz: ramp_gy(*xyz) / 2, DOSE_GRID)
    beam = write_dose(patient, half, plan_uid=plan_uid, summation_type="BEAM", beam_numbers=[1])
    case = import_files(files | {"beam.dcm": to_bytes(beam)}).cases.get()
    course, beam = api_as("viewer").get(f"{API}doses/", {"case": case.pk}).json()
    assert (course["key"], beam["case"], beam["shares_frame"]) == ("course", case.pk, True)
    found = compare(case, case, evaluated_dose=beam["key"])
    assert found["verdict"] == "fail"
    assert found["results"]["doubts"] == [
        "The doses differ in basis: PLAN, physical against BEAM (1), physical."
    ]


def test_points_outside_the_evaluated_dose_fail_and_are_reported(two_cases, compare):
    short = Grid(x_mm=WIDER.x_mm, y_mm=WIDER.y_mm, z_mm=np.arange(-55, 31, 5.0))
    found = compare(*two_cases(grid=short))
    # Of 16 planes, 4 lie outside, and the nearest of those is within 2 mm.
    assert (found["verdict"], found["pass_pct"]) == ("fail", 81.25)
    assert found["results"]["structures"][0]["mean_change_pct"] is None
    assert any("outside the grid of B" in notice for notice in found["notices"])


def test_a_single_plane_is_shown_and_compared(import_files, compare, client_as):
    plane = Grid(x_mm=DOSE_GRID.x_mm, y_mm=DOSE_GRID.y_mm, z_mm=np.array([30.0]))
    case = import_files(without(ramp_files(dose_grid=plane), "ct")).cases.get()
    scene = client_as("viewer").get(f"/viewer/cases/{case.pk}/").json()["scene"]
    assert 30 in scene["axes_mm"][2]
    found = compare(case, case)
    assert (found["pass_pct"], found["results"]["structures"][0]["mean_change_pct"]) == (100, None)
    assert set(Report.objects.get().results["profiles"]) == {"x", "y"}


def test_maps_too_large_for_a_browser_are_not_sent(case, compare, client_as, monkeypatch):
    monkeypatch.setattr("apps.viewer.hooks.MOST_VOXELS", 1000)
    page = client_as("viewer").get(f"/reports/{compare(case, case)['report']}/").text
    assert ("too many voxels" in page, "data-dose-viewer" in page) == (True, False)


def test_bad_requests_are_refused_before_a_job_starts(two_cases, compare, api_as):
    case, strangers = two_cases(other=person("SOMEONE-ELSE"))
    assert "different patients" in compare(case, strangers, across_frames=True)["detail"]
    assert "no such dose" in compare(case, case, evaluated_dose="nothing")["detail"]
    assert "dose criterion" in compare(case, case, dose_pct=0)["detail"]
    assert "numbered 9" in compare(case, case, within=9)["detail"]
    both = {"reference_case": case.pk, "evaluated_case": case.pk}
    assert api_as("viewer").post(API, both).status_code == 403
    assert api_as("viewer").get(API, {"reference_case": case.pk}).json()["results"] == []
    assert not Job.objects.filter(kind="viewer.compare").exists()


def test_the_form_leads_to_a_report_with_the_viewer_and_exports(two_cases, client_as, planner):
    case, other = two_cases()
    client, path = client_as("planner"), f"/viewer/compare/?case={case.pk}"
    assert client_as("viewer").get(path).status_code == 403
    assert client.get("/viewer/compare/?case=x").status_code == 404
    form = client.get(path).context["form"]
    assert form["evaluated"].initial == f"{other.pk}:course"
    entered = {"reference_dose": "course", "evaluated": form["evaluated"].initial, "local": 1}
    entered |= {"dose_pct": 2, "distance_mm": 1, "cutoff_pct": 20, "within": 1}
    assert "cut-off must be" in client.post(path, entered | {"cutoff_pct": 100}).text
    assert client.post(path, entered).status_code == 302

    report = Report.objects.get()
    assert Comparison.objects.get().criteria == "local 2%/1 mm above 20%, within PTV"
    assert "data-dose-viewer" in client.get(report.get_absolute_url()).text
    assert report.get_absolute_url() in client.get(other.get_absolute_url()).text
    assert "Synthetic" not in report.title + Job.objects.first().title
    pdf = PdfReader(io.BytesIO(b"".join(client.get(f"/reports/{report.pk}/pdf/"))))
    text = " ".join(page.extract_text() for page in pdf.pages)
    assert all(words in text for words in ("Gamma histogram", "Through the", "whole course"))
    table = b"".join(client.get(f"/reports/{report.pk}/csv/")).decode("utf-8-sig")
    assert any("PTV" in row and "100.0" in row for row in csv.reader(io.StringIO(table)))

    prescription_set(user=planner, case=case, prescription_gy=50)
    assert "has changed since" in client.get(report.get_absolute_url()).text


@pytest.mark.parametrize("what", ["reference", "evaluated", "patient", "demo"])
def test_maps_go_with_either_case_the_patient_or_the_demo(
    two_cases, compare, client_as, physicist, what
):
    cases = dict(zip(("reference", "evaluated"), two_cases(), strict=True))
    if what == "demo":
        for model in (Case, Patient):
            model.objects.update(demo=True)
    compare(*cases.values())
    client_as("viewer").get(f"/viewer/cases/{cases['reference'].pk}/")
    maps, scene = [row.folder for row in DoseMap.objects.all()], Scene.objects.get().folder
    assert sum(map(default_storage.exists, [*maps, scene])) == 5

    if what == "demo":
        demo_remove(user=physicist)
    elif what == "patient":
        patient_delete(user=physicist, patient=Patient.objects.get())
    else:
        case_delete(user=physicist, case=cases[what])
    assert not any(map(default_storage.exists, maps))
    assert not any(model.objects.exists() for model in (DoseMap, Comparison, Report))
    assert default_storage.exists(scene) == (what == "evaluated")


def test_the_real_breast_case_agrees_with_itself(import_files, real_case_files, compare):
    case = import_files(real_case_files("breast-eclipse-imrt")).cases.get()
    results = compare(case, case)["results"]
    assert (results["pass_pct"], results["max_gamma"]) == (100, 0)
    assert len(results["structures"]) == 9
