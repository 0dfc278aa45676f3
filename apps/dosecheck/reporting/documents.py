"""Each report, with the maps that its viewer shows."""

from dataclasses import dataclass, replace

from apps.dosecheck.reporting import sections
from apps.dosecheck.reporting.complexity import complexity_section
from apps.dosecheck.reporting.made_with import MadeWith
from apps.patients.presenting import statistics_table
from apps.patients.report import dvh_charts
from apps.patients.selectors import DEMO_DOSE
from apps.reports.document import Document, Section
from apps.viewer.comparing import findings
from apps.viewer.comparing import sections as shared
from apps.viewer.comparing.run import comparison_maps
from apps.viewer.maps import Map
from rtqa.analysis.dvh import compute_dvhs
from rtqa.analysis.dvh_records import dvh_record
from rtqa.dicom.plans import Plan
from rtqa.dose.calculation import CaseParts, PlanDose
from rtqa.dose.medium import GENERIC
from rtqa.verification import DoseCheck, check_record

NAMES = ("Plan", "Check")
IN_WATER = "No CT was used: the outer contour was filled with water."
SELF_CHECK = "This is a self-check, and not an independent one."
NOT_FOR_TREATMENT = "rtqa is not a planning system. This dose is not for treatment."


@dataclass(frozen=True)
class Shown:
    document: Document
    maps: list[Map]


def of_check(check: DoseCheck, plan: Plan, made_with: MadeWith) -> Shown:
    agreement, dose, reference = check.agreement, check.dose, check.reference
    assert agreement and dose and reference
    case, planned = made_with.ready.case, reference.dose.volume
    pair = findings.Pair(
        names=NAMES,
        gamma=agreement.gamma,
        difference=agreement.difference,
        summary=agreement.summary,
        structures=[
            findings.InStructure(
                structure=each.structure,
                is_target=each.is_target,
                gamma=each.gamma,
                dvhs=(each.reference, each.calculated),
            )
            for each in agreement.structures
        ],
        profiles=findings.profiles(reference=planned, evaluated=dose.volume, plan=plan),
    )
    record = check_record(check)
    parts = [
        _assumptions(check.notes, dose),
        sections.targets_section(agreement, check.tolerances),
        replace(shared.gamma_section(pair), verdict=None),  # the table of tests has the verdicts
        shared.dvh_section(pair),
        sections.goals_section(agreement, case.protocol),
        sections.points_section(agreement),
    ]
    details = [
        sections.beams_section(dose, made_with),
        shared.difference_section(pair),
        shared.profile_section(pair),
    ]
    complexity = complexity_section(record["complexity"])
    parts += [replace(each, folded=True) for each in details if each]
    parts.append(replace(complexity, folded=not complexity.summary))
    opening = [IN_WATER] * dose.settings.water + [SELF_CHECK] * (not check.independent)
    cause = [f"Likely cause: {check.likely_cause}"] * bool(check.likely_cause)
    marks = ", in water" * dose.settings.water + ", self-check" * (not check.independent)
    document = Document(
        title=f"Dose check of case {case.pk}{marks}",
        verdict=check.verdict,
        summary=" ".join([*opening, check.summary, *cause]),
        notices=[
            *filter(None, [dose.water_notice]),
            *[DEMO_DOSE] * (case.demo and not case.patient.is_synthetic_pelvis),
            *check.caveats,
            *_caveats(dose),
            *made_with.departures(),
        ],
        facts={
            "Plan (reference dose)": f"Made by {_maker(check, plan)}. {reference.dose.basis}",
            **made_with.facts(dose),
            "Protocol": str(case.protocol or "None"),
        },
        tests=sections.tests_table(agreement, dose),
        sections=list(filter(None, parts)),
        results=record | made_with.record(dose),
    )
    theirs = Map(key="plan", label=NAMES[0], volume=planned, detail="The dose being checked.")
    return Shown(document, [theirs, _map(dose, NAMES[1]), *comparison_maps(pair)])


def of_calculation(dose: PlanDose, parts: CaseParts, made_with: MadeWith) -> Shown:
    solids = [each for each in parts.structures if each.planes]
    dvhs = [dvh_record(each, curve_points=150) for each in compute_dvhs(solids, dose.volume)]
    record = dose.to_json()
    found = f"The whole course's dose reaches {record['max_gy']:.4g} Gy. Nothing is checked."
    document = Document(
        title=f"Dose calculation of case {made_with.ready.case.pk}"
        + ", in water" * dose.settings.water,
        verdict=None,
        summary=" ".join([*[IN_WATER] * dose.settings.water, found, NOT_FOR_TREATMENT]),
        notices=[*_caveats(dose), *made_with.departures()],
        facts=made_with.facts(dose),
        sections=[
            Section(
                title="Dose-volume histograms",
                charts=list(dvh_charts(dvhs)),
                tables=[statistics_table(dvhs)],
            ),
            sections.beams_section(dose, made_with),
            *filter(None, [_assumptions(dose.notes, dose)]),
        ],
        results={"calculation": record, "dvhs": dvhs} | made_with.record(dose),
    )
    return Shown(document, [_map(dose, "Calculated")])


def _caveats(dose: PlanDose) -> list[str]:
    """Also those that lower no verdict, and the note that names a generic CT calibration."""
    generic = [each for each in dose.notes if GENERIC.name in each]
    return [*(each.sentence for each in dose.caveats), *generic]


def _assumptions(notes: tuple[str, ...], dose: PlanDose) -> Section | None:
    unsaid = [each for each in notes if each not in _caveats(dose)]
    return Section(title="Assumptions", text=unsaid) if unsaid else None


def _maker(check: DoseCheck, plan: Plan) -> str:
    return (plan.planning_system or "the planning system") if check.independent else "rtqa"


def _map(dose: PlanDose, label: str) -> Map:
    detail = f"Calculated by rtqa. {dose.settings.dose_to.label}."
    return Map(key="calculated", label=label, volume=dose.volume, detail=detail)
