"""All three use one queue, so that a patient prepared by the first is there for the others."""

import logging
from typing import Any, cast

from django.conf import settings

from apps.accounts.models import Role
from apps.jobs.kinds import Queue, job
from apps.jobs.runner import Run
from apps.patients.warming import warm
from rtqa.celery import app as celery

logger = logging.getLogger(__name__)

QUEUE = cast(Queue, settings.RTQA_PREDICTION_QUEUE)


@job("doseprediction.predict", queue=QUEUE)
def predict(run: Run, **arguments: Any) -> None:
    run.progress(0, "Loading the model")
    warm()
    from apps.doseprediction.predicting import predict_and_store

    predict_and_store(run, **arguments)


@job("doseprediction.compare", queue=QUEUE, role=Role.VIEWER)
def compare(run: Run, *, trial_id: int) -> None:
    run.progress(0, "Comparing with the prediction")
    warm()
    from apps.doseprediction.exact import compare_trial

    compare_trial(run, trial_id)


@celery.task(name="rtqa.predict_plan")
def predict_plan(plan_id: int) -> None:
    """No job: there is one each time a slider is let go, and the plan's row holds the outcome."""
    warm()
    from apps.doseprediction.exact import predict_waiting

    predict_waiting(plan_id)


def send(plan_id: int) -> None:
    try:
        celery.send_task(
            predict_plan.name, args=[plan_id], queue=QUEUE, retry=False, ignore_result=True
        )
    except Exception:  # the plan waits, and asking again sends it again
        logger.exception("Predicted plan %s could not be sent to the broker", plan_id)
