from dataclasses import replace

import pytest

from apps.audit.models import Event
from apps.beamdata.models import Baseline
from apps.beamdata.references import references_for
from apps.beamdata.selectors import baseline_scans
from apps.beamdata.services.baselines import baseline_approve
from apps.beamdata.services.confirmation import scan_set_confirm
from apps.machines.models import Machine
from apps.reports.models import Report
from rtqa.errors import InputError
from rtqa.scans.scan import SYNTHETIC_NOTE
from tests.beamdata.samples import healthy, too_deep


@pytest.fixture
def approve(physicist):
    return lambda scan_set, **more: baseline_approve(user=physicist, scan_set=scan_set, **more)


def findings_of(report):
    return {each["check"]: each["verdict"] for each in report.results["scans"][0]["findings"]}


def years_in_baseline(machine):
    return sorted(scan.measured_on.year for scan in baseline_scans(machine))


def test_a_drift_from_the_baseline_is_found(checked_set, approve):
    approve(checked_set())
    assert findings_of(checked_set(healthy(2021)).latest_check.report)["Baseline"] == "pass"
    drifted = checked_set(healthy(2022, harder_pct=1.5))
    assert findings_of(drifted.latest_check.report)["Baseline"] == "fail"


def test_a_set_is_never_its_own_baseline_even_if_uploaded_again_and_shifted(checked_set, approve):
    scan_set = checked_set()
    approve(scan_set)
    assert references_for(scan_set) == {}
    again = checked_set(healthy()[:1], cavity_radius_mm=1)
    assert findings_of(again.latest_check.report)["Baseline"] == "not_checked"


def test_the_page_offers_the_scans_that_passed(checked_set, client_as, machine):
    scan_set, client = checked_set(too_deep()), client_as("physicist")
    address = f"/beamdata/{scan_set.pk}/approve/"
    client.post(address, {"results": client.get(address).context["form"].initial["results"]})
    assert [scan.axis for scan in baseline_scans(machine)] == ["crossline", "inline"]
    assert Event.objects.get(action="baseline.approved").details["scans"] == 2


def test_approving_a_scan_that_did_not_pass_needs_a_reason_and_keeps_its_verdict(
    checked_set, approve
):
    scan_set = checked_set(too_deep())
    with pytest.raises(InputError, match="reason for approving 1 scan"):
        approve(scan_set, reason=" ")
    assert approve(scan_set, reason="Known offset").report.verdict != "pass"


def test_a_planner_can_neither_approve_nor_withdraw(checked_set, approve, api_as, client_as):
    scan_set, api = checked_set(), api_as("planner")
    baseline = approve(scan_set)
    answers = [
        client_as("planner").post(f"/beamdata/{scan_set.pk}/approve/"),
        api.post("/api/v1/baselines/", {"scan_set": scan_set.pk}),
        api.post(f"/api/v1/baselines/{baseline.pk}/withdraw/", {"reason": "No"}),
    ]
    assert [answer.status_code for answer in answers] == [403] * 3


def test_withdrawing_brings_back_the_earlier_baseline(checked_set, approve, client_as, machine):
    approve(checked_set())
    newer = approve(checked_set(healthy(2021)[:1]))
    assert years_in_baseline(machine) == [2020, 2020, 2021]
    client = client_as("physicist")
    client.post(f"/beamdata/baselines/{newer.pk}/withdraw/", {"reason": "Wrong chamber"})
    assert years_in_baseline(machine) == [2020, 2020, 2020]
    assert "Wrong chamber" in client.get(machine.get_absolute_url()).text


def test_of_two_scans_approved_together_the_later_counts(checked_set, approve, machine):
    approve(checked_set([healthy(year)[0] for year in (2019, 2021, 2020)]))
    assert years_in_baseline(machine) == [2021]


def test_the_setup_of_a_baseline_cannot_change(checked_set, approve, planner, machine):
    scan_set = checked_set()
    approve(scan_set)
    with pytest.raises(InputError, match="withdraw the approval first"):
        scan_set_confirm(user=planner, scan_set=scan_set, cavity_radius_mm=3)
    assert baseline_scans(machine)[0].position_mm[0] == 0


@pytest.mark.parametrize(
    "marked", [{"source": "predicted"}, {"notes": ("Synthetic scan, made for demonstration.",)}]
)
def test_predicted_and_demo_curves_never_join_a_real_baseline(checked_set, approve, marked):
    scan_set = checked_set([replace(scan, **marked) for scan in healthy()])
    with pytest.raises(InputError):
        approve(scan_set, reason="Anyway")
    assert not Baseline.objects.exists()


def test_a_matched_machine_lends_only_scans_that_passed(checked_set, machine):
    checked_set(too_deep())
    twin = Machine.objects.create(name="Linac 2", matched_machine=machine)
    scans = checked_set(healthy(2021), machine=twin).latest_check.report.results["scans"]
    assert [scan["findings"][-1]["check"] for scan in scans] == ["Matched machine"] * 3
    assert [scan["findings"][-1]["verdict"] for scan in scans] == ["not_checked", "pass", "pass"]


@pytest.mark.parametrize(("source", "marked"), [("calculated", False), ("tank", True)])
def test_planning_system_curves_become_a_reference(checked_set, client_as, source, marked):
    curves = [replace(scan, source=source) for scan in healthy(2019)]
    planned = checked_set(curves, planning_system=marked)
    assert planned.job is None
    assert "planning-system curves" in client_as("viewer").get(planned.get_absolute_url()).text
    assert findings_of(checked_set().latest_check.report)["Planning system"] == "pass"


def test_a_reference_left_off_a_recheck_is_named_in_the_report(checked_set, approve, client_as):
    approve(checked_set())
    scan_set, client = checked_set(healthy(2021)), client_as("planner")
    assert "The baseline: 3 curves" in client.get(f"/beamdata/{scan_set.pk}/check/").text
    client.post(f"/beamdata/{scan_set.pk}/check/")
    report = Report.objects.first()
    assert "Baseline" not in findings_of(report)
    assert "chose not to compare these scans with the baseline" in report.document["notices"][0]


def test_a_reference_that_covers_few_or_no_scans_is_said_to(checked_set, approve):
    approve(checked_set(healthy()[:1]))
    some = checked_set(healthy(2021)).latest_check.report
    assert "1 of 3 scans could be compared with the baseline." in some.document["notices"]
    assert some.results["compared"] == {"baseline": 1, "matched_machine": 0, "planning_system": 0}
    assert some.document["facts"]["Planning system"] == "Not compared"
    none = checked_set(healthy(2022)[1:]).latest_check.report
    assert none.summary == "All 2 scans passed. Nothing could be compared with the baseline."


def test_a_matched_machine_with_nothing_to_lend_is_named(checked_set, machine):
    checked_set([replace(s, notes=(SYNTHETIC_NOTE,)) for s in healthy(2019)])
    twin = Machine.objects.create(name="Linac 2", matched_machine=machine)
    notices = checked_set(machine=twin).latest_check.report.document["notices"]
    assert "The matched machine, Linac 1, had no other scan to compare with." in notices


def test_an_approval_sent_twice_is_made_once(checked_set, approve):
    scan_set = checked_set()
    approve(scan_set)
    with pytest.raises(InputError, match="already the approved baseline"):
        approve(scan_set)
