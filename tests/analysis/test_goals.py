import json

import pytest

from rtqa.analysis.dvh import compute_dvh
from rtqa.analysis.goals import Goal, evaluate_goal
from rtqa.analysis.protocols import Protocol, evaluate_protocol, example_protocols
from rtqa.analysis.roles import ROLES
from rtqa.errors import InputError
from tests.geometry.shapes import cube, drawn, field


def dvh_of(structure):
    return compute_dvh(structure, field(lambda x, y, z: 50 + x))


def judged(text, structure, prescription_gy=50):
    return evaluate_goal(Goal.parse("PTV", text), structure and dvh_of(structure), prescription_gy)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("D95% >= 95%", "D95% >= 95%"),
        ("v20gy<30 %", "V20Gy < 30%"),
        ("D.03 cm3 ≤ 4500cGy", "D0.03cc <= 4500 cGy"),
        ("Dmean < 26 Gy (acceptable variation < 30)", "Mean < 26 Gy (30 Gy)"),
        ("Dmax<107%", "Max < 107%"),
        ("V2000cGy[cc] < 10", "V2000cGy < 10 cc"),
        ("CV15Gy > 700 ml", "CV15Gy > 700 cc"),
    ],
)
def test_goals_are_read_and_printed(written, printed):
    goal = Goal.parse("PTV", written)
    assert (str(goal), Goal.parse("PTV", printed)) == (printed, goal)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("V20 < 30%", "V20Gy"),
        ("D2 < 30 Gy", "D2cc"),
        ("Mean < 26", "one unit"),
        ("V20Gy < 30 Gy", "cc or %"),
        ("Mean < 26 Gy (3000 cGy)", "one unit"),
        ("Mean < 26 Gy (20 Gy)", "looser"),
        ("D105% > 50 Gy", "whole structure"),
        ("V20Gy < 130%", "whole structure"),
        ("Max < 4,500 cGy", "not a goal"),
        ("Max < 4 5 Gy", "space"),
        ("EUD < 20 Gy", "not a DVH figure"),
    ],
)
def test_unclear_goals_are_refused(text, why):
    with pytest.raises(InputError, match=why):
        Goal.parse("PTV", text)


@pytest.mark.parametrize(
    ("text", "value", "verdict"),
    [
        ("D95% >= 80%", 82, "pass"),
        ("D95% >= 95% (80%)", 82, "warn"),
        ("D2cc <= 5000 cGy (5400 cGy)", 5500, "fail"),
        ("V110% < 3 cc", 2, "pass"),
        ("V4500cGy > 80%", 75, "fail"),
        ("CV45Gy > 1 cc", 2, "pass"),
        ("Mean <= 50 Gy", 50, "pass"),
        ("Mean < 50 Gy", 50, "fail"),
        ("Min > 39 Gy", 40, "pass"),
        ("Max < 115%", 120, "fail"),
        ("Volume < 10 cc", 8, "pass"),
    ],
)
def test_goals_on_a_cube_from_40_to_60_gy(text, value, verdict):
    result = judged(text, cube(20))
    assert (result.value, result.verdict) == (pytest.approx(value), verdict)


@pytest.mark.parametrize(
    ("text", "structure", "reason"),
    [
        ("Max < 1 Gy", None, "No structure is confirmed as PTV"),
        ("Max < 1 Gy", drawn({}), "no volume"),
        ("Max < 110%", cube(20), "prescription"),
        ("V95% > 1 cc", cube(20), "prescription"),
        ("D10cc < 1 Gy", cube(20), "only 8 cm³"),
        ("Max < 1 Gy", cube(20, (90, 0, 0)), "does not cover"),
    ],
)
def test_what_cannot_be_checked_says_why(text, structure, reason):
    result = judged(text, structure, None)
    assert (result.verdict, result.value) == ("not_checked", None)
    assert reason in result.reason


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Max < 200 Gy", "not_checked"),
        ("Max < 95 Gy", "fail"),
        ("Mean < 200 Gy", "not_checked"),
        ("Mean > 90 Gy", "not_checked"),
        ("Min > 80 Gy", "not_checked"),
        ("Min > 95 Gy", "fail"),
        ("D95% > 80 Gy", "not_checked"),
        ("D25% > 94 Gy", "pass"),
        ("V95Gy < 30%", "not_checked"),
        ("V95Gy < 80%", "pass"),
        ("V95Gy < 20%", "fail"),
    ],
)
def test_half_covered_cube_is_judged_only_where_the_rest_cannot_matter(text, verdict):
    result = judged(text, cube(20, (50, 0, 0)))
    assert (result.verdict, result.value) == (verdict, None)
    assert "does not cover 50%" in result.reason


@pytest.mark.parametrize("protocol", example_protocols().values(), ids=list(example_protocols()))
def test_examples_are_labelled_and_survive_json(protocol):
    assert Protocol.from_dict(json.loads(json.dumps(protocol.to_dict()))) == protocol
    assert protocol.name.startswith("Example")
    assert set(protocol.roles) <= set(ROLES)


@pytest.mark.parametrize(
    "change", [{"name": " "}, {"goals": []}, {"goals": ["Max"]}, {"fractions": 0}, {"fraction": 5}]
)
def test_malformed_protocols_are_refused(change):
    with pytest.raises(InputError):
        Protocol.from_dict(example_protocols()["lung"].to_dict() | change)


def test_protocol_is_not_applied_to_another_schedule():
    lung, dvhs = example_protocols()["lung"], {"Heart": dvh_of(cube(20))}
    assert "fail" in {each.verdict for each in evaluate_protocol(lung, dvhs, fractions=30)}
    assert {each.verdict for each in evaluate_protocol(lung, dvhs, fractions=5)} == {"not_checked"}
