"""`rtqa optimise` and `rtqa cohort`."""

import os
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rtqa.cli.cases import CasePath, Linking, LinkingFrames, WhichPlan
from rtqa.cli.dose import CalibrationFile, Densities, OuterContour, load_models, load_settings
from rtqa.cli.output import AsJson, print_json, print_table, tell, writing_to
from rtqa.errors import InputError

if TYPE_CHECKING:
    from rtqa.dicom.cases import LoadedCase
    from rtqa.dicom.plans import Plan
    from rtqa.dose.model import BeamModel
    from rtqa.planning.outcome import Outcome

app = typer.Typer()

WhichProtocol = Annotated[Literal["prostate-70", "prostate-60"], typer.Option("--protocol")]
OneModel = Annotated[
    list[Path] | None,  # so that a second is refused, and does not silently win
    typer.Option("--beam-model", metavar="MODEL", help="A folder from `rtqa commission`."),
]
_FILES = ("plan.dcm", "dose.dcm")
_USUAL_WORKERS = 8  # a container may see many more cores than it has memory for


@app.command()
def optimise(
    case: CasePath,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For plan.dcm and dose.dcm.")],
    protocol_name: WhichProtocol = "prostate-70",
    priorities: Annotated[str, typer.Option(help="As ptv=1,bladder=2,rectum=0.5.")] = "",
    start: Annotated[
        Path | None, typer.Option(metavar="PLAN", help="An RT Plan to go on from.")
    ] = None,
    beam_model: OneModel = None,
    prescription_gy: Annotated[float | None, typer.Option(help="The PTV's D95.")] = None,
    fractions: int | None = None,
    structures: Annotated[
        str, typer.Option(help="As ptv=NAME,bladder=NAME,rectum=NAME,femur_l=NAME,femur_r=NAME.")
    ] = "",
    ct_calibration: CalibrationFile = None,
    densities: Densities = None,
    outer_contour: OuterContour = "",
    plan: WhichPlan = None,
    link: Linking = False,
    link_frames: LinkingFrames = False,
    as_json: AsJson = False,
) -> None:
    """Optimise a prostate VMAT plan, as input for a planning system."""
    from rtqa.analysis.dvh_records import dvh_record
    from rtqa.dicom.cases import read_case
    from rtqa.options import named_values
    from rtqa.planning.anatomy import STANDARD_NAMES, Anatomy
    from rtqa.planning.optimiser import Optimiser
    from rtqa.planning.outcome import Outcome, named
    from rtqa.planning.protocols import PROTOCOLS, Priorities

    started = perf_counter()
    if taken := [name for name in _FILES if (out / name).exists()]:
        raise InputError(f"{out} already holds {' and '.join(taken)}. Give another folder.")
    wishes, names = Priorities.parse(priorities), named_values(structures, list(STANDARD_NAMES))
    settings = load_settings(
        water=False,
        ct_calibration=ct_calibration,
        densities=densities,
        outer_contour=outer_contour,
        dose_to="water",
        device="cpu",
    )
    loaded = read_case(case, plan=plan, link=link, link_frames=link_frames, predicted_doses=False)
    anatomy = Anatomy.of(loaded, names)
    if not anatomy.synthetic and (not beam_model or None in (prescription_gy, fractions)):
        raise InputError("A real patient needs --beam-model, --prescription-gy and --fractions.")
    protocol = PROTOCOLS[protocol_name]
    protocol = replace(
        protocol,
        prescription_gy=protocol.prescription_gy if prescription_gy is None else prescription_gy,
        fractions=protocol.fractions if fractions is None else fractions,
    )
    model = _one_model(beam_model)
    first = _starting_plan(start, loaded) if start else None
    with writing_to(out):  # so that a folder that cannot be made is refused before the work
        out.mkdir(parents=True, exist_ok=True)
    optimiser = Optimiser(
        anatomy, named(model, model.machine), protocol, start=first, settings=settings
    )
    outcome = Outcome(loaded, optimiser, optimiser.optimise(wishes))
    with writing_to(out):
        for name, content in zip(_FILES, outcome.files(), strict=True):
            (out / name).write_bytes(content)
    if as_json:
        dvhs = [{"role": role, **dvh_record(dvh)} for role, dvh in outcome.result.dvhs.items()]
        print_json(outcome.record() | {"structures": dvhs, "out": str(out)}, started=started)
        return
    _print(outcome)
    tell([f"Wrote {' and '.join(_FILES)} to {out}. The plan is not for treatment."])


def _one_model(folders: list[Path] | None) -> "BeamModel":
    from rtqa.dose.demo import demo_model

    if len(folders or ()) > 1:
        raise InputError("The optimiser plans with one energy. Give one --beam-model.")
    return load_models(folders)[0] if folders else demo_model()


def _starting_plan(path: Path, case: "LoadedCase") -> "Plan":
    from rtqa.dicom.files import read_file
    from rtqa.dicom.plans import read_plan
    from rtqa.dicom.writing import Patient

    dataset = read_file(path)
    plan = read_plan(dataset)
    if Patient.of(dataset).id != case.patient.id:
        tell([f"{path} has another patient's ID. Its isocentre is used as it stands."])
    return plan


def _print(outcome: "Outcome") -> None:
    protocol = outcome.optimiser.protocol
    rows = [
        ("Prescription", f"{protocol.prescription_gy:g} Gy in {protocol.fractions} fractions", "")
    ]
    rows += [
        (outcome.labels[role], f"{pct:.1f}% of the prescription", "")
        for role, pct in outcome.objectives_pct.items()
    ]
    rows += [
        (f"{each.structure} {each.goal}", each.value_text, each.verdict.replace("_", " "))
        for each in outcome.constraints
    ]
    rows.append(("Highest dose", f"{outcome.max_pct:.1f}% of the prescription", ""))
    rows.append(("MU per fraction", f"{outcome.complexity.mu:.0f}", ""))
    rows.append(("Objective", f"{outcome.result.objective:.4g}", ""))
    print_table(("Plan", "", "Verdict"), rows)
    tell([*outcome.cautions, *outcome.notes])


@app.command()
def cohort(
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Run again to go on where it stopped.")
    ],
    patients: Annotated[int, typer.Option(min=1, max=10_000)] = 100,
    plans: Annotated[int, typer.Option(min=1, max=25, help="For each patient.")] = 25,
    first_seed: Annotated[int, typer.Option(min=0, max=10**9)] = 0,
    protocol_name: WhichProtocol = "prostate-70",
    beam_model: OneModel = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help=f"One for each core, up to {_USUAL_WORKERS}, if left out."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Plan synthetic patients across a range of priorities, to train on."""
    from rtqa.planning.cohort import make_cohort
    from rtqa.planning.protocols import PROTOCOLS

    started, made = perf_counter(), 0
    model = _one_model(beam_model)
    seeds, protocol = range(first_seed, first_seed + patients), PROTOCOLS[protocol_name]
    workers = workers or min(os.cpu_count() or 1, _USUAL_WORKERS)
    try:
        with writing_to(out):
            for seed in make_cohort(out, seeds, plans, protocol, model, workers=workers):
                made += 1
                tell([f"Planned synthetic patient {seed}, after {perf_counter() - started:.0f} s."])
    except BrokenExecutor:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. Run the command again with fewer "
            "--workers: it goes on where it stopped."
        ) from None
    if as_json:
        record = {"out": str(out), "patients": patients, "plans": plans, "new_patients": made}
        print_json(record, started=started)
    else:
        tell([f"{out} holds {plans} plans for each of these {patients} synthetic patients."])
