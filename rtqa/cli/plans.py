"""`rtqa plan`: RT Plans, straight from files."""

from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

import typer

from rtqa.cli.output import AsJson, print_json, print_table, tell

app = typer.Typer(help="Read RT Plans.", no_args_is_help=True)

_HEADINGS = ("Beam", "Name", "Machine", "Energy", "Technique", "MLC", "Gantry", "Collimator")


@app.command()
def show(
    file: Annotated[Path, typer.Argument(metavar="PLAN", help="An RT Plan file.")],
    as_json: AsJson = False,
) -> None:
    """List a plan's beams, and say whether each can be calculated."""
    from rtqa.dicom.files import read_file
    from rtqa.dicom.plans import plan_record, read_plan

    started = perf_counter()
    record = plan_record(read_plan(read_file(file)))
    if as_json:
        return print_json(record, started=started)
    print_table(("Plan", "Approval", "Prescription", "Fractions"), [_plan_row(record)])
    print_table((*_HEADINGS, "Couch", "MU", "Supported"), map(_beam_row, record["beams"]))
    numbers_by_note: dict[str, list[str]] = {}
    for beam in record["beams"]:
        for note in beam["notes"]:
            numbers_by_note.setdefault(note, []).append(str(beam["number"]))
    tell(record["notes"])
    tell(f"Beam {', '.join(numbers)}: {note}" for note, numbers in numbers_by_note.items())
    tell([record["reason"]] if record["reason"] else [])


def _plan_row(plan: dict[str, Any]) -> tuple[str, ...]:
    groups = plan["fraction_groups"]
    fractions = (
        f"{group['fractions'] or '?'}"
        + f" (beams {', '.join(str(each['number']) for each in group['beams'])})"
        * (len(groups) > 1)
        for group in groups
    )
    doses = (f"{each['dose_gy']:.4g} Gy {each['description']}" for each in plan["prescriptions"])
    return plan["label"], (plan["approval"] or "").lower(), "; ".join(doses), "; ".join(fractions)


def _beam_row(beam: dict[str, Any]) -> tuple[str, ...]:
    def figure(name: str) -> str:
        return "" if beam[name] is None else f"{beam[name]:.1f}"

    gantry = figure("gantry_start_deg")
    if beam["gantry_direction"]:
        gantry += f" to {figure('gantry_stop_deg')} {beam['gantry_direction']}"
    treats = beam["purpose"] == "treatment"
    return (
        str(beam["number"]),
        beam["name"],
        beam["machine_name"],
        beam["energy_label"] or "",
        (beam["technique"] or "") if treats else beam["purpose"],
        beam["mlc_label"] or "",
        gantry,
        figure("collimator_deg"),
        figure("couch_deg"),
        figure("mu"),
        ("yes" if beam["supported"] else "no") if treats else "not calculated",
    )
