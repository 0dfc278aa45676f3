from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from rtqa.errors import InputError
from rtqa.scans.checks.references import Reference
from rtqa.scans.checks.results import Cause
from rtqa.scans.checks.run import check_scans
from rtqa.scans.checks.tolerances import ScanTolerances
from rtqa.scans.demo import demo_files, synthetic_scan, synthetic_set
from rtqa.scans.formats import read_files
from rtqa.scans.prediction.setups import Setup
from rtqa.scans.scan import Energy

PDD, PROFILE = "Depth dose 10×10 cm", "Crossline 10×10 cm at 100 mm"


def taken_with(**true_setup):
    def spoil(scan):
        true = synthetic_scan(replace(Setup.of(scan), **true_setup))
        return replace(scan, position_mm=true.position_mm, dose=true.dose)

    return spoil


def moved(by_mm):
    return lambda scan: replace(scan, position_mm=scan.position_mm + by_mm)


def scaled(factor):
    return lambda scan: replace(scan, dose=scan.dose * factor(scan.position_mm))


def kept(where):
    def spoil(scan):
        chosen = where(scan.position_mm)
        return replace(scan, position_mm=scan.position_mm[chosen], dose=scan.dose[chosen])

    return spoil


def cut(at_mm):
    return kept(lambda position_mm: position_mm <= at_mm)


def noise(x):
    return 1 + 0.012 * np.random.default_rng(1).standard_normal(x.size)


def flagged(scans, **options):
    checks = check_scans(scans, **options)
    return {c.curve.scan.label: c for c in checks if c.verdict in ("warn", "fail")}


@pytest.mark.parametrize("energy", ["6", "8", "15", "6FFF", "10FFF"])
def test_healthy_scans_pass(energy):
    checks = check_scans(synthetic_set(Energy.parse(energy)))
    assert {(check.verdict, check.likely_cause) for check in checks} == {("pass", None)}


@pytest.mark.parametrize(
    ("label", "spoil", "cause", "words"),
    [
        (PDD, taken_with(ssd_mm=900), Cause.SSD, "SSD of 900 mm"),
        (PDD, taken_with(field_mm=(120, 120)), Cause.FIELD_SIZE, "about 120 mm"),
        (PDD, taken_with(energy=Energy(10)), Cause.ENERGY, "like 10 MV"),
        (PDD, moved(2), Cause.DEPTH_OFFSET, "2 mm deeper"),
        (PDD, moved(-2), Cause.DEPTH_OFFSET, "2 mm shallower"),
        (PDD, moved(10), Cause.DEPTH_OFFSET, "10 mm deeper"),
        (PDD, scaled(lambda z: z < 120), Cause.TRUNCATED, "no reading from 120 to 300 mm"),
        (PDD, kept(lambda z: abs(z - 125) > 64), Cause.TRUNCATED, "from 60 to 190 mm"),
        (PROFILE, scaled(lambda x: 1 + 10 * (x == 70)), Cause.SPIKES, "at 70 mm"),
        (PDD, cut(120), Cause.TRUNCATED, "ends at 120 mm"),
        (PDD, cut(50), Cause.TRUNCATED, "ends at 50 mm"),
        (PDD, scaled(noise), Cause.NOISE, "scatter"),
        (PDD, scaled(lambda z: 1 + 0.2 * (z == 150)), Cause.SPIKES, "at 150 mm"),
        (PDD, scaled(lambda z: 1 + 0.03 * (abs(z - 150) < 15)), Cause.SHAPE, "above"),
        (PROFILE, taken_with(ssd_mm=900), Cause.SSD, "SSD of 900 mm"),
        (PROFILE, taken_with(field_mm=(120, 120)), Cause.FIELD_SIZE, "about 120 mm"),
        (PROFILE, taken_with(field_mm=(103.5, 100)), Cause.JAW, "wider"),
        (PROFILE, taken_with(energy=Energy(6, fff=True)), Cause.ENERGY, "6 FFF"),
        (PROFILE, moved(3), Cause.OFF_CENTRE, "jaw"),
        (PROFILE, scaled(lambda x: 1 + x / 5500), Cause.TILT, "steering"),
        (PROFILE, cut(30), Cause.TRUNCATED, "both edges"),
        (PROFILE, lambda s: replace(s, dose=gaussian_filter1d(s.dose, 3.5)), Cause.BLUR, "diode"),
    ],
)
def test_a_faulty_10x10_is_blamed_alone_and_its_cause_named(healthy, label, spoil, cause, words):
    found = flagged(list((healthy | {label: spoil(healthy[label])}).values()))
    assert list(found) == [label]
    assert found[label].causes[0] == cause
    assert words in found[label].likely_cause


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(taken_with(ssd_mm=900), Cause.SSD), (taken_with(energy=Energy(10)), Cause.ENERGY)],
)
def test_a_mistake_in_every_scan_cannot_hide_in_their_agreement(healthy, spoil, cause):
    checks = check_scans([spoil(scan) for scan in healthy.values()])
    assert all(check.causes[:1] == (cause,) for check in checks if check.curve.scan.kind == "pdd")
    assert sum(check.causes[:1] == (cause,) for check in checks) >= 10


def test_a_repeated_scan_does_not_vouch_for_itself(healthy):
    checks = check_scans([moved(2)(healthy[PDD])] * 5)
    assert {check.causes[0] for check in checks} == {Cause.DEPTH_OFFSET}
    assert checks[0].comparisons[0].against == "Prediction from the typical beam"


