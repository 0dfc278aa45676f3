"""Plain values from a plan's elements. An absent element and an empty one are alike."""

from functools import cache

import numpy as np
from pydicom import Dataset
from pydicom.datadict import dictionary_description, dictionary_VR, tag_for_keyword
from pydicom.dataelem import RawDataElement
from pydicom.tag import BaseTag

from rtqa.arrays import Floats
from rtqa.errors import InputError


@cache
def _tag(keyword: str) -> tuple[BaseTag, bool]:
    """The tag, and whether its numbers are written as text."""
    return BaseTag(tag_for_keyword(keyword) or 0), dictionary_VR(keyword) in ("DS", "IS")


def items(item: Dataset, keyword: str) -> list[Dataset]:
    element = item.get(_tag(keyword)[0])
    return list(element.value or ()) if element else []


def text(item: Dataset, keyword: str) -> str:
    element = item.get(_tag(keyword)[0])
    return str(element.value or "").strip() if element else ""


def code(item: Dataset, keyword: str) -> str:
    """A code string. These are ASCII, so the costly decoding of text is not needed."""
    element = item.get_item(_tag(keyword)[0])
    value = (element.value if element else None) or ""
    return (
        (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip(" \0").upper()
    )


def numbers(item: Dataset, keyword: str, count: int | None = None) -> Floats | None:
    """Parsed from the file's bytes: an object for each leaf position takes many times longer."""
    tag, is_text = _tag(keyword)
    element = item.get_item(tag)
    if element is None:
        return None
    try:
        if is_text and isinstance(element, RawDataElement):
            raw = (element.value or b"").strip(b" \0")
            values = np.array(raw.split(b"\\") if raw else (), dtype=np.float64)
        else:
            element = item[tag]
            values = np.array(() if element.is_empty else element.value, np.float64, ndmin=1)
    except (ValueError, TypeError):
        values = np.array([np.nan])
    if not values.size:
        return None
    if not np.isfinite(values).all():
        raise InputError(f"{dictionary_description(tag)} holds something that is not a number.")
    if count and values.size != count:
        raise InputError(f"{dictionary_description(tag)} has {values.size} values, not {count}.")
    return values


def number(item: Dataset, keyword: str) -> float | None:
    values = numbers(item, keyword, 1)
    return None if values is None else float(values[0])


def integer(item: Dataset, keyword: str) -> int | None:
    value = number(item, keyword)
    if value is not None and not value.is_integer():
        raise InputError(f"{dictionary_description(keyword)} is not a whole number.")
    return None if value is None else int(value)


def required_integer(item: Dataset, keyword: str) -> int:
    value = integer(item, keyword)
    if value is None:
        raise InputError(f"A {dictionary_description(keyword)} is missing.")
    return value


def point(item: Dataset, keyword: str) -> tuple[float, float, float] | None:
    values = numbers(item, keyword, 3)
    return None if values is None else (float(values[0]), float(values[1]), float(values[2]))


def held(points: list[Dataset], keyword: str, count: int = 1) -> Floats:
    """A value at every control point, as (points, count): the last stated, and NaN before any."""
    rows = np.full((len(points), count), np.nan)
    last = None
    for index, each in enumerate(points):
        values = numbers(each, keyword, count)
        last = last if values is None else values
        if last is not None:
            rows[index] = last
    return rows
