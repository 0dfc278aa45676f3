from dataclasses import replace

from apps.beamdata.attention import settled_reports
from apps.beamdata.services.confirmation import scan_set_confirm
from apps.home.services import needing_attention
from tests.beamdata.samples import PDD, file_of, healthy, too_deep


def report_of(scan_set):
    return scan_set.latest_check.report


def test_a_healthy_set_passes_and_its_report_records_its_inputs(checked_set):
    scan_set = checked_set()
    report = report_of(scan_set)
    assert (report.verdict, report.summary) == ("pass", "All 3 scans passed.")
    assert report.model_version.starter
    assert report.results["files"][0]["checksum"] == scan_set.files.get().checksum
    assert report.results["tolerances"]["limits"]["centre_warn_mm"] == 2
    assert "no approved baseline" in report.document["notices"][0]


def test_a_faulty_scan_comes_first_with_its_cause(checked_set):
    report = report_of(checked_set(too_deep()[::-1]))
    first = report.document["sections"][0]
    assert (first["title"], first["verdict"]) == (PDD, report.verdict)
    assert "Likely cause at 6 MV: depth offset (1 scan)." in report.summary


def test_a_scans_chart_has_the_prediction_its_band_and_gamma(checked_set):
    curves, gamma = report_of(checked_set()).charts([1])[0]["panels"]
    measured, predicted = curves["series"]
    assert measured["name"] == "Measured"
    assert predicted["low"][50] < predicted["y"][50] < predicted["high"][50]
    assert gamma["limits"] == [-1, 1]


def test_an_unreadable_file_keeps_a_set_from_passing_until_it_is_left_out(checked_set, planner):
    scan_set = checked_set(None, file_of(b"Dear colleague", "note.txt"))
    assert report_of(scan_set).verdict == "warn"
    assert "1 file could not be read" in report_of(scan_set).summary
    files = [{"id": scan_set.files.last().pk, "left_out": True}]
    scan_set_confirm(user=planner, scan_set=scan_set, files=files)
    scan_set.refresh_from_db()
    assert report_of(scan_set).verdict == "pass"


def test_an_electron_scan_is_named_and_does_not_count_as_passed(checked_set):
    electron = replace(healthy(2019)[0], radiation="electron", energy_mv=12, fff=None)
    report = report_of(checked_set([*healthy(), electron]))
    assert report.verdict == "warn"
    assert "electron scan" in report.document["sections"][0]["summary"]


def test_the_shift_is_in_the_report(checked_set):
    report = report_of(checked_set(cavity_radius_mm=3))
    assert report.document["facts"]["Effective-point shift"] == "Applied by rtqa to 1 depth dose"
    [section] = [each for each in report.document["sections"] if each["title"] == PDD]
    assert "Shifted 1.80 mm" in section["text"][-1]


def test_two_scans_of_one_setup_have_different_titles(checked_set):
    sections = report_of(checked_set([healthy(2020)[0], healthy(2021)[0]])).document["sections"]
    assert [each["title"] for each in sections[:2]] == [f"{PDD}, 2020-05-20", f"{PDD}, 2021-05-20"]


def flagged_on_home_page(user):
    return [item.url for item in needing_attention(user) if item.verdict]


def test_a_fault_stays_on_the_home_page_until_that_setup_is_scanned_again(checked_set, viewer):
    faulty = report_of(checked_set([*healthy(2020), *too_deep(2020, mv=15)])).get_absolute_url()
    checked_set(healthy(2021))  # the other beam
    checked_set(healthy(2021, mv=15)[1:])  # other set-ups
    checked_set(healthy(2019, mv=15))  # an older measurement
    assert flagged_on_home_page(viewer) == [faulty]
    checked_set(healthy(2022, mv=15)[:1])
    assert flagged_on_home_page(viewer) == []


def test_a_set_with_every_file_left_out_no_longer_counts(checked_set, planner):
    scan_set = checked_set(too_deep())
    assert list(settled_reports()) == []
    files = [{"id": scan_set.files.get().pk, "left_out": True}]
    scan_set_confirm(user=planner, scan_set=scan_set, files=files)
    assert list(settled_reports()) == [report_of(scan_set).pk]


def undated(scans):
    return [replace(scan, measured_on=None) for scan in scans]


def test_an_old_or_undated_scan_does_not_hide_a_fault(checked_set, viewer):
    faulty = report_of(checked_set(too_deep(2020))).get_absolute_url()
    checked_set([*healthy(2019), *healthy(2022, mv=15)])  # the set's date is 2022
    checked_set(undated(healthy(2018)))
    assert flagged_on_home_page(viewer) == [faulty]


def test_among_undated_sets_the_later_upload_counts(checked_set, viewer):
    checked_set(undated(too_deep(2020)))
    assert flagged_on_home_page(viewer)
    checked_set(undated(healthy(2021)))
    assert flagged_on_home_page(viewer) == []


def test_a_set_of_electrons_says_why_nothing_was_checked(checked_set):
    electron = replace(healthy()[0], radiation="electron", energy_mv=12, fff=None)
    summary = report_of(checked_set([electron])).summary
    assert summary.startswith("No scan could be checked.")
    assert "electron" in summary
