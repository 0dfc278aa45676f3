"""Reading RT Dose."""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from rtqa.arrays import Floats
from rtqa.dicom import limits
from rtqa.dicom.kinds import Kind, require_kind
from rtqa.dicom.orientation import SAME_PLANE_MM, Layout, normal, read_orientation, read_spacing_mm
from rtqa.dicom.pixels import stored_shape, stored_values
from rtqa.dicom.structure_sets import referenced_set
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
    referenced_uids,
    text,
)
from rtqa.errors import InputError
from rtqa.geometry.grid import Volume

EFFECTIVE = "The dose is biologically effective dose, not physical dose."
PREDICTED = "The dose is a prediction: no plan is known to deliver it."
_GY_PER_UNIT = {"GY": 1.0, "CGY": 0.01}


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredDvh:
    """The planning system's own DVH of one structure, made cumulative."""

    structure_number: int
    dose_gy: Floats  # the lower edge of each bin
    volume: Floats  # receiving at least that dose
    volume_units: str  # CM3 or PERCENT

    @property
    def volume_cc(self) -> float | None:
        return float(self.volume[0]) if self.volume_units == "CM3" else None

    @property
    def mean_gy(self) -> float:
        """From the curve, since Eclipse stores its own mean in percent while saying Gy."""
        edges_gy = np.append(self.dose_gy, 2 * self.dose_gy[-1] - self.dose_gy[-2])
        return float(np.trapezoid(np.append(self.volume, 0), edges_gy) / self.volume[0])


@dataclass(frozen=True, kw_only=True, eq=False)
class Dose:
    name: str  # of the file
    uid: str
    frame_of_reference_uid: str
    summation_type: str  # PLAN, BEAM, FRACTION and so on
    units: str  # GY or RELATIVE
    dose_type: str  # PHYSICAL, EFFECTIVE or ERROR
    plan_uids: tuple[str, ...]  # several for MULTI_PLAN
    fraction_group: int | None
    beam_numbers: tuple[int, ...]
    structure_set_uid: str  # the one that the stored DVHs belong to
    stored: Volume | None  # in `units`; none if the file holds only DVHs
    dvhs: tuple[StoredDvh, ...]
    notes: tuple[str, ...]  # sentences for a report

    @property
    def volume(self) -> Volume:
        """The dose in Gy. Refused if the file holds anything else."""
        reason = why_not_gy(self.stored is not None, self.units, self.dose_type)
        if reason or self.stored is None:
            raise InputError(f"{self.name}: {reason}")
        return self.stored


def why_not_gy(has_grid: bool, units: str, dose_type: str) -> str | None:
    if not has_grid:
        return "it holds DVHs but no dose grid. Export the dose with its grid."
    if units not in _GY_PER_UNIT:
        return f"its dose is in {units.lower() or 'unstated'} units, not Gy. Export absolute dose."
    if dose_type == "ERROR":
        return "it holds a dose difference or uncertainty (type ERROR). Export the dose itself."
    return None


def read_dose(dataset: Dataset) -> Dose:
    with reading(dataset):
        require_kind(dataset, Kind.DOSE)
        units, dose_type = text(dataset, "DoseUnits"), text(dataset, "DoseType")
        notes: list[str] = []
        if dose_type == "EFFECTIVE":
            notes.append(EFFECTIVE)
        if is_predicted(dataset):
            notes.append(PREDICTED)
        if units == "CGY":
            notes.append("The dose was stored in cGy, and is converted to Gy.")
        stored = _grid(dataset, _GY_PER_UNIT.get(units, 1.0), notes) if has_grid(dataset) else None
        fraction_group, beam_numbers = referenced_beams(dataset)
        return Dose(
            name=name_of(dataset),
            uid=text(dataset, "SOPInstanceUID"),
            frame_of_reference_uid=text(dataset, "FrameOfReferenceUID"),
            summation_type=text(dataset, "DoseSummationType"),
            units="GY" if units in _GY_PER_UNIT else units,
            dose_type=dose_type,
            plan_uids=referenced_uids(dataset, "ReferencedRTPlanSequence"),
            fraction_group=fraction_group,
            beam_numbers=beam_numbers,
            structure_set_uid=referenced_set(dataset),
            stored=stored,
            dvhs=tuple(filter(None, (_dvh(item, notes) for item in items(dataset, "DVHSequence")))),
            notes=tuple(dict.fromkeys(notes)),
        )


def is_predicted(dataset: Dataset) -> bool:
    """By its own word, whoever made it."""
    labels = (text(dataset, keyword) for keyword in ("ManufacturerModelName", "DoseComment"))
    return any("predict" in label.lower() for label in labels)


def has_grid(dataset: Dataset) -> bool:
    """False only for a file of DVHs alone, so that one cut before its pixels is noticed."""
    return bool(integer(dataset, "Rows")) or "DVHSequence" not in dataset


