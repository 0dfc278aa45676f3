"""Dose-volume goals to type into a planning system, from a predicted dose."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rtqa.analysis.goals import Goal, Metric
from rtqa.analysis.objectives import DvhPoints, is_coverage
from rtqa.networks.dose.export import Basis
from rtqa.networks.dose.review import HeldOutError
from rtqa.networks.dose.scope import DvhErrors
from rtqa.spreadsheets import csv_bytes

_STEP_GY = 0.1
_LEAST_SHARE = 0.02  # of the prescription: scatter and leakage reach where no dose is predicted
_WHAT_THEY_ARE = "These goals say what a plan is expected to reach. They are not clinical limits."
_LARGEST_BYTES = 1_000_000
_HEADINGS = ("Structure", "Role", "Goal", "Predicted (Gy)", "Margin (Gy)")


@dataclass(frozen=True, kw_only=True)
class PlanningGoal:
    structure: str
    goal: Goal
    predicted_gy: float
    margin_gy: float | None  # by which the goal is looser than that; None without held-out errors

    def cells(self) -> list[Any]:
        margin = "" if self.margin_gy is None else round(self.margin_gy, 2)
        return [self.structure, self.goal.role, str(self.goal), round(self.predicted_gy, 2), margin]


@dataclass(frozen=True)
class PlanningGoals:
    goals: Sequence[PlanningGoal]
    notes: Sequence[str]  # where they come from, and what the margin is

    def to_json(self) -> dict[str, Any]:
        rows = [
            {
                "structure": each.structure,
                "role": each.goal.role,
                "goal": str(each.goal),
                "predicted_gy": each.predicted_gy,
                "margin_gy": each.margin_gy,
            }
            for each in self.goals
        ]
        return {"goals": rows, "notes": list(self.notes)}

    def to_csv(self) -> bytes:
        goals, notes = (each.cells() for each in self.goals), ([note] for note in self.notes)
        return csv_bytes([_HEADINGS, *goals, [], *notes])

    def to_text(self) -> str:
        lines = [f"{each.structure}: {each.goal}" for each in self.goals]
        return "\n".join([*lines, "", *self.notes, ""])


def planning_goals(
    points: DvhPoints,
    basis: Basis,
    errors: DvhErrors,
    priorities: Mapping[str, float] | None = None,
) -> PlanningGoals:
    """Each allows for the model's held-out bias and one standard deviation; its variation, two."""
    goals = [
        _goal(role, metric, gy, basis, HeldOutError.of(errors, role, metric, basis))
        for role, doses_gy in points.items()
        for metric, gy in doses_gy.items()
        if gy is not None
    ]
    notes = [*basis.provenance(priorities), _WHAT_THEY_ARE]
    if any(each.margin_gy is not None for each in goals):
        notes.append(
            "Each goal is the prediction less the model's bias on held-out patients, loosened by "
            "one standard deviation of its error; the limit in brackets, by two. No goal is "
            "tighter than the prediction, or asks a target for more than its prescription. "
            "A good plan can still miss up to about one goal in six."
        )
        notes += ["The margins may be too small for this patient."] * bool(basis.errors_doubt)
    if bare := dict.fromkeys(each.structure for each in goals if each.margin_gy is None):
        notes.append(f"No margin is added for {', '.join(bare)}: the model's error is unknown.")
    if lacking := [basis.structures[role] for role, gy in points.items() if None in gy.values()]:
        notes.append(f"There is no goal for {', '.join(lacking)}: the dose does not cover it.")
    return PlanningGoals(goals, notes)


def is_goals_file(path: Path) -> bool:
    return path.stat().st_size < _LARGEST_BYTES and _WHAT_THEY_ARE.encode() in path.read_bytes()


def _goal(
    role: str, metric: str, predicted_gy: float, basis: Basis, error: HeldOutError | None
) -> PlanningGoal:
    looser = -1 if is_coverage(metric) else 1

    def limit_gy(sds: int) -> float:
        margin_gy = max(sds * error.sd_gy - looser * error.bias_gy, 0) if error else 0
        gy = max(predicted_gy + looser * margin_gy, _LEAST_SHARE * basis.highest_gy * looser)
        # Rounded to the loose side, unless it is all but round already.
        gy = round(looser * math.ceil(looser * gy / _STEP_GY - 0.05) * _STEP_GY, 1)
        return min(max(gy, 0), basis.prescriptions_gy[role]) if looser < 0 else gy

    goal = Goal(
        role=role,
        metric=Metric.parse(metric if metric == "mean" else f"{metric}%"),
        comparison=">=" if looser < 0 else "<=",
        limit=limit_gy(1),
        unit="Gy",
        variation=None if limit_gy(2) == limit_gy(1) else limit_gy(2),
    )
    return PlanningGoal(
        structure=basis.structures[role],
        goal=goal,
        predicted_gy=predicted_gy,
        margin_gy=looser * (goal.limit - predicted_gy) if error else None,
    )
