"""A patient as a worker keeps it between plans. Only workers import this."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from apps.doseprediction.figures import figures_of
from apps.doseprediction.models import Prediction
from apps.doseprediction.options import Options
from apps.patients import storage
from apps.patients.models import Case
from apps.patients.selectors import structures_of
from apps.registry.models import ModelVersion
from apps.registry.services import model_folder
from rtqa.analysis.dvh import Dvh, compute_dvhs
from rtqa.geometry.grid import Volume
from rtqa.networks.dose.inputs import Choices, PatientParts
from rtqa.networks.dose.model import DoseModel
from rtqa.networks.dose.prediction import CasePredictor, PredictedPlan
from rtqa.networks.weights import choose_device

PATIENTS_KEPT = 3


@dataclass(frozen=True)
class _Asked:
    key: str
    case: Case = field(compare=False)
    version: ModelVersion = field(compare=False)
    choices: Choices = field(compare=False)


def predictor_of(prediction: Prediction) -> CasePredictor:
    case, version = prediction.case, prediction.version
    choices = Options(**prediction.options).choices(case)
    key = [case.version, case.is_synthetic, version.checksum, asdict(choices)]
    return _predictor(_Asked(json.dumps(key, sort_keys=True), case, version, choices))


def predicted_figures(prediction: Prediction, plan: PredictedPlan) -> dict[str, Any]:
    known = {dvh.number: dvh for dvh in plan.dvhs.values()}
    return figures_of(prediction, _dvhs(prediction, plan.dose, known))


def calculated_figures(
    prediction: Prediction, dose_gy: Volume, predicted_gy: Volume, why_not: str = ""
) -> dict[str, Any]:
    """With the RMSE inside the body, on the slices that hold a structure."""
    anatomy = predictor_of(prediction).anatomy
    apart_gy = dose_gy.resampled(predicted_gy.grid).values_zyx - predicted_gy.values_zyx
    apart_gy = apart_gy[anatomy.body & anatomy.slices_with_a_structure[:, None, None]]
    covered_gy = apart_gy[np.isfinite(apart_gy)]
    rmse_gy = float(np.sqrt(np.square(covered_gy).mean(dtype=float))) if covered_gy.size else None
    return figures_of(prediction, _dvhs(prediction, dose_gy, {}), why_not) | {
        "rmse_pct": rmse_gy and 100 * rmse_gy / prediction.basis.highest_gy,
        "covered_pct": 100 * covered_gy.size / apart_gy.size,
    }


def _dvhs(prediction: Prediction, dose_gy: Volume, known: dict[int, Dvh]) -> dict[int, Dvh]:
    if not (wanted := {each["number"] for each in prediction.structures} - known.keys()):
        return known
    others = [each for each in structures_of(prediction.case) if each.number in wanted]
    return known | {dvh.number: dvh for dvh in compute_dvhs(others, dose_gy)}


@lru_cache(maxsize=PATIENTS_KEPT)
def _predictor(asked: _Asked) -> CasePredictor:
    case = asked.case
    patient = replace(PatientParts.of(storage.load(case)), synthetic=case.is_synthetic)
    if case.given_prescription_gy:
        patient = replace(patient, planned_gy=(case.given_prescription_gy,))
    model = DoseModel.from_folder(model_folder(asked.version), choose_device("auto"))
    return CasePredictor(model, patient, asked.choices)
