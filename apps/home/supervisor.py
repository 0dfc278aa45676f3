"""Keeps the web server and the two workers of `rtqa serve` running."""

import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from django.conf import settings
from django.db import DatabaseError, connection

from apps.jobs.runner import worker_name
from apps.jobs.services import jobs_release

logger = logging.getLogger(__name__)

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Its advice, --uid, is no option of `rtqa serve`, which gives the warning itself.
QUIET = {"PYTHONWARNINGS": "ignore:You're running the worker with superuser privileges"}
STOP_GRACE_S = 4.0
RESTART_INTERVAL_S = 3.0
PR_SET_PDEATHSIG = 1


@dataclass
class Child:
    name: str
    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    niceness: int = 0
    descriptors: tuple[int, ...] = ()
    stdout: int | None = None

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", *self.arguments],
            env={**self.environment, **os.environ, "RTQA_HOME": str(settings.RTQA_HOME)},
            cwd=settings.RTQA_HOME,  # Celery imports from its working folder
            stdin=subprocess.DEVNULL,
            stdout=self.stdout,
            pass_fds=self.descriptors,
            process_group=0,  # Ctrl-C reaches only the supervisor, which stops these in order
            preexec_fn=self._prepare,
        )

    def _prepare(self) -> None:
        os.nice(self.niceness)
        if sys.platform == "linux":  # leave no orphans if the supervisor is killed outright
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)

    def clear_up(self, *, crashed: bool) -> None:
        """End whatever is left of it, and give its job to the next worker."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        try:
            jobs_release(worker=worker_name(self.process.pid), crashed=crashed)
        except DatabaseError:
            logger.exception("The %s's job is left for the sweep to recover", self.name)
        finally:
            connection.close()


def _children(listener: socket.socket) -> list[Child]:
    web = ["gunicorn", "rtqa.wsgi", f"--bind=fd://{listener.fileno()}", "--threads=8"]
    web += ["--graceful-timeout=2", "--timeout=120", "--log-level=warning", "--no-control-socket"]
    worker = ["celery", "--quiet", "--app=rtqa.celery", "worker"]
    worker += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    quick = [*worker, "--queues=quick", "--hostname=quick@%h"]
    long = [*worker, "--queues=long,gpu", "--hostname=long@%h"]
    # Logs go to standard error. Standard output holds only Celery's own "Warm shutdown".
    return [
        Child("web server", web, ONE_THREAD, descriptors=(listener.fileno(),)),
        Child("quick worker", quick, ONE_THREAD | QUIET, stdout=subprocess.DEVNULL),
        Child("long worker", long, QUIET, niceness=10, stdout=subprocess.DEVNULL),
    ]


def run(listener: socket.socket) -> None:
    """Run until told to stop, starting again any process that ends."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    children = _children(listener)
    for child in children:
        child.start()
    try:
        while not stopping.is_set():
            time.sleep(0.2)
            for child in children:
                settled = time.monotonic() - child.started_at > RESTART_INTERVAL_S
                if settled and (status := child.process.poll()) is not None:
                    logger.warning("The %s ended (status %s); restarting it", child.name, status)
                    child.clear_up(crashed=True)
                    child.start()
    finally:
        _stop(children)


def _stop(children: list[Child]) -> None:
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + STOP_GRACE_S
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(max(deadline - time.monotonic(), 0))
        child.clear_up(crashed=False)
