"""Writing RT Dose and CT."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.tag import Tag

from rtqa.dicom.orientation import Layout, as_stored, normal
from rtqa.dicom.writing.common import (
    Patient,
    decimal_string,
    decimal_strings,
    item,
    new_dataset,
    new_uid,
    reference_to,
)
from rtqa.geometry.grid import Volume

_DOSE_LEVELS = 65_535


def write_dose(
    patient: Patient,
    dose_gy: Volume,
    *,
    plan_uid: str | None,
    summation_type: str = "PLAN",
    fraction_group: int = 1,
    beam_numbers: Sequence[int] = (),
    position: str = "HFS",
    comment: str = "",
) -> Dataset:
    """DICOM makes every dose refer to a plan; without `plan_uid`, to an absent one."""
    low_gy, high_gy = float(dose_gy.values_zyx.min()), float(dose_gy.values_zyx.max())
    if not (low_gy >= 0 and np.isfinite(high_gy)):
        raise ValueError("A dose must be finite and not negative.")
    if summation_type.startswith("BEAM") != bool(beam_numbers):
        raise ValueError("Beam numbers go with BEAM and BEAM_SESSION, and only with them.")
    layout, frames = as_stored(dose_gy.grid, dose_gy.values_zyx, position)
    scaling = decimal_string(high_gy / _DOSE_LEVELS or 1)
    plan = reference_to(uid.RTPlanStorage, plan_uid or new_uid())
    if summation_type != "PLAN":
        group = item(ReferencedFractionGroupNumber=fraction_group)
        if beam_numbers:
            group.ReferencedBeamSequence = [item(ReferencedBeamNumber=n) for n in beam_numbers]
        plan.ReferencedFractionGroupSequence = [group]
    dataset = new_dataset(patient, uid.RTDoseStorage, "RTDOSE")
    _set_image(dataset, layout, 0, np.rint(frames / float(scaling)).astype("<u2"))
    dataset.DoseUnits, dataset.DoseType = "GY", "PHYSICAL"
    dataset.DoseSummationType, dataset.DoseGridScaling = summation_type, scaling
    dataset.ReferencedRTPlanSequence = [plan]
    dataset.DoseComment = dataset.SeriesDescription = comment[:64]
    dataset.SliceThickness = None
    if len(frames) > 1:
        offsets_mm = (layout.corners_xyz_mm - layout.corners_xyz_mm[0]) @ normal(layout.orientation)
        dataset.NumberOfFrames = len(frames)
        dataset.FrameIncrementPointer = Tag("GridFrameOffsetVector")
        dataset.GridFrameOffsetVector = decimal_strings(offsets_mm)
    return dataset


def write_ct(
    patient: Patient, ct_hu: Volume, *, position: str = "HFS", description: str = ""
) -> list[Dataset]:
    """One dataset for each slice, rounded to whole HU."""
    if not (ct_hu.values_zyx.min() >= -(2**15) and ct_hu.values_zyx.max() <= 2**15 - 1):
        raise ValueError("HU must be finite and fit in 16 bits.")
    layout, frames = as_stored(ct_hu.grid, ct_hu.values_zyx, position)
    z_mm = layout.corners_xyz_mm[:, 2]
    series_uid = new_uid()
    slices = []
    for index, frame in enumerate(frames):
        dataset = new_dataset(patient, uid.CTImageStorage, "CT", series_uid=series_uid)
        _set_image(dataset, layout, index, np.rint(frame).astype("<i2"))
        dataset.ImageType = ["DERIVED", "SECONDARY", "AXIAL"]
        dataset.SeriesDescription = description[:64]
        dataset.PatientPosition, dataset.ImageLaterality = position, "U"
        dataset.InstanceNumber = index + 1
        dataset.RescaleIntercept, dataset.RescaleSlope, dataset.RescaleType = "0", "1", "HU"
        dataset.KVP = dataset.AcquisitionNumber = None
        dataset.SliceThickness = (
            decimal_string(abs(np.gradient(z_mm)[index])) if len(frames) > 1 else None
        )
        slices.append(dataset)
    return slices


def _set_image(dataset: Dataset, layout: Layout, first: int, stored: NDArray[np.integer]) -> None:
    dataset.ImagePositionPatient = decimal_strings(layout.corners_xyz_mm[first])
    dataset.ImageOrientationPatient = decimal_strings(layout.orientation)
    dataset.PixelSpacing = decimal_strings(layout.spacing_mm)
    dataset.Rows, dataset.Columns = layout.rows, layout.columns
    dataset.SamplesPerPixel, dataset.PhotometricInterpretation = 1, "MONOCHROME2"
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit = 16, 16, 15
    dataset.PixelRepresentation = int(stored.dtype.kind == "i")
    dataset.add_new("PixelData", "OW", stored.tobytes())
