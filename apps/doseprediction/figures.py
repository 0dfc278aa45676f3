"""What is stored of any dose of a prediction, whether predicted, planned or optimised.

Lists follow the prediction's `structures` and its protocol's goals.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from apps.doseprediction.models import Prediction
from apps.doseprediction.selectors import scope_of
from apps.patients.storage import storable_json
from rtqa.analysis.dvh import Dvh
from rtqa.analysis.dvh_records import dvh_record, goal_record
from rtqa.analysis.objectives import DvhPoints, dvh_points_gy, pareto_objectives_pct
from rtqa.analysis.protocols import Protocol, evaluate_protocol
from rtqa.errors import InputError

CURVE_POINTS = 200


def figures_of(
    prediction: Prediction, dvhs: Mapping[int, Dvh], why_not: str = ""
) -> dict[str, Any]:
    """`dvhs` are by structure number. With `why_not`, no goal is judged."""
    doses_gy = prediction.basis.prescriptions_gy
    by_role = {each["role"]: dvhs[each["number"]] for each in prediction.structures if each["role"]}
    objectives: dict[str, float | None] = dict.fromkeys(
        scope_of(prediction.version).treatment.priorities
    )
    for role in objectives.keys() & by_role.keys():
        with suppress(InputError):  # a planning system's dose need not cover the structure
            objectives |= pareto_objectives_pct(by_role, doses_gy, [role])
    points = dvh_points_gy(by_role, doses_gy)
    structures = [
        {"role": each["role"], "prescription_gy": doses_gy.get(each["role"])}
        | dvh_record(dvhs[each["number"]], curve_points=CURVE_POINTS)
        for each in prediction.structures
    ]
    return storable_json(
        {
            "objectives": objectives,
            "structures": structures,
            "points": [[role, list(doses.items())] for role, doses in points.items()],
            "goals": _goals(prediction, dvhs, why_not),
        }
    )


def points_of(figures: Mapping[str, Any]) -> DvhPoints:
    """They are stored as pairs, to keep their order."""
    return {role: dict(doses) for role, doses in figures["points"]}


def _goals(prediction: Prediction, dvhs: Mapping[int, Dvh], why_not: str) -> list[dict[str, Any]]:
    if not (protocol := prediction.protocol):
        return []
    results = evaluate_protocol(
        Protocol.from_dict(protocol["protocol"]),
        {role: dvhs[number] for role, number in protocol["structures"].items()},
        prescription_gy=prediction.basis.highest_gy,
        fractions=prediction.basis.fractions,
        why_not=why_not,
    )
    return [goal_record(result) for result in results]
