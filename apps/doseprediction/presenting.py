"""What the script of the planner's page reads. `static/doseprediction` is the other side."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from django.urls import reverse

from apps.accounts.models import User
from apps.doseprediction import selectors
from apps.doseprediction.figures import points_of
from apps.doseprediction.models import Plan, Prediction, Trial
from apps.doseprediction.report import rmse_sentence
from apps.jobs.models import State
from apps.optimisation.selectors import dose_map_of
from apps.optimisation.structures import label_of
from rtqa.analysis.goals import Goal
from rtqa.analysis.objectives import objective_label
from rtqa.analysis.verdicts import Verdict
from rtqa.networks.dose.goals import PlanningGoal

TO_TYPE_IN = "Goals to type in, with their margins"
PASS_MEANS = "A pass says that the plan is as good as the model's plans, not that it is acceptable."


class Page:
    def __init__(self, prediction: Prediction, user: User) -> None:
        self.prediction, self.user = prediction, user
        self.scope = selectors.scope_of(prediction.version)

    def whole(self) -> dict[str, Any]:
        prediction, names = self.prediction, self.scope.treatment.priorities
        anchors, basis = selectors.anchors_of(prediction), prediction.basis
        pins = prediction.plans.exclude(name="").exclude(file="")
        trials = Trial.objects.filter(plan__prediction=prediction).select_related("plan")
        may_optimise = bool(names) and self.user.is_planner
        why_not = selectors.why_no_optimiser(prediction) if may_optimise else ""
        labels = {role: label_of(role) for role in names}
        return {
            "prescription_gy": basis.highest_gy,
            "priorities": [
                {
                    "name": role,
                    "label": labels[role] + " homogeneity" * (role in basis.prescriptions_gy),
                    "range": self.scope.priority_range[role],
                }
                for role in names
            ],
            "objectives": [
                {"label": f"{label} {objective_label(role, basis.prescriptions_gy)}", "unit": "%"}
                for role, label in labels.items()
            ],
            "structures": prediction.structures,
            "goals": self._goal_rows(),
            "axes_mm": prediction.axes_mm,
            "anchors": [self.predicted(plan) for plan in anchors],
            "facets": selectors.surface_of(anchors).facets.tolist() if names else [],
            "pins": [self.predicted(plan) for plan in pins],
            "exact_url": self._to_plan("exact", prediction),
            "pin_url": self._to_plan("pin", prediction),
            "optimise_url": self._to_plan("optimise", prediction, may_optimise and not why_not),
            "why_no_optimiser": why_not,
            "optimisations": [
                {"priorities": self._in_order(each.plan.priorities), "url": address("trial", each)}
                for each in trials
            ],
            "case_plan": self._case_plan(),
            **self._findings(),
        }

    def answer(self, plan: Plan) -> dict[str, Any]:
        if plan.is_ready:
            return {"plan": self.predicted(plan)}
        return {"error": plan.problem} if plan.problem else {"step": "Predicting"}

    def trial_answer(self, trial: Trial) -> dict[str, Any]:
        optimisation, job = trial.optimisation, trial.job
        if trial.figures:
            plan: dict[str, Any] = self._calculated(trial.figures) | {
                "label": "Optimised",
                "priorities": self._in_order(trial.plan.priorities),
                "page_url": optimisation.get_absolute_url(),
                "layer": dose_map_of(optimisation).layer(),
                "predicted": self.predicted(trial.plan),
            }
            if (report := optimisation.result.report).verdict != Verdict.PASS:
                plan["notes"].append(report.summary)
            return {"plan": plan}
        if not (job and job.is_active):
            why = optimisation.refusal or (job and job.error) or "It was cancelled."
            return {"error": why, "job_url": job and job.get_absolute_url()}
        step = "Waiting for a worker" if job.state == State.QUEUED else job.step or "Optimising"
        return {
            "step": step,
            "progress_pct": 100 if trial.comparing else job.progress_pct,
            "job_url": optimisation.get_absolute_url(),
        }

    def predicted(self, plan: Plan) -> dict[str, Any]:
        plan.prediction = self.prediction  # saves queries
        limits_gy = [each.goal.limit for each in selectors.planning_goals_of(plan).goals]
        pinned = (
            {"label": plan.name, "unpin_url": self._to_plan("unpin", plan)} if plan.name else {}
        )
        return self._shown(plan.figures, limits_gy) | {
            "priorities": self._in_order(plan.priorities),
            "values_url": address("values", plan),
            "gy_per_step": plan.gy_per_step,
            "dose_url": self._to_plan("dose", plan),
            "goals_url": address("goals", plan),
            **pinned,
        }

    def _findings(self) -> dict[str, Any]:
        """What is flagged comes first, worst first. Why the rest is not judged is said once."""
        rows = (self.prediction.review or {}).get("rows", [])
        flagged = [row for row in rows if row["verdict"] == Verdict.WARN]
        others = [row for row in rows if row not in flagged]
        notes = [row["reason"] for row in others if row["reason"]]
        notes += [PASS_MEANS] * any(row["verdict"] == Verdict.PASS for row in rows)
        notes += [rmse_sentence(self.prediction.planned or {})] if rows else []
        return {
            "findings": [
                *sorted(flagged, key=lambda row: -row["worse_by_sd"]),
                *(row | {"reason": ""} for row in others),
            ],
            "review_notes": list(dict.fromkeys(notes)),
        }

    def _case_plan(self) -> dict[str, Any] | None:
        figures, stored = self.prediction.planned, self.prediction.planned_map
        if not (figures and stored):
            return None
        return self._calculated(figures) | {"label": "Plan", "layer": stored.layer()}

    def _calculated(self, figures: Mapping[str, Any]) -> dict[str, Any]:
        shown = self._shown(figures, [None] * len(self._to_type_in))
        return shown | {"rmse_pct": figures["rmse_pct"], "notes": [rmse_sentence(figures)]}

    def _shown(self, figures: Mapping[str, Any], limits_gy: list[Any]) -> dict[str, Any]:
        """A limit has a margin, so it has a row apart from the figure that it comes from."""
        points = points_of(figures)
        doses_gy = [
            points[role][metric]
            for role, predicted_gy in points_of(self._balanced.figures).items()
            for metric, gy in predicted_gy.items()
            if gy is not None
        ]
        return {
            "objectives": self._in_order(figures["objectives"]),
            "curves": [each["curve"] for each in figures["structures"]],
            "goals": [
                *(
                    {"value": each["value"], "verdict": each["verdict"]}
                    for each in figures["goals"]
                ),
                *({"value": gy, "verdict": None} for gy in (*doses_gy, *limits_gy)),
            ],
        }

    def _goal_rows(self) -> list[dict[str, Any]]:
        rows = []
        for judged in self._balanced.figures["goals"]:
            goal = Goal.parse(judged["role"], judged["goal"])
            structure = judged["structure"] or judged["role"]
            rows.append(
                _row(f"Goals of {(self.prediction.protocol or {})['name']}", structure, goal)
                | {"comparison": goal.comparison, "limit": goal.limit, "variation": goal.variation}
            )
        rows += [_row("DVH figures", each.structure, each.goal) for each in self._to_type_in]
        return rows + [
            _row(TO_TYPE_IN, each.structure, each.goal) | {"comparison": each.goal.comparison}
            for each in self._to_type_in
        ]

    @cached_property
    def _balanced(self) -> Plan:
        """Every plan has the rows of this one."""
        return self.prediction.plans.filter(is_anchor=True)[0]

    @cached_property
    def _to_type_in(self) -> Sequence[PlanningGoal]:
        return selectors.planning_goals_of(self._balanced).goals

    def _in_order(self, by_role: Mapping[str, float]) -> list[float]:
        return [by_role[role] for role in self.scope.treatment.priorities]

    def _to_plan(self, name: str, row: Prediction | Plan, is_offered: bool = True) -> str | None:
        """An address that needs a planner."""
        return address(name, row) if is_offered and self.user.is_planner else None


def address(name: str, row: Prediction | Plan | Trial) -> str:
    return reverse(f"doseprediction:{name}", args=[row.pk])


def _row(group: str, structure: str, goal: Goal) -> dict[str, Any]:
    return {"group": group, "structure": structure, "metric": str(goal.metric), "unit": goal.unit}
