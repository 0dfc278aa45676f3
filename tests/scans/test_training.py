import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from rtqa.errors import InputError
from rtqa.scans.checks.run import check_scans
from rtqa.scans.curves import process
from rtqa.scans.demo import synthetic_set
from rtqa.scans.evaluation.run import evaluate
from rtqa.scans.evaluation.scores import score
from rtqa.scans.library import ScanSet, read_bundle, write_bundle
from rtqa.scans.model import ScanModel
from rtqa.scans.predict import predict_scans
from rtqa.scans.prediction.ridge import Pair, RidgeModel
from rtqa.scans.scan import Energy
from rtqa.scans.training import left_out_models, train
from rtqa.store.folders import ModelFolder


def with_more_scatter(scan):
    """A habit of one imaginary maker, which its 10×10 cm scans do not show."""
    if scan.kind != "pdd" or scan.field_mm[0] < 200:
        return scan
    return replace(scan, dose=scan.dose * np.exp(4e-5 * scan.position_mm))


@pytest.fixture(scope="module")
def library():
    return [
        ScanSet(
            machine=f"Linac {number}",
            institution="Clinic, A",
            linac_model="Model",
            scans=[
                with_more_scatter(scan)
                for scan in synthetic_set(Energy(6), seed=number, harder_pct=0.3 * number - 0.6)
            ],
        )
        for number in range(4)
    ]


def saved_and_loaded(model):
    return type(model).from_folder(ModelFolder.from_files(model.to_folder().to_files()))


def error_pct(scan_set, **models):
    by_label = {scan.label: scan for scan in scan_set.scans}
    inputs = [by_label["Depth dose 10×10 cm"]]
    (curve,) = predict_scans(inputs, fields_mm=[(300, 300)], **models).curves
    return score(process(by_label["Depth dose 30×30 cm"]), process(curve.scan).points)["re_pct"]


def test_a_library_improves_the_starter_for_a_machine_it_has_not_seen(library):
    model = saved_and_loaded(train(library[:3], trained_on="Three.", base=ScanModel.starter()))
    assert error_pct(library[3], model=model) < 0.7 * error_pct(library[3])
    assert model.machines[Energy(6)] == ScanModel.starter().machines[Energy(6)] + 3


def test_a_scan_is_checked_by_a_fit_that_has_not_seen_its_machine(library):
    starter, scan = ScanModel.starter(), library[0].scans[-3]
    model = saved_and_loaded(train(library[:1], trained_on="One.", base=starter))
    own, fresh = (check_scans([scan], model=each)[0].comparisons[0] for each in (model, starter))
    assert own.expected_pct == pytest.approx(fresh.expected_pct, rel=1e-5)
    assert error_pct(library[0], model=model) != pytest.approx(error_pct(library[0]), rel=0.05)


def test_a_machine_trained_on_twice_counts_once(library):
    once = train(library[:1], trained_on="", base=ScanModel.starter())
    assert train(library[:1], trained_on="", base=once).machines == once.machines


def test_training_adds_an_energy_that_the_starter_lacks(library):
    soft = [replace(scan, energy_mv=4.0) for scan in synthetic_set(Energy(6), harder_pct=-5)]
    model = train([ScanSet(machine="Linac", scans=soft)], trained_on="", base=ScanModel.starter())
    later = [replace(s, energy_mv=4.0) for s in synthetic_set(Energy(6), seed=1, harder_pct=-5)]
    assert {check.verdict for check in check_scans(later, model=model)} == {"pass"}
    assert "Not validated" in model.notes(later)[-1]


def test_a_left_out_model_does_not_depend_on_its_machine(library):
    changed = replace(library[0], scans=synthetic_set(Energy(6), seed=9, harder_pct=2))
    first, second = (
        left_out_models(sets, base=ScanModel.starter())[changed.machine_key].to_folder().weights
        for sets in (library[:2], [changed, library[1]])
    )
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_ridge_is_scikit_learns_with_alpha_one_tenth(library):
    small, large = ([process(each.scans[index]) for each in library] for index in (3, 9))
    pair = Pair.fit([("", a, b) for a, b in zip(small[:3], large[:3], strict=True)])
    plain = Ridge(alpha=0.1).fit([c.dose_pct for c in small[:3]], [c.dose_pct for c in large[:3]])
    assert pair.predict(small[3]) == pytest.approx(plain.predict([small[3].dose_pct])[0])


def test_ridge_predicts_its_pairs_in_either_direction_and_refuses_others(library):
    ridge = saved_and_loaded(RidgeModel.train(library[1:], trained_on="Three."))
    assert error_pct(library[0], ridge=ridge) < 0.4
    (back,) = predict_scans([library[0].scans[9]], fields_mm=[(100, 100)], ridge=ridge).curves
    assert np.interp(100, back.scan.position_mm, back.scan.dose) == pytest.approx(66.7, abs=1)
    assert not back.validated
    with pytest.raises(InputError, match="no pair"):
        predict_scans(library[0].scans, fields_mm=[(150, 150)], ridge=ridge)
    with pytest.raises(InputError, match="two machines"):
        RidgeModel.train(library[:1], trained_on="")


def test_a_curve_one_percent_high_scores_one_percent(healthy):
    curve = process(healthy["Depth dose 10×10 cm"])
    found = score(curve, (curve.position_mm, 1.01 * curve.dose_pct), 0.005 * curve.dose_pct)
    assert (found["re_pct"], found["core_re_pct"]) == pytest.approx((1, 1))
    assert (found["gamma_2_pct"], found["covered_pct"]) == (100, 0)


def test_an_evaluation_sets_every_method_side_by_side(library):
    found = evaluate(library, base=ScanModel.starter(), vendor=synthetic_set(Energy(6), seed=99))
    assert {row["Method"] for row in found.methods} == {"Default", "Ridge", "Library average"}
    assert {row["Method"] for row in found.accuracy} == {"Default", "Vendor average"}
    assert {row["machines"] for row in found.learning_curve} == {1, 2, 3}
    healthy, at_ssd_900, *_ = (row["Default: mean |%RE|"] for row in found.sensitivity)
    assert healthy < 0.3 < 0.8 < at_ssd_900


def test_a_bundle_carries_a_library_whole(library):
    sets = read_bundle(write_bundle(library))
    assert [each.machine_key for each in sets] == [each.machine_key for each in library]
    for read, written in zip(sets[0].scans, library[0].scans, strict=True):
        assert read.setup_key == written.setup_key
        assert read.dose == pytest.approx(written.dose)


@pytest.mark.parametrize("missing", ["library.json", "set-0002.csv"])
def test_a_bundle_with_a_part_missing_is_refused(library, missing):
    whole, damaged = zipfile.ZipFile(io.BytesIO(write_bundle(library))), io.BytesIO()
    with zipfile.ZipFile(damaged, "w") as archive:
        for name in set(whole.namelist()) - {missing}:
            archive.writestr(name, whole.read(name))
    with pytest.raises(InputError, match="not a whole library bundle"):
        read_bundle(damaged.getvalue())
