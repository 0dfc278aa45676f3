"""Phrases that pages, reports and refusals share."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def first_few(items: Iterable[str], *, most: int = 5, between: str = ", ") -> str:
    """The distinct items, cut short with a count of the rest."""
    distinct = list(dict.fromkeys(items))
    rest = [f"and {len(distinct) - most:,} more"] if len(distinct) > most else []
    return between.join(distinct[:most] + rest)


def base_name(path: str) -> str:
    return path.rpartition("/")[2]
