"""The public scans, through the site."""

import pytest

from apps.beamdata.references import PLANNING, references_for
from apps.beamdata.selectors import scans_of
from apps.beamdata.services.confirmation import scan_set_confirm
from apps.beamdata.setup import stated_by
from rtqa.scans.formats import read_files
from tests.beamdata.samples import file_of


@pytest.fixture
def contents_of(real_scans):
    def read(folder):
        paths = sorted(path for path in (real_scans / folder).rglob("*") if path.is_file())
        return [(path.name, path.read_bytes()) for path in paths]

    return read


@pytest.mark.parametrize("folder", ["ptw", "other-formats", "platform", "eclipse-calculated"])
def test_a_stored_scan_is_the_scan_that_was_read(draft_of, contents_of, folder):
    contents = contents_of(folder)
    draft = draft_of(*(file_of(content, name) for name, content in contents))
    draft.scans.update(left_out=False)
    read = [scan for file in read_files(contents) for scan in file.scans]
    assert [(stated_by(s), s.checksum, s.setup_key) for s in scans_of(draft)] == [
        (stated_by(s), s.checksum, s.setup_key) for s in read
    ]


def test_arrays_and_electrons_are_reported_as_not_checked(
    inline_jobs, draft_of, contents_of, planner, client_as
):
    draft = draft_of(*(file_of(content, name) for name, content in contents_of("ptw")))
    page = client_as("planner").get(f"/beamdata/{draft.pk}/confirm/")
    assert "Detector array: not checked." in page.text
    scan_set_confirm(user=planner, scan_set=draft, fff=False)
    scans = draft.checks.get().report.results["scans"]
    others = [each for each in scans if each["source"] == "array" or each["radiation"] != "photon"]
    assert {each["verdict"] for each in others} == {"not_checked"}


def test_eclipse_curves_become_a_reference_once_their_setup_is_given(
    draft_of, contents_of, planner
):
    files = (file_of(content, name) for name, content in contents_of("eclipse-calculated"))
    answers = {"energy_mv": 6, "fff": False, "ssd_mm": 1000}
    scan_set = scan_set_confirm(user=planner, scan_set=draft_of(*files), **answers)
    assert scan_set.is_reference
    assert len(references_for(scan_set)[PLANNING]) == 14
