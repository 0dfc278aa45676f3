"""A patient's plan against its prediction, so that a poor plan stands out.

A prediction is no reference: it can flag a plan for a second look, and never fails one.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from scipy.special import stdtrit

from rtqa.analysis.objectives import DvhPoints, is_coverage
from rtqa.analysis.verdicts import Verdict, overall
from rtqa.networks.dose.export import Basis
from rtqa.networks.dose.scope import DvhErrors

FEWEST_PATIENTS = 5
LEAST_SD_PCT = 0.5  # of the prescription: planning systems' DVHs differ by about this
_LEAST_D2_SHARE = 0.95  # of its prescription, in any plan's highest target
ONE_IN = 200  # of ordinary plans are flagged for any one figure, if the errors are normal


@dataclass(frozen=True, kw_only=True)
class HeldOutError:
    """Of one DVH figure, as predicted minus planned."""

    bias_gy: float
    sd_gy: float
    patients: int

    @classmethod
    def of(cls, errors: DvhErrors, role: str, metric: str, basis: Basis) -> "HeldOutError | None":
        found, gy = errors.get(role, {}).get(metric), basis.highest_gy / 100
        if not found or found["patients"] < FEWEST_PATIENTS:
            return None
        return cls(
            bias_gy=found["bias_pct"] * gy,
            sd_gy=found["sd_pct"] * gy,
            patients=int(found["patients"]),
        )

    @property
    def flagged_sd(self) -> float:
        """Student's limit for one further patient, which is wider when few were held out."""
        return float(stdtrit(self.patients - 1, 1 - 1 / ONE_IN) * (1 + 1 / self.patients) ** 0.5)


@dataclass(frozen=True, kw_only=True)
class ReviewRow:
    role: str
    structure: str
    metric: str
    planned_gy: float | None
    predicted_gy: float | None
    limit_gy: float | None = None  # past which the figure is flagged
    worse_by_sd: float | None = None  # than expected; negative if the plan is better
    verdict: Verdict = Verdict.NOT_CHECKED
    reason: str = ""


@dataclass(frozen=True)
class PlanReview:
    rows: Sequence[ReviewRow]

    @property
    def verdict(self) -> Verdict:
        return overall(row.verdict for row in self.rows)

    @property
    def notes(self) -> list[str]:
        """What was flagged, worst first, and then what was not judged."""
        ranked = sorted(self.rows, key=lambda r: (r.verdict != Verdict.WARN, -(r.worse_by_sd or 0)))
        return list(dict.fromkeys(row.reason for row in ranked if row.reason))

    def to_json(self) -> dict[str, Any]:
        rows = [asdict(row) | {"verdict": str(row.verdict)} for row in self.rows]
        return {"verdict": str(self.verdict), "rows": rows, "notes": self.notes}


def review_plan(
    planned: DvhPoints,
    predicted: DvhPoints,
    basis: Basis,
    errors: DvhErrors,
    *,
    unjudged: str = "",
    unproven: str = "",
) -> PlanReview:
    """With a reason in `unjudged`, the figures stand side by side and get no verdict.

    With one in `unproven`, a figure can be flagged, but none passes.
    """
    rows = [
        ReviewRow(
            role=role,
            structure=basis.structures[role],
            metric=metric,
            planned_gy=planned.get(role, {}).get(metric),
            predicted_gy=predicted_gy,
            reason=unjudged or basis.errors_doubt,
        )
        for role, points in predicted.items()
        for metric, predicted_gy in points.items()
    ]
    rows = [row if row.reason else _judged(row, basis, errors) for row in rows]
    if reason := unproven or _too_cold(planned, basis):
        rows = [
            replace(row, verdict=Verdict.NOT_CHECKED, reason=reason)
            if row.verdict == Verdict.PASS
            else row
            for row in rows
        ]
    return PlanReview(rows)


def _too_cold(planned: DvhPoints, basis: Basis) -> str:
    """One fraction's dose, or one phase's, would pass for every organ."""
    role = basis.highest_target
    d2_gy = planned.get(role, {}).get("D2")
    if d2_gy is None or d2_gy >= _LEAST_D2_SHARE * basis.highest_gy:
        return ""
    return (
        f"The plan's D2 of {basis.structures[role]} is only {d2_gy:.1f} Gy. It may be part of the "
        "course or have another prescription, so its lower doses prove nothing."
    )


def _judged(row: ReviewRow, basis: Basis, errors: DvhErrors) -> ReviewRow:
    if row.planned_gy is None or row.predicted_gy is None:
        whose = "plan's" if row.planned_gy is None else "predicted"
        return replace(row, reason=f"The {whose} dose does not cover all of {row.structure}.")
    if not (error := HeldOutError.of(errors, row.role, row.metric, basis)):
        what = f" for {row.role} from at least {FEWEST_PATIENTS} patients" if errors else ""
        return replace(row, reason=f"The model has no held-out errors{what} to judge by.")
    worse = -1 if is_coverage(row.metric) else 1
    expected_gy = row.predicted_gy - error.bias_gy
    sd_gy = max(error.sd_gy, LEAST_SD_PCT * basis.highest_gy / 100)
    by_sd = worse * (row.planned_gy - expected_gy) / sd_gy
    limit_gy = max(expected_gy + worse * error.flagged_sd * sd_gy, 0)
    row = replace(row, limit_gy=limit_gy, worse_by_sd=by_sd)
    if by_sd <= error.flagged_sd:
        return replace(row, verdict=Verdict.PASS)
    reason = (
        f"{row.structure} {row.metric} is {row.planned_gy:.1f} Gy in the plan and "
        f"{row.predicted_gy:.1f} Gy in the prediction: worse by {by_sd:.1f} times the model's "
        "held-out standard deviation."
    )
    return replace(row, verdict=Verdict.WARN, reason=reason)
