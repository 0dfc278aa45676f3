import pytest

from rtqa.analysis.verdicts import Verdict, graded, overall


@pytest.mark.parametrize(
    ("members", "verdict"),
    [
        ("pass pass", "pass"),
        ("pass not_checked", "warn"),
        ("not_checked", "not_checked"),
        ("", "not_checked"),
        ("warn fail not_checked", "fail"),
    ],
)
def test_what_was_not_checked_never_counts_as_passed(members, verdict):
    assert overall(map(Verdict, members.split())) == verdict


def test_a_deviation_of_either_sign_is_graded_and_nan_fails():
    verdicts = [graded(value, warn=1, fail=2) for value in (-1, -1.5, 2.1, float("nan"))]
    assert verdicts == ["pass", "warn", "fail", "fail"]