def referenced_beams(dataset: Dataset) -> tuple[int | None, tuple[int, ...]]:
    """The fraction group and beams that a dose is for, where it says."""
    groups = items(dataset, "ReferencedRTPlanSequence", "ReferencedFractionGroupSequence")
    beams = [beam for group in groups for beam in items(group, "ReferencedBeamSequence")]
    found = {integer(beam, "ReferencedBeamNumber") for beam in beams}
    group = integer(groups[0], "ReferencedFractionGroupNumber") if len(groups) == 1 else None
    return group, tuple(sorted(beam for beam in found if beam is not None))


def _grid(dataset: Dataset, gy_per_unit: float, notes: list[str]) -> Volume:
    frames, rows, columns = shape = stored_shape(dataset, limits.MAX_DOSE_VOXELS)
    scaling = number(dataset, "DoseGridScaling")
    if scaling is None or scaling < 0:
        raise missing("DoseGridScaling")
    if integer(dataset, "BitsStored") not in (None, integer(dataset, "BitsAllocated")):
        raise missing("BitsStored")  # the decoder would drop the high bits, and so the high doses
    orientation = read_orientation(dataset)
    corner_mm = numbers(dataset, "ImagePositionPatient", 3)
    offsets_mm = _offsets_mm(dataset, frames, corner_mm[2], normal(orientation), notes)
    order = np.argsort(offsets_mm)
    if (np.diff(offsets_mm[order]) < SAME_PLANE_MM).any():
        raise Unusable(f"two of its dose planes lie at the same position. {EXPORT_AGAIN}")
    corners_mm = corner_mm + offsets_mm[order, None] * normal(orientation)
    layout = Layout(corners_mm, orientation, read_spacing_mm(dataset), rows, columns)
    if layout.is_straight:
        grid, values_zyx, by_frame = layout.allocate()
    else:
        by_frame = np.empty(shape, np.float32)
    stored = stored_values(dataset, shape)
    for target, frame in zip(by_frame, order, strict=True):
        np.multiply(stored[frame], scaling * gy_per_unit, out=target)
    if not np.isfinite(by_frame.max()) or (scaling == 0 and stored.any()):
        raise missing("DoseGridScaling")
    if layout.is_straight:
        return Volume(grid, values_zyx)
    tilted = TiltedStack(layout)
    volume = tilted.resampled(by_frame, tilted.grid_inside()[0], outside=np.nan)
    notes.append(
        f"The dose grid is tilted or turned by {tilted.tilt_deg:.2f}°, and is resampled to a "
        "straight grid inside it. That trims its edges and smooths it: its maximum goes from "
        f"{by_frame.max():.4g} to {volume.values_zyx.max():.4g}."
    )
    return volume


def _offsets_mm(
    dataset: Dataset, frames: int, first_z_mm: float, along: Floats, notes: list[str]
) -> Floats:
    """Each frame's distance from the first, along the normal (PS3.3 C.8.8.3.2)."""
    if frames == 1:
        return np.zeros(1)
    offsets_mm = numbers(dataset, "GridFrameOffsetVector", frames)
    if abs(offsets_mm[0]) < 1e-3:
        return offsets_mm
    if abs(offsets_mm[0] - first_z_mm) > 0.1 or abs(along[2]) < 0.9999:
        raise Unusable(
            "its frame offsets start neither at 0 nor at the z of its first plane, "
            f"so its planes cannot be placed. {EXPORT_AGAIN}"
        )
    if along[2] < 0:
        notes.append(
            "The dose's frame offsets start at the z of its first plane, "
            "and are read as patient z although the grid is stored feet first."
        )
    return (offsets_mm - offsets_mm[0]) / along[2]


def _dvh(item: Dataset, notes: list[str]) -> StoredDvh | None:
    """None unless it is the DVH of one structure, in Gy."""
    regions = items(item, "DVHReferencedROISequence")
    kind, gy_per_unit = text(item, "DVHType"), _GY_PER_UNIT.get(text(item, "DoseUnits"))
    if len(regions) != 1 or text(regions[0], "DVHROIContributionType") == "EXCLUDED":
        return None
    try:
        widths, volume = numbers(item, "DVHData").reshape(-1, 2).T
        structure_number = integer(regions[0], "ReferencedROINumber")
        widths = widths * (number(item, "DVHDoseScaling") or 1.0)
    except ValueError:
        notes.append("A DVH stored with the dose is damaged, and is left out.")
        return None
    if kind == "DIFFERENTIAL":
        volume = np.cumsum(volume[::-1])[::-1]
    usable = kind in ("CUMULATIVE", "DIFFERENTIAL") and volume.size > 1 and volume[0] > 0
    if not usable or gy_per_unit is None or structure_number is None:
        return None
    return StoredDvh(
        structure_number=structure_number,
        dose_gy=(np.cumsum(widths) - widths) * gy_per_unit,
        volume=volume.copy(),
        volume_units=text(item, "DVHVolumeUnits"),
    )
