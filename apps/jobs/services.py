import logging
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.common.text import storable
from apps.jobs.kinds import KINDS, JobKind
from apps.jobs.models import ACTIVE, RETRYABLE, Job, State
from apps.machines.models import Machine
from rtqa.celery import app as celery
from rtqa.errors import InputError

logger = logging.getLogger(__name__)

TASK = "rtqa.run_job"
SILENCE_LIMIT = timedelta(seconds=60)
MOST_INTERRUPTIONS = 2  # a job that keeps killing its worker must not do so for ever


@transaction.atomic
def job_start(
    *, kind: JobKind, user: User, title: str, machine: Machine | None = None, **arguments: Any
) -> Job:
    """Queue a job once the transaction commits. `arguments` must be plain JSON."""
    require_role(user, kind.role)
    job = Job.objects.create(
        kind=kind.name,
        title=storable(title),
        arguments=arguments,
        machine=machine,
        requested_by=user,
    )
    record(user=user, action="job.started", subject=job)
    transaction.on_commit(partial(send, job))
    return job


def role_to_control(*, user: User, job: Job) -> Role:
    """The role needed to cancel or retry: another person's job needs a physicist."""
    if job.requested_by_id == user.pk and job.kind in KINDS:
        return KINDS[job.kind].role
    return Role.PHYSICIST


@transaction.atomic
def job_cancel(*, user: User, job: Job) -> Job:
    require_role(user, role_to_control(user=user, job=job))
    active = Job.objects.filter(pk=job.pk, state__in=ACTIVE)
    if not active.update(state=State.CANCELLED, finished_at=timezone.now()):
        raise InputError("The job has already ended.")
    job.log.create(text=f"Cancelled by {user}.")
    record(user=user, action="job.cancelled", subject=job)
    return Job.objects.get(pk=job.pk)


@transaction.atomic
def job_retry(*, user: User, job: Job) -> Job:
    require_role(user, role_to_control(user=user, job=job))
    ended = Job.objects.filter(pk=job.pk, state__in=RETRYABLE)
    if not _queue_again(job, ended, interruptions=0, why=f"Retried by {user}."):
        raise InputError("Only a failed or cancelled job can be retried.")
    record(user=user, action="job.retried", subject=job)
    return Job.objects.get(pk=job.pk)


def jobs_sweep() -> None:
    """Recover the jobs whose worker or message was lost."""
    silent = Job.objects.filter(heartbeat_at__lt=timezone.now() - SILENCE_LIMIT)
    _recover(silent.filter(state=State.RUNNING))
    waiting = silent.filter(state=State.QUEUED)
    for job in waiting:
        if waiting.filter(pk=job.pk).update(heartbeat_at=timezone.now()):
            send(job)


def jobs_release(*, worker: str, crashed: bool) -> None:
    """Recover at once the job of a worker that is known to have ended."""
    _recover(Job.objects.filter(state=State.RUNNING, worker=worker), crashed=crashed)


def _recover(lost: QuerySet[Job], *, crashed: bool = True) -> None:
    for job in lost:
        still_lost = lost.filter(pk=job.pk, attempt=job.attempt)
        interruptions = job.interruptions + crashed
        if interruptions <= MOST_INTERRUPTIONS:
            why = "The worker stopped, so the job was queued again."
            _queue_again(job, still_lost, interruptions=interruptions, why=why)
        else:
            error = "The worker stopped each time it ran this job. It may be short of memory."
            still_lost.update(state=State.FAILED, error=error, finished_at=timezone.now())


@transaction.atomic
def _queue_again(job: Job, eligible: QuerySet[Job], *, interruptions: int, why: str) -> bool:
    queued = eligible.update(
        state=State.QUEUED,
        progress_pct=0,
        step="",
        error="",
        started_at=None,
        finished_at=None,
        interruptions=interruptions,
        heartbeat_at=timezone.now(),
    )
    if queued:
        job.log.create(text=why)
        transaction.on_commit(partial(send, job))
    return bool(queued)


def send(job: Job) -> None:
    queue = KINDS[job.kind].queue if job.kind in KINDS else "quick"
    try:
        celery.send_task(TASK, args=[job.pk], queue=queue, retry=False, ignore_result=True)
    except Exception:
        # The row is safe, and the sweep sends it again once the broker is back.
        logger.exception("Job %s could not be sent to the broker", job.pk)
