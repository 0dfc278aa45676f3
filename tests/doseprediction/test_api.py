import pytest

from apps.doseprediction.models import Prediction
from tests.doseprediction.samples import clinic_model, prostate_model
from tests.patients.cases import only, phantom_files

PREDICTIONS, PLANS = "/api/v1/dose-predictions/", "/api/v1/predicted-plans/"


def test_a_script_reads_the_surface_and_pins_a_plan(prediction, api_as):
    api = api_as("planner")
    surface = api.get(f"{PREDICTIONS}{prediction.pk}/pareto/").json()
    balanced = surface["plans"][0]
    assert balanced["priorities"] == {"ptv": 1, "bladder": 1, "rectum": 1}
    assert "No prostate patient at all." in surface["notes"][0]
    assert api.post(PLANS, {"prediction": prediction.pk}).json()["id"] == balanced["id"]

    plan = api.post(PLANS, {"prediction": prediction.pk, "priorities": {"bladder": 2}}).json()
    ptv, *_ = plan["figures"]["structures"]
    assert (ptv["role"], ptv["d95_gy"]) == ("ptv", pytest.approx(70))
    assert plan["planning_goals"]["goals"][0]["structure"] == "PTV2"
    assert plan["optimised"] is None

    address, pinned = f"{PLANS}{plan['id']}/", f"{PLANS}?pinned=true&prediction={prediction.pk}"
    assert api.post(f"{address}pin/", {}).json()["name"] == "1 : 2 : 1"
    assert [each["id"] for each in api.get(pinned).json()["results"]] == [plan["id"]]
    assert api.delete(f"{address}pin/").status_code == 204
    assert api.get(pinned).json()["results"] == []
    assert api.get(f"{address}dose/")["Content-Type"] == "application/dicom"
    assert api.get(f"{address}goals/")["Content-Type"] == "text/csv"
    assert api.delete(f"{PREDICTIONS}{prediction.pk}/").status_code == 204
    assert api.get(address).status_code == 404


def test_a_case_needs_no_plan_or_dose_and_bad_input_is_named(import_files, activate, api_as):
    case = import_files(only(phantom_files(), "ct", "structures")).cases.get()
    stale, api = activate(clinic_model(sd_pct=0.5)), api_as("planner")
    activate(prostate_model())
    version = activate(clinic_model())
    for given, cause in [
        ({"model": stale.pk}, "is not an active dose model"),
        ({"structures": {"ptv": 99}, "model": version.pk}, "no contoured structure numbered 99"),
        ({"structures": {"lung_l": 2}, "model": version.pk}, "none is a target"),
        ({"prescriptions_gy": {"lung_l": 20}}, "none of the case's targets"),
        ({"protocol": 99}, "no protocol 99"),
        ({"beam_model": 99}, "must be the approved one"),
    ]:
        assert cause in api.post(PREDICTIONS, {"case": case.pk, **given}).json()["detail"]
    assert not Prediction.objects.exists()

    def predicted(**given):
        job = api.post(PREDICTIONS, {"case": case.pk, **given}).json()
        made = api.get(f"/api/v1/jobs/{job['id']}/").json()["result"]["prediction"]
        return api.get(f"{PREDICTIONS}{made}/").json()

    found = predicted()
    assert (found["model"], found["refusal"], found["comparison"]) == (version.pk, "", None)
    assert found["basis"]["prescriptions_gy"] == {"ptv": 60}
    assert "no Pareto surface" in api.get(f"{PREDICTIONS}{found['id']}/pareto/").json()["detail"]
    plan = api.post(PLANS, {"prediction": found["id"]}).json()
    assert "cannot predict one" in api.post(f"{PLANS}{plan['id']}/optimise/").json()["detail"]

    refused = predicted(prescriptions_gy={"ptv": 30})
    assert (refused["outside_range"], refused["basis"]) == (True, None)
    assert "has no plans" in api.post(PLANS, {"prediction": refused["id"]}).json()["detail"]
