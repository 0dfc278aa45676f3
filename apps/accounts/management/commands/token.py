from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from apps.accounts import services
from apps.accounts.models import User


class Command(BaseCommand):
    help = "Print a new API token for a user."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--days", type=int, default=services.TOKEN_DAYS)

    def handle(self, *, username: str, days: int, **options: Any) -> None:
        if User._meta.db_table not in connection.introspection.table_names():
            raise CommandError("The site is not set up. Run `rtqa serve` first.", returncode=2)
        user = User.objects.filter(username=username, is_active=True).first()
        if user is None:
            raise CommandError(f"There is no active user '{username}'.", returncode=2)
        self.stdout.write(services.token_create(user=user, days=days))
