"""Reading RT Structure Set.

Holes may be nested, XOR or keyhole outlines: the odd-even rule of `ContourPlane` covers all three.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydicom import Dataset

from rtqa.arrays import Floats
from rtqa.dicom import limits
from rtqa.dicom.contour_planes import (
    ROUNDING_MM,
    into_planes,
    levelled,
    nearest,
    rise_mm,
    slices_for,
)
from rtqa.dicom.kinds import Kind, Unwanted, require_kind
from rtqa.dicom.values import (
    EXPORT_AGAIN,
    Unusable,
    integer,
    items,
    name_of,
    number,
    numbers,
    reading,
    referenced_uids,
    required_integer,
    text,
)
from rtqa.geometry.structures import ContourPlane, Structure

_CLOSED = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")
_FARTHEST_MM = 10_000
_MOST_LEVELLING_MM = 0.5


@dataclass(frozen=True)
class DeclinedStructure:
    number: int
    name: str
    reason: str


@dataclass(frozen=True, kw_only=True, eq=False)
class StructureSet:
    name: str  # of the file
    uid: str
    label: str
    frame_of_reference_uid: str
    structures: tuple[Structure, ...]
    declined: tuple[DeclinedStructure, ...]
    notes: tuple[str, ...]  # sentences for a report, one for each declined structure too


@dataclass(frozen=True, eq=False)
class ParsedSet:
    """A structure set whose planes have no thickness yet."""

    _as_drawn: StructureSet

    def on_slices(self, slices_z_mm: Floats | None) -> StructureSet:
        placed = _on_slices(self._as_drawn.structures, slices_z_mm)
        return replace(self._as_drawn, structures=placed)


class _Declined(Exception):
    """Why one structure cannot be used, though the rest can."""


def read_structure_set(dataset: Dataset, slices_z_mm: Floats | None = None) -> StructureSet:
    """`slices_z_mm` are the CT's, where there is one."""
    return parse_structure_set(dataset).on_slices(slices_z_mm)


def parse_structure_set(dataset: Dataset) -> ParsedSet:
    """The slow part of reading, which needs no CT."""
    with reading(dataset):
        require_kind(dataset, Kind.STRUCTURES)
        regions = listed_regions(dataset)
        drawings = _by_region(dataset, "ROIContourSequence")
        observations = _by_region(dataset, "RTROIObservationsSequence")
        frame = frame_of_reference(dataset)
        structures, declined, notes = [], [], []
        if "RTROIObservationsSequence" not in dataset:
            notes.append("The structure set ends without structure types or density overrides.")
        room = limits.MAX_CONTOUR_POINTS
        for region_number, region in regions.items():
            name = text(region, "ROIName") or f"Structure {region_number}"
            try:
                if text(region, "ReferencedFrameOfReferenceUID") not in ("", frame):
                    raise _Declined("it is drawn in another frame of reference")
                contours = _contours(drawings[region_number], room)
                room -= sum(len(points) for _, points in contours)
                planes, remarks = _planes(contours)
            except _Declined as reason:
                declined.append(DeclinedStructure(region_number, name, str(reason)))
                notes.append(f"{name} is left out: {reason}.")
                continue
            notes += [f"{name}: {remark}." for remark in remarks]
            observed = observations[region_number]
            structures.append(
                Structure(
                    number=region_number,
                    name=name,
                    planes=tuple(planes),
                    slices_z_mm=np.empty(0),
                    kind=text(observed[0], "RTROIInterpretedType") if observed else "",
                    colour_rgb=_colour(drawings[region_number]),
                    points_xyz_mm=tuple(
                        (x, y, z)
                        for kind, points in contours
                        if kind == "POINT"
                        for x, y, z in points.tolist()
                    ),
                    relative_electron_density=_density(observed, name, notes),
                )
            )
        as_drawn = StructureSet(
            name=name_of(dataset),
            uid=text(dataset, "SOPInstanceUID"),
            label=text(dataset, "StructureSetLabel"),
            frame_of_reference_uid=frame,
            structures=tuple(structures),
            declined=tuple(declined),
            notes=tuple(notes),
        )
        return ParsedSet(as_drawn)


def listed_regions(dataset: Dataset) -> dict[int, Dataset]:
    listed = items(dataset, "StructureSetROISequence")
    if "StructureSetROISequence" in dataset and not listed:
        raise Unwanted(f"{name_of(dataset)}: it holds no structures. Export a set that has some.")
    if "ROIContourSequence" not in dataset or not listed:
        raise Unusable(f"it holds no structures, or is cut short. {EXPORT_AGAIN}")
    if len(listed) > limits.MAX_STRUCTURES:
        raise Unusable(f"it holds more than {limits.MAX_STRUCTURES:,} structures. Export fewer.")
    regions = {required_integer(region, "ROINumber"): region for region in listed}
    if len(regions) < len(listed):
        raise Unusable(f"two of its structures have the same number. {EXPORT_AGAIN}")
    return regions


