"""`rtqa commission`: a beam model from tank scans."""

from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated

import typer

from rtqa.cli.loose_files import read_json
from rtqa.cli.output import AsJson, print_json, print_table, tell, writing_to
from rtqa.cli.scans import (
    Cavity,
    Files,
    ScanDepth,
    ScanField,
    Ssd,
    require_setups,
    select,
    unused,
)
from rtqa.errors import InputError

if TYPE_CHECKING:
    from rtqa.dose.commissioning import Commissioning, OutputFactors
    from rtqa.scans.scan import Energy

app = typer.Typer()


@app.command()
def commission(
    files: Files,
    energy: Annotated[str, typer.Option(help="6 or 6FFF. Scans of another are left out.")],
    mlc: Annotated[
        str, typer.Option(help="millennium, hd120, agility, halcyon, m3, other or none.")
    ],
    cgy_per_mu: Annotated[float, typer.Option(help="The calibration: 10×10 cm, on the axis.")],
    at_depth_mm: Annotated[float, typer.Option(help="The calibration's depth in water.")],
    at_ssd_mm: Annotated[float, typer.Option(help="The calibration's SSD.")],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    output_factors: Annotated[
        Path | None, typer.Option(help="A table of them: a list, or a matrix of X by Y.")
    ] = None,
    output_depth_mm: Annotated[
        float | None, typer.Option(help="The depth at which those were measured.")
    ] = None,
    output_ssd_mm: Annotated[
        float | None, typer.Option(help="The SSD at which those were measured.")
    ] = None,
    leaf_transmission_pct: Annotated[float | None, typer.Option(help="Of one layer.")] = None,
    leaf_offset_mm: Annotated[
        float | None, typer.Option(help="Half the dosimetric leaf gap.")
    ] = None,
    detector_sigma_mm: Annotated[
        float | None, typer.Option(help="The blur of every profile. By default, by its detector.")
    ] = None,
    machine: Annotated[str, typer.Option(help="A name for the model's card.")] = "",
    tolerances: Annotated[
        Path | None, typer.Option(help="A JSON file of limits to change.")
    ] = None,
    ssd_mm: Ssd = None,
    scan_field_mm: ScanField = None,
    scan_depth_mm: ScanDepth = None,
    cavity_radius_mm: Cavity = None,
    as_json: AsJson = False,
) -> None:
    """Fit a beam model to one machine's tank scans, and compare it with each of them."""
    from rtqa.analysis.verdicts import Verdict
    from rtqa.dose import commissioning
    from rtqa.dose.model import Calibration
    from rtqa.dose.model_files import to_folder
    from rtqa.scans.scan import Energy

    started = perf_counter()
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists already. Choose another name, or remove it.")
    beam = Energy.parse(energy)
    measurements = commissioning.Measurements(
        calibration=Calibration(cgy_per_mu=cgy_per_mu, depth_mm=at_depth_mm, ssd_mm=at_ssd_mm),
        mlc=mlc.lower(),
        output_factors=_output_factors(output_factors, output_depth_mm, output_ssd_mm, beam),
        leaf_transmission_pct=leaf_transmission_pct,
        leaf_offset_mm=leaf_offset_mm,
        detector_sigma_mm=detector_sigma_mm,
    )
    limits = commissioning.CommissioningTolerances.from_dict(
        read_json(tolerances) if tolerances else {}
    )
    found = select(
        files, energy, ssd_mm, scan_field_mm, scan_depth_mm, cavity_radius_mm, by_name=True
    )
    require_setups(found.scans)
    result = commissioning.commission(
        found.scans, energy=beam, measurements=measurements, machine=machine, tolerances=limits
    )
    with writing_to(out):
        to_folder(result.model, result).save(out)
    if as_json:
        record, others = commissioning.commissioning_record(result), unused(found)
        others["left_out"] += record["left_out"]
        print_json(record | others | {"model": str(out)}, started=started)
    else:
        _print(result, out)
    raise typer.Exit(int(result.verdict == Verdict.FAIL))


def _output_factors(
    path: Path | None, depth_mm: float | None, ssd_mm: float | None, energy: "Energy"
) -> "OutputFactors | None":
    from rtqa.dose.commissioning.output_tables import MAX_TABLE_BYTES, read_output_factors

    if path is None and depth_mm is None and ssd_mm is None:
        return None
    if path is None or depth_mm is None or ssd_mm is None:
        raise InputError(
            "Output factors depend on their set-up: give --output-factors, --output-depth-mm and "
            "--output-ssd-mm together."
        )
    try:
        with path.open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}.") from error
    return read_output_factors(path.name, content, depth_mm=depth_mm, ssd_mm=ssd_mm, energy=energy)


def _print(result: "Commissioning", out: Path) -> None:
    criteria = list(result.gamma_pass_pct)
    print_table(
        ("File", "Scan", *(f"{each} (%)" for each in criteria), "Verdict", "Beyond tolerance"),
        (
            (
                each.scan.file,
                each.scan.label,
                *(f"{gamma.pass_pct:.1f}" for gamma in each.gammas),
                each.verdict,
                "" if each.verdict == "pass" else each.summary,
            )
            for each in result.scans
        ),
    )
    print_table(
        ("Field (mm)", "Model's output factor", "Measured", "Verdict"),
        (
            (
                "{:g}×{:g}".format(*each.field_mm),
                f"{each.model:.3f}",
                f"{each.measured:.3f}" if each.measured else "",
                each.verdict,
            )
            for each in result.output_factors
        ),
    )
    tell(f"Left out: {scan.file}, {scan.label}. {reason}" for scan, reason in result.left_out)
    tell([*result.notes, *result.model.provisional])
    print(f"Wrote the model to {out}\nVerdict: {result.verdict}. {result.summary}")
