"""How much one upload may hold. A full commissioning is about 1,000 curves in 10 MB."""

MEGABYTE = 1024 * 1024

MAX_FILE_BYTES = 50 * MEGABYTE
MAX_BATCH_BYTES = 200 * MEGABYTE  # after unzipping
MAX_BATCH_FILES = 5_000
MAX_BATCH_CURVES = 10_000
MAX_ZIP_NESTING = 3
MAX_CURVE_POINTS = 50_000
MAX_TABLE_CELLS = 2_000_000  # in one CSV file or sheet
MIN_CURVE_POINTS = 10
