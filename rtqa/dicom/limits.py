"""How much one upload may hold. A planning CT is about 300 slices of 512 × 512 in 160 MB."""

from rtqa.store.unpack import MEGABYTE, Limits

MAX_FILE_BYTES = 512 * MEGABYTE
MAX_BATCH_BYTES = 2048 * MEGABYTE  # after unzipping
MAX_BATCH_FILES = 10_000
MAX_ZIP_NESTING = 3
MAX_CT_VOXELS = 400_000_000  # 1,500 slices of 512 × 512
MAX_DOSE_VOXELS = 128_000_000  # 1 mm over half a metre each way
MAX_STRUCTURES = 1_000
MAX_CONTOUR_POINTS = 20_000_000  # in one structure set

ADVICE_WHEN_TOO_LARGE = "Export it on a coarser grid or over a shorter range."


def on_unpacking() -> Limits:
    return Limits(
        file_bytes=MAX_FILE_BYTES,
        batch_bytes=MAX_BATCH_BYTES,
        batch_files=MAX_BATCH_FILES,
        zip_bytes=MAX_BATCH_BYTES,
        zip_nesting=MAX_ZIP_NESTING,
        advice_when_too_large=ADVICE_WHEN_TOO_LARGE,
    )
