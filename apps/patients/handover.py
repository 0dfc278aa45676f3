"""The datasets that an import has parsed, kept for the analysis that follows in the same worker."""

import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydicom import Dataset

MOST_BYTES = 256 * 2**20
KEPT_S = 10.0  # another worker may get the analysis

_by_file: dict[str, "Dataset"] = {}


def offer(datasets: dict[str, "Dataset"]) -> None:
    """By the name of each stored file, which holds its checksum."""
    global _by_file
    _by_file = datasets
    expiry = threading.Timer(KEPT_S, datasets.clear)
    expiry.daemon = True
    expiry.start()


def take(file: str) -> "Dataset | None":
    return _by_file.pop(file, None)
