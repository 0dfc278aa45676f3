"""Contours straight from their bytes. A structure set can hold millions of decimal strings."""

import io
import struct
from collections.abc import Iterator

import numba
import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.dataelem import RawDataElement
from pydicom.filereader import data_element_generator

from rtqa.arrays import Floats
from rtqa.dicom.values import items, text

_KEYWORDS = ("ContourGeometricType", "NumberOfContourPoints", "ContourData")
_TAGS = (0x30060042, 0x30060046, 0x30060050)
_ITEM, _UNDEFINED_LENGTH = b"\xfe\xff\x00\xe0", 0xFFFFFFFF
_POWERS_OF_TEN = np.array([float(10**n) for n in range(16)])
_BACKSLASH, _MINUS, _POINT, _ZERO, _NINE = b"\\-.09"


def written_contours(drawing: Dataset) -> Iterator[list[bytes]]:
    """The type, stated number of points and data of each contour of one structure."""
    sequence = drawing.get_item("ContourSequence")
    if not (isinstance(sequence, RawDataElement) and sequence.is_little_endian):
        for contour in items(drawing, "ContourSequence"):
            yield [text(contour, keyword).encode() for keyword in _KEYWORDS]
        return
    # Making a dataset of each item would take longer than all the rest.
    stream = io.BytesIO(sequence.value or b"")
    implicit = sequence.is_implicit_VR or sequence.VR == "UN"
    while (start := stream.read(8)).startswith(_ITEM):
        (length,) = struct.unpack("<L", start[4:])
        item = stream if length == _UNDEFINED_LENGTH else io.BytesIO(stream.read(length))
        found = {int(each.tag): each.value for each in data_element_generator(item, implicit, True)}
        yield [(found.get(tag) or b"").strip(b" \0") for tag in _TAGS]
    if start and not start.startswith(b"\xfe\xff\xdd\xe0"):
        raise ValueError("Something other than an item is in the sequence.")


def decimals(written: bytes) -> Floats:
    """The same numbers as `float` would give. Raises ValueError on anything else."""
    written = written.rstrip(b"\\")
    values = np.empty(written.count(b"\\") + 1 if written else 0)
    if written and not _parse_plain(np.frombuffer(written, np.uint8), values):
        return np.array(written.split(b"\\"), dtype=float)
    return values


def warm() -> None:
    """Load the kernel, so that the first upload does not wait for it."""
    decimals(b"0")


@numba.njit(cache=True)
def _parse_plain(characters: NDArray[np.uint8], values: Floats) -> bool:
    """False unless all are like -12.34, with at most 15 digits: then one division is exact."""
    count = digits = whole = 0
    point, sign = -1, 1.0
    for index in range(characters.size + 1):
        character = characters[index] if index < characters.size else _BACKSLASH
        if _ZERO <= character <= _NINE and digits < 15:
            whole = whole * 10 + (int(character) - _ZERO)
            digits += 1
        elif character == _BACKSLASH and digits:
            values[count] = sign * whole / _POWERS_OF_TEN[digits - point if point >= 0 else 0]
            count += 1
            digits = whole = 0
            point, sign = -1, 1.0
        elif character == _POINT and point < 0:
            point = digits
        elif character == _MINUS and not digits and point < 0 and sign > 0:
            sign = -1.0
        else:
            return False
    return True
