"""An optimised plan's report."""

from dataclasses import replace
from typing import Any

from apps.dosecheck.reporting.complexity import complexity_section
from apps.dosecheck.reporting.made_with import approved_in_words
from apps.optimisation.charts import history_chart
from apps.optimisation.models import Optimisation
from apps.optimisation.structures import LABELS
from apps.patients import presenting
from apps.patients.analysing import CURVE_POINTS
from apps.patients.report import dvh_charts
from apps.reports.document import Column, Document, Section, Table
from rtqa.analysis.dvh_records import dvh_record
from rtqa.analysis.verdicts import Verdict, overall
from rtqa.dicom.plans import plan_record
from rtqa.planning.outcome import Outcome

NOT_FOR_TREATMENT = (
    "The plan is UNAPPROVED input for a planning system, and is not for treatment. rtqa both "
    "optimised it and calculated its dose, so nothing here is an independent check."
)
SYNTHETIC = "The patient is synthetic, so this is no claim about real ones."
DEMO_MODEL = "The demo beam model (6 MV, Agility MLC), which describes no clinical machine"


def document_of(asked: Optimisation, outcome: Outcome) -> Document:
    record, plan = outcome.record(), plan_record(outcome.result.plan)
    dvhs = [
        {"role": role, **dvh_record(dvh, curve_points=CURVE_POINTS)}
        for role, dvh in outcome.result.dvhs.items()
    ]
    verdicts = [each.verdict for each in outcome.constraints]
    verdicts += [Verdict.FAIL] * bool(outcome.complexity.breaches)
    verdicts += [Verdict.WARN] * bool(outcome.cautions)
    return Document(
        title=f"Optimised plan {asked.pk} of case {asked.case_id}",
        verdict=overall(verdicts),
        summary=_summary(outcome),
        notices=[*[SYNTHETIC] * asked.case.is_synthetic, NOT_FOR_TREATMENT, *outcome.cautions],
        facts=_facts(asked, outcome, plan),
        tests=_figures_table(asked, outcome),
        sections=[
            Section(
                title="Dose-volume histograms",
                text=[note for dvh in dvhs for note in dvh["notes"]],
                charts=list(dvh_charts(dvhs)),
                tables=[presenting.statistics_table(dvhs)],
            ),
            _history_section(asked, outcome),
            Section(title="Beams", text=outcome.notes, tables=[presenting.beams_table(plan)]),
            replace(complexity_section(record["complexity"]), folded=True),
        ],
        results=record | {"structures": dvhs} | _inputs(asked, outcome),
    )


def _summary(outcome: Outcome) -> str:
    met = sum(each.verdict == Verdict.PASS for each in outcome.constraints)
    limits = "breaks" if outcome.complexity.breaches else "keeps within"
    return (
        f"The plan meets {met} of the protocol's {len(outcome.constraints)} fixed constraints, "
        f"and {limits} the MLC's usual limits, with {outcome.complexity.mu:.0f} MU a fraction."
        + " See the cautions below." * bool(outcome.cautions)
        + " Your own clinical goals are not judged."
    )


def _figures_table(asked: Optimisation, outcome: Outcome) -> Table:
    def doses(pct: float | None) -> list[float | None]:
        return [pct, None if pct is None else pct * asked.prescription_gy / 100]

    traded: list[list[Any]] = [
        [outcome.labels[role], f"Priority {asked.priorities[role]:.3g}", *doses(pct), None]
        for role, pct in outcome.objectives_pct.items()
    ]
    fixed: list[list[Any]] = [
        [
            f"{each.structure} {each.goal.metric}",
            f"Fixed: below {each.goal.limit:g}%. {each.reason or ''}".strip(" ."),
            *doses(each.value),
            each.verdict,
        ]
        for each in outcome.constraints
    ]
    highest: list[Any] = ["Highest dose", "", *doses(outcome.max_pct), None]
    doses_in = [Column("Of the prescription (%)", 1), Column("Dose (Gy)", 1)]
    return Table(columns=["Figure", "Aim", *doses_in, "Verdict"], rows=[*traded, *fixed, highest])


def _history_section(asked: Optimisation, outcome: Outcome) -> Section:
    history = outcome.result.history
    seconds, objective = history[-1]
    ending = "met the stopping rule" if outcome.result.converged else "ran out of iterations"
    return Section(
        title="Objective against time",
        summary=f"It {ending} after {seconds:.1f} s, with an objective of {objective:.4g}.",
        text=[
            "The time includes preparing the patient. The last value is that of the recalculated "
            "dose. The others are estimates, and rise where the dose engine corrects them. "
            "Objectives at different priorities cannot be compared."
        ],
        charts=[history_chart({asked.curve_name: history})],
    )


def _facts(asked: Optimisation, outcome: Outcome, plan: dict[str, Any]) -> dict[str, str]:
    roles, version = outcome.optimiser.anatomy.roles.items(), asked.beam_model
    calculation = dict(outcome.optimiser.prepared.facts)
    calculation["Calculated in"] = calculation.pop("Patient")
    return {
        "Protocol": asked.protocol,
        "Prescription": f"{asked.course}, to 95% of the PTV",
        "Priorities": asked.priorities_in_words,
        "Structures": "; ".join(f"{LABELS[role]}: {each.name}" for role, each in roles),
        "Started from": asked.get_start_display(),
        "Beam model": approved_in_words(version) if version else DEMO_MODEL,
        "Treatment unit": presenting.plan_facts(plan).get("Treatment unit", ""),
        **calculation,
    }


def _inputs(asked: Optimisation, outcome: Outcome) -> dict[str, Any]:
    files = asked.case.files.exclude(kind="dose").values_list("uid", "checksum")
    version = asked.beam_model
    return {
        "optimisation": asked.pk,
        "case": asked.case_id,
        "start": asked.start,
        "terms": [vars(each) for each in outcome.optimiser.protocol.terms],
        "settings": outcome.optimiser.settings.to_json(),
        "beam_model": version and {"id": version.pk, "sha256": version.checksum},
        "files": [{"uid": uid, "sha256": checksum} for uid, checksum in files],
    }
