"""`rtqa predict`: what a trained network expects of a patient's plan."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rtqa.cli import predicting
from rtqa.cli.cases import CasePath, OneFraction
from rtqa.cli.output import print_json, print_table, require_writable, tell, writing_to
from rtqa.errors import InputError

if TYPE_CHECKING:
    from rtqa.analysis.objectives import DvhPoints
    from rtqa.dicom.cases import LoadedCase
    from rtqa.networks.dose.prediction import CasePredictor
    from rtqa.networks.dose.review import PlanReview

app = typer.Typer(help="Predict from a patient's anatomy.", no_args_is_help=True)

_PRIORITIES = "As ptv=1,bladder=1,rectum=3. One left out is 1."
_FIGURES = {
    "prescription_gy": "Prescribed (Gy)",
    "volume_cc": "Volume (cm³)",
    "mean_gy": "Mean (Gy)",
    "d95_gy": "D95% (Gy)",
    "d1_gy": "D1% (Gy)",
}
_REVIEWED = {
    "planned_gy": "Planned (Gy)",
    "predicted_gy": "Predicted (Gy)",
    "limit_gy": "Limit (Gy)",
}


@app.command()
@predicting.with_options
def dose(
    options: predicting.Options,
    case: CasePath,
    out: Annotated[Path, typer.Option(metavar="DOSE", help="The RT Dose to write.")],
    priorities: Annotated[str, typer.Option(help=_PRIORITIES)] = "",
    goals_file: Annotated[
        Path | None,
        typer.Option("--goals", metavar="FILE", help="Dose-volume goals to write: .csv, or text."),
    ] = None,
    one_fraction: OneFraction = False,
) -> None:
    """Predict a plan's dose, and compare the case's own with it."""
    from rtqa.analysis.dvh_records import dvh_record
    from rtqa.analysis.objectives import dvh_points_gy
    from rtqa.dicom.files import read_file
    from rtqa.dicom.writing import to_bytes
    from rtqa.networks.dose.export import is_predicted_dose, write_predicted_dose
    from rtqa.networks.dose.goals import is_goals_file, planning_goals

    started = predicting.start_clock()
    require_writable(out, lambda: is_predicted_dose(read_file(out)))
    if goals_file:
        if goals_file.resolve() == out.resolve():
            raise InputError("--goals and --out name the same file. Give two.")
        require_writable(goals_file, lambda: is_goals_file(goals_file))
    loaded = options.read(case, one_fraction=one_fraction)
    predictor = predicting.prepare(loaded, options)
    found = predictor.plan(predicting.parse_priorities(priorities, predictor.scope))
    basis, record = predictor.basis, predicting.basis_record(predictor, [found.priorities])
    points = dvh_points_gy(found.dvhs, basis.prescriptions_gy)
    goals = planning_goals(points, basis, predictor.scope.dvh_errors, found.priorities)
    review = _review(loaded, predictor, points, record["notes"])
    dataset = write_predicted_dose(loaded.patient, found.dose, basis, found.priorities)
    with writing_to(out):
        out.write_bytes(to_bytes(dataset))
    if goals_file:
        as_csv = goals_file.suffix.lower() == ".csv"
        with writing_to(goals_file):
            goals_file.write_bytes(goals.to_csv() if as_csv else goals.to_text().encode())
    record = {
        "structures": [
            {"role": role, "prescription_gy": basis.prescriptions_gy.get(role), **dvh_record(dvh)}
            for role, dvh in found.dvhs.items()
        ],
        "priorities": found.priorities,
        "objectives": found.objectives_pct,
        "normalised_by": found.normalised_by,
        "goals": goals.to_json(),
        "comparison": review and review.to_json(),
        **record,
    }
    if options.as_json:
        print_json(record | {"out": str(out)}, started=started)
        return
    _print_dose(record)
    labels = _objective_labels(predictor)
    tell(f"{labels[role]}: {pct:.1f}" for role, pct in found.objectives_pct.items())
    said = [
        *basis.provenance(found.priorities),
        *record["notes"],
        *(review.notes if review else ()),
    ]
    tell(dict.fromkeys(said))


@app.command()
@predicting.with_options
def pareto(
    options: predicting.Options,
    case: CasePath,
    plans: Annotated[
        int | None, typer.Option(help="How many, spread over the model's range. Usually 25.")
    ] = None,
    priorities: Annotated[
        list[str] | None, typer.Option(help=f"{_PRIORITIES} Repeat it for each plan.")
    ] = None,
) -> None:
    """Predict the trade-offs between plans of different priorities."""
    from rtqa.networks.dose.export import priorities_text

    started = predicting.start_clock()
    if priorities and plans is not None:
        raise InputError("Give --plans or --priorities, not both.")
    predictor = predicting.prepare(options.read(case), options)
    basis, scope = predictor.basis, predictor.scope
    given = [predicting.parse_priorities(each, scope) for each in priorities or ()]
    surface = predictor.surface(given or scope.priority_sets(plans))
    record = surface.to_json() | predicting.basis_record(predictor, surface.priorities)
    record["notes"] += surface.notes
    if options.as_json:
        print_json(record, started=started)
        return
    headings = _objective_labels(predictor).values()
    rows = (
        [
            str(number),
            priorities_text(each["priorities"]),
            *(f"{value:.1f}" for value in each["objectives"].values()),
            "" if each["dominated_by"] is None else str(each["dominated_by"] + 1),
        ]
        for number, each in enumerate(record["plans"], 1)
    )
    print_table(("Plan", "Priorities", *headings, "Dominated by"), rows)
    tell(dict.fromkeys([*basis.provenance(), *record["warnings"], *record["notes"]]))


def _objective_labels(predictor: "CasePredictor") -> dict[str, str]:
    from rtqa.analysis.objectives import objective_label

    names, targets = predictor.basis.structures, predictor.basis.prescriptions_gy
    traded = predictor.scope.treatment.priorities
    return {role: f"{names[role]} {objective_label(role, targets)} (%)" for role in traded}


def _review(
    case: "LoadedCase", predictor: "CasePredictor", predicted: "DvhPoints", notes: list[str]
) -> "PlanReview | None":
    from rtqa.analysis.dvh import compute_dvhs
    from rtqa.analysis.objectives import dvh_points_gy
    from rtqa.networks.dose.review import review_plan

    if not case.case.doses:
        return None
    try:
        dvhs = compute_dvhs(predictor.roles.values(), case.dose.volume)
    except InputError as error:
        notes.append(f"The case's own dose is not compared. {error}")
        return None
    notes += case.dose.notes
    basis, scope = predictor.basis, predictor.scope
    planned = dvh_points_gy(dict(zip(predictor.roles, dvhs, strict=True)), basis.prescriptions_gy)
    unjudged = basis.other_prescription(predictor.planned_gy)
    if scope.treatment.priorities:
        unjudged = "The plan's own priorities are unknown, so it is not judged by this prediction."
    elif case.dose.doubtful:
        unjudged = "The case's dose does not fit its plan's prescription, so it is not judged."
    return review_plan(planned, predicted, basis, scope.dvh_errors, unjudged=unjudged)


def _print_dose(record: dict[str, Any]) -> None:
    def cells(row: dict[str, Any], keys: dict[str, str]) -> list[str]:
        return ["" if row[key] is None else f"{row[key]:.1f}" for key in keys]

    rows = ([each["role"], each["name"], *cells(each, _FIGURES)] for each in record["structures"])
    print_table(("Role", "Predicted for", *_FIGURES.values()), rows)
    if review := record["comparison"]:
        rows = (
            [each["structure"], each["metric"], *cells(each, _REVIEWED), each["verdict"]]
            for each in review["rows"]
        )
        print_table(("The case's plan", "Figure", *_REVIEWED.values(), "Verdict"), rows)
