"""Differences and profiles of synthetic doses."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rtqa.analysis import comparison
from rtqa.errors import InputError
from tests.analysis.test_gamma import AXIS_MM, field, ramp

LABEL = comparison.DoseLabel(
    uid="1.1",
    patient_id="SYNTHETIC",
    frame_of_reference_uid="1.2",
    summation_type="PLAN",
    dose_type="PHYSICAL",
)


def summary(reference, evaluated, **options):
    apart = comparison.difference(reference=reference, evaluated=evaluated)
    found = comparison.summarise_difference(reference=reference, difference=apart, **options)
    return json.loads(json.dumps(comparison.difference_record(found), allow_nan=False))


def test_difference_is_evaluated_minus_reference_on_the_reference_grid():
    evaluated = field(lambda *at: ramp(*at) + 0.25, x=[-33, -7, 1], y=[-40, 3, 40])
    apart = comparison.difference(reference=field(ramp), evaluated=evaluated)
    assert_allclose(apart.values_zyx[3, 5], np.where(AXIS_MM <= 1, 0.25, np.nan), atol=1e-5)


def test_summary_counts_uncovered_points_as_out_of_tolerance():
    found = summary(field(2.0), field(2.06, x=AXIS_MM[AXIS_MM <= 0]))
    assert (found["points"], found["points_outside"]) == (17**3, 8 * 17**2)
    assert found["within_tolerance_pct"] == pytest.approx(100 * 9 / 17)
    assert found["mean_gy"] == found["rms_gy"] == found["lowest_gy"] == 0.06


def test_summary_finds_a_cold_spot_and_dose_added_below_the_cutoff():
    reference = field(lambda x, y, z: np.where(x < 0, 0.1, 2.0))
    evaluated = replace(reference, values_zyx=reference.values_zyx.copy())
    evaluated.values_zyx[1, 2, 12] -= 0.5
    evaluated.values_zyx[1, 2, 0] += 1.5
    found = summary(reference, evaluated)
    assert (found["lowest_gy"], found["highest_gy"]) == (-0.5, 0)
    assert found["largest_at_xyz_mm"] == [10, -15, -17.5]
    assert found["highest_below_cutoff_gy"] == 1.5
    inside = summary(reference, evaluated, mask=evaluated.values_zyx == 2)
    assert (inside["mean_absolute_gy"], inside["highest_below_cutoff_gy"]) == (0, None)


def test_doses_that_do_not_overlap_have_no_figures():
    found = summary(field(2.0), field(2.0, z=AXIS_MM + 100))
    assert (found["points_outside"], found["mean_gy"]) == (found["points"], None)


def test_profiles_run_through_both_doses_and_stop_at_their_edges():
    profiles = comparison.line_profiles(
        reference=field(ramp),
        evaluated=field(2.0, x=[-20, 0]),
        start_xyz_mm=(-15, 4, -20),
        end_xyz_mm=(15, 4, 20),
    )
    assert_allclose(profiles.distance_mm[[0, 1, -1]], [0, 0.5, 50])
    assert_allclose(profiles.reference_gy, ramp(*profiles.points_xyz_mm.T), atol=1e-5)
    assert comparison.profiles_record(profiles)["evaluated_gy"] == [2] * 51 + [None] * 50


@pytest.mark.parametrize("end", [(0, 0, 0), (1, 2), (0, np.nan, 1), (1e9, 0, 0)])
def test_a_profile_needs_two_sensible_ends(end):
    with pytest.raises(InputError, match="profile"):
        comparison.line_profiles(
            reference=field(2.0), evaluated=field(2.0), start_xyz_mm=(0, 0, 0), end_xyz_mm=end
        )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"patient_id": "OTHER"}, "different patient IDs"),
        ({"frame_of_reference_uid": "1.3"}, "no frame of reference"),
        ({"summation_type": "BEAM", "beam_numbers": (2,)}, "PLAN, physical against BEAM (2)"),
        ({"dose_type": "EFFECTIVE"}, "against PLAN, effective"),
        ({"uid": "1.1"}, "against itself"),
    ],
)
def test_doubts(change, words):
    other = replace(LABEL, uid="1.9")
    assert comparison.doubts(LABEL, other) == []
    (doubt,) = comparison.doubts(LABEL, replace(other, **change))
    assert words in doubt
