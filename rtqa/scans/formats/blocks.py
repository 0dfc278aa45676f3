"""Cutting a file into its curves."""

import re
from collections.abc import Callable
from functools import partial

from rtqa.errors import InputError
from rtqa.scans.formats.curve import Curves
from rtqa.scans.formats.numbers import CUT_SHORT
from rtqa.scans.scan import Scan


def marker(pattern: str) -> re.Pattern[str]:
    """A keyword that starts a line. Beginning with the newline itself makes searching fast."""
    return re.compile(rf"""\n[ \t"]*(?:{pattern})""", re.IGNORECASE)


def curves_between(
    text: str, start: re.Pattern[str], end: re.Pattern[str], read: Callable[[str], Scan]
) -> Curves:
    """Each curve from its start marker to its end marker, without which it was cut short."""

    def read_whole(block: str) -> Scan:
        closed = end.search(block)
        if not closed:
            raise InputError(CUT_SHORT)
        return read(block[: closed.start()])

    for block in start.split(text)[1:]:
        yield partial(read_whole, block)


def require_ending(text: str, ending: re.Pattern[str]) -> None:
    if not ending.search(text):
        raise InputError(
            "its closing line is missing, so curves may be lost. Export or copy the file again."
        )
