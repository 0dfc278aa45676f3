from dataclasses import replace
from datetime import date

import pytest
from numpy.testing import assert_allclose

from apps.beamdata.models import ScanSet
from apps.beamdata.preview import file_previews
from apps.beamdata.selectors import scans_of
from apps.beamdata.services.confirmation import scan_set_confirm
from apps.jobs import runner
from apps.jobs.models import Job
from apps.reports.models import Report
from rtqa.errors import InputError
from rtqa.scans.scan import Energy
from tests.beamdata.samples import bare_file, complete_file, healthy, silent_file


@pytest.fixture
def confirm(planner):
    return lambda scan_set, **answers: scan_set_confirm(user=planner, scan_set=scan_set, **answers)


def post_page(client, scan_set, extra=(), **per_file):
    """As the page posts it, with the same entries for each file."""
    fields = {"name": "QA", "file": [file.pk for file in scan_set.files.all()], **dict(extra)}
    for pk in fields["file"]:
        fields |= {f"file-{pk}-{name}": text for name, text in ({"use": "on"} | per_file).items()}
    return client.post(f"/beamdata/{scan_set.pk}/confirm/", fields, headers={"HX-Request": "true"})


def test_only_what_a_file_leaves_out_is_asked(draft_of):
    draft = draft_of(silent_file(healthy()[1:]), complete_file(healthy(2021)[1:]))
    assert [preview.asked for preview in file_previews(draft)] == [["energy_mv", "fff"], []]


def test_an_energy_in_a_files_name_is_offered_but_not_assumed(draft_of, confirm, client_as):
    draft = draft_of(silent_file(name="15mv-pdd.asc"))
    page = client_as("planner").get(f"/beamdata/{draft.pk}/confirm/")
    assert f'from-name" name="file-{draft.files.get().pk}-energy_mv" value="15"' in page.text
    with pytest.raises(InputError, match=r"15mv-pdd.asc: energy, filter"):
        confirm(draft)
    assert ScanSet.objects.get().confirmed_at is None


def test_the_page_confirms_and_moves_on_to_the_job(draft_of, client_as, machine):
    draft = draft_of(silent_file())
    response = post_page(client_as("planner"), draft, energy_mv="10", fff="FFF")
    assert response["HX-Redirect"] == Job.objects.get().follow_url
    assert {scan.energy for scan in scans_of(draft)} == {Energy(10, fff=True)}
    assert Energy(10, fff=True) in [beam.energy for beam in machine.beams.all()]


@pytest.mark.parametrize(
    ("entries", "refusal"),
    [
        ({"energy_mv": "6"}, "scans.asc: filter (flattened or FFF)."),
        ({"energy_mv": "six"}, "is not a number"),
        ({"energy_mv": "nan"}, "is not a number"),
        ({"energy_mv": "600", "fff": "FFF"}, "is not a photon energy"),
        ({"energy_mv": "6", "fff": "maybe"}, "is not one of Flattened, FFF"),
        ({"energy_mv": "6", "fff": "FFF", "ssd_mm": "900"}, "states its own SSD"),
    ],
)
def test_a_refused_entry_stores_nothing(draft_of, client_as, entries, refusal):
    draft = draft_of(silent_file())
    assert refusal in post_page(client_as("planner"), draft, **entries).text
    assert draft.files.get().given == {}
    assert not Job.objects.exists()


def test_an_answer_for_all_files_never_overrules_one_that_states_its_own(draft_of, confirm):
    draft = draft_of(silent_file(), complete_file(healthy(mv=15)))
    confirm(draft, energy_mv=6, fff=False)
    assert [scan.energy_mv for scan in scans_of(draft)] == [6, 6, 6, 15, 15, 15]


def test_a_value_from_a_files_name_can_be_corrected(draft_of, confirm):
    draft = draft_of(bare_file(healthy()[1], "6MV_crossline_100x100_50mm.csv"))
    assert file_previews(draft)[0].from_name["depth_mm"] == 50
    confirm(draft, ssd_mm=1000, files=[{"id": draft.files.get().pk, "depth_mm": 100}])
    [scan] = scans_of(draft)
    assert (scan.depth_mm, scan.energy) == (100, Energy(6))
    assert "depth_mm" not in scan.from_filename


def test_one_scan_can_differ_from_its_file_or_be_left_out(draft_of, confirm):
    draft = draft_of(silent_file())
    first, second, _ = draft.scans.all()
    scans = [{"id": first.pk, "energy_mv": 10}, {"id": second.pk, "left_out": True}]
    confirm(draft, energy_mv=6, fff=False, scans=scans)
    assert [scan.energy_mv for scan in scans_of(draft)] == [10, 6]


def test_nothing_is_asked_of_a_file_that_is_left_out(draft_of, confirm):
    draft = draft_of(silent_file(healthy(2021)), complete_file())
    confirm(draft, files=[{"id": draft.files.first().pk, "left_out": True}])
    assert {scan.file for scan in scans_of(draft)} == {"scans.csv"}


@pytest.mark.parametrize(("extra", "shift_mm"), [({}, 0), ({"shift": "on"}, 1.8)])
def test_depth_doses_are_shifted_only_when_said_to_be_unshifted(
    draft_of, client_as, extra, shift_mm
):
    draft = draft_of(complete_file())
    assert "HX-Redirect" in post_page(client_as("planner"), draft, extra, cavity_radius_mm="3")
    pdd, profile, _ = scans_of(draft)
    assert_allclose(pdd.position_mm, healthy()[0].position_mm - shift_mm)
    assert_allclose(profile.position_mm, healthy()[1].position_mm)


def test_unshifted_depth_doses_need_a_radius(draft_of, client_as):
    response = post_page(client_as("planner"), draft_of(complete_file()), {"shift": "on"})
    assert "cavity radius" in response.text


def test_a_given_date_goes_only_to_scans_without_one(draft_of, confirm):
    pdd, *profiles = healthy()
    draft = draft_of(complete_file([replace(pdd, measured_on=None), *profiles]))
    with pytest.raises(InputError, match="up to today"):
        confirm(draft, date_given=date(2999, 1, 1))
    assert confirm(draft, date_given=date(2021, 1, 1)).measured_on == date(2021, 1, 1)
    assert [scan.measured_on.year for scan in scans_of(draft)] == [2021, 2020, 2020]


def test_a_correction_makes_a_new_report_and_leaves_the_old(
    inline_jobs, draft_of, confirm, client_as
):
    draft = draft_of(silent_file())
    confirm(draft, energy_mv=15, fff=False)
    confirm(draft, energy_mv=6)
    new, old = Report.objects.all()
    assert (old.verdict, new.verdict) == ("fail", "pass")
    assert old.results["scans"][0]["energy_mv"] == 15
    assert "not the set's current result" in client_as("viewer").get(old.get_absolute_url()).text


def test_renaming_a_set_starts_no_check(checked_set, confirm):
    assert confirm(checked_set(), name="Annual QA").name == "Annual QA"
    assert Job.objects.count() == 1


def test_a_check_overtaken_by_a_correction_stores_no_report(draft_of, confirm):
    draft = draft_of(silent_file())
    overtaken = confirm(draft, energy_mv=15, fff=False).job
    confirm(draft, energy_mv=6)
    runner.execute(overtaken.pk)
    overtaken.refresh_from_db()
    assert "was corrected" in overtaken.error
    assert not Report.objects.exists()
