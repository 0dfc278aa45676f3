"""`rtqa gamma`: two RT Dose files compared."""

from dataclasses import asdict, replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rtqa.cli.loose_files import other_frame, other_patient, structure_named
from rtqa.cli.output import AsJson, print_json, print_table, tell
from rtqa.errors import InputError

if TYPE_CHECKING:
    from pydicom import Dataset

    from rtqa.analysis.comparison import DoseLabel
    from rtqa.dicom.doses import Dose
    from rtqa.geometry.structures import Structure

app = typer.Typer()


@app.command()
def gamma(
    reference: Annotated[Path, typer.Argument(help="The RT Dose whose points are judged.")],
    evaluated: Annotated[Path, typer.Argument(help="The RT Dose that is searched.")],
    dose_pct: Annotated[float, typer.Option(help="The dose criterion.")] = 3,
    distance_mm: Annotated[float, typer.Option(help="The distance criterion.")] = 2,
    cutoff_pct: Annotated[float, typer.Option(help="Count reference points above this.")] = 10,
    local: Annotated[
        bool, typer.Option("--local", help="Take the dose criterion from each point's own dose.")
    ] = False,
    normalisation_gy: Annotated[
        float | None, typer.Option(help="The dose that is 100%. By default, the reference maximum.")
    ] = None,
    cap: Annotated[float, typer.Option(help="Report larger gammas as this.")] = 3,
    scale: Annotated[
        float, typer.Option(help="Multiply the evaluated dose, as by its number of fractions.")
    ] = 1,
    structures: Annotated[
        Path | None, typer.Option(help="An RT Structure Set, for a pass rate in each structure.")
    ] = None,
    within: Annotated[str | None, typer.Option(help="Count only points in this structure.")] = None,
    judge: Annotated[
        bool, typer.Option("--verdict", help="Judge the pass rate, and exit with 1 if it fails.")
    ] = False,
    warn_below_pct: Annotated[float, typer.Option(help="A limit for --verdict.")] = 95,
    fail_below_pct: Annotated[float, typer.Option(help="A limit for --verdict.")] = 90,
    as_json: AsJson = False,
) -> None:
    """Compare two doses by the gamma index."""
    from rtqa.analysis import comparison
    from rtqa.analysis import gamma as index
    from rtqa.analysis.verdicts import Verdict, overall
    from rtqa.dicom.doses import PREDICTED, read_dose
    from rtqa.dicom.files import read_file
    from rtqa.dicom.structure_sets import read_structure_set
    from rtqa.geometry.masks import mask

    criteria = index.GammaCriteria(
        dose_pct=dose_pct,
        distance_mm=distance_mm,
        cutoff_pct=cutoff_pct,
        local=local,
        normalisation_dose=normalisation_gy,
        cap=cap,
    )
    limits = index.GammaLimits(warn_below_pct=warn_below_pct, fail_below_pct=fail_below_pct)
    if not 1e-6 <= scale <= 1e6:
        raise InputError("--scale must be from 0.000001 to 1000000.")
    if within is not None and structures is None:
        raise InputError("--within needs the structure set. Add --structures FILE.")
    index.warm()  # loading the compiled search is start-up, like the imports

    started = perf_counter()
    files = read_file(reference), read_file(evaluated)
    doses = [read_dose(file) for file in files]
    labels = [_label(file, dose) for file, dose in zip(files, doses, strict=True)]
    planned, given = (dose.volume for dose in doses)
    doubts = comparison.doubts(*labels)
    if labels[0].patient_id == labels[1].patient_id:
        doubts += other_patient("The doses", *files)
    if PREDICTED in doses[0].notes:
        doubts.append("The reference is a prediction, so agreement with it checks nothing.")
    notes = [f"{dose.name}: {note}" for dose in doses for note in dose.notes]
    if scale != 1:
        given = replace(given, values_zyx=given.values_zyx * scale)
        notes.append(f"The evaluated dose was multiplied by {scale:g}.")
    drawn: tuple[Structure, ...] = ()
    region = None
    if structures:
        structure_set = read_structure_set(structure_file := read_file(structures))
        drawn = tuple(each for each in structure_set.structures if each.planes)
        notes += structure_set.notes
        pair = "The structures and the reference dose"
        doubts += other_patient(pair, structure_file, files[0])
        doubts += other_frame(
            pair, structure_set.frame_of_reference_uid, labels[0].frame_of_reference_uid
        )
        if within is not None:
            region = mask(structure_named(within, drawn), planned.grid)

    result = index.gamma(reference=planned, evaluated=given, criteria=criteria, mask=region)
    apart = comparison.difference(reference=planned, evaluated=given)
    summary = comparison.summarise_difference(
        reference=planned, difference=apart, criteria=criteria, mask=region
    )
    if result.points_outside:
        notes.append(
            f"{result.points_outside} of {result.points} points lie outside the evaluated dose. "
            "They count, and fail unless it agrees within reach."
        )
    record = index.gamma_record(result) | {
        "within": within,
        "difference": comparison.difference_record(summary),
        "structures": [
            {"name": each.name} | index.gamma_record(result.within(mask(each, planned.grid)))
            for each in drawn
        ],
    }
    for role, dose, label in zip(("reference", "evaluated"), doses, labels, strict=True):
        maximum_gy = round(float(dose.volume.values_zyx.max()), 4)
        record[role] = {"file": dose.name, "basis": label.basis, "max_gy": maximum_gy}
    if judge:
        verdict = overall([limits.verdict(result.pass_pct), *[Verdict.WARN] * len(doubts)])
        record |= {"verdict": verdict, "limits": asdict(limits)}
        if replace(criteria, cap=3) != index.PLAN_CRITERIA and limits == index.GammaLimits():
            notes.append(f"The default limits are meant for {index.PLAN_CRITERIA.in_words}.")
    tell(doubts + notes)
    if as_json:
        print_json(record | {"notes": doubts + notes}, started=started)
    else:
        _print(record, criteria.in_words)
    raise typer.Exit(int(record.get("verdict") == Verdict.FAIL))


