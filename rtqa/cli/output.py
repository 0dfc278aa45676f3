"""What every command prints or writes."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Annotated, Any

import typer

from rtqa.errors import InputError

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def print_json(result: dict[str, Any], *, started: float) -> None:
    print(json.dumps(result | {"seconds": round(perf_counter() - started, 4)}, allow_nan=False))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*(Text(_printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def tell(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        print(_printable(sentence), file=sys.stderr)


def require_writable(out: Path, is_own: Callable[[], bool]) -> None:
    """Before the work, and never over anything but an earlier result, which `is_own` knows."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"{out} cannot be written. Name a file in a folder that exists.")
    with suppress(InputError, OSError):
        if not (out.is_file() and out.stat().st_size) or is_own():
            return
    raise InputError(f"{out} is a file that this command did not write. Give a new name.")


@contextmanager
def writing_to(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{out} could not be written ({error.strerror}). Check it.") from None


def _printable(text: str) -> str:
    """Text from a file must not drive the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
