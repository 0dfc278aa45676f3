"""Phrases that pages, refusals and reports share."""

from collections.abc import Iterable

from apps.beamdata.wording import first_few


def listed(names: Iterable[str], *, most: int = 8) -> str:
    return first_few(filter(None, names), most=most)


def field_in_cm(field_mm: tuple[float, float]) -> str:
    return f"{field_mm[0] / 10:g}×{field_mm[1] / 10:g} cm"


def field_as_typed(field_mm: tuple[float, float]) -> str:
    return "x".join(f"{side:g}" for side in dict.fromkeys(field_mm))
