"""What a Celery worker runs. Only workers import this."""

from importlib import import_module
from typing import Any

from celery.signals import celeryd_after_setup

from apps.jobs import runner, services
from apps.jobs.kinds import KINDS
from rtqa.celery import app

SWEEP_S = 15.0


@app.task(name=services.TASK)
def run_job(job_id: int) -> None:
    runner.execute(job_id)


@celeryd_after_setup.connect
def prepare(**signal: Any) -> None:
    served = app.amqp.queues.consume_from
    for kind in KINDS.values():
        if kind.queue in served:
            for module in kind.preload:
                import_module(module)
    # Every worker sweeps, so a site needs no scheduler.
    runner.repeat(services.jobs_sweep, every_s=SWEEP_S)
