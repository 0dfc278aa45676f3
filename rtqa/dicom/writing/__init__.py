"""Writing DICOM. RT Plan has its writer in `rtqa.dicom.plans`."""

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
from rtqa.dicom.writing.images import write_ct, write_dose
from rtqa.dicom.writing.structure_sets import write_structure_set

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
    "write_ct",
    "write_dose",
    "write_structure_set",
]
