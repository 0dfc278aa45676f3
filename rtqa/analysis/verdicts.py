"""The four outcomes of a check."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    PASS = "pass"
    WARN = "warn"
    FAIL = "fail"
    NOT_CHECKED = "not_checked"


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on a group. It passes only if every member was checked and passed."""
    seen = set(verdicts)
    if Verdict.FAIL in seen:
        return Verdict.FAIL
    if seen <= {Verdict.NOT_CHECKED}:
        return Verdict.NOT_CHECKED
    return Verdict.PASS if seen == {Verdict.PASS} else Verdict.WARN


def graded(deviation: float, *, warn: float, fail: float) -> Verdict:
    """Grade a deviation of either sign against a tolerance and an action level."""
    if abs(deviation) <= warn:
        return Verdict.PASS
    return Verdict.WARN if abs(deviation) <= fail else Verdict.FAIL
