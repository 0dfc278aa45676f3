"""Plain values from a dataset, and refusals that name its file.

Numbers and codes are parsed from their raw bytes, which is many times faster than through
pydicom's value objects. An absent element and an empty one read alike.
"""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
from pydicom import Dataset
from pydicom.datadict import dictionary_description, dictionary_VR
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.multival import MultiValue
from pydicom.tag import BaseTag, Tag

from rtqa.arrays import Floats
from rtqa.errors import InputError

EXPORT_AGAIN = "Export it again."
# What pydicom raises on bytes that make no sense. It parses sequences only when they are used.
PARSING_ERRORS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OSError,
    EOFError,
    OverflowError,
    RuntimeError,
    struct.error,
    BytesLengthException,
    InvalidDicomError,
)


class Unusable(ValueError):
    """A cause and what to do about it. `reading` adds the file's name."""


def name_of(dataset: Dataset) -> str:
    name = getattr(dataset, "filename", None)
    return name if isinstance(name, str) else "The DICOM file"


@contextmanager
def reading(dataset: Dataset) -> Iterator[None]:
    """Turn whatever is wrong with the dataset into a refusal that names its file."""
    try:
        yield
    except InputError:
        raise
    except Unusable as cause:
        raise InputError(f"{name_of(dataset)}: {cause}") from None
    except PARSING_ERRORS:
        # The library's own message may quote the patient's details.
        raise InputError(f"{name_of(dataset)}: it is damaged. {EXPORT_AGAIN}") from None


def missing(keyword: str) -> Unusable:
    return Unusable(f"it has no valid {dictionary_description(keyword)}. {EXPORT_AGAIN}")


def text(dataset: Dataset, keyword: str) -> str:
    """Any string; several values are joined by backslashes."""
    tag, vr = _entry(keyword)
    element = dataset.get_item(tag)
    if element is None or element.value is None:
        return ""
    value = element.value
    if not (isinstance(value, bytes) and value.isascii() and b"\x1b" not in value):
        value = dataset[tag].value
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    joined = "\\".join(map(str, value)) if isinstance(value, MultiValue) else str(value)
    joined = joined.replace("\0", "").strip()
    return joined.upper() if vr == "CS" else joined


def numbers(dataset: Dataset, keyword: str, count: int | None = None) -> Floats:
    """Finite numbers: exactly `count` of them if given, else any amount, or none."""
    tag, vr = _entry(keyword)
    element = dataset.get_item(tag)
    value = None if element is None else element.value
    if isinstance(value, bytes) and vr in ("DS", "IS"):
        value = value.strip(b" \0\\")
        value = value.split(b"\\") if value else None
    elif value is not None:
        value = dataset[tag].value
    try:
        found = np.array(() if value is None or value == "" else value, dtype=float, ndmin=1)
    except ValueError:
        raise missing(keyword) from None
    if count not in (None, found.size) or not np.isfinite(found).all():
        raise missing(keyword)
    return found


def number(dataset: Dataset, keyword: str) -> float | None:
    found = numbers(dataset, keyword)
    return float(found[0]) if found.size else None


def integer(dataset: Dataset, keyword: str) -> int | None:
    found = number(dataset, keyword)
    return None if found is None else round(found)


def required_integer(dataset: Dataset, keyword: str) -> int:
    return round(numbers(dataset, keyword, 1)[0])


def items(dataset: Dataset, *path: str) -> Sequence[Dataset]:
    """The items of a sequence, or of a sequence within each item of another, and so on."""
    found = [dataset]
    for keyword in path:
        tag = _entry(keyword)[0]
        found = [item for parent in found if tag in parent for item in parent[tag].value or ()]
    return found


def referenced_uids(dataset: Dataset, *path: str) -> tuple[str, ...]:
    uids = (text(item, "ReferencedSOPInstanceUID") for item in items(dataset, *path))
    return tuple(dict.fromkeys(uid for uid in uids if uid))


@cache
def _entry(keyword: str) -> tuple[BaseTag, str]:
    return Tag(keyword), dictionary_VR(keyword)
