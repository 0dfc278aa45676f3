import hashlib
import io
import zipfile
from dataclasses import replace

import pytest
from django.core.files.storage import default_storage

from apps.beamdata.models import OriginalFile, ScanSet
from apps.beamdata.selectors import scans_of
from apps.machines.models import Machine
from tests.beamdata.samples import complete_file, file_of, healthy, silent_file

UPLOAD = "/beamdata/upload/"


def upload(client, *files, **fields):
    return client.post(UPLOAD, {"uploads": list(files), **fields}, follow=True)


def test_a_planner_uploads_a_draft_and_is_asked_to_confirm_it(client_as, machine):
    response = upload(client_as("planner"), silent_file(), machine=machine.pk)
    scan_set = ScanSet.objects.get()
    assert response.redirect_chain[-1][0] == f"/beamdata/{scan_set.pk}/confirm/"
    assert (scan_set.machine, scan_set.confirmed_at, scan_set.scans.count()) == (machine, None, 3)


def test_a_physicist_names_a_new_machine_while_uploading(client_as):
    upload(client_as("physicist"), complete_file(), new_machine="Linac 9")
    assert ScanSet.objects.get().machine.name == "Linac 9"


def test_a_planner_cannot_add_a_machine(client_as):
    upload(client_as("planner"), complete_file(), new_machine="Linac 9")
    assert not Machine.objects.exists()


def test_an_upload_without_a_scan_stores_nothing_and_says_why(client_as):
    response = upload(client_as("physicist"), file_of(b"", "empty.asc"), new_machine="Linac 9")
    assert "empty.asc: it is empty" in response.text
    assert not Machine.objects.exists()


def test_a_bad_file_is_listed_with_its_cause_and_loses_no_other(client_as, machine):
    files = [file_of(b"Dear colleague", "note.txt"), complete_file()]
    response = upload(client_as("planner"), *files, machine=machine.pk)
    [problem] = OriginalFile.objects.get(name="note.txt").problems
    assert problem.startswith("note.txt: ")
    assert "Declined." in response.text
    assert len(scans_of(ScanSet.objects.get())) == 3


def test_a_file_from_a_zip_is_handed_back_byte_for_byte(draft_of, client_as):
    content, packed = silent_file().read(), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("2020/6x.asc", content)
    file = draft_of(file_of(packed.getvalue(), "qa.zip")).files.get()
    assert (file.name, file.checksum) == ("qa.zip/2020/6x.asc", hashlib.sha256(content).hexdigest())
    assert client_as("viewer").get(f"/beamdata/files/{file.pk}/").getvalue() == content


def test_an_altered_original_is_not_handed_out(draft_of, api_as):
    file = draft_of(complete_file()).files.get()
    OriginalFile.objects.update(checksum="0" * 64)
    response = api_as("viewer").get(f"/api/v1/scan-files/{file.pk}/original/")
    assert response.status_code == 400
    assert "has been altered" in response.text


def test_the_same_files_again_lead_to_the_earlier_set(checked_set, client_as, machine):
    earlier = checked_set()
    response = upload(client_as("planner"), complete_file(name="copy.csv"), machine=machine.pk)
    assert "Nothing was added" in response.text
    assert earlier.latest_check.report.get_absolute_url() in response.text
    assert ScanSet.objects.count() == 1


def test_files_that_were_all_left_out_can_be_uploaded_afresh(checked_set, draft_of):
    earlier = checked_set()
    earlier.files.update(left_out=True)
    assert draft_of(complete_file(name="renamed.csv")) != earlier


def test_a_curve_in_two_files_of_one_upload_counts_once(draft_of, client_as):
    draft = draft_of(complete_file(), complete_file(healthy()[:1], "again.csv"))
    page = client_as("planner").get(draft.get_absolute_url(), follow=True)
    assert "Repeats 1 of the curves in scans.csv. 1 curve left out." in page.text
    assert len(scans_of(draft)) == 3


def test_curves_seen_under_another_machine_draw_a_warning(checked_set, client_as):
    earlier = checked_set()
    later = checked_set(healthy()[:2], machine=Machine.objects.create(name="Linac 2"))
    page = client_as("viewer").get(later.get_absolute_url())
    assert f'href="{earlier.get_absolute_url()}"' in page.text
    assert "under another machine, Linac 1" in later.latest_check.report.document["notices"][0]


def test_an_oversized_upload_is_refused(client_as, machine, monkeypatch):
    monkeypatch.setattr("apps.beamdata.services.uploads.MAX_BATCH_BYTES", 100)
    response = upload(client_as("planner"), complete_file(), machine=machine.pk)
    assert "Send it in smaller parts" in response.text


def test_text_from_a_file_stays_text(checked_set, client_as):
    scans = [replace(scan, detector="<b>CC13</b>") for scan in healthy()]
    scan_set = checked_set(scans, file_of(b"x", "<img src=x>.txt"), name="=<i>QA</i>")
    client, report = client_as("physicist"), scan_set.latest_check.report
    pages = [f"/beamdata/{scan_set.pk}/{page}" for page in ("", "confirm/", "approve/")]
    pages += [f"/beamdata/files/{file.pk}/scans/?edit" for file in scan_set.files.all()]
    shown = "".join(client.get(page).text for page in [*pages, report.get_absolute_url(), "/"])
    assert "&lt;b&gt;CC13" in shown
    assert not [markup for markup in ("<b>CC13", "<i>QA", "<img src=x") if markup in shown]


def test_discarding_a_draft_deletes_its_files(inline_jobs, draft_of, client_as):
    draft = draft_of(complete_file())
    client_as("planner").post(f"/beamdata/{draft.pk}/discard/")
    assert not ScanSet.objects.exists()
    assert default_storage.listdir(f"scans/{draft.folder.hex}")[1] == []


def test_a_planner_cannot_discard_another_persons_draft(draft_of, client_as, physicist):
    draft = draft_of(complete_file())
    ScanSet.objects.update(created_by=physicist)
    assert client_as("planner").post(f"/beamdata/{draft.pk}/discard/").status_code == 403


def test_a_confirmed_set_cannot_be_discarded(checked_set, api_as):
    assert api_as("physicist").delete(f"/api/v1/scan-sets/{checked_set().pk}/").status_code == 400
    assert ScanSet.objects.exists()


@pytest.mark.parametrize(("role", "listed"), [("planner", True), ("viewer", False)])
def test_a_draft_waits_on_the_home_page_of_those_who_can_confirm_it(
    draft_of, client_as, role, listed
):
    draft_of(complete_file())
    assert ("Confirm its set-up" in client_as(role).get("/").text) == listed
