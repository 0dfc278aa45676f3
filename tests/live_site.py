"""`rtqa serve` in a process of its own, for tests that need real workers."""

import os
import re
import secrets
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import psycopg

RTQA = [sys.executable, "-c", "from rtqa.cli import main; main()"]
ROOT = Path(__file__).parents[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return outcome


class LiveSite:
    """Uses DATABASE_URL's server (in a database of its own) and BROKER_URL, where they are set."""

    username = "administrator"

    def __init__(self, home, **environment):
        self.home = Path(home)
        self.password = secrets.token_urlsafe(12)
        self.environment = {
            **os.environ,
            "RTQA_HOME": str(home),
            "DJANGO_SETTINGS_MODULE": "rtqa.settings",
            "PYTHONPATH": str(ROOT),
            **environment,
        }
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.open = build_opener(ProxyHandler({})).open

    def __enter__(self):
        self.home.mkdir(parents=True)
        with ExitStack() as clean_up:
            if server := os.environ.get("DATABASE_URL"):
                name = f"rtqa_live_{secrets.token_hex(4)}"
                _sql(server, f"CREATE DATABASE {name}")
                clean_up.callback(_sql, server, f"DROP DATABASE {name} WITH (FORCE)")
                self.environment["DATABASE_URL"] = urlsplit(server)._replace(path=name).geturl()
            clean_up.callback(self.stop)
            self.start()
            self._clean_up = clean_up.pop_all()
        return self

    def __exit__(self, *error):
        self._clean_up.close()
        print(self.output)  # pytest shows it if the test failed

    def start(self):
        with (self.home / "output.log").open("w") as output:
            self.process = subprocess.Popen(
                [*RTQA, "serve", "--port", str(self.port)],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        wait_for(lambda: "is running" in self.output or self.process.poll() is not None)
        assert self.process.poll() is None, self.output
        self.open(f"{self.url}/health/", timeout=60).close()

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    @property
    def output(self):
        return (self.home / "output.log").read_text()

    @property
    def setup_url(self):
        return re.search(r"http\S+/setup/\S+", self.output)[0]

    def rtqa(self, *arguments):
        """Run an `rtqa` command on this site and return what it printed."""
        done = subprocess.run(
            [*RTQA, *arguments], env=self.environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def python(self, code):
        """Run Django code on this site and return what it printed."""
        return self.rtqa("manage", "shell", "--verbosity=0", "--command", code)

    def token(self):
        """An API token of the administrator, who is set up first if need be."""
        self.python(
            "from apps.accounts.services import first_account_create\n"
            "if not User.objects.exists():\n"
            f"    first_account_create(username={self.username!r}, password={self.password!r})"
        )
        return self.rtqa("token", self.username)


def _sql(server, statement):
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(statement)