def test_look_alike_mistakes_are_both_named(healthy):
    (check,) = check_scans([taken_with(ssd_mm=900)(healthy["Crossline 20×20 cm at 100 mm"])])
    assert check.causes == (Cause.SSD, Cause.FIELD_SIZE)
    assert "front pointer" in check.likely_cause
    assert "light field" in check.likely_cause


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"radiation": "electron"}, "electron"),
        ({"source": "array"}, "array"),
        ({"source": "predicted"}, "predicted"),
        ({"source": "calculated"}, "planning system"),
        ({"ssd_mm": None}, "SSD"),
        ({"wedge": "45"}, "Wedged"),
        ({"energy_mv": 4.0}, "too far"),
    ],
)
def test_what_cannot_be_judged_does_not_pass(healthy, change, words):
    (check,) = check_scans([replace(healthy[PDD], **change)])
    assert check.verdict == "not_checked"
    assert words in check.reason


def test_long_tails_are_not_a_fault(healthy):
    scan = healthy[PROFILE]
    far_mm = np.arange(1.0, 120)
    tail = scan.dose[-1] * np.exp(-far_mm / 45)
    end_mm = scan.position_mm[-1]
    position_mm = np.concatenate([-end_mm - far_mm[::-1], scan.position_mm, end_mm + far_mm])
    longer = replace(
        scan, position_mm=position_mm, dose=np.concatenate([tail[::-1], scan.dose, tail])
    )
    assert not flagged([longer])


def test_an_fff_depth_dose_matched_to_the_flattened_one_warns_until_approved():
    def matched(seed):
        scans = [s for s in synthetic_set(Energy(6), seed=seed) if s.kind == "pdd"]
        return [replace(scan, fff=True) for scan in scans]

    assert "Some makers" in flagged(matched(1))[PDD].likely_cause
    assert {check.verdict for check in check_scans(matched(1))} == {"warn"}
    assert not flagged(matched(1), approved=matched(2))


@pytest.mark.parametrize(("drift_pct", "verdict"), [(0.3, "pass"), (0.75, "warn"), (1.5, "fail")])
def test_drift_from_the_baseline_is_graded(healthy, drift_pct, verdict):
    drifted = synthetic_scan(Setup.of(healthy[PDD]), seed=7, harder_pct=drift_pct)
    (check,) = check_scans([drifted], references=[Reference("baseline", [healthy[PDD]])])
    assert check.findings[-1].verdict == verdict
    assert check.comparisons[-1].against == "Baseline"


def test_an_approved_scan_of_the_wrong_field_does_not_fault_sound_ones(healthy):
    wrong = replace(healthy["Crossline 20×20 cm at 100 mm"], field_mm=(100.0, 100.0))
    assert not flagged([healthy[PROFILE]], approved=[wrong])


def test_a_penumbra_is_judged_by_distance(healthy):
    def against_baseline(side_mm):
        scan = taken_with(field_mm=(side_mm, 100))(healthy[PROFILE])
        references = [Reference("baseline", [healthy[PROFILE]])]
        return check_scans([scan], references=references)[0].findings[-1]

    assert against_baseline(101).verdict == "pass"
    assert against_baseline(102.8).verdict == "warn"
    assert against_baseline(102.8).limit == "1 mm"


def test_a_centre_that_moved_from_the_baseline_is_flagged(healthy):
    baseline = moved(-1.8)(healthy[PROFILE])
    scan = moved(1.8)(synthetic_scan(Setup.of(baseline), seed=7))
    found = flagged([scan], references=[Reference("baseline", [baseline])])
    assert "+3.6 mm from that of the baseline" in found[PROFILE].likely_cause


def test_planning_system_curves_have_their_own_tolerance(healthy):
    calculated = replace(healthy[PDD], source="calculated")
    drifted = synthetic_scan(Setup.of(healthy[PDD]), seed=7, harder_pct=0.75)
    (check,) = check_scans([drifted], references=[Reference("planning system", [calculated])])
    assert (check.findings[-1].verdict, check.findings[-1].limit) == ("pass", "2%")


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"position_mm": np.arange(301) + 0.04},
        {"source": "predicted", "dose": np.linspace(100, 1, 301)},
    ],
)
def test_neither_the_scan_itself_nor_a_prediction_is_a_reference(healthy, change):
    references = [Reference("baseline", [replace(healthy[PDD], **change)])]
    assert (
        check_scans([healthy[PDD]], references=references)[0].findings[-1].verdict == "not_checked"
    )


def test_a_wedge_can_pass_against_its_baseline(healthy):
    wedged = [
        scaled(lambda x: np.exp(x / 200))(
            replace(synthetic_scan(Setup.of(healthy[PROFILE]), seed=seed), wedge="30")
        )
        for seed in (1, 2)
    ]
    (check,) = check_scans(wedged[:1], references=[Reference("baseline", wedged[1:])])
    assert check.verdict == "pass"


def test_edited_tolerances_change_the_verdict(healthy):
    scan = moved(1.2)(healthy[PROFILE])
    assert not flagged([scan])
    assert flagged([scan], tolerances=ScanTolerances.from_dict({"centre_warn_mm": 1}))


@pytest.mark.parametrize(
    "changed", [{"centre": 1}, {"centre_warn_mm": 9}, {"spike_pct": 0}, {"spike_pct": "3"}, []]
)
def test_senseless_tolerances_are_refused(changed):
    with pytest.raises(InputError):
        ScanTolerances.from_dict(changed)


def test_the_demo_shows_its_four_faults_and_no_others():
    first, *middle, last = read_files(demo_files(2030))
    options = {"references": [Reference("baseline", first.scans)], "approved": first.scans}
    assert not any(flagged(file.scans, **options) for file in middle)
    causes = [check.causes[0] for check in flagged(last.scans, **options).values()]
    assert sorted(causes) == sorted([Cause.DEPTH_OFFSET, Cause.TILT, Cause.OFF_CENTRE, Cause.SSD])