def frame_of_reference(dataset: Dataset) -> str:
    """That of most structures. A set may also list the frames of registered images."""
    regions = items(dataset, "StructureSetROISequence")
    used = Counter(filter(None, (text(r, "ReferencedFrameOfReferenceUID") for r in regions)))
    holders = [*items(dataset, "ReferencedFrameOfReferenceSequence"), dataset]
    stated = [uid for uid, _ in used.most_common()]
    stated += [text(holder, "FrameOfReferenceUID") for holder in holders]
    return next(filter(None, stated), "")


def referenced_set(dataset: Dataset) -> str:
    """The UID of the structure set that a plan or dose refers to, if any."""
    return next(iter(referenced_uids(dataset, "ReferencedStructureSetSequence")), "")


def _by_region(dataset: Dataset, keyword: str) -> dict[int | None, list[Dataset]]:
    found = defaultdict(list)
    for item in items(dataset, keyword):
        found[integer(item, "ReferencedROINumber")].append(item)
    return found


def _contours(drawings: Sequence[Dataset], room: int) -> list[tuple[str, Floats]]:
    from rtqa.dicom.contour_data import decimals, written_contours

    contours = []
    for kind, stated, data in (each for drawing in drawings for each in written_contours(drawing)):
        if len(data) >= 3 * room and data.count(b"\\") >= 3 * room:
            raise Unusable(
                f"it holds more than {limits.MAX_CONTOUR_POINTS:,} contour points. "
                "Export fewer structures."
            )
        try:
            points = decimals(data).reshape(-1, 3)
        except ValueError:
            raise _Declined("one of its contours is damaged") from None
        # One system counts the closing point and another does not.
        if stated.isdigit() and int(stated) > len(points) + 1:
            raise _Declined("one of its contours has fewer points than it states")
        room -= len(points)
        if len(points):
            contours.append((kind.decode("latin-1").upper(), points))
    if contours and not np.abs(np.concatenate([p for _, p in contours])).max() < _FARTHEST_MM:
        raise _Declined("one of its points is not a number, or lies more than 10 m away")
    return contours


def _planes(contours: Sequence[tuple[str, Floats]]) -> tuple[list[ContourPlane], list[str]]:
    closed, remarks = [], []
    for kind, points in contours:
        if kind not in (*_CLOSED, "POINT", "OPEN_PLANAR", "OPEN_NONPLANAR"):
            raise _Declined("one of its contours does not say whether it is closed")
        if kind in _CLOSED:
            repeats_first = points[0].tolist() == points[-1].tolist()
            if len(outline := points[:-1] if repeats_first else points) >= 3:
                closed.append(outline)
    if closed and (before_mm := rise_mm(closed)) > ROUNDING_MM / 2:
        level, moved_mm = levelled(closed)
        # Levelling does little for z that is only noisy, and would invent a tilt for it.
        if moved_mm <= _MOST_LEVELLING_MM and rise_mm(level) < before_mm / 2:
            closed = level
            if moved_mm > ROUNDING_MM:
                remarks.append(f"its tilted contours are levelled, by up to {moved_mm:.1f} mm")
        if rise_mm(closed) > 2 * ROUNDING_MM:
            raise _Declined("its contours do not lie in axial planes")
    if any(kind.startswith("OPEN") for kind, _ in contours):
        remarks.append("its open contours enclose nothing, and are left out")
    planes, repeats = into_planes(closed)
    if repeats:
        remarks.append(f"repeated contours ({repeats}) are counted once")
    return planes, remarks


def _on_slices(structures: Sequence[Structure], ct_z_mm: Floats | None) -> tuple[Structure, ...]:
    """Give each structure its slices, and each plane the exact z of its slice."""
    drawn = [np.array([plane.z_mm for plane in structure.planes]) for structure in structures]
    placed = []
    for structure, z_mm, slices in zip(structures, drawn, slices_for(drawn, ct_z_mm), strict=True):
        exact = zip(slices[nearest(slices, z_mm)].tolist(), structure.planes, strict=True)
        planes = tuple(ContourPlane(z, plane.outlines_xy_mm) for z, plane in exact)
        placed.append(replace(structure, planes=planes, slices_z_mm=slices))
    return tuple(placed)


def _colour(drawings: Sequence[Dataset]) -> tuple[int, int, int] | None:
    try:
        red, green, blue = np.clip(numbers(drawings[0], "ROIDisplayColor", 3), 0, 255)
    except (Unusable, IndexError):
        return None
    return int(red), int(green), int(blue)


def _density(observations: Sequence[Dataset], name: str, notes: list[str]) -> float | None:
    properties = {
        text(item, "ROIPhysicalProperty"): number(item, "ROIPhysicalPropertyValue")
        for observation in observations
        for item in items(observation, "ROIPhysicalPropertiesSequence")
    }
    density = properties.get("REL_ELEC_DENSITY")
    if density is None and (mass := properties.get("REL_MASS_DENSITY")) is not None:
        notes.append(
            f"{name}: its override of mass density ({mass:g}) states no electron density, "
            "and is not applied."
        )
    return density
