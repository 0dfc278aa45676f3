"""`rtqa dvh`: DVHs, indices and clinical goals, straight from files."""

import json
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rtqa.cli.loose_files import other_frame, other_patient, structure_named
from rtqa.cli.output import AsJson, print_json, print_table, tell, writing_to
from rtqa.errors import InputError
from rtqa.options import named_values

if TYPE_CHECKING:
    from rtqa.analysis.protocols import Protocol
    from rtqa.geometry.structures import Structure

app = typer.Typer()

WhichProtocol = Annotated[
    str | None, typer.Option(help="A JSON file of goals, or the name of an example.")
]
PrescriptionGy = Annotated[float | None, typer.Option(help="For the whole course.")]
Roles = Annotated[list[str] | None, typer.Option(help="Confirm roles, as PTV=NAME,Rectum=NAME.")]

_WHOLE_COURSE = {"PLAN": "the whole plan", "MULTI_PLAN": "a sum of plans"}
_PART = {
    "FRACTION": "one fraction group, which in some systems means one fraction",
    "FRACTION_SESSION": "one fraction",
    "BEAM": "some beams, perhaps not all",
    "BEAM_SESSION": "some beams, for one fraction",
}
_PARTIAL = "The dose may not be the whole course. Add --scale 1 if it is, or the factor to it."
_COLUMNS = {
    "volume_cc": "Volume (cm³)",
    "uncovered_cc": "Uncovered (cm³)",
    **{f"{name.lower()}_gy": f"{name} (Gy)" for name in ("Mean", "Min", "Max")},
    **{f"d{pct}_gy": f"D{pct}% (Gy)" for pct in (99, 95, 5, 1)},
}
_INDICES = {
    "coverage_pct": "Coverage (%)",
    "rtog_index": "RTOG CI",
    "paddick_index": "Paddick CI",
    "gradient_index": "GI",
    "homogeneity_index": "HI",
}


@app.command()
def dvh(
    structures_file: Annotated[Path, typer.Argument(metavar="STRUCTURES")],
    dose_file: Annotated[Path, typer.Argument(metavar="DOSE")],
    protocol: WhichProtocol = None,
    prescription_gy: PrescriptionGy = None,
    fractions: Annotated[
        int | None, typer.Option(min=1, help="The plan's, to compare with the protocol's.")
    ] = None,
    structures: Roles = None,
    target: Annotated[
        list[str] | None, typer.Option(help="A structure to give conformity indices for.")
    ] = None,
    scale: Annotated[
        float | None, typer.Option(help="Scale the dose to the whole course. 1 says it is already.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Write the cumulative curves.")] = None,
    as_json: AsJson = False,
) -> None:
    """Give the DVH figures of every structure, and check them against a protocol."""
    from rtqa.analysis.dvh import compute_dvhs, warm
    from rtqa.analysis.dvh_records import curves_csv, dvh_record, goal_record
    from rtqa.analysis.indices import conformity
    from rtqa.analysis.protocols import evaluate_protocol
    from rtqa.analysis.verdicts import Verdict, overall
    from rtqa.dicom.course import FAR_BELOW
    from rtqa.dicom.doses import PREDICTED, read_dose
    from rtqa.dicom.files import read_file
    from rtqa.dicom.structure_sets import read_structure_set
    from rtqa.geometry.grid import Volume

    for option, value in (("--prescription-gy", prescription_gy), ("--scale", scale)):
        if value is not None and not 1e-6 <= value <= 1e6:
            raise InputError(f"{option} must be from 0.000001 to 1000000.")
    if target and not prescription_gy:
        raise InputError("Conformity indices need the prescription. Add --prescription-gy.")
    if structures and not protocol:
        raise InputError("--structures gives the roles of a protocol. Add --protocol.")
    goals = load_protocol(protocol) if protocol else None
    warm()  # loading the kernels is start-up, like the imports

    started = perf_counter()
    structures_data, dose_data = read_file(structures_file), read_file(dose_file)
    drawn, dose = read_structure_set(structures_data), read_dose(dose_data)
    volume = dose.volume
    if scale:
        volume = Volume(volume.grid, volume.values_zyx * scale)
    basis = _basis(dose.summation_type, scale)
    doubts = other_patient("The two files", structures_data, dose_data)
    doubts += other_frame(
        "The two files", drawn.frame_of_reference_uid, dose.frame_of_reference_uid
    )
    if prescription_gy and (max_gy := volume.values_zyx.max()) < FAR_BELOW * prescription_gy:
        doubts.append(
            f"The dose's maximum, {max_gy:.3g} Gy, is far below the prescription. "
            "Check that it is the whole course, and not one fraction or a part."
        )
    doubts += [PREDICTED] * (PREDICTED in dose.notes)
    notes = [*doubts, *drawn.notes, *dose.notes]
    if dose.structure_set_uid not in ("", drawn.uid):
        notes.append("The dose refers to another structure set than this one.")

    solids = [each for each in drawn.structures if each.planes]
    if not solids:
        raise InputError(" ".join([f"{drawn.name} has no structure with a volume.", *drawn.notes]))
    if empty := [each.name for each in drawn.structures if not each.planes]:
        notes.append(f"Left out, as points or empty: {', '.join(empty)}.")
    dvhs = dict(zip(solids, compute_dvhs(solids, volume), strict=True))
    indices = {
        each: conformity(dvhs[each], volume, prescription_gy)
        for each in (structure_named(name, solids) for name in target or ())
        if prescription_gy
    }
    records = [dvh_record(dvhs[each], conformity=indices.get(each)) for each in solids]
    result: dict[str, Any] = {"structures": records, "dose_basis": basis}
    if goals:
        mapped, advice = confirmed_roles(goals, solids, structures or [])
        is_course = scale or dose.summation_type in _WHOLE_COURSE
        results = evaluate_protocol(
            goals,
            {role: dvhs[each] for role, each in mapped.items()},
            prescription_gy=prescription_gy,
            fractions=fractions,
            why_not=None if is_course else _PARTIAL,
        )
        verdict = overall(each.verdict for each in results)
        if doubts and verdict == Verdict.PASS:
            verdict = Verdict.WARN
        if goals.fractions and not fractions:
            notes.append(f"The protocol is for {goals.fractions} fractions. Check the plan's.")
        notes += advice
        result |= {
            "protocol": goals.name,
            "goals": [*map(goal_record, results)],
            "verdict": verdict,
        }
    result["notes"] = [*dict.fromkeys(notes + [note for r in records for note in r["notes"]])]
    if csv:
        _write_new(csv, curves_csv(list(dvhs.values())))
    if as_json:
        print_json(result, started=started)
    else:
        _print(result)
    tell(result["notes"])
    raise typer.Exit(int(result.get("verdict") == Verdict.FAIL))


