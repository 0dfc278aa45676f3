import os
import subprocess
import sys
from urllib.request import Request

import pytest

from tests.live_site import ROOT, LiveSite
from tests.patients.cases import as_uploads, only, phantom_files
from tests.patients.samples import GOALS, edited


def test_from_upload_to_report(inline_jobs, api_as):
    api, sent = api_as("physicist"), {"files": as_uploads(phantom_files())}
    started = api.post("/api/v1/case-uploads/", sent, format="multipart")
    upload = api.get(f"/api/v1/case-uploads/{started.json()['id']}/").json()
    assert (started.status_code, upload["job"]["state"]) == (202, "succeeded")
    case = f"/api/v1/cases/{upload['cases'][0]}/"
    assert api.get(case + "plan/").json()["beams"][0]["technique"] == "VMAT"
    assert api.get(case + "dvhs/").json()["structures"][1]["mean_gy"] == pytest.approx(61, abs=0.3)
    assert api.get(case + "figures/?metric=V30Gy").json()["structures"][1]["value_pct"] == 100
    assert api.get(case + "files/?page_size=5").json()["count"] == 23
    assert b"cc of PTV" in api.get(case + "curves/").getvalue()
    assert api.get(case + "originals/").getvalue().startswith(b"PK")

    protocol = api.post("/api/v1/protocols/", {"name": "Phantom", "goals": GOALS}).json()["id"]
    suggested = api.get(f"{case}goals/?protocol={protocol}").json()["suggested"]
    roles = {role: numbers[0] for role, numbers in suggested.items()}
    api.post(case + "roles/", {"roles": roles, "remember": ["PTV"]})
    assert api.get("/api/v1/structure-aliases/").json()["results"][0]["name"] == "PTV"
    assert api.patch(case, {"protocol": protocol, "given_prescription_gy": 66}).json()["analysed"]
    assert [g["verdict"] for g in api.get(case + "goals/").json()["goals"]][:2] == ["fail"] * 2
    assert api.post(case + "report/").json()["verdict"] == "fail"
    assert api_as("planner").delete(case).status_code == 403
    assert (api.delete(case).status_code, api.get(case).status_code) == (204, 404)


def test_what_a_case_lacks_is_refused_by_name_and_can_be_linked(import_files, api_as):
    files = only(phantom_files(), "plan", "dose", "struct")
    files["structures.dcm"] = edited(files["structures.dcm"], SOPInstanceUID="2.25.7")
    case = import_files(files).cases.get(files__kind="plan")
    api, address = api_as("planner"), f"/api/v1/cases/{case.pk}/"
    assert api.get("/api/v1/cases/?incomplete=true").json()["count"] == 2
    assert "Add the RT Structure Set" in api.get(address + "dvhs/").json()["detail"]
    [suggestion] = api.get(address).json()["suggestions"]
    ends = {name: suggestion[name] for name in ("source_uid", "target_uid")}
    link = api.post("/api/v1/case-links/", ends).json()
    assert link["cases"] == [case.pk]
    assert api.get(address + "dvhs/").json()["notices"][0].startswith("The user linked")
    api.delete(f"/api/v1/case-links/{link['id']}/")
    assert api.get(address + "dvhs/").status_code == 400


def test_mistakes_are_refused(case, api_as):
    api, address = api_as("physicist"), f"/api/v1/cases/{case.pk}/"
    answers = [
        api.patch(address, {"prescription": 60}),
        api.get(address + "goals/"),
        api.get(address + "figures/?metric=D95"),
        api.post(address + "roles/", {"roles": {"PTV": 99}}),
        api.post("/api/v1/case-links/", {"source_uid": "1", "target_uid": "2"}),
        api.post("/api/v1/protocols/", {"name": "A", "goals": [{"role": "PTV", "goal": "good"}]}),
        api.post("/api/v1/protocols/", {"name": "A", "goals": []}),
    ]
    assert [answer.status_code for answer in answers] == [400] * len(answers)


def test_every_example_protocol_can_be_saved(api_as):
    api = api_as("physicist")
    examples = api.get("/api/v1/protocols/examples/").json()
    for example in [*examples, examples[0] | {"fractions": 5}]:
        assert api.post("/api/v1/protocols/", example).json()["goals"] == example["goals"]
    assert api.get("/api/v1/protocols/?newest=true").json()["count"] == len(examples) > 0


def test_the_example_script(tmp_path):
    folder, pdf = tmp_path / "export", tmp_path / "report.pdf"
    folder.mkdir()
    for name, content in phantom_files().items():
        (folder / name).write_bytes(content)
    (tmp_path / "cut.dcm").write_bytes(phantom_files()["dose.dcm"][:4000])
    with LiveSite(tmp_path / "site") as site:
        script = [sys.executable, ROOT / "examples" / "import_case.py", "--url", site.url]
        environment = os.environ | {"RTQA_TOKEN": site.token(), "no_proxy": "127.0.0.1"}
        done, refused = (
            subprocess.run([*script, *given], env=environment, capture_output=True, text=True)
            for given in ([folder, "--pseudonymise", "--pdf", pdf], [tmp_path / "cut.dcm"])
        )
    assert "will not attach" in done.stdout, done.stderr
    assert "PTV: 11" in done.stdout
    assert pdf.read_bytes().startswith(b"%PDF")
    assert (refused.returncode, refused.stderr[:24]) == (2, "cut.dcm: it is cut short")


def test_a_deleted_patient_is_in_no_file_of_a_running_site(tmp_path):
    plan = tmp_path / "plan.dcm"
    plan.write_bytes(phantom_files(name="Synthetic^Zebedee")["plan.dcm"])

    def holders():
        files = (path for path in site.home.rglob("*") if path.is_file())
        return [path.name for path in files if b"Zebedee" in path.read_bytes()]

    with LiveSite(tmp_path / "site") as site:
        script = [sys.executable, ROOT / "examples" / "import_case.py", "--url", site.url, plan]
        environment = os.environ | {"RTQA_TOKEN": site.token(), "no_proxy": "127.0.0.1"}
        subprocess.run(script, env=environment, check=True)
        assert holders()
        headers = {"Authorization": f"Bearer {environment['RTQA_TOKEN']}"}
        site.open(Request(f"{site.url}/api/v1/patients/1/", None, headers, method="DELETE")).close()
        assert holders() == []
