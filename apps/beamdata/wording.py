"""Phrases that pages, reports and refusals share."""

import re
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def first_few(items: Iterable[str], *, most: int = 5, between: str = ", ") -> str:
    """The distinct items, cut short with a count of the rest."""
    distinct = list(dict.fromkeys(items))
    rest = [f"and {len(distinct) - most:,} more"] if len(distinct) > most else []
    return between.join(distinct[:most] + rest)


def natural_order(text: str) -> list[str]:
    """A sort key that puts 5×5 before 10×10."""
    return [part.zfill(9) for part in re.split(r"((?<![.\d])\d+)", text)]


def base_name(path: str) -> str:
    return path.rpartition("/")[2]