def _basis(summation_type: str, scale: float | None) -> str:
    meaning = (_WHOLE_COURSE | _PART).get(summation_type, "perhaps not the whole course")
    scaled = f"multiplied by {scale:g}" if scale else "as stored"
    return f"The dose is labelled {summation_type or 'nothing'} ({meaning}), and is used {scaled}."


def load_protocol(name_or_path: str) -> "Protocol":
    from rtqa.analysis.protocols import Protocol, example_protocols

    examples = example_protocols()
    if name_or_path in examples:
        return examples[name_or_path]
    try:
        return Protocol.from_dict(json.loads(Path(name_or_path).read_bytes()))
    except OSError as error:
        raise InputError(
            f"{name_or_path} could not be opened ({error.strerror}). "
            f"Give a JSON file, or an example: {', '.join(examples)}."
        ) from error
    except InputError as error:
        raise InputError(f"{name_or_path}: {error}") from error
    except ValueError as error:
        raise InputError(f"{name_or_path} is not JSON ({error}). Correct it.") from error


def confirmed_roles(
    protocol: "Protocol", solids: Sequence["Structure"], given: Sequence[str]
) -> tuple[dict[str, "Structure"], list[str]]:
    """Roles that were given or are a structure's very name, and advice on the rest."""
    from rtqa.analysis.roles import match_roles

    named = named_values(",".join(given), list(protocol.roles), "ROLE=NAME")
    chosen = {role: structure_named(name, solids) for role, name in named.items()}
    others = [each for each in solids if each not in chosen.values()]
    rest = [role for role in protocol.roles if role not in chosen]
    advice = []
    for role, match in match_roles(others, rest, {role: role for role in rest}).items():
        if match.confirmed:
            chosen[role] = match.confirmed
        elif match.candidates:
            options = " or ".join(f'"{role}={each.name}"' for each in match.candidates)
            advice.append(f"Suggested: --structures {options}. {match.doubt or ''}".strip())
    return chosen, advice


def _write_new(path: Path, content: bytes) -> None:
    with writing_to(path), path.open("xb") as file:
        file.write(content)


def _print(result: dict[str, Any]) -> None:
    def cells(record: dict[str, Any], names: dict[str, str]) -> list[str]:
        figures = record | record.get("conformity", {})
        return [record["name"], *("" if figures[n] is None else f"{figures[n]:.3f}" for n in names)]

    records = result["structures"]
    print_table(("Structure", *_COLUMNS.values()), (cells(each, _COLUMNS) for each in records))
    if targets := [each for each in records if "conformity" in each]:
        print_table(("Target", *_INDICES.values()), (cells(each, _INDICES) for each in targets))
    tell([result["dose_basis"]])
    if "goals" in result:
        rows = [
            (
                goal["role"],
                goal["structure"] or "",
                goal["goal"],
                "" if goal["value"] is None else f"{goal['value']:.2f} {goal['unit']}",
                goal["verdict"],
                goal["reason"] or "",
            )
            for goal in result["goals"]
        ]
        print_table(("Role", "Structure", "Goal", "Value", "Verdict", "Reason"), rows)
        tell([f"Protocol: {result['protocol']}"])
        print(f"Verdict: {result['verdict']}")
