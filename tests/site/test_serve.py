"""`rtqa serve` as a user runs it, with real workers."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
from urllib.request import Request

import pytest

from tests.live_site import RTQA, LiveSite, wait_for
from tests.site.slow_job.control import SETTINGS, let_jobs_finish, start_job


@pytest.fixture
def site(tmp_path):
    with LiveSite(tmp_path / "site", **SETTINGS) as site:
        yield site


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_jobs_survive_a_killed_worker_and_a_restart(site):
    headers = {"Authorization": f"Bearer {site.token()}"}

    def get(path):
        with site.open(Request(f"{site.url}/api/v1/{path}/", headers=headers)) as response:
            return json.load(response)

    def worker_on(job, *, starts):
        wait_for(lambda: str(get(f"jobs/{job}")["log"]).count("Started.") == starts)
        return int(site.python(f"print(Job.objects.get(pk={job}).worker.split(':')[1])"))

    long, quick = start_job(site, "on_gpu"), start_job(site, "quick")
    long_worker, first = worker_on(long, starts=1), worker_on(quick, starts=1)
    assert os.getpriority(os.PRIO_PROCESS, long_worker) > os.getpriority(os.PRIO_PROCESS, first)

    os.kill(first, signal.SIGKILL)
    second = worker_on(quick, starts=2)

    assert site.stop() == 0
    assert not any(noise in site.output for noise in ("Warm shutdown", "SecurityWarning"))
    assert not any(map(is_alive, (second, long_worker)))
    let_jobs_finish(site)
    site.start()
    wait_for(lambda: {job["state"] for job in get("jobs")["results"]} == {"succeeded"})
    assert get("reports")["count"] == 2
    assert "/setup/" not in site.output


def test_first_start_is_private_and_mistakes_get_a_message(site, tmp_path):
    assert (site.home / "secret-key").stat().st_mode & 0o777 == 0o600
    serve = ["serve", "--port", str(site.port)]
    for arguments, home, message in [
        (serve, site.home, "already serving"),
        (serve, tmp_path / "other", "Choose another with --port"),
        (["token", "nobody"], site.home, "no active user 'nobody'"),
    ]:
        environment = {**site.environment, "RTQA_HOME": str(home)}
        done = subprocess.run([*RTQA, *arguments], env=environment, capture_output=True, text=True)
        assert (done.returncode, message in done.stderr) == (2, True)
        assert "Traceback" not in done.stderr


def test_a_person_at_the_terminal_sets_up_the_first_account(site):
    site.stop()
    terminal, theirs = pty.openpty()
    site.process = subprocess.Popen(
        [*RTQA, "serve", "--port", str(site.port)],
        env=site.environment,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )

    def answer(prompt, reply):
        shown = ""
        while prompt not in shown:
            assert select.select([terminal], [], [], 60)[0], shown
            shown += os.read(terminal, 4096).decode()
        os.write(terminal, f"{reply}\n".encode())
        return shown

    for password in ("short", site.password):
        shown = answer("Username: ", "first")
        answer("Password: ", password)
        answer("again: ", password)
    assert "too short" in shown
    assert site.password not in answer("is running", "")
    site.open(f"{site.url}/health/").close()
    site.process.send_signal(signal.SIGINT)
    assert site.process.wait(30) == 0
    assert site.python("print(User.objects.get(username='first').role)") == "administrator"


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("rtqa.cli", {"django", "celery", "scipy", "sklearn"}),
        ("rtqa.wsgi", {"pandas", "plotly", "sklearn", "torch", "weasyprint"}),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "rtqa.settings"}
    loaded = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert module in loaded.split()
    assert unwanted & set(loaded.split()) == set()
