"""Writing DICOM. What every writer shares is here; each kind of object has its own module."""

from rtqa.dicom.writing.common import (
    Patient,
    decimal_string,
    decimal_strings,
    item,
    new_dataset,
    new_uid,
    reference_to,
    set_decimals,
    to_bytes,
)

__all__ = [
    "Patient",
    "decimal_string",
    "decimal_strings",
    "item",
    "new_dataset",
    "new_uid",
    "reference_to",
    "set_decimals",
    "to_bytes",
]
