"""A worker's part in further plans: predicting one, and comparing the optimiser's with it."""

import logging

from apps.common.text import storable
from apps.doseprediction import doses, selectors
from apps.doseprediction.models import Plan, Trial
from apps.doseprediction.prepared import calculated_figures, predicted_figures, predictor_of
from apps.jobs.runner import UNEXPECTED, Run
from apps.optimisation.selectors import dose_of
from apps.viewer import folders
from rtqa.errors import InputError

logger = logging.getLogger(__name__)


def predict_waiting(plan_id: int) -> None:
    """A second delivery finds the plan ready, or gone, and does nothing."""
    waiting = Plan.objects.filter(pk=plan_id, file="")
    if not (plan := waiting.select_related("prediction__case", "prediction__version").first()):
        return
    prediction = plan.prediction
    try:
        selectors.require_current(prediction)
        predicted = predictor_of(prediction).plan(plan.priorities)
        figures = predicted_figures(prediction, predicted)
        stored = doses.write(prediction.folder, predicted.dose)
    except InputError as error:
        waiting.update(error=storable(str(error)), name="")
    except Exception:
        logger.exception("%s failed", plan)
        waiting.update(error=UNEXPECTED, name="")
    else:
        if not waiting.update(figures=figures, error="", **stored):
            folders.path(stored["file"]).unlink(missing_ok=True)


def compare_trial(run: Run, trial_id: int) -> None:
    waiting = Trial.objects.filter(pk=trial_id)
    if not (trial := waiting.first()):
        return
    predict_waiting(trial.plan_id)
    plan = Plan.objects.get(pk=trial.plan_id)
    selectors.require_current(plan.prediction)
    if not plan.is_ready:
        raise InputError("The plan could not be predicted. Its page says why.")
    figures = calculated_figures(plan.prediction, dose_of(trial.optimisation), doses.read(plan))
    with run.finishing():
        waiting.update(figures=figures)
        run.set_result(url=plan.prediction.get_absolute_url(), plan=plan.pk)
