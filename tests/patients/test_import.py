import hashlib
import io
import itertools
import sys
import zipfile

import pydicom
import pytest
from django.core.exceptions import PermissionDenied

from apps.jobs import runner
from apps.jobs import services as jobs
from apps.patients import handover, importing, selectors
from apps.patients.models import Case, Original, Patient, Upload
from apps.patients.services.uploads import upload_cancel, upload_start
from rtqa.dicom import structure_sets
from tests.patients.cases import as_uploads, only, phantom_files
from tests.patients.samples import edited, stored_files, zipped


def test_a_zip_becomes_one_analysed_case(import_files):
    upload = import_files({"export.zip": zipped(phantom_files() | {"notes.txt": b"hello"})})
    case = upload.cases.get()
    assert (upload.stored, case.lacking, case.is_analysed) == (23, [], True)
    assert upload.skipped == ["export.zip/notes.txt: it is not a DICOM file. Export it as DICOM."]
    assert case.patient.display_name == "Synthetic, Phantom"
    assert not stored_files("staging")


@pytest.mark.parametrize(
    "order", [*itertools.islice(itertools.permutations(["ct", "struct", "plan", "dose"]), 0, 24, 7)]
)
def test_parts_in_any_order_end_as_one_case(import_files, order):
    for part in order:
        import_files(only(phantom_files(), part))
    case = Case.objects.get()
    assert (case.lacking, case.files.count(), Patient.objects.count()) == ([], 23, 1)
    assert len(case.dosed_summary()["dvhs"]) == 5


def test_a_case_keeps_its_address_as_it_grows_and_says_what_is_missing(import_files, client_as):
    first = import_files(only(phantom_files(), "ct-00")).cases.get()
    import_files(only(phantom_files(), "struct"))
    page = client_as("viewer").get(first.get_absolute_url()).text
    assert "lacks 11 of the 20 slices" in page
    assert "Add the RT Plan" in page
    assert import_files(phantom_files()).cases.get() == first
    assert len(stored_files("ct")) == 2  # the partial CT's array has gone


def test_repeated_files_are_recognised(case, import_files):
    again = import_files(phantom_files() | {"copy.dcm": phantom_files()["plan.dcm"]})
    assert (again.stored, again.repeated, again.cases.get()) == (0, 24, case)
    assert (len(stored_files("originals")), again.cases.get().job) == (23, case.job)


def test_another_version_of_a_stored_file_is_refused(case, import_files):
    upload = import_files({"new.dcm": edited(phantom_files()["plan.dcm"], RTPlanLabel="Changed")})
    assert "already stored and new.dcm have the same UID" in upload.refusal
    assert f"delete case {case.pk} first" in upload.refusal
    assert Case.objects.get().version == case.version


