"""How much one upload may hold. A full commissioning is about 1,000 curves in 10 MB."""

from rtqa.store.unpack import MEGABYTE, Limits

MAX_FILE_BYTES = 50 * MEGABYTE
MAX_BATCH_BYTES = 200 * MEGABYTE  # after unzipping
MAX_BATCH_FILES = 5_000
MAX_BATCH_CURVES = 10_000
MAX_ZIP_NESTING = 3
MAX_CURVE_POINTS = 50_000
MAX_TABLE_CELLS = 2_000_000  # in one CSV file or sheet
MIN_CURVE_POINTS = 10


def on_unpacking() -> Limits:
    return Limits(
        file_bytes=MAX_FILE_BYTES,
        batch_bytes=MAX_BATCH_BYTES,
        batch_files=MAX_BATCH_FILES,
        zip_bytes=MAX_FILE_BYTES,
        zip_nesting=MAX_ZIP_NESTING,
        advice_when_too_large="Export fewer scans per file.",
    )
