"""Commands that run the site."""

import os
from typing import Annotated

import typer

app = typer.Typer()


def run_management_command(arguments: list[str]) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rtqa.settings")
    from django.core.management import execute_from_command_line

    execute_from_command_line(["rtqa manage", *arguments])


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Run the site and its two workers, until Ctrl-C."""
    run_management_command(["serve", f"--host={host}", f"--port={port}"])


@app.command()
def token(
    user: str, days: Annotated[int, typer.Option(min=1, max=3650, help="How long it lasts.")] = 365
) -> None:
    """Print a new API token for USER."""
    run_management_command(["token", f"--days={days}", "--", user])


@app.command(
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def manage(context: typer.Context) -> None:
    """Run one of Django's management commands."""
    run_management_command(context.args)
