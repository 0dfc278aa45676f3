from dataclasses import replace

import pytest

from rtqa.analysis.goals import Goal
from rtqa.networks.dose.export import Basis
from rtqa.networks.dose.goals import planning_goals
from rtqa.networks.dose.review import review_plan

BASIS = Basis(
    trained_on="Nobody.",
    structures={"ptv": "PTV_50", "rectum": "=Rectum"},
    prescriptions_gy={"ptv": 50},
)
PREDICTED = {"ptv": {"D98": 48.52, "D95": 50.0000001}, "rectum": {"mean": 20.02}}
ERRORS = {
    "ptv": {
        "D98": {"bias_pct": 0, "sd_pct": 1, "patients": 1000},
        "D95": {"bias_pct": 0, "sd_pct": 0, "patients": 1000},
    },
    "rectum": {"mean": {"bias_pct": -2, "sd_pct": 4, "patients": 1000}},
}


def reviewed(*, d98=48.5, d95=50.0, mean=21.0, errors=ERRORS, basis=BASIS):
    return review_plan(
        {"ptv": {"D98": d98, "D95": d95}, "rectum": {"mean": mean}}, PREDICTED, basis, errors
    )


def test_goals_allow_for_the_bias_and_the_spread():
    found = planning_goals(PREDICTED, BASIS, ERRORS, {"ptv": 1, "rectum": 3})
    written = [str(each.goal) for each in found.goals]
    assert written == ["D98% >= 48 Gy (47.5 Gy)", "D95% >= 50 Gy", "Mean <= 23.1 Gy (25.1 Gy)"]
    assert all(Goal.parse(each.goal.role, str(each.goal)) == each.goal for each in found.goals)
    assert found.goals[2].margin_gy == pytest.approx(3.08)
    for export in (found.to_text(), found.to_csv().decode()):
        assert "trained on: Nobody." in export
        assert "ptv=1,rectum=3" in export
        assert "one standard deviation" in export
    assert "'=Rectum,rectum,Mean <= 23.1 Gy (25.1 Gy),20.02,3.08" in found.to_csv().decode()


def test_goals_without_held_out_errors_say_that_they_have_no_margin():
    found = planning_goals({"ptv": {"D95": 52.0}, "rectum": {"mean": 20.02}}, BASIS, {})
    assert [str(each.goal) for each in found.goals] == ["D95% >= 50 Gy", "Mean <= 20.1 Gy"]
    assert "No margin is added for PTV_50, =Rectum" in found.to_text()


def test_an_ordinary_or_a_better_plan_passes():
    assert reviewed(d95=49.9).verdict == reviewed(d98=49.9, mean=5).verdict == "pass"
    assert reviewed().notes == []


def test_a_hot_organ_and_a_cold_target_stand_out_worst_first():
    found = reviewed(d98=47.02, mean=31.02)
    assert [row.verdict for row in found.rows] == ["warn", "pass", "warn"]
    assert [found.rows[at].worse_by_sd for at in (0, 2)] == pytest.approx([3, 5])
    assert found.rows[2].limit_gy == pytest.approx(21.02 + 2.576 * 2, abs=0.02)
    assert found.notes[0].startswith("=Rectum mean is 31.0 Gy in the plan and 20.0 Gy")


@pytest.mark.parametrize(("patients", "verdict"), [(1000, "warn"), (6, "pass"), (4, "not_checked")])
def test_fewer_held_out_patients_prove_less(patients, verdict):
    errors = {"rectum": {"mean": {**ERRORS["rectum"]["mean"], "patients": patients}}}
    assert reviewed(mean=27, errors=errors).rows[2].verdict == verdict


def test_what_cannot_be_judged_never_passes():
    assert reviewed(errors={}).verdict == "not_checked"
    assert reviewed(basis=replace(BASIS, errors_doubt="Out of range.")).verdict == "not_checked"
    uncovered = reviewed(mean=None)
    assert (uncovered.verdict, uncovered.rows[2].verdict) == ("warn", "not_checked")
    assert uncovered.notes == ["The plan's dose does not cover all of =Rectum."]


def test_no_goal_is_tighter_than_the_prediction_or_than_scatter_allows():
    errors = {"rectum": {"mean": {"bias_pct": 10, "sd_pct": 1, "patients": 30}}}
    found = planning_goals({"rectum": {"mean": 20.0, "D50": 0.0}}, BASIS, errors)
    assert [str(each.goal) for each in found.goals] == ["Mean <= 20 Gy", "D50% <= 1 Gy"]


def test_part_of_a_course_passes_for_no_organ():
    part = {"ptv": {"D98": 1.9, "D95": 2.0, "D2": 2.1}, "rectum": {"mean": 0.8}}
    found = review_plan(part, PREDICTED, BASIS, ERRORS)
    assert [row.verdict for row in found.rows] == ["warn", "warn", "not_checked"]
    assert "part of the course" in found.rows[2].reason
