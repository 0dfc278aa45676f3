"""`rtqa dose`, and the options of every command that calculates one."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rtqa.cli.cases import CasePath, Linking, LinkingFrames, WhichPlan
from rtqa.cli.output import AsJson, print_json, print_table, require_writable, tell, writing_to
from rtqa.errors import InputError
from rtqa.options import numbers_by_name

if TYPE_CHECKING:
    from rtqa.dicom.cases import LoadedCase
    from rtqa.dose.calculation import PlanDose, Settings
    from rtqa.dose.model import BeamModel

app = typer.Typer()

BeamModels = Annotated[
    list[Path],
    typer.Option(
        "--beam-model", metavar="MODEL", help="A folder from `rtqa commission`, one per energy."
    ),
]
Water = Annotated[
    bool, typer.Option("--water", help="Fill the outer contour with water, and use no CT.")
]
CalibrationFile = Annotated[
    Path | None,
    typer.Option(
        "--ct-calibration", metavar="FILE", help="A table of HU and relative electron density."
    ),
]
Densities = Annotated[
    list[str] | None,
    typer.Option(
        "--density", metavar="NAME=VALUE", help="A structure's relative electron density."
    ),
]
OuterContour = Annotated[
    str,
    typer.Option(
        "--outer-contour", metavar="NAME", help="Where no structure, or several, could be it."
    ),
]
Quantity = Annotated[
    Literal["water", "medium", "water-in-medium"],
    typer.Option("--dose-to", help="What the planning system reports dose to."),
]
WhichDevice = Annotated[
    Literal["cpu", "cuda", "auto"], typer.Option("--device", help="Where to calculate.")
]


def load_models(paths: Sequence[Path]) -> list["BeamModel"]:
    from rtqa.dose.model_files import from_folder, load_folder

    return [from_folder(load_folder(path)) for path in paths]


def load_settings(
    *,
    water: Water,
    ct_calibration: CalibrationFile,
    densities: Densities,
    outer_contour: OuterContour,
    dose_to: Quantity,
    device: WhichDevice,
) -> "Settings":
    from rtqa.dose.calculation import Settings
    from rtqa.dose.medium import GENERIC, DoseTo, read_calibration
    from rtqa.dose.medium.tables import MOST_BYTES

    calibration = GENERIC
    if ct_calibration:
        try:
            with ct_calibration.open("rb") as file:
                calibration = read_calibration(file.read(MOST_BYTES + 1), name=ct_calibration.name)
        except OSError as error:
            raise InputError(f"{ct_calibration} could not be read ({error.strerror}).") from None
    return Settings(
        calibration=calibration,
        water=water,
        densities=numbers_by_name(densities or ()),
        outer_contour=outer_contour,
        dose_to=DoseTo(dose_to),
        device=device,
    )


def require_own_dose(out: Path) -> None:
    from rtqa.dicom.files import read_file
    from rtqa.dose.calculation import is_own_dose

    require_writable(out, lambda: is_own_dose(read_file(out)))


def write_result(out: Path, case: "LoadedCase", result: "PlanDose") -> None:
    from rtqa.dicom.writing import to_bytes
    from rtqa.dose.calculation import write_plan_dose

    dataset = write_plan_dose(case.patient, case.plan, result.volume, result.settings)
    with writing_to(out):
        out.write_bytes(to_bytes(dataset))


def show_progress(share: float, doing: str) -> None:
    tell([f"{share:4.0%} {doing}"])


@app.command()
def dose(
    case: CasePath,
    beam_models: BeamModels,
    out: Annotated[Path, typer.Option(metavar="DOSE", help="The RT Dose to write.")],
    water: Water = False,
    ct_calibration: CalibrationFile = None,
    densities: Densities = None,
    outer_contour: OuterContour = "",
    dose_to: Quantity = "water",
    device: WhichDevice = "cpu",
    plan: WhichPlan = None,
    link: Linking = False,
    link_frames: LinkingFrames = False,
    as_json: AsJson = False,
) -> None:
    """Calculate the whole course's dose, on the grid of the case's dose if it has one."""
    from rtqa.dicom.cases import read_case
    from rtqa.dose.calculation import CaseParts, calculate

    started = perf_counter()
    require_own_dose(out)
    settings = load_settings(
        water=water,
        ct_calibration=ct_calibration,
        densities=densities,
        outer_contour=outer_contour,
        dose_to=dose_to,
        device=device,
    )
    models = load_models(beam_models)
    loaded = read_case(case, plan=plan, link=link, link_frames=link_frames)
    parts = CaseParts.of(loaded, water=water)
    grid = loaded.dose.volume.grid if loaded.has("dose") else None
    result = calculate(parts, models, settings, grid=grid, progress=show_progress)
    write_result(out, loaded, result)
    notes = [*loaded.case.notes, *result.notes]
    if loaded.case.doses and not grid:
        notes.append(f"The case's dose grid is not used. {loaded.case.basis.sentence}")
    if as_json:
        print_json(result.to_json() | {"out": str(out), "notes": notes}, started=started)
        return
    tell(caveat.sentence for caveat in result.caveats)
    _print(result)
    tell(notes)


def _print(result: "PlanDose") -> None:
    maximum = f"{result.volume.values_zyx.max():.4g} Gy"
    print_table(("Course dose", ""), [("Maximum", maximum), *result.facts.items()])
    print_table(
        ("Beam", "Name", "Model", "Course MU", "SSD (mm)", "MU in small apertures"),
        (
            (
                str(beam.number),
                beam.name,
                f"{beam.model.machine} {beam.model.energy}".strip(),
                f"{beam.course_mu:.1f}",
                "" if beam.ssd_mm is None else f"{beam.ssd_mm:.0f}",
                f"{beam.small_aperture_share:.0%}",
            )
            for beam in result.beams
        ),
    )
