"""Definitions, known answers and refusals. All doses are synthetic."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rtqa.analysis.gamma import (
    PLAN_CRITERIA,
    GammaLimits,
    distance_to_agreement_mm,
    gamma,
    gamma_record,
)
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume

AXIS_MM = np.arange(-20.0, 21, 2.5)


def field(dose_gy, x=AXIS_MM, y=AXIS_MM, z=AXIS_MM):
    """A volume from a constant or a function of x, y and z."""
    x, y, z = (np.array(axis, dtype=float) for axis in (x, y, z))
    values = dose_gy(x, y[:, None], z[:, None, None]) if callable(dose_gy) else dose_gy
    values = np.broadcast_to(values, (z.size, y.size, x.size))
    return Volume(Grid(x_mm=x, y_mm=y, z_mm=z), np.array(values, dtype=np.float32, order="C"))


def ramp(x, y, z):
    return 10 + 0.1 * x + 0.02 * y + 0.05 * z


def compare(reference, evaluated, mask=None, **changes):
    criteria = replace(PLAN_CRITERIA, **changes)
    return gamma(reference=reference, evaluated=evaluated, criteria=criteria, mask=mask)


@pytest.mark.parametrize(("dose_pct", "expected", "pass_pct"), [(3, 0.8333, 100), (2, 1.25, 0)])
def test_uniform_dose_a_little_hot(dose_pct, expected, pass_pct):
    result = compare(field(2.0), field(2.05), dose_pct=dose_pct)
    assert_allclose(result.gamma, expected, atol=1e-4)
    assert (result.points, result.pass_pct) == (AXIS_MM.size**3, pass_pct)


@pytest.mark.parametrize("dose_gy", [0.7, 1.8, 2.0, 54.0, 70.0])
def test_points_exactly_on_the_tolerance_pass(dose_gy):
    assert compare(field(dose_gy), field(dose_gy * 1.03)).pass_pct == 100
    assert compare(field(dose_gy), field(dose_gy * 1.0301)).pass_pct == 0


@pytest.mark.parametrize("cap", [1.1, 3, 7.25])
def test_points_beyond_the_cap_fail_and_still_count(cap):
    result = compare(field(2.0), field(4.0), cap=cap)
    assert result.points == result.points_capped == result.histogram()[1][-1] == AXIS_MM.size**3
    assert result.pass_pct == 0
    assert_allclose(result.gamma, cap)


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("z_mm", [AXIS_MM, [3.3]], ids=["volume", "plane"])
def test_offset_ramp_on_an_uneven_grid_gives_the_distance_to_a_hyperplane(local, z_mm):
    uneven_mm = [-30, -22.2, -21, -7, -6.9, 0.4, 5, 19, 31]
    reference = field(ramp, z=z_mm)
    evaluated = field(lambda *at: ramp(*at) + 0.4, uneven_mm, uneven_mm, np.arange(-30, 30, 0.7))
    unit_gy = 0.03 * (reference.values_zyx if local else reference.values_zyx.max())
    expected = 0.4 / np.hypot(unit_gy, 2 * np.linalg.norm([0.1, 0.02, 0.05]))
    assert_allclose(compare(reference, evaluated, local=local).gamma, expected, atol=1.1e-3)


def test_planes_apart_are_that_far_from_agreeing():
    result = compare(field(2.0, y=[0]), field(2.0, y=[1.5]))
    assert_allclose(result.gamma, 0.75)
    assert result.points_outside == result.points


def test_reference_points_outside_the_evaluated_dose_are_counted_and_reported():
    result = compare(field(2.0), field(2.0, x=AXIS_MM[AXIS_MM <= 0]))
    assert_allclose(result.gamma[0, 0], np.clip(AXIS_MM / 2, 0, 3))
    assert result.points == AXIS_MM.size**3
    assert result.points_outside == result.points - result.points_passed == 8 * AXIS_MM.size**2


@pytest.mark.parametrize("apart_mm", [-500, 500])
def test_doses_that_do_not_overlap_fail_everywhere(apart_mm):
    result = compare(field(2.0), field(2.0, z=AXIS_MM + apart_mm))
    assert result.points_outside == result.points_capped == result.points == AXIS_MM.size**3


def test_a_given_normalisation_sets_both_tolerance_and_cutoff():
    steps = field(lambda x, y, z: np.where(x < 0, 0.3, 2.0))
    hot = Volume(steps.grid, steps.values_zyx + np.float32(0.06))
    assert compare(steps, hot).points == steps.values_zyx.size
    result = compare(steps, hot, normalisation_dose=4)
    assert_array_equal(np.isnan(result.gamma), steps.values_zyx < 0.4)
    assert_allclose(result.gamma[..., -1], 0.5)


def test_a_structure_keeps_the_whole_dose_normalisation_and_search():
    reference, evaluated = field(ramp), field(lambda *at: 1.045 * ramp(*at))
    mask = (reference.values_zyx > 9) & (reference.values_zyx < 11)
    whole, alone = compare(reference, evaluated), compare(reference, evaluated, mask)
    assert_array_equal(np.isfinite(alone.gamma), mask)
    assert_allclose(whole.within(mask).gamma, alone.gamma, atol=1.1e-3)
    assert 0 < whole.within(mask).pass_pct == alone.pass_pct < 100


def test_a_structure_with_no_points_has_no_pass_rate():
    result = compare(field(2.0), field(2.0))
    record = gamma_record(result.within(np.zeros(result.shape, dtype=bool)))
    assert (record["points"], record["pass_pct"], record["mean_gamma"]) == (0, None, None)
    assert GammaLimits().verdict(record["pass_pct"]) == "not_checked"


def test_record_holds_figures_and_a_histogram_that_splits_at_one():
    position_mm = np.arange(6.0) * 1000
    reference = position_mm, np.full(6, 100.0)
    evaluated = position_mm, np.array([100, 101.5, 103, 103.15, 106, 150])
    record = json.loads(json.dumps(gamma_record(compare(reference, evaluated, distance_mm=0.01))))
    counts = record["histogram"]["points"]
    assert_array_equal(np.flatnonzero(counts), [0, 4, 9, 10, 19, 29])
    assert sum(counts[:10]) == record["points_passed"] == 3
    assert (record["pass_pct"], record["max_gamma"], record["median_gamma"]) == (50, 3, 1.025)
    assert record["mean_gamma"] == pytest.approx(7.55 / 6, abs=1e-4)


@pytest.mark.parametrize(
    ("pass_pct", "verdict"), [(95, "pass"), (94.99, "warn"), (90, "warn"), (89.99, "fail")]
)
def test_limits_on_the_pass_rate(pass_pct, verdict):
    assert GammaLimits().verdict(pass_pct) == verdict


def test_distance_to_agreement_of_a_shifted_edge():
    reference = AXIS_MM[4:-4], 50 + AXIS_MM[4:-4]
    for shift_mm, expected_mm in ((1.3, 1.3), (14, 10)):
        evaluated = AXIS_MM + shift_mm, 50 + AXIS_MM
        apart_mm = distance_to_agreement_mm(reference=reference, evaluated=evaluated)
        assert_allclose(apart_mm, expected_mm, atol=1e-6)


def test_a_curve_may_dip_below_zero():
    curve = np.arange(3.0), np.array([-4.0, 50, 100])
    assert_array_equal(compare(curve, curve).gamma, [np.nan, 0, 0])


def test_curves_do_not_load_numba():
    script = (
        "import sys, numpy as np; from rtqa.analysis.gamma import gamma, PLAN_CRITERIA;"
        "curve = np.arange(3.0), np.ones(3);"
        "gamma(reference=curve, evaluated=curve, criteria=PLAN_CRITERIA);"
        "print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"dose_pct": 0}, "dose criterion"),
        ({"dose_pct": np.nan}, "dose criterion"),
        ({"distance_mm": -2}, "distance criterion"),
        ({"cutoff_pct": 100}, "cut-off must"),
        ({"normalisation_dose": 0}, "normalisation dose"),
        ({"normalisation_dose": 200}, "above the cut-off, 10% of 200"),
        ({"cap": 1}, "cap on gamma"),
        ({"mask": np.zeros((17, 17, 17), dtype=bool)}, "in the structure is above"),
        ({"mask": np.ones((17, 17), dtype=bool)}, "mask must"),
        ({"reference": field(0.0)}, "nowhere above zero"),
        ({"reference": field(lambda x, y, z: np.where(x, 2, np.nan))}, "reference .* not numbers"),
        ({"evaluated": field(lambda x, y, z: np.where(x, 2, np.inf))}, "evaluated .* not numbers"),
        ({"evaluated": field(lambda x, y, z: x)}, "not a difference"),
        ({"evaluated": field(2.0, x=AXIS_MM[::-1])}, "ascending"),
        ({"evaluated": field(2.0, x=[])}, "one value at each"),
        ({"evaluated": (AXIS_MM, AXIS_MM)}, "curve has no place"),
    ],
)
def test_refusals(change, words):
    with pytest.raises(InputError, match=words):
        compare(**{"reference": field(2.0), "evaluated": field(2.0)} | change)
