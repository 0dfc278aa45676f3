"""The files that an import has parsed, kept for the analysis that follows in the same worker."""

import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rtqa.dicom.uploads import DicomFile

MOST_BYTES = 256 * 2**20
KEPT_S = 10.0  # another worker may get the analysis

_by_file: dict[str, "DicomFile"] = {}


def offer(files: dict[str, "DicomFile"]) -> None:
    """By the name of each stored file, which holds its checksum."""
    global _by_file
    _by_file = files
    expiry = threading.Timer(KEPT_S, files.clear)
    expiry.daemon = True
    expiry.start()


def take(file: str) -> "DicomFile | None":
    return _by_file.pop(file, None)
