"""Reading a CT series, from single slices or multi-frame files."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from rtqa.arrays import Floats
from rtqa.dicom import limits
from rtqa.dicom.kinds import Kind, Unwanted, require_kind
from rtqa.dicom.orientation import (
    MAX_TILT_DEG,
    SAME_PLANE_MM,
    Layout,
    read_orientation,
    read_spacing_mm,
)
from rtqa.dicom.pixels import stored_shape, stored_values
from rtqa.dicom.tilted import TiltedStack
from rtqa.dicom.values import (
    EXPORT_AGAIN,
    Unusable,
    integer,
    items,
    missing,
    name_of,
    number,
    numbers,
    reading,
    text,
)
from rtqa.errors import InputError
from rtqa.geometry.grid import Volume

AIR_HU = -1000
LOWEST_HU = -1024  # scanners fill the corners with lower values, often without saying so
_THREADS = 2  # half the work needs the interpreter, so more would not help
_TISSUE_HU = (-900, 2000)
_SPECTRAL_TYPES = {"ED", "EDW", "Z_EFF", "MGML", "PCT", "HU_MOD", "OD"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Ct:
    volume: Volume  # in HU
    series_uid: str
    frame_of_reference_uid: str
    slice_uids: tuple[str, ...]  # one for each z
    patient_position: str  # HFS, FFP and so on; empty if not stated
    scanner: str  # maker, model and station, to choose a calibration by
    kvp: float | None
    slice_thickness_mm: float | None  # as stated; the grid gives the spacing
    missing_slices: int  # between those present
    notes: tuple[str, ...]  # sentences for a report


@dataclass(frozen=True, kw_only=True, eq=False)
class Slice:
    """One image, placed but not yet decoded."""

    dataset: Dataset
    frame: int
    shape: tuple[int, int, int]  # of its file
    corner_mm: Floats
    orientation: Floats
    spacing_mm: Floats
    slope: float
    intercept: float
    instance_number: int | None

    @cached_property
    def z_mm(self) -> float:
        """Of its centre, since a tilted slice has no other."""
        return float(self.layout(self.corner_mm[None]).centres_xyz_mm[0, 2])

    def layout(self, corners_mm: Floats) -> Layout:
        return Layout(corners_mm, self.orientation, self.spacing_mm, *self.shape[1:])


def read_slices(dataset: Dataset) -> list[Slice]:
    """The images of one file, checked as far as can be without decoding them."""
    with reading(dataset):
        require_kind(dataset, Kind.CT)
        if "LOCALIZER" in text(dataset, "ImageType"):
            raise Unwanted(f"{name_of(dataset)}: it is a localiser (scout), not a CT slice.")
        frames = items(dataset, "PerFrameFunctionalGroupsSequence")
        placed = frames or text(dataset, "ImagePositionPatient")
        is_picture = not placed or integer(dataset, "SamplesPerPixel") == 3
        if is_picture and "SECONDARY" in text(dataset, "ImageType") and "PixelData" in dataset:
            raise Unwanted(f"{name_of(dataset)}: it is a screen capture or report, not a CT slice.")
        shape = stored_shape(dataset, limits.MAX_CT_VOXELS)
        if max(len(frames), 1) != shape[0]:
            raise Unusable("it does not place each of its frames. Export it as single slices.")
        return [
            _slice(dataset, shape, frame, frames[frame : frame + 1]) for frame in range(shape[0])
        ]


def read_ct(datasets: Iterable[Dataset]) -> Ct:
    """The files of one series, in any order."""
    slices = sorted(
        (image for dataset in datasets for image in read_slices(dataset)),
        key=lambda image: image.z_mm,
    )
    if not slices:
        raise InputError("There are no CT slices. Add the CT.")
    notes: list[str] = []
    _require_alike(slices)
    slices = _without_repeats(slices, notes)
    first = slices[0].dataset
    with reading(first):
        if len(slices) * slices[0].shape[1] * slices[0].shape[2] > limits.MAX_CT_VOXELS:
            raise Unusable(
                f"its series has more than {limits.MAX_CT_VOXELS:,} voxels. "
                f"{limits.ADVICE_WHEN_TOO_LARGE}"
            )
        volume, slices = _volume(slices, notes)
        absent = count_missing(volume.grid.z_mm, [image.instance_number for image in slices])
        steps_mm = np.diff(volume.grid.z_mm)
        if absent:
            notes.append(
                f"CT slices seem to be missing ({absent}): "
                f"the widest gap is {steps_mm.max():.3g} mm."
            )
        elif steps_mm.size and np.ptp(steps_mm) > 0.15:
            notes.append(
                f"The CT's slices are {steps_mm.min():.3g} to {steps_mm.max():.3g} mm apart."
            )
        if text(first, "LossyImageCompression") == "01":
            notes.append("The CT has been compressed with loss, which alters its HU.")
        names = ("Manufacturer", "ManufacturerModelName", "StationName")
        return Ct(
            volume=volume,
            series_uid=text(first, "SeriesInstanceUID"),
            frame_of_reference_uid=text(first, "FrameOfReferenceUID"),
            slice_uids=tuple(text(image.dataset, "SOPInstanceUID") for image in slices),
            patient_position=text(first, "PatientPosition"),
            scanner=" ".join(filter(None, dict.fromkeys(text(first, name) for name in names))),
            kvp=number(_group(first, (), "CTXRayDetailsSequence"), "KVP"),
            slice_thickness_mm=number(_group(first, (), "PixelMeasuresSequence"), "SliceThickness"),
            missing_slices=absent,
            notes=tuple(notes),
        )


def _volume(slices: list[Slice], notes: list[str]) -> tuple[Volume, list[Slice]]:
    """The HU, and the slice at each z."""
    layout = slices[0].layout(np.array([image.corner_mm for image in slices]))
    if layout.is_straight:
        grid, values_zyx, by_slice = layout.allocate()
        _fill(slices, by_slice)
        return Volume(grid, values_zyx), slices
    tilted = TiltedStack(layout)
    grid, kept = tilted.grid_around()
    by_slice = np.empty((len(slices), layout.rows, layout.columns), np.float32)
    _fill(slices, by_slice)
    notes.append(
        f"The CT is tilted or turned by {tilted.tilt_deg:.2f}°, and is resampled to straight "
        "axial planes, with air around its field of view."
    )
    if lost := len(slices) - kept.size:
        notes.append(f"End slices that the tilted CT does not fill ({lost}) are left out.")
    return tilted.resampled(by_slice, grid, outside=AIR_HU), [slices[index] for index in kept]


def count_missing(z_mm: Floats, instance_numbers: Sequence[int | None]) -> int:
    """Slices absent between ascending ones, as opposed to a change of spacing.

    A gap is a step that is a multiple of equal steps either side, or that skips image numbers.
    """
    steps_mm = np.diff(z_mm)
    if steps_mm.size < 2:
        return 0
    beside = np.pad(steps_mm, 1, mode="reflect")
    before, after = beside[:-2], beside[2:]
    ratio = steps_mm / before
    multiple = np.isclose(before, after, rtol=0.1) & (np.abs(ratio - np.round(ratio)) < 0.1)
    multiple |= steps_mm > 4 * np.maximum(before, after)
    # A wider last step may just be a thicker slice.
    multiple[[0, -1]] &= ratio[[0, -1]] > 4
    absent = np.where(multiple, np.round(ratio) - 1, 0)
    jumps = np.diff(np.array(instance_numbers, dtype=float))
    if (jumps > 0).all() or (jumps < 0).all():
        skipped = np.round(np.abs(jumps) / np.abs(jumps).min()) - 1
        absent = np.maximum(absent, np.minimum(skipped, np.round(steps_mm / steps_mm.min()) - 1))
    return int(np.maximum(absent, 0).sum())


def _group(dataset: Dataset, frame: Sequence[Dataset], keyword: str) -> Dataset:
    """Where a frame's values are: its own functional group, the shared one, or the file itself."""
    holders = [*frame, *items(dataset, "SharedFunctionalGroupsSequence")]
    return next((group for holder in holders for group in items(holder, keyword)), dataset)


