"""Whether a DVH meets a goal."""

import math
import operator
from dataclasses import dataclass

from rtqa.analysis.dvh import Dvh
from rtqa.analysis.goals.notation import Goal, Metric
from rtqa.analysis.verdicts import Verdict

_HOLDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True, kw_only=True)
class GoalResult:
    goal: Goal
    verdict: Verdict
    structure: str | None = None
    value: float | None = None  # in the goal's unit; None unless it is known exactly
    reason: str | None = None

    @property
    def value_text(self) -> str:
        return "" if self.value is None else self.goal.with_unit(f"{self.value:.2f}")


def evaluate_goal(goal: Goal, dvh: Dvh | None, prescription_gy: float | None = None) -> GoalResult:
    """A partly covered structure gets a verdict only if no dose to the rest could change it."""
    name = dvh.name if dvh else None

    def not_checked(reason: str) -> GoalResult:
        return GoalResult(goal=goal, verdict=Verdict.NOT_CHECKED, structure=name, reason=reason)

    if dvh is None:
        return not_checked(f"No structure is confirmed as {goal.role}.")
    if not dvh.volume_cc:
        return not_checked(f"{name} has no volume.")
    if goal.needs_prescription and not prescription_gy:
        return not_checked("The goal is relative to the prescription, and none is given.")
    if goal.metric.at_unit == "cc" and (goal.metric.at or 0) > dvh.volume_cc * (1 + 1e-9):
        return not_checked(f"{name} is only {dvh.volume_cc:.3g} cm³, so it has no {goal.metric}.")
    if not dvh.covered_cc and goal.metric.kind != "Volume":
        return not_checked(f"The dose grid does not cover {name}.")

    gy_per = {"Gy": 1.0, "cGy": 0.01, "%": (prescription_gy or 0) / 100}
    if goal.metric.is_dose:
        bounds, scale = _dose_bounds_gy(goal.metric, dvh), gy_per[goal.unit]
    else:
        bounds = _volume_bounds_cc(goal.metric, dvh, gy_per)
        scale = dvh.volume_cc / 100 if goal.unit == "%" else 1.0
    # Six figures is all that single-precision doses hold; more would decide ties by noise.
    low, high = (float(f"{bound / scale:.6g}") for bound in bounds)
    verdict = _verdict(goal, low)
    if low == high:
        return GoalResult(goal=goal, verdict=verdict, structure=name, value=low)
    least, most = goal.with_unit(f"{low:.2f}"), goal.with_unit(f"{high:.2f}")
    reason = (
        f"The dose grid does not cover {100 * dvh.uncovered_cc / dvh.volume_cc:.3g}% of {name}, so "
        f"{goal.metric} is {f'at least {least}' if high == math.inf else f'{least} to {most}'}."
    )
    if verdict != _verdict(goal, high):
        return not_checked(reason)
    return GoalResult(goal=goal, verdict=verdict, structure=name, reason=reason)


def _verdict(goal: Goal, value: float) -> Verdict:
    holds = _HOLDS[goal.comparison]
    if holds(value, goal.limit):
        return Verdict.PASS
    acceptable = goal.variation is not None and holds(value, goal.variation)
    return Verdict.WARN if acceptable else Verdict.FAIL


def _dose_bounds_gy(metric: Metric, dvh: Dvh) -> tuple[float, float]:
    """With the uncovered part given no dose, and given any dose at all."""
    if metric.kind == "Mean":
        low_gy = (dvh.mean_gy or 0) * dvh.covered_cc / dvh.volume_cc
        return low_gy, math.inf if dvh.uncovered_cc else low_gy
    hottest_cc = dvh.volume_cc if metric.kind == "Min" else metric.at or 0
    if metric.at_unit == "%":
        hottest_cc *= dvh.volume_cc / 100
    low_gy = dvh.dose_to_cc(hottest_cc) or 0
    if dvh.uncovered_cc and hottest_cc <= dvh.uncovered_cc:
        return low_gy, math.inf
    return low_gy, dvh.dose_to_cc(hottest_cc - dvh.uncovered_cc) or 0


def _volume_bounds_cc(metric: Metric, dvh: Dvh, gy_per: dict[str, float]) -> tuple[float, float]:
    if metric.at is None:
        return dvh.volume_cc, dvh.volume_cc
    hot_cc = dvh.cc_receiving(metric.at * gy_per[metric.at_unit]) or 0
    low_cc = hot_cc if metric.kind == "V" else dvh.covered_cc - hot_cc
    return low_cc, low_cc + dvh.uncovered_cc
