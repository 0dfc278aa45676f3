"""A case's own dose against its prediction, and the report of that."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from apps.doseprediction import doses
from apps.doseprediction.figures import points_of
from apps.doseprediction.models import REPORT_KIND, Plan, Prediction
from apps.doseprediction.prepared import calculated_figures
from apps.doseprediction.report import review_document
from apps.doseprediction.selectors import scope_of
from apps.patients import storage
from apps.patients.evaluation import DOUBTFUL
from apps.patients.services.reports import case_report_create
from apps.viewer.maps import Map, storing
from apps.viewer.models import Kind
from rtqa.dicom.doses import PREDICTED
from rtqa.errors import InputError
from rtqa.geometry.grid import Volume
from rtqa.networks.dose.review import review_plan
from rtqa.verification import Reference

IN_TRAINING = (
    "This patient was in the model's training set, so the prediction leans towards the plan that "
    "it learnt from. Agreement between the two says nothing of that plan."
)
STRONGEST_SHARE = 0.15  # of the prescription: the difference that has the strongest colour


@contextmanager
def compared(prediction: Prediction, predicted: Plan) -> Iterator[Callable[[], None] | None]:
    """Fills in the unsaved prediction, and gives what to call as the job finishes.

    A plan's priorities are unknown, so only a model without any judges it.
    """
    case = prediction.case
    try:
        reference = Reference.of(storage.load(case))
        if reference.origin == "prediction":
            raise InputError(PREDICTED)
        planned_gy, predicted_gy = reference.dose.volume, doses.read(predicted)
        why_not = _why_not_judged(prediction)
        prediction.planned = calculated_figures(prediction, planned_gy, predicted_gy, why_not)
    except InputError as error:
        warning = storage.storable_json(f"The case's dose cannot be compared. {error}")
        prediction.stated["warnings"].append(warning)
        yield None
        return
    maps = [Map(key="plan", label="Plan", detail=reference.dose.basis, volume=planned_gy)]
    document = None
    if not predicted.priorities:
        review = review_plan(
            points_of(prediction.planned),
            points_of(predicted.figures),
            prediction.basis,
            scope_of(prediction.version).dvh_errors,
            unjudged=why_not,
            unproven=IN_TRAINING * (IN_TRAINING in prediction.basis.warnings),
        )
        prediction.review = storage.storable_json(review.to_json())
        document = review_document(prediction, predicted, review)
        maps += _prediction_maps(prediction, planned_gy, predicted_gy)

    with storing(maps, case=case) as store_maps:

        def store() -> None:
            if document:
                prediction.report = case_report_create(
                    user=prediction.created_by,
                    case=case,
                    kind=REPORT_KIND,
                    document=document,
                    model_version=prediction.version,
                )
            prediction.planned_map = store_maps(prediction.report)[0]

        yield store


def _why_not_judged(prediction: Prediction) -> str:
    summary = prediction.case.dosed_summary()
    if summary["dose"]["doubtful"]:
        return DOUBTFUL
    own_gy = summary["prescription_gy"]
    return prediction.basis.other_prescription([own_gy] if own_gy else [])


def _prediction_maps(prediction: Prediction, planned_gy: Volume, predicted_gy: Volume) -> list[Map]:
    grid = predicted_gy.grid
    apart_gy = planned_gy.resampled(grid).values_zyx - predicted_gy.values_zyx
    apart_gy[predicted_gy.values_zyx == 0] = float("nan")  # nothing is predicted there
    return [
        Map(
            key="predicted",
            label="Predicted",
            detail="A prediction, not a plan's dose.",
            volume=predicted_gy,
            prescription_gy=prediction.basis.highest_gy,
        ),
        Map(
            key="difference",
            label="Plan − predicted",
            detail="Red where the plan gives more than predicted, and blue where it gives less.",
            kind=Kind.DIFFERENCE,
            volume=Volume(grid, apart_gy),
            scale=STRONGEST_SHARE * prediction.basis.highest_gy,
        ),
    ]
