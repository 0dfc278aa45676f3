"""Runs one job: claims it, keeps its heartbeat, and records its outcome once."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from apps.common.text import storable
from apps.jobs.kinds import KINDS
from apps.jobs.models import Job, State
from rtqa.errors import InputError

logger = logging.getLogger(__name__)

HEARTBEAT_S = 2.0
PROGRESS_INTERVAL_S = 0.1
UNEXPECTED = "rtqa met an unexpected error. An administrator can find it in the server's log."


class Stopped(BaseException):
    """The job was cancelled or given to another worker. `except Exception` does not swallow it."""


class Run:
    """What a job function is handed: one attempt at one job."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.user = job.requested_by
        self.finished = False
        self._ours = Job.objects.filter(pk=job.pk, state=State.RUNNING, attempt=job.attempt)
        self._reported_at = 0.0

    def progress(self, fraction: float, step: str = "") -> None:
        """Show progress from 0 to 1. A cancelled job stops here. Cheap enough for any loop."""
        self.job.progress_pct = round(100 * min(max(fraction, 0), 1))
        self.job.step = storable(step) or self.job.step
        if time.monotonic() - self._reported_at >= PROGRESS_INTERVAL_S:
            self._write(progress_pct=self.job.progress_pct, step=self.job.step)
            self._reported_at = time.monotonic()

    def log(self, text: str) -> None:
        self.job.log.create(text=storable(text))

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """Store results in this block. They and the job's success commit together, or neither."""
        with transaction.atomic():
            self._write(step="")  # locks the row against a cancel or a sweep
            yield
            self._write(
                state=State.SUCCEEDED,
                progress_pct=100,
                result=self.job.result,
                result_url=self.job.result_url,
                finished_at=timezone.now(),
            )
        self.finished = True

    def set_result(self, *, url: str, **ids: Any) -> None:
        """Name the page that the job's page moves on to, and ids for API clients."""
        self.job.result_url, self.job.result = url, ids

    def fail(self, reason: str) -> None:
        reason = storable(reason)
        if self._ours.update(state=State.FAILED, error=reason, finished_at=timezone.now()):
            self.log(reason)

    def beat(self) -> None:
        self._ours.update(
            heartbeat_at=timezone.now(), progress_pct=self.job.progress_pct, step=self.job.step
        )

    def _write(self, **changes: Any) -> None:
        if not self._ours.update(heartbeat_at=timezone.now(), **changes):
            raise Stopped


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def execute(job_id: int) -> None:
    """Run a queued job. A second delivery finds it claimed and does nothing."""
    now = timezone.now()
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=State.QUEUED).update(
            state=State.RUNNING,
            attempt=F("attempt") + 1,
            worker=worker_name(os.getpid()),
            started_at=now,
            heartbeat_at=now,
        )
        if not claimed:
            return
        run = Run(Job.objects.select_related("requested_by").get(pk=job_id))
    heartbeat = repeat(run.beat, every_s=HEARTBEAT_S)
    try:
        KINDS[run.job.kind].function(run, **run.job.arguments)
        if not run.finished:
            with run.finishing():
                pass
    except Stopped:
        logger.info("Job %s was stopped", job_id)
    except (InputError, PermissionDenied) as error:
        run.fail(str(error))
    except Exception:
        logger.exception("Job %s (%s) failed", job_id, run.job.kind)
        run.fail(UNEXPECTED)
    finally:
        heartbeat.set()


def repeat(action: Callable[[], None], *, every_s: float) -> threading.Event:
    """Call `action` from a background thread until the event returned is set."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.wait(every_s):
            try:
                action()
            except Exception:
                logger.exception("%s failed; it will be tried again", action.__name__)
            finally:
                connection.close()

    threading.Thread(target=loop, daemon=True).start()
    return stop
