"""Where a patient's details may be, and that deleting leaves none."""

import subprocess
import sys

import pytest
from django.apps import apps
from django.core.files.uploadhandler import TemporaryFileUploadHandler

from apps.audit.models import Event
from apps.jobs.models import Job, LogLine
from apps.patients import selectors
from apps.patients.models import Case, Original, Patient, Upload
from apps.patients.services.deletion import case_delete, patient_delete
from apps.patients.services.reports import evaluation_report_create
from apps.reports.models import Report
from rtqa.errors import InputError
from tests.live_site import ROOT
from tests.patients.cases import as_uploads, only, phantom_files
from tests.patients.samples import edited, stored_files, zipped

DETAILS = ("Zebedee", "ZQ-80417", "19570314")


def named_files(*parts):
    files = only(phantom_files(name="Synthetic^Zebedee", id="ZQ-80417"), *parts or [""])
    if "plan.dcm" in files:
        files["plan.dcm"] = edited(files["plan.dcm"], RTPlanLabel="Zebedee 1")
    return {f"Zebedee-{name}": content for name, content in files.items()}


def details_in(*models):
    rows = str([list(model.objects.values()) for model in models or apps.get_models()])
    return [detail for detail in DETAILS if detail in rows]


@pytest.mark.parametrize("address", ["/patients/import/", "/api/v1/case-uploads/"])
def test_pseudonymising_comes_before_any_write(
    inline_jobs, client_as, api_as, monkeypatch, settings, address
):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 10
    monkeypatch.setattr(TemporaryFileUploadHandler, "new_file", lambda *_: pytest.fail("on disk"))
    seen = []

    def look(job, send=sys.modules["apps.jobs.services"].send):
        """While the files are staged, and again once they are stored."""
        written = b"".join(bytes(path) + path.read_bytes() for path in stored_files())
        seen.append(details_in() + [detail for detail in DETAILS if detail.encode() in written])
        send(job)

    monkeypatch.setattr("apps.jobs.services.send", look)
    files = {"Zebedee.zip": zipped(named_files() | {"Zebedee.txt": b"a letter"})}
    sent = {"files": as_uploads(files), "pseudonymise": True}
    if "api" in address:
        api_as("planner").post(address, sent, format="multipart")
    else:
        client_as("planner").post(address, sent)
    assert (seen, details_in()) == ([[], []], [])
    assert selectors.case_notices(Case.objects.get()) == [selectors.PSEUDONYMISED]


def test_pseudonymised_parts_find_each_other_but_not_the_clinical_patient(import_files):
    import_files(named_files("dose", "ct"), pseudonymise=True)
    case = import_files(named_files("plan", "struct"), pseudonymise=True).cases.get()
    assert (case.lacking, case.patient.pseudonymised) == ([], True)
    assert import_files(named_files("plan"), pseudonymise=True).repeated == 1
    assert import_files(named_files("plan")).cases.get().patient != case.patient


def test_a_damaged_file_is_named_only_to_its_sender_when_pseudonymising(import_files):
    files = named_files()
    files["Zebedee-dose.dcm"] = files["Zebedee-dose.dcm"][:5000]
    with pytest.raises(InputError, match=r"Zebedee-dose\.dcm: it is cut short"):
        import_files(files, pseudonymise=True)
    assert (details_in(), stored_files(), Upload.objects.count()) == ([], [], 0)


def test_jobs_audit_and_report_rows_never_name_the_patient(import_files, planner, client_as):
    import_files({"Zebedee.dcm": named_files()["Zebedee-dose.dcm"][:5000]})
    case = import_files(named_files() | {"Zebedee.txt": b"a letter"}).cases.get()
    report = evaluation_report_create(user=planner, case=case)
    assert details_in(Job, LogLine, Event, Report) == []
    assert "Zebedee" in report.document["facts"]["Patient"]
    client = client_as("planner")
    assert "Zebedee" not in client.get("/").text + client.get("/reports/").text
    page = client.get(case.get_absolute_url())
    assert f"<title>Case {case.pk} " in page.text
    assert "no-store" in page["Cache-Control"]


def test_search_is_by_post(import_files, client_as, api_as):
    import_files(named_files("plan") | only(phantom_files(), "plan"))
    page = client_as("viewer").post("/patients/search/", {"text": "zebedee, synth"}).text
    assert ("ZQ-80417" in page, "SYNTHETIC-1" in page) == (True, False)
    found = api_as("viewer").post("/api/v1/patients/search/", {"text": "zq-804"}).json()
    assert [patient["identifier"] for patient in found["results"]] == ["ZQ-80417"]


def test_deleting_a_patient_leaves_no_trace_of_them(import_files, physicist, client_as, settings):
    case = import_files(named_files() | {"Zebedee.txt": b"a letter"}).cases.get()
    evaluation_report_create(user=physicist, case=case)
    address = f"/patients/{case.patient_id}/delete/"
    assert client_as("planner").post(address).status_code == 403
    client_as("physicist").post(address)
    assert (details_in(), Report.objects.count()) == ([], 0)
    assert [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()] == []
    assert Event.objects.filter(action="patient.deleted").count() == 1


def test_deleting_a_case_keeps_what_another_uses(case, import_files, physicist):
    plan = edited(phantom_files()["plan.dcm"], SOPInstanceUID="2.25.1", RTPlanLabel="Second")
    second = import_files({"plan.dcm": plan}).cases.get()
    case_delete(user=physicist, case=case)
    assert (Case.objects.get(), Original.objects.count()) == (second, 22)
    assert (len(stored_files("originals")), len(stored_files("ct"))) == (22, 2)
    patient_delete(user=physicist, patient=second.patient)
    assert (Patient.objects.count(), stored_files()) == (0, [])


def test_the_web_process_starts_without_numba():
    code = "import sys, rtqa.wsgi; print('numba' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr
