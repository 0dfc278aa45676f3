"""Stored pixel values, compressed or not."""

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels import get_decoder, pixel_array

from rtqa.dicom.limits import ADVICE_WHEN_TOO_LARGE
from rtqa.dicom.values import (
    EXPORT_AGAIN,
    PARSING_ERRORS,
    Unusable,
    integer,
    missing,
    numbers,
    required_integer,
)


def stored_shape(dataset: Dataset, max_voxels: int) -> tuple[int, int, int]:
    """Frames, rows and columns, once the pixel data is known to hold that many."""
    if "PixelData" not in dataset or not dataset.PixelData:
        raise Unusable("it has no pixel data, so it may be cut short. Copy or export it again.")
    frames = integer(dataset, "NumberOfFrames") or numbers(dataset, "GridFrameOffsetVector").size
    frames = frames or 1
    rows, columns = required_integer(dataset, "Rows"), required_integer(dataset, "Columns")
    voxels = frames * rows * columns
    if voxels > max_voxels:
        raise Unusable(f"it has more than {max_voxels:,} voxels. {ADVICE_WHEN_TOO_LARGE}")
    if integer(dataset, "SamplesPerPixel") not in (None, 1):
        raise Unusable("it is a colour picture. Export the original data.")
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        decodable = get_decoder(syntax).is_available
    except NotImplementedError:
        decodable = False
    if not decodable:
        raise Unusable(f"its compression ({syntax.name}) cannot be read. Export it uncompressed.")
    if not syntax.is_little_endian and required_integer(dataset, "BitsAllocated") > 16:
        # Writers disagree on the order of the two halves, and either reading looks like numbers.
        raise Unusable("its 32-bit big-endian values are ambiguous. Export it as little endian.")
    spare_bytes = len(dataset.PixelData) - voxels * required_integer(dataset, "BitsAllocated") // 8
    if voxels <= 0 or not (syntax.is_compressed or 0 <= spare_bytes < max(rows, columns, 4)):
        raise Unusable(
            f"its pixel data does not hold {frames} × {rows} × {columns} values. {EXPORT_AGAIN}"
        )
    return frames, rows, columns


def stored_values(dataset: Dataset, shape: tuple[int, int, int]) -> NDArray[np.integer]:
    """Integers by frame, row and column, before any scaling."""
    # Scripts leave out what could only have one value.
    signed = integer(dataset, "PixelRepresentation")
    bits = integer(dataset, "BitsStored") or required_integer(dataset, "BitsAllocated")
    try:
        values = pixel_array(
            dataset,
            raw=True,
            number_of_frames=shape[0],
            samples_per_pixel=1,
            photometric_interpretation="MONOCHROME2",
            bits_stored=bits,
            pixel_representation=signed or 0,
        ).reshape(shape)
    except (*PARSING_ERRORS, StopIteration):
        raise Unusable(
            "its pixel data is damaged and cannot be decoded. Export it again, uncompressed."
        ) from None
    if signed is None and int(values.max()) >> (bits - 1):
        raise missing("PixelRepresentation")  # only now would the sign matter
    return values
