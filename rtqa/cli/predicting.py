"""The options that `rtqa predict dose` and `rtqa predict pareto` share, and what they lead to."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rtqa.cli.dose import load_models
from rtqa.errors import InputError
from rtqa.options import named_numbers, named_values

if TYPE_CHECKING:
    from rtqa.dicom.cases import LoadedCase
    from rtqa.networks.dose.inputs import PatientParts
    from rtqa.networks.dose.prediction import CasePredictor
    from rtqa.networks.dose.scope import Scope

WhichModel = Annotated[
    Path | None,
    typer.Option("--model", metavar="FOLDER", help="Otherwise the starter that fits the case."),
]
Structures = Annotated[str, typer.Option(help="As ptv=NAME,rectum=NAME,femur_l=none.")]
PrescriptionGy = Annotated[
    str, typer.Option(help="For the course: one number, or as ptv70=70,ptv56=56.")
]
Fractions = Annotated[int | None, typer.Option(help="Stated with the results.")]
BeamModels = Annotated[
    list[Path] | None,
    typer.Option("--beam-model", metavar="MODEL", help="The beam that the plan will use."),
]
BeyondRange = Annotated[
    bool, typer.Option("--beyond-range", help="Predict though the model has seen nothing alike.")
]
RealPatient = Annotated[
    bool,
    typer.Option(
        "--real-patient", help="Use a model trained on synthetic patients for a real one."
    ),
]


def prepare(
    case: "LoadedCase",
    *,
    model_folder: WhichModel,
    structures: Structures,
    prescription_gy: PrescriptionGy,
    fractions: Fractions,
    beam_models: BeamModels,
    outer_contour: str,
    beyond_range: bool,
    real_patient: bool,
    device: str,
) -> "CasePredictor":
    from rtqa.networks.dose import scope as scopes
    from rtqa.networks.dose.inputs import Choices, PatientParts
    from rtqa.networks.dose.model import DoseModel
    from rtqa.networks.dose.prediction import CasePredictor
    from rtqa.networks.weights import choose_device

    patient = PatientParts.of(case)
    model = DoseModel.load(model_folder or _starter(patient, structures), choose_device(device))
    scope, trained_on = scopes.Scope.of(model.card), model.card.trained_on
    choices = Choices(
        structures=named_values(structures, scope.treatment.roles, "ROLE=NAME"),
        prescriptions_gy=_prescriptions_gy(prescription_gy, scope.treatment.targets),
        fractions=fractions,
        outer_contour=outer_contour,
        beyond_range=beyond_range,
        real_patients=real_patient,
    )
    try:
        scope.require_patient(synthetic=patient.synthetic, enabled=real_patient)
        stated = beam_models and prescription_gy and fractions is not None
        if scope.planned_with and not (patient.synthetic or stated):
            raise InputError(
                "A real patient needs --beam-model, --prescription-gy and --fractions."
            )
        scope.require_beam(load_models(beam_models or ()))
        return CasePredictor(model, patient, choices)
    except scopes.SyntheticOnly as error:
        advice = f"{error} Give your clinic's own with --model. --real-patient predicts anyway."
    except scopes.BeyondRange as error:
        advice = (
            f"{error} Name others with --structures, or use another model. --beyond-range "
            "predicts anyway, with unknown accuracy."
        )
    raise InputError(f"{advice} The model was trained on: {trained_on}")


def basis_record(predictor: "CasePredictor", beam_models: BeamModels) -> dict[str, Any]:
    basis, card, notes = predictor.basis, predictor.card, list(predictor.basis.notes)
    if beam_models and not predictor.scope.planned_with:
        notes.append("The beam model is not checked: the dose model's card names no beam.")
    described = ("task", "method", "starter", "trained_on", "accuracy")
    return {
        "roles": basis.structures,
        "prescriptions_gy": basis.prescriptions_gy,
        "fractions": basis.fractions,
        "model": {name: getattr(card, name) for name in described},
        "warnings": list(basis.warnings),
        "notes": notes,
    }


def parse_priorities(text: str, scope: "Scope") -> dict[str, float]:
    if text.strip():
        scope.require_trade_offs()
    return scope.priorities(named_numbers(text, scope.treatment.priorities))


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
