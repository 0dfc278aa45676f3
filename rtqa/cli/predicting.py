"""The options that the `rtqa predict` commands share, and what they lead to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rtqa.cli.cases import Linking, LinkingFrames, WhichPlan
from rtqa.cli.dose import OuterContour, WhichDevice, load_models
from rtqa.cli.output import AsJson
from rtqa.errors import InputError
from rtqa.options import named_numbers, named_values

if TYPE_CHECKING:
    from rtqa.dicom.cases import LoadedCase
    from rtqa.networks.dose.inputs import PatientParts
    from rtqa.networks.dose.prediction import CasePredictor
    from rtqa.networks.dose.scope import Scope


@dataclass(frozen=True, kw_only=True)
class Options:
    model_folder: Annotated[
        Path | None,
        typer.Option("--model", metavar="FOLDER", help="Otherwise the starter that fits the case."),
    ] = None
    structures: Annotated[str, typer.Option(help="As ptv=NAME,rectum=NAME,femur_l=none.")] = ""
    prescription_gy: Annotated[
        str, typer.Option(help="For the course: one number, or as ptv70=70,ptv56=56.")
    ] = ""
    fractions: Annotated[int | None, typer.Option(help="Stated with the results.")] = None
    beam_models: Annotated[
        list[Path] | None,
        typer.Option("--beam-model", metavar="MODEL", help="The beam that the plan will use."),
    ] = None
    outer_contour: OuterContour = ""
    beyond_range: Annotated[
        bool,
        typer.Option("--beyond-range", help="Predict though the model has seen nothing alike."),
    ] = False
    real_patient: Annotated[
        bool,
        typer.Option(
            "--real-patient", help="Use a model trained on synthetic patients for a real one."
        ),
    ] = False
    device: WhichDevice = "auto"
    plan: WhichPlan = None
    link: Linking = False
    link_frames: LinkingFrames = False
    as_json: AsJson = False

    def read(self, path: Path, *, one_fraction: bool = False) -> "LoadedCase":
        from rtqa.dicom.cases import read_case

        return read_case(
            path,
            plan=self.plan,
            link=self.link,
            link_frames=self.link_frames,
            holds_one_fraction=one_fraction,
            predicted_doses=False,  # earlier results may have been written into its folder
        )


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of `Options` in place of the command's first parameter."""
    shared = signature(Options).parameters
    _, *own = signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        command(Options(**{name: given.pop(name) for name in shared}), **given)

    run.__dict__["__signature__"] = Signature([*own, *shared.values()])
    return run


def start_clock() -> float:
    """Loading PyTorch and the compiled kernels is start-up, as in the other commands."""
    from rtqa.analysis import dvh
    from rtqa.dicom import cases, contour_data  # noqa: F401
    from rtqa.networks.dose import prediction  # noqa: F401

    contour_data.warm()
    dvh.warm()
    return perf_counter()


def prepare(case: "LoadedCase", options: Options) -> "CasePredictor":
    from rtqa.networks.dose import scope as scopes
    from rtqa.networks.dose.inputs import Choices, PatientParts
    from rtqa.networks.dose.model import DoseModel
    from rtqa.networks.dose.prediction import CasePredictor
    from rtqa.networks.weights import choose_device

    patient = PatientParts.of(case)
    folder = options.model_folder or _starter(patient, options.structures)
    model = DoseModel.load(folder, choose_device(options.device))
    scope, trained_on = scopes.Scope.of(model.card), model.card.trained_on
    choices = Choices(
        structures=named_values(options.structures, scope.treatment.roles, "ROLE=NAME"),
        prescriptions_gy=_prescriptions_gy(options.prescription_gy, scope.treatment.targets),
        fractions=options.fractions,
        outer_contour=options.outer_contour,
        beyond_range=options.beyond_range,
        real_patients=options.real_patient,
    )
    try:
        scope.require_patient(synthetic=patient.synthetic, enabled=options.real_patient)
        stated = options.beam_models and options.prescription_gy and options.fractions is not None
        if scope.planned_with and not (patient.synthetic or stated):
            raise InputError(
                "A real patient needs --beam-model, --prescription-gy and --fractions."
            )
        scope.require_beam(load_models(options.beam_models or ()))
        predictor = CasePredictor(model, patient, choices)
    except scopes.SyntheticOnly as error:
        advice = f"{error} Give your clinic's own with --model. --real-patient predicts anyway."
    except scopes.BeyondRange as error:
        advice = (
            f"{error} Name others with --structures, or use another model. --beyond-range "
            "predicts anyway, with unknown accuracy."
        )
    else:
        if options.beam_models and not scope.planned_with:
            unchecked = "The beam model is not checked: the dose model's card names no beam."
            predictor.basis = replace(predictor.basis, notes=[*predictor.basis.notes, unchecked])
        return predictor
    raise InputError(f"{advice} The model was trained on: {trained_on}")


def basis_record(predictor: "CasePredictor", sets: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    basis, card = predictor.basis, predictor.card
    stretched = dict.fromkeys(warning for each in sets for warning in basis.stretched(each))
    described = ("task", "method", "starter", "trained_on", "accuracy")
    return {
        "roles": basis.structures,
        "prescriptions_gy": basis.prescriptions_gy,
        "fractions": basis.fractions,
        "model": {name: getattr(card, name) for name in described},
        "warnings": [*stretched, *basis.warnings],
        "notes": list(basis.notes),
    }


def parse_priorities(text: str, scope: "Scope") -> dict[str, float]:
    if text.strip():
        scope.require_trade_offs()
    return named_numbers(text, scope.treatment.priorities)


def _starter(patient: "PatientParts", structures: str) -> Path:
    from rtqa.networks.dose.scope import TASK_PREFIX, Scope, fitting_task
    from rtqa.store.folders import STARTERS, ModelFolder

    folders = sorted(STARTERS.glob(f"{TASK_PREFIX}*"))
    scopes = {each.name: Scope.of(ModelFolder.load(each).card) for each in folders}
    roles = [role for each in scopes.values() for role in each.treatment.roles]
    named = named_values(structures, roles, "ROLE=NAME")
    try:
        return STARTERS / fitting_task(scopes, patient.contoured, named)
    except InputError as error:
        raise InputError(
            f"{error} Name the structures with --structures ROLE=NAME, or a model with --model."
        ) from None


def _prescriptions_gy(given: str, targets: Sequence[str]) -> dict[str, float]:
    return named_numbers(given if "=" in given or not given else f"{targets[0]}={given}", targets)
