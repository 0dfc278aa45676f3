"""What the report of a plan against its prediction says."""

from collections.abc import Mapping
from typing import Any

from apps.doseprediction.models import REPORT_KIND, Plan, Prediction
from apps.reports.charts import PALETTE, Chart, Panel, Series
from apps.reports.document import Column, Document, Section, Table
from rtqa.analysis.verdicts import Verdict
from rtqa.networks.dose.review import ONE_IN, PlanReview

MEANING = (
    "A prediction is not a plan, and this is not a dose check. It says what the plans that the "
    "model learnt from would give this patient, and may flag a plan for a second look."
)


def review_document(prediction: Prediction, predicted: Plan, review: PlanReview) -> Document:
    basis, planned = prediction.basis, prediction.planned or {}
    doses = (f"{basis.structures[role]} {gy:g} Gy" for role, gy in basis.prescriptions_gy.items())
    figures = ("Plan (Gy)", "Predicted (Gy)", "Flagged past (Gy)", "Worse by (SD)")
    rows = [
        [
            f"{row.structure} {row.metric}",
            row.verdict,
            *(row.planned_gy, row.predicted_gy, row.limit_gy, row.worse_by_sd),
        ]
        for row in review.rows
    ]
    sections = [_dvh_section(planned, predicted.figures)]
    if prediction.protocol:
        sections.append(_goals_section(prediction.protocol["name"], planned, predicted.figures))
    if basis.notes:
        sections.append(Section(title="What was assumed", text=basis.notes))
    return Document(
        title=f"{REPORT_KIND}, case {prediction.case_id}",
        verdict=review.verdict,
        summary=_summary(review),
        notices=[MEANING, *basis.warnings],
        facts={
            "Prescription": ", ".join(doses),
            "Structures": ", ".join(f"{role}: {name}" for role, name in basis.structures.items()),
            "Limits": "From the model's errors on held-out patients. If those are normal, one "
            f"ordinary plan in {ONE_IN} is flagged for any one figure.",
        },
        tests=Table(columns=["Figure", "Verdict", *(Column(f, 1) for f in figures)], rows=rows),
        sections=sections,
        results=review.to_json() | {"rmse_pct": planned["rmse_pct"]},
    )


def rmse_sentence(figures: Mapping[str, Any]) -> str:
    if figures["rmse_pct"] is None:
        return "The two doses do not overlap."
    part = f" The dose's grid covers {figures['covered_pct']:.0f}% of that."
    return (
        f"The doses differ by {figures['rmse_pct']:.1f}% of the prescription (RMSE "
        "inside the body, on the slices that hold a structure)."
    ) + part * (figures["covered_pct"] < 99.5)


def _summary(review: PlanReview) -> str:
    flagged = [row for row in review.rows if row.verdict == Verdict.WARN]
    judged = [row for row in review.rows if row.verdict != Verdict.NOT_CHECKED]
    unjudged = dict.fromkeys(row.reason for row in review.rows if row not in judged)
    if flagged:
        names = ", ".join(dict.fromkeys(row.structure for row in flagged))
        found = f"The plan is worse than predicted for {names}. {review.notes[0]}"
    elif judged:
        found = f"None of {len(judged)} figures is worse than the model's error can explain."
    else:
        found = "The plan was not judged."
    return " ".join([found, *unjudged])


def _dvh_section(planned: Mapping[str, Any], predicted: Mapping[str, Any]) -> Section:
    pairs = list(zip(planned["structures"], predicted["structures"], strict=True))
    charts = [
        Chart(
            x_label="Dose (Gy)",
            main=Panel(y_label="Volume (%)", series=_curves(pairs[first : first + len(PALETTE)])),
            tall=True,
        )
        for first in range(0, len(pairs), len(PALETTE))
    ]
    text = ["The plan's curves are solid, and the predicted ones dashed.", rmse_sentence(planned)]
    return Section(title="Dose-volume histograms", text=text, charts=charts)


def _curves(pairs: list[tuple[Any, Any]]) -> list[Series]:
    return [
        Series(
            name=f"{dvh['name']}, {whose}",
            x=dvh["curve"]["dose_gy"],
            y=dvh["curve"]["volume_pct"],
            style="line" if whose == "plan" else "dashed",
            colour=colour,
        )
        for colour, pair in enumerate(pairs)
        for whose, dvh in zip(("plan", "predicted"), pair, strict=True)
    ]


def _goals_section(name: str, planned: Mapping[str, Any], predicted: Mapping[str, Any]) -> Section:
    rows = [
        [
            own["structure"] or own["role"],
            own["goal"],
            *(own["value"], Verdict(own["verdict"]), other["value"], Verdict(other["verdict"])),
            own["reason"] or other["reason"] or "",
        ]
        for own, other in zip(planned["goals"], predicted["goals"], strict=True)
    ]
    columns: list[str | Column] = ["Structure", "Goal", Column("Plan", 1), "In the plan"]
    columns += [Column("Predicted", 1), "In the prediction", "Note"]
    return Section(
        title=f"Goals of {name}",
        text=["These do not count towards the verdict."],
        tables=[Table(columns=columns, rows=rows)],
    )