def _label(file: "Dataset", dose: "Dose") -> "DoseLabel":
    from rtqa.analysis.comparison import DoseLabel
    from rtqa.dicom.identity import Identity

    return DoseLabel(
        uid=dose.uid,
        patient_id=Identity.of(file).id,
        frame_of_reference_uid=dose.frame_of_reference_uid,
        summation_type=dose.summation_type,
        dose_type=dose.dose_type,
        beam_numbers=dose.beam_numbers,
    )


def _print(record: dict[str, Any], criteria: str) -> None:
    columns = {
        "pass_pct": ("Pass (%)", ".3f"),
        "points": ("Points", "d"),
        "mean_gamma": ("Mean γ", ".3f"),
        "p95_gamma": ("95th percentile", ".3f"),
        "points_capped": ("At the cap", "d"),
    }
    doses = [(role.capitalize(), record[role]) for role in ("reference", "evaluated")]
    print_table(
        ("Dose", "File", "Basis", "Maximum (Gy)"),
        [(role, dose["file"], dose["basis"], f"{dose['max_gy']:.3f}") for role, dose in doses],
    )
    print(f"Gamma, {criteria} of {record['normalisation_dose']:.4g} Gy")
    print_table(
        ("Region", *(heading for heading, _ in columns.values())),
        [
            [row["name"]]
            + ["–" if row[key] is None else f"{row[key]:{f}}" for key, (_, f) in columns.items()]
            for row in (record | {"name": "All counted points"}, *record["structures"])
        ],
    )
    if record["within"]:
        tell([f"Only points within {record['within']} were counted."])
    apart = record["difference"]
    if apart["mean_gy"] is not None:
        print(
            f"Evaluated minus reference: mean {apart['mean_gy']:+.3f} Gy, "
            f"from {apart['lowest_gy']:+.3f} to {apart['highest_gy']:+.3f} Gy"
        )
    if "verdict" in record:
        print(f"Verdict: {record['verdict']}")