def _slice(
    dataset: Dataset, shape: tuple[int, int, int], frame: int, groups: Sequence[Dataset]
) -> Slice:
    rescale = _group(dataset, groups, "PixelValueTransformationSequence")
    if (kind := text(rescale, "RescaleType").upper()) in _SPECTRAL_TYPES:
        raise Unwanted(f"{name_of(dataset)}: it holds {kind} values, not HU.")
    image = Slice(
        dataset=dataset,
        frame=frame,
        shape=shape,
        corner_mm=numbers(
            _group(dataset, groups, "PlanePositionSequence"), "ImagePositionPatient", 3
        ),
        orientation=read_orientation(_group(dataset, groups, "PlaneOrientationSequence")),
        spacing_mm=read_spacing_mm(_group(dataset, groups, "PixelMeasuresSequence")),
        slope=float(numbers(rescale, "RescaleSlope", 1)[0]),
        intercept=float(numbers(rescale, "RescaleIntercept", 1)[0]),
        instance_number=None if groups else integer(dataset, "InstanceNumber"),
    )
    if image.slope == 0:
        raise missing("RescaleSlope")
    layout = image.layout(image.corner_mm[None])
    if layout.tilt_deg > MAX_TILT_DEG or layout.axes()[0] != 2:
        raise Unwanted(
            f"{name_of(dataset)}: it is a coronal, sagittal or steeply oblique view, "
            "not an axial slice."
        )
    return image


