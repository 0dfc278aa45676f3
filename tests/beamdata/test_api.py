import pytest

from apps.beamdata.models import ScanSet
from apps.jobs.models import Job
from tests.beamdata.samples import complete_file, healthy, silent_file

SETS = "/api/v1/scan-sets/"


@pytest.fixture
def upload(api_as, machine):
    def post(*files, role="planner", **fields):
        body = {"machine": machine.pk, "files": list(files), **fields}
        return api_as(role).post(SETS, body, format="multipart")

    return post


def test_one_call_uploads_confirms_and_checks(inline_jobs, upload, api_as):
    response, api = upload(silent_file(), confirm=True, energy_mv=6, fff=False), api_as("viewer")
    assert response.status_code == 201
    job = api.get(f"/api/v1/jobs/{response.json()['job']}/").json()
    [listed] = api.get(f"{SETS}?draft=false").json()["results"]
    assert (listed["report"], listed["verdict"]) == (job["result"]["report"], "pass")


def test_a_filter_that_is_not_sent_is_not_taken_for_flattened(upload):
    response = upload(silent_file(), confirm=True, energy_mv=6)
    draft = ScanSet.objects.get(confirmed_at=None)
    assert response.status_code == 400
    assert f"filter (flattened or FFF). The files are kept as set {draft.pk}." in response.text


@pytest.mark.parametrize("fields", [{"energy_mv": 6}, {"confirm": True, "cavity_radius": 3}])
def test_setup_that_would_be_ignored_is_refused(upload, fields):
    assert upload(complete_file(), **fields).status_code == 400
    assert not ScanSet.objects.exists()


def test_sending_the_same_upload_again_starts_nothing(upload):
    first, second = (upload(complete_file(), confirm=True) for _ in range(2))
    assert (second.status_code, second.json()["job"]) == (200, first.json()["job"])
    assert Job.objects.count() == 1


def test_a_viewer_cannot_upload(upload):
    assert upload(complete_file(), role="viewer").status_code == 403


def test_the_preview_says_what_to_confirm(upload, api_as):
    address, api = f"{SETS}{upload(silent_file(name='6fff.asc')).json()['id']}/", api_as("planner")
    [preview] = api.get(f"{address}preview/").json()["results"]
    assert preview["missing"] == ["energy_mv", "fff"]
    assert preview["suggested"] == {"energy_mv": 6, "fff": True}
    assert api.post(f"{address}check/").status_code == 400
    entry = {"id": preview["file"]["id"], **preview["suggested"]}
    assert api.post(f"{address}confirm/", {"files": [entry]}).json()["confirmed_at"]
    assert api.post(f"{address}check/", {"references": []}).status_code == 202


def test_another_sets_file_cannot_be_answered_for(draft_of, api_as):
    one, other = draft_of(complete_file()), draft_of(silent_file())
    entry = {"id": other.files.get().pk, "left_out": True}
    assert api_as("planner").post(f"{SETS}{one.pk}/confirm/", {"files": [entry]}).status_code == 400
    assert not other.files.get().left_out


def test_scans_are_listed_by_beam_and_one_comes_with_its_points(checked_set, api_as, machine):
    checked_set([*healthy(mv=15), *healthy()])
    api, beam = api_as("viewer"), machine.beams.get(energy_mv=6)
    page = api.get(f"/api/v1/scans/?beam={beam.pk}&page_size=2").json()
    assert (page["count"], len(page["results"])) == (3, 2)
    scan = api.get(f"/api/v1/scans/{page['results'][0]['id']}/").json()
    assert scan["dose"] == pytest.approx(healthy()[0].dose, abs=0.01)
    assert scan["description"]["parameters"]["pdd10_pct"] == pytest.approx(67, abs=1)


def test_a_baseline_is_approved_and_withdrawn_once(checked_set, api_as):
    scan_set, api = checked_set(), api_as("physicist")
    chosen = [scan_set.scans.first().pk]
    baseline = api.post("/api/v1/baselines/", {"scan_set": scan_set.pk, "scans": chosen}).json()
    assert baseline["scans"] == chosen
    address = f"/api/v1/baselines/{baseline['id']}/withdraw/"
    assert [api.post(address, {"reason": "Tilt"}).status_code for _ in range(2)] == [200, 400]
    assert api.get("/api/v1/baselines/?standing=true").json()["count"] == 0


def test_a_check_asked_for_twice_is_one_job(checked_set, api_as, monkeypatch):
    address, api = f"/api/v1/scan-sets/{checked_set().pk}/check/", api_as("planner")
    monkeypatch.setattr("apps.jobs.services.send", lambda job: None)
    first, second, other = (api.post(address, b).json()["id"] for b in ({}, {}, {"references": []}))
    assert first == second != other
