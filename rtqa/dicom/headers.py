"""A light summary of each file: enough to group it into a case without opening it again."""

import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from pydicom import Dataset

from rtqa.dicom import doses, structure_sets
from rtqa.dicom.ct import read_slices
from rtqa.dicom.files import body_of
from rtqa.dicom.identity import Identity
from rtqa.dicom.kinds import Kind, Unwanted, describe, kind_of
from rtqa.dicom.plans.beams import purpose_of
from rtqa.dicom.plans.elements import numbered
from rtqa.dicom.values import (
    integer,
    items,
    missing,
    name_of,
    number,
    reading,
    referenced_uids,
    text,
)

_SERIES = (
    "ReferencedFrameOfReferenceSequence",
    "RTReferencedStudySequence",
    "RTReferencedSeriesSequence",
)
_LABELS = {Kind.STRUCTURES: "StructureSetLabel", Kind.PLAN: "RTPlanLabel"}
_DATES = ("RTPlanDate", "StructureSetDate", "ContentDate", "SeriesDate", "InstanceCreationDate")


@dataclass(frozen=True)
class GroupSummary:
    """A fraction group, as far as its doses need."""

    number: int
    fractions: int | None
    beam_numbers: tuple[int, ...]  # those that deliver dose
    beam_dose_gy: float = 0.0  # the sum of what the plan states for one fraction


@dataclass(frozen=True, kw_only=True)
class Header:
    name: str = field(repr=False)  # of the file
    kind: Kind
    uid: str
    fingerprint: str  # of the content, whoever sent it; it tells versions of one UID apart
    patient: Identity = field(repr=False)
    study_uid: str = ""
    series_uid: str = ""
    frame_of_reference_uid: str = ""
    label: str = field(default="", repr=False)
    date: str = field(default="", repr=False)  # YYYYMMDD
    pseudonymised: bool = False
    # CT
    slices_z_mm: tuple[float, ...] = ()
    instance_number: int | None = None
    # Structure set
    ct_series_uids: tuple[str, ...] = ()
    ct_slice_uids: tuple[str, ...] = ()
    # Plan, or dose
    structure_set_uid: str = ""
    # Plan
    fraction_groups: tuple[GroupSummary, ...] = ()
    prescription_gy: float | None = None  # the highest for a target
    # Dose
    plan_uids: tuple[str, ...] = ()
    summation_type: str = ""
    dose_type: str = ""
    fraction_group: int | None = None
    beam_numbers: tuple[int, ...] = ()
    not_gy: str = ""  # why it gives no dose grid in Gy, if so

    @property
    def link_uid(self) -> str:
        """What references and links point at: a CT is its whole series."""
        return self.series_uid if self.kind == Kind.CT else self.uid

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"kind": self.kind.value}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        values = _with_tuples(stored)
        values["kind"], values["patient"] = Kind(values["kind"]), Identity(**values["patient"])
        groups = values.get("fraction_groups", ())
        values["fraction_groups"] = tuple(GroupSummary(**_with_tuples(group)) for group in groups)
        return cls(**values)


def read_header(dataset: Dataset, content: bytes) -> Header:
    """Raises `Unwanted` for other modalities and localisers."""
    with reading(dataset):
        if (kind := kind_of(dataset)) is None:
            raise Unwanted(
                f"{name_of(dataset)}: its type is {describe(dataset)}. "
                "Only CT, RT Structure Set, RT Plan and RT Dose are read."
            )
        details = _DETAILS[kind](dataset)
        for keyword in ("SOPInstanceUID", "SeriesInstanceUID")[: 1 + (kind == Kind.CT)]:
            if not text(dataset, keyword):
                raise missing(keyword)
        body = body_of(content)
        return Header(
            name=name_of(dataset),
            kind=kind,
            uid=text(dataset, "SOPInstanceUID"),
            fingerprint=f"{len(body):x}-{zlib.crc32(body):08x}",
            patient=Identity.of(dataset),
            study_uid=text(dataset, "StudyInstanceUID"),
            series_uid=text(dataset, "SeriesInstanceUID"),
            frame_of_reference_uid=structure_sets.frame_of_reference(dataset),
            label=text(dataset, _LABELS.get(kind, "SeriesDescription")),
            date=next(filter(None, (text(dataset, key) for key in (*_DATES, "StudyDate"))), ""),
            pseudonymised=text(dataset, "PatientIdentityRemoved") == "YES",
            **details,
        )


def _ct(dataset: Dataset) -> dict[str, Any]:
    slices = read_slices(dataset)
    return {
        "slices_z_mm": tuple(image.z_mm for image in slices),
        "instance_number": slices[0].instance_number,
    }


def _structures(dataset: Dataset) -> dict[str, Any]:
    structure_sets.listed_regions(dataset)
    frame = structure_sets.frame_of_reference(dataset)
    frames = items(dataset, _SERIES[0])
    frames = [item for item in frames if text(item, "FrameOfReferenceUID") == frame] or frames
    series = [item for holder in frames for item in items(holder, *_SERIES[1:])]
    return {
        "ct_series_uids": tuple(filter(None, (text(item, "SeriesInstanceUID") for item in series))),
        "ct_slice_uids": tuple(
            uid for item in series for uid in referenced_uids(item, "ContourImageSequence")
        ),
    }


def _plan(dataset: Dataset) -> dict[str, Any]:
    beams = [*items(dataset, "BeamSequence"), *items(dataset, "IonBeamSequence")]
    idle = {integer(beam, "BeamNumber") for beam in beams if purpose_of(beam) != "treatment"}
    groups = []
    for group_number, group in numbered(dataset, "FractionGroup"):
        listed = {
            integer(beam, "ReferencedBeamNumber"): beam
            for beam in items(group, "ReferencedBeamSequence")
        }
        treating = {
            beam_number: number(beam, "BeamDose") or 0.0
            for beam_number, beam in listed.items()
            if beam_number is not None
            and beam_number not in idle
            and number(beam, "BeamMeterset") != 0
        }
        groups.append(
            GroupSummary(
                number=group_number,
                fractions=integer(group, "NumberOfFractionsPlanned"),
                beam_numbers=tuple(sorted(treating)),
                beam_dose_gy=sum(treating.values()),
            )
        )
    targets = items(dataset, "DoseReferenceSequence")
    prescribed = (number(target, "TargetPrescriptionDose") for target in targets)
    return {
        "structure_set_uid": structure_sets.referenced_set(dataset),
        "fraction_groups": tuple(groups),
        "prescription_gy": max(filter(None, prescribed), default=None),
    }


def _dose(dataset: Dataset) -> dict[str, Any]:
    group, beam_numbers = doses.referenced_beams(dataset)
    dose_type = text(dataset, "DoseType")
    not_gy = doses.why_not_gy(doses.has_grid(dataset), text(dataset, "DoseUnits"), dose_type)
    return {
        "structure_set_uid": structure_sets.referenced_set(dataset),
        "plan_uids": referenced_uids(dataset, "ReferencedRTPlanSequence"),
        "summation_type": text(dataset, "DoseSummationType"),
        "dose_type": dose_type,
        "fraction_group": group,
        "beam_numbers": beam_numbers,
        "not_gy": not_gy or "",
    }


_DETAILS = {Kind.CT: _ct, Kind.STRUCTURES: _structures, Kind.PLAN: _plan, Kind.DOSE: _dose}


def _with_tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()
    }