def _require_alike(slices: Sequence[Slice]) -> None:
    first = slices[0]
    for keyword, noun in (
        ("SeriesInstanceUID", "series"),
        ("FrameOfReferenceUID", "frame of reference"),
    ):
        for image in slices:
            if text(image.dataset, keyword) != text(first.dataset, keyword):
                raise _differ(first, image, f"are not of the same {noun}. Give one CT.")
    shapes = np.array(
        [[*image.shape[1:], *image.orientation, *image.spacing_mm] for image in slices]
    )
    for odd in np.flatnonzero(np.abs(shapes - shapes[0]).max(axis=1) > 5e-4).tolist():
        raise _differ(
            first, slices[odd], f"differ in size, pixel spacing or orientation. {EXPORT_AGAIN}"
        )


def _without_repeats(slices: Sequence[Slice], notes: list[str]) -> list[Slice]:
    kept = [slices[0]]
    for image in slices[1:]:
        if image.z_mm - kept[-1].z_mm > SAME_PLANE_MM:
            kept.append(image)
            continue
        both = np.empty((2, *image.shape[1:]), np.float32)
        _fill([kept[-1], image], both)
        if not np.array_equal(*both):
            raise _differ(
                kept[-1],
                image,
                f"hold different images at z = {image.z_mm:g} mm. Export one phase or acquisition.",
            )
    if len(kept) < len(slices):
        notes.append(f"Repeated CT slices ({len(slices) - len(kept)}) are counted once.")
    return kept


def _differ(one: Slice, other: Slice, how: str) -> InputError:
    return InputError(f"{name_of(one.dataset)} and {name_of(other.dataset)} {how}")


def _fill(slices: Sequence[Slice], by_slice: NDArray[np.float32]) -> None:
    by_file: dict[int, list[int]] = {}
    for index, image in enumerate(slices):
        by_file.setdefault(id(image.dataset), []).append(index)

    def fill_file(indices: list[int]) -> None:
        first = slices[indices[0]]
        with reading(first.dataset):
            stored = stored_values(first.dataset, first.shape)
            for index in indices:
                by_slice[index] = _hounsfield(slices[index], stored[slices[index].frame])

    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(fill_file, by_file.values()))


def _hounsfield(image: Slice, stored: NDArray[np.integer]) -> NDArray[np.float32]:
    values = stored.astype(np.float32)
    if image.slope != 1:
        values *= image.slope
    values += image.intercept
    np.maximum(values, LOWEST_HU, out=values)
    if (padding := integer(image.dataset, "PixelPaddingValue")) is not None:
        limit = integer(image.dataset, "PixelPaddingRangeLimit")
        # The cast mends a negative value that was written as unsigned.
        ends = np.sort(
            np.array([padding, padding if limit is None else limit]).astype(stored.dtype)
        )
        ends_hu = ends * image.slope + image.intercept
        # A padding value among those of tissue is a slip, and would riddle the patient with air.
        if ends_hu.max() < _TISSUE_HU[0] or ends_hu.min() > _TISSUE_HU[1]:
            np.putmask(values, (stored >= ends[0]) & (stored <= ends[1]), AIR_HU)
    return values