@pytest.mark.parametrize(
    ("name", "cause"),
    [("dose.dcm", "cut short"), ("structures.dcm", "cut short"), ("all.zip", "damaged")],
)
def test_a_damaged_file_is_named_and_nothing_is_stored(import_files, client_as, name, cause):
    whole = phantom_files().get(name) or zipped(phantom_files())
    upload = import_files(phantom_files() | {name: whole[: len(whole) // 2]})
    assert upload.refusal.startswith(name)
    assert cause in upload.refusal
    assert (upload.job.state, name in upload.job.error, upload.names) == ("failed", False, [])
    assert (Original.objects.count(), Patient.objects.count(), stored_files()) == (0, 0, [])
    assert name in client_as("planner").get(upload.get_absolute_url()).text


def test_an_oversized_file_is_named(import_files, monkeypatch):
    monkeypatch.setattr("rtqa.dicom.limits.MAX_FILE_BYTES", 100_000)
    assert "dose.dcm: it is larger than" in import_files(only(phantom_files(), "dose")).refusal


def test_an_upload_without_dicom_is_refused(import_files):
    assert "scan.asc: it is not a DICOM file" in import_files({"scan.asc": b"$NUMS 1"}).refusal


def test_a_request_past_the_limits_is_refused_at_once(client_as, api_as, monkeypatch, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 5
    sent = lambda: {"files": as_uploads(phantom_files())}  # noqa: E731
    assert "files. Zip them" in client_as("planner").post("/patients/import/", sent()).text
    monkeypatch.setattr("apps.patients.receiving.MOST_BYTES", 1000)
    assert "larger than 1 GB" in client_as("planner").post("/patients/import/", sent()).text
    answer = api_as("planner").post("/api/v1/case-uploads/", sent(), format="multipart")
    assert (answer.status_code, Upload.objects.count()) == (400, 0)


def test_the_import_page_checks_its_csrf_token(client_as):
    client = client_as("planner")
    client.handler.enforce_csrf_checks = True
    answer = client.post("/patients/import/", {"files": as_uploads(only(phantom_files(), "plan"))})
    assert (answer.status_code, Upload.objects.count()) == (403, 0)


def test_a_viewer_cannot_import(viewer):
    with pytest.raises(PermissionDenied):
        upload_start(user=viewer, files=as_uploads(phantom_files()))


@pytest.mark.parametrize("running", [False, True])
def test_a_cancelled_import_leaves_nothing(transactional_db, planner, monkeypatch, running):
    monkeypatch.setattr(jobs, "send", lambda job: None)
    upload = upload_start(user=planner, files=as_uploads(phantom_files()))
    assert len(stored_files("staging")) == 23
    if running:
        checked = importing._checked
        cancel = lambda: jobs.job_cancel(user=planner, job=upload.job)  # noqa: E731
        monkeypatch.setattr(importing, "_checked", lambda *given: (checked(*given), cancel())[0])
        runner.execute(upload.job_id)
    else:
        upload_cancel(user=planner, upload=upload)
    assert (Original.objects.count(), stored_files()) == (0, [])


def test_an_import_whose_worker_died_runs_again(transactional_db, planner, monkeypatch):
    monkeypatch.setattr(jobs, "send", lambda job: None)
    upload = upload_start(user=planner, files=as_uploads(phantom_files()))
    with monkeypatch.context() as dying:
        dying.setattr(importing, "files_store", lambda **given: sys.exit())
        with pytest.raises(SystemExit):
            runner.execute(upload.job_id)
    upload.job.refresh_from_db()
    jobs.jobs_release(worker=upload.job.worker, crashed=True)
    runner.execute(upload.job_id)
    assert (Case.objects.get().files.count(), len(stored_files())) == (23, 23)


def test_patients_who_share_an_id_are_not_merged(import_files):
    import_files(only(phantom_files(), "plan"))
    other = import_files(only(phantom_files(name="Synthetic^Other"), "plan")).cases.get()
    assert Patient.objects.count() == 2
    assert "Another patient has the same ID" in selectors.case_notices(other)[0]


def test_a_ct_that_cannot_be_assembled_still_leaves_the_dvhs(import_files, client_as):
    files = dict(phantom_files())
    files["ct-003.dcm"] = edited(files["ct-003.dcm"], PixelSpacing=[2, 2])
    case = import_files(files).cases.get()
    assert len(case.dosed_summary()["dvhs"]) == 5
    assert "ct-003.dcm differ in size" in client_as("viewer").get(case.get_absolute_url()).text


def test_a_nul_in_a_label_is_stored(import_files):
    plan = edited(phantom_files()["plan.dcm"], RTPlanLabel="a\0b")
    assert import_files({"plan.dcm": plan}).cases.get().is_analysed


def test_originals_come_back_byte_for_byte(case, client_as):
    address = f"/patients/cases/{case.pk}/originals/"
    answer = client_as("planner").get(address)
    archive = zipfile.ZipFile(io.BytesIO(answer.getvalue()))
    listed = [line.split() for line in archive.read("SHA256SUMS").decode().splitlines()]
    assert {archive.read(name) for _, name in listed} == set(phantom_files().values())
    assert all(hashlib.sha256(archive.read(name)).hexdigest() == sum_ for sum_, name in listed)
    assert pydicom.dcmread(archive.open(listed[0][1])).PatientID == "SYNTHETIC-1"
    assert client_as("viewer").get(address).status_code == 403
    assert answer["Content-Disposition"].endswith(f'"case-{case.pk}.zip"')


def test_an_import_parses_its_structure_set_once(import_files, monkeypatch):
    files, parsed, planes = phantom_files(), [], structure_sets._planes
    monkeypatch.setattr(structure_sets, "_planes", lambda drawn: parsed.append(1) or planes(drawn))
    monkeypatch.setattr(handover, "KEPT_S", 600)
    case = import_files(files).cases.get()
    assert len(parsed) == len(case.dosed_summary()["dvhs"]) == 5
