"""What the reports of trainings and of validations share. Cases appear by number only."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from apps.beamdata.wording import counted
from apps.dosetraining.effort import STEPS, Length
from apps.dosetraining.models import Cohort, DoseMethod, Study
from apps.dosetraining.prescriptions import mixing_caution, span_in_words
from apps.dosetraining.running.reading import Material, Sample
from apps.reports.charts import Chart, Panel, Series
from apps.reports.document import Column, Section, Table
from rtqa.analysis.verdicts import Verdict
from rtqa.networks.dose.case_scores import CaseScores, one_each, reviews, structure_errors
from rtqa.networks.dose.review import FEWEST_PATIENTS
from rtqa.networks.dose.scope import DvhErrors

MEASURES = {
    "rmse_pct": "Dose RMSE (%)",
    "dose_score_gy": "Dose score (Gy)",
    "dvh_score_gy": "DVH score (Gy)",
    "pareto_rmse_pct": "Pareto RMSE (%)",
    "pareto_hausdorff_pct": "Hausdorff (%)",
    "pareto_apd_pct": "APD (%)",
    "pareto_anpd_pct": "ANPD (%)",
}
MEANINGS = (
    "Percentages are of the highest prescription. The RMSE is taken inside the body, on slices "
    "that hold a structure. The dose score is the mean absolute error in the body, and the DVH "
    "score that of each target's D99, D95 and D1 and each organ's mean and D0.1cc."
)
FEW_HELD_OUT = 10


@dataclass(frozen=True)
class Scored:
    sample: Sample
    found: CaseScores


def patients_in(samples: Sequence[Sample]) -> int:
    return len({each.patient for each in samples})


def trained_on(cohort: Cohort, beams: str, learnt: Sequence[Sample], held: Sequence[Sample]) -> str:
    """For the card, and so for every page and export made with the model."""
    if cohort.generated:
        patients = counted(len(learnt), "synthetic patient")
        whom = f"{patients} with {cohort.plans} plans each from rtqa's optimiser."
    else:
        patients = counted(patients_in(learnt), f"{'synthetic ' * cohort.synthetic}patient")
        whom = (
            f"{counted(len(learnt), f'{cohort.site} plan')} of {patients} at this site, "
            f"prescribed {span_in_words([each.highest_gy for each in learnt])}. Beams: {beams}."
        )
    unreal = "No real patient was among them." * cohort.synthetic
    return " ".join(filter(None, (whom, unreal, few_held_out(patients_in(held)))))


def few_held_out(patients: int) -> str:
    if not patients:
        return "No patient was held out, so its accuracy is unknown."
    few = f"It was tested on only {counted(patients, 'patient')}, so its accuracy is uncertain."
    return few * (patients < FEW_HELD_OUT)


def notices(study: Study, material: Material) -> list[str]:
    found = []
    if study.cohort and study.cohort.synthetic:
        found.append("The patients are synthetic. These results are no claim about real patients.")
    if study.steps < (standard := STEPS[DoseMethod(study.method)][Length.STANDARD]):
        found.append(
            f"Training took {counted(study.steps, 'step')}. The standard {standard:,} usually "
            "give a better model."
        )
    if caution := mixing_caution([each.highest_gy for each in material.samples]):
        found.append(caution)
    if material.left_out:
        found.append(f"Left out: {counted(len(material.left_out), 'case')}, as listed below.")
    if assumed := sum(each.assumed for each in material.samples):
        found.append(
            f"Something was assumed or left out in reading {counted(assumed, 'case')}, such as an "
            "organ too small for the voxels. The cohort's page says what."
        )
    return found


def facts(study: Study, material: Material) -> dict[str, str]:
    treatment = material.treatment
    steps = counted(study.steps, "step")
    size = f", {study.get_paper_size_display().lower()}" * study.is_paper
    patients = counted(patients_in(material.samples), "patient")
    return {
        "Cohort": f"{study.cohort}: {counted(len(material.samples), 'case')} of {patients}",
        "Method": f"{study.get_method_display()}{size}; {steps}; seed {study.seed}",
        "Targets": ", ".join(treatment.targets),
        "Organs": ", ".join(treatment.organs) or "None",
        "Priorities": ", ".join(treatment.priorities) or "None",
        "Prescription": span_in_words([each.highest_gy for each in material.samples]),
        "Beams": material.beams.capitalize(),
        "Left and right": "Planned alike"
        if treatment.symmetric and not study.is_paper
        else "Not mirrored",
        "Position": treatment.patient_position,
        "Voxel": f"About {' × '.join(f'{mm:g}' for mm in treatment.voxel_zyx_mm[::-1])} mm",
    }


def held_out_sections(scored: Sequence[Scored]) -> tuple[list[Section], dict[str, Any]]:
    """With the same for scripts."""
    cases, patients = [each.found for each in scored], [each.sample.patient for each in scored]
    judged = reviews(cases, patients)
    findings = [[r.reason for r in each.rows if r.verdict == Verdict.WARN] for each in judged]
    flagged = [(each.sample, why) for each, why in zip(scored, findings, strict=True) if why]
    errors = structure_errors(one_each(cases, patients).values())
    results = {
        "held_out": [
            {"label": each.sample.label, **each.found.scores, "findings": why}
            for each, why in zip(scored, findings, strict=True)
        ],
        "stand_out": [sample.case.pk for sample, _ in flagged if sample.case],
        "structure_errors": errors,
    }
    could_judge = any(row.verdict != Verdict.NOT_CHECKED for each in judged for row in each.rows)
    sections = [_standing_out(flagged, could_judge), _by_patient(scored), _by_structure(errors)]
    return sections, results


def left_out_section(material: Material) -> list[Section]:
    table = Table(columns=["Case", "Reason"], rows=list(material.left_out.items()))
    return [Section(title="Cases left out", tables=[table])] if material.left_out else []


def _standing_out(flagged: Sequence[tuple[Sample, list[str]]], could_judge: bool) -> Section:
    summary = f"Worth a second look: {counted(len(flagged), 'plan')}." if flagged else "None does."
    if not could_judge:
        summary = f"Not checked: that takes {FEWEST_PATIENTS + 1} held-out patients."
    rows = [[sample.label, finding] for sample, findings in flagged for finding in findings]
    return Section(
        title="Plans that stand out",
        summary=summary,
        text=[
            "A plan stands out where it is worse than its prediction by more than the model's "
            "errors on the other held-out patients explain. The plan may be poor, a structure may "
            "be mapped wrongly, or the model may not know such anatomy."
        ],
        tables=[Table(columns=["Case", "Finding"], rows=rows)],
    )


def _by_patient(scored: Sequence[Scored]) -> Section:
    worst = sorted(scored, key=lambda each: -each.found.scores["rmse_pct"])
    measures = [name for name in MEASURES if name in worst[0].found.scores]
    table = Table(
        columns=["Case", *(Column(MEASURES[name], 2) for name in measures)],
        rows=[[each.sample.label, *map(each.found.scores.get, measures)] for each in worst],
    )
    means: dict[str, list[tuple[float, float]]] = {}
    for found in (each.found for each in scored):
        for role, points in found.planned.items():
            planned_gy, predicted_gy = points.get("mean"), found.predicted[role].get("mean")
            if planned_gy is not None and predicted_gy is not None:
                means.setdefault(role, []).append((planned_gy, predicted_gy))
    series = [
        Series(name=role, x=[gy for gy, _ in pairs], y=[gy for _, gy in pairs], style="markers")
        for role, pairs in means.items()
    ]
    top_gy = max((gy for pairs in means.values() for gy, _ in pairs), default=0)
    equal = Series(name="Equal", x=[0, top_gy], y=[0, top_gy], style="dashed", colour=7)
    chart = Chart(
        title="Each organ's mean dose",
        x_label="Planned (Gy)",
        main=Panel(y_label="Predicted (Gy)", series=[*series, equal]),
    )
    return Section(title="By patient", charts=[chart] if series else [], tables=[table])


def _by_structure(errors: DvhErrors) -> Section:
    rows = [
        [role, metric, e["bias_pct"], e["sd_pct"] if e["patients"] > 1 else None, e["patients"]]
        for role, metrics in errors.items()
        for metric, e in metrics.items()
    ]
    figures = Column("Mean error (%)", 1), Column("SD (%)", 1)
    return Section(
        title="By structure",
        text=[
            "Predicted minus planned, in percent of the highest prescription, on one plan of each "
            "patient."
        ],
        tables=[Table(columns=["Role", "Figure", *figures, "Patients"], rows=rows)],
    )
