from dataclasses import replace

import numpy as np
import pytest

from rtqa.errors import InputError
from rtqa.scans.curves import process
from rtqa.scans.demo import synthetic_set
from rtqa.scans.formats import read_files
from rtqa.scans.parameters import parameters
from rtqa.scans.predict import predict_scans
from rtqa.scans.scan import Energy

LARGE = [(300.0, 300.0)]


def reference_scans(energy="6", **options):
    scans = synthetic_set(Energy.parse(energy), **options)
    return [scan for scan in scans if scan.field_mm == (100, 100)]


def figures(curve):
    return parameters(process(curve.scan))


def test_a_machines_own_beam_quality_carries_over_to_other_fields():
    usual, harder = (
        figures(predict_scans(reference_scans(harder_pct=pct), fields_mm=LARGE).curves[0])
        for pct in (0, 1)
    )
    assert harder["pdd20_10"] / usual["pdd20_10"] == pytest.approx(1.01, abs=0.003)


@pytest.mark.parametrize("energy", ["6", "10", "15", "18", "6FFF", "10FFF"])
def test_predictions_are_physical_to_the_ends_of_the_range(energy):
    sides_mm = (30, 100, 200, 400)
    curves = predict_scans(
        reference_scans(energy), fields_mm=[(mm, mm) for mm in sides_mm], depths_mm=[30, 350]
    ).curves
    ratios = [figures(curve)["pdd20_10"] for curve in curves if curve.scan.kind == "pdd"]
    assert ratios == sorted(ratios)
    for curve in curves:
        scan = curve.scan
        assert (curve.low_pct <= scan.dose).all()
        assert (scan.dose < curve.high_pct).all()
        falling = scan.position_mm > 45
        if scan.kind == "profile":
            width_mm = scan.field_mm[0] * (1 + scan.depth_mm / 1000)
            assert figures(curve)["width_mm"] == pytest.approx(width_mm, abs=3.5)
            falling = scan.position_mm > (10 if scan.fff else width_mm / 2 - 5)
        assert np.diff(scan.dose[falling]).max() < 0.02


def test_a_shorter_ssd_narrows_the_field_and_steepens_the_depth_dose():
    far, near = (
        predict_scans(reference_scans(), fields_mm=LARGE, ssd_mm=mm).curves for mm in (1000, 900)
    )
    assert figures(near[1])["width_mm"] / figures(far[1])["width_mm"] == pytest.approx(
        1 / 1.1, abs=0.002
    )
    mayneord = ((914 / 1000) / (1014 / 1100)) ** 2
    ratio = figures(near[0])["pdd10_pct"] / figures(far[0])["pdd10_pct"]
    assert mayneord - 0.008 < ratio < mayneord


def test_what_was_not_validated_is_labelled_and_has_a_wider_band():
    known, unknown = (
        predict_scans(reference_scans(e), fields_mm=[(200, 200)]) for e in ("6", "10")
    )
    assert known.curves[1].validated
    assert not unknown.curves[1].validated
    assert "Not validated" in unknown.notes[1]
    widths = [np.median(p.curves[1].high_pct - p.curves[1].low_pct) for p in (known, unknown)]
    assert widths[1] > 1.3 * widths[0]
    beyond = predict_scans(reference_scans(), fields_mm=[(400, 400)]).curves[1]
    assert not beyond.validated
    assert "Extrapolated" in beyond.scan.notes[-1]


@pytest.mark.parametrize(
    "wanted", [{"fields_mm": [(30, 300)]}, {"fields_mm": LARGE, "ssd_mm": 800}]
)
def test_long_fields_and_unusual_ssds_are_not_called_validated(wanted):
    assert not any(curve.validated for curve in predict_scans(reference_scans(), **wanted).curves)


def test_a_depth_dose_in_centimetres_is_refused():
    pdd = reference_scans()[0]
    with pytest.raises(InputError, match="100 mm or more"):
        predict_scans([replace(pdd, position_mm=pdd.position_mm / 10)], fields_mm=LARGE)


def test_a_doubt_about_an_input_is_passed_on():
    pdd, crossline, inline = reference_scans()
    tilted = replace(crossline, dose=crossline.dose * (1 + crossline.position_mm / 5000))
    prediction = predict_scans([pdd, tilted, inline], fields_mm=LARGE)
    assert [curve.validated for curve in prediction.curves] == [True, False, True]
    assert "Tilted scan" in prediction.notes[-1]


def test_a_faulty_input_is_left_out_or_refused():
    pdd, *profiles = reference_scans()
    faulty = replace(reference_scans("15")[0], energy_mv=6.0)
    prediction = predict_scans([faulty, *profiles], fields_mm=LARGE)
    assert [curve.scan.kind for curve in prediction.curves] == ["profile", "profile"]
    assert prediction.left_out[0][0] is faulty
    with pytest.raises(InputError, match="Wrong energy"):
        predict_scans([faulty], fields_mm=LARGE)
    with pytest.raises(InputError, match="Choose one energy"):
        predict_scans([pdd, *reference_scans("10")], fields_mm=LARGE)


@pytest.mark.parametrize(
    "wanted",
    [
        {"fields_mm": [(20, 20)]},
        {"fields_mm": [(100, 410)]},
        {"fields_mm": []},
        {"fields_mm": LARGE, "ssd_mm": 90},
        {"fields_mm": LARGE, "depths_mm": [float("nan")]},
    ],
)
def test_set_ups_out_of_range_are_refused(wanted):
    with pytest.raises(InputError):
        predict_scans(reference_scans(), **wanted)


def test_exports_stay_marked_as_predicted():
    prediction = predict_scans(reference_scans(), fields_mm=LARGE)
    for file in read_files([("a.asc", prediction.as_w2cad()), ("b.csv", prediction.as_csv())]):
        assert [scan.source for scan in file.scans] == ["predicted"] * 3
        assert file.scans[0].dose == pytest.approx(prediction.curves[0].scan.dose, abs=0.051)
        with pytest.raises(InputError, match="predicted, not measured"):
            predict_scans(file.scans, fields_mm=LARGE)
