"""Reading and writing water-tank scan files. `docs/scan-files.md` describes each format."""

from rtqa.scans.formats.limits import (
    MAX_BATCH_BYTES,
    MAX_BATCH_CURVES,
    MAX_BATCH_FILES,
    MAX_CURVE_POINTS,
    MAX_FILE_BYTES,
    MAX_TABLE_CELLS,
    MAX_ZIP_NESTING,
    MIN_CURVE_POINTS,
)
from rtqa.scans.formats.reading import ScanFile, read_files, read_paths
from rtqa.scans.formats.writing import write_csv, write_w2cad

__all__ = [
    "MAX_BATCH_BYTES",
    "MAX_BATCH_CURVES",
    "MAX_BATCH_FILES",
    "MAX_CURVE_POINTS",
    "MAX_FILE_BYTES",
    "MAX_TABLE_CELLS",
    "MAX_ZIP_NESTING",
    "MIN_CURVE_POINTS",
    "ScanFile",
    "read_files",
    "read_paths",
    "write_csv",
    "write_w2cad",
]
