import fcntl
import os
import socket
import sys
from getpass import getpass
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError, connection
from django.urls import reverse

from apps.accounts import services as accounts
from apps.accounts.models import User
from apps.home import supervisor
from apps.registry.services import starters_register


class Command(BaseCommand):
    help = "Run the site and its two workers, until Ctrl-C."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        with self.claim_home(), self.listen(host, port) as listener:
            try:
                call_command("migrate", interactive=False, verbosity=0)
            except OperationalError as error:
                raise CommandError(f"Cannot use the database: {error}", returncode=2) from error
            starters_register()
            if not User.objects.exists() and sys.stdin.isatty() and self.stdout.isatty():
                self.ask_for_first_account()
            shown_host = "localhost" if host == "0.0.0.0" or ":" in host else host
            address = f"http://{shown_host}:{port}"
            lines = [f"rtqa is running at {address}/ (Ctrl-C stops it)."]
            lines.append(f"Its data is in {settings.RTQA_HOME}.")
            if os.geteuid() == 0:
                lines.append("It is running as root. For clinical use, run it as an ordinary user.")
            if not User.objects.exists():
                link = address + reverse("accounts:setup", args=[accounts.setup_key_create()])
                lines.append(f"Set up the first account with this link, which works once:\n{link}")
            os.environ["RTQA_ALLOWED_HOSTS"] = ",".join([*settings.ALLOWED_HOSTS, shown_host])
            connection.close()
            print("\n".join(lines), flush=True)
            supervisor.run(listener)

    def claim_home(self) -> IO[str]:
        lock = (settings.RTQA_HOME / "serve.lock").open("w")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            raise CommandError(
                f"rtqa is already serving {settings.RTQA_HOME}. Stop it, or set another RTQA_HOME.",
                returncode=2,
            ) from None
        return lock

    def listen(self, host: str, port: int) -> socket.socket:
        """Opened here, so that visitors wait, and are not turned away, while the site starts."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            return socket.create_server((host, port), family=family)
        except OSError as error:
            reason = str(error.strerror).partition(" (while")[0]
            raise CommandError(
                f"Cannot listen on {host}:{port}: {reason}. Choose another with --port.",
                returncode=2,
            ) from error

    def ask_for_first_account(self) -> None:
        print("Set up the first account, an administrator. Leave it empty to use the browser.")
        try:
            while username := input("Username: ").strip():
                password = getpass("Password: ")
                if password != getpass("Password again: "):
                    print("The passwords differ.")
                    continue
                try:
                    accounts.first_account_create(username=username, password=password)
                    return
                except ValidationError as error:
                    print(" ".join(error.messages))
        except EOFError:
            print()
