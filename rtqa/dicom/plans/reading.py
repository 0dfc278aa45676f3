"""Reading an RT Plan or RT Ion Plan."""

from collections import Counter, defaultdict

from pydicom import Dataset

from rtqa.dicom.kinds import Kind, require_kind
from rtqa.dicom.plans.beams import read_beam
from rtqa.dicom.plans.elements import numbered, point
from rtqa.dicom.plans.model import Beam, Delivery, FractionGroup, Plan, Prescription
from rtqa.dicom.plans.unsupported import declined
from rtqa.dicom.values import (
    EXPORT_AGAIN,
    Unusable,
    integer,
    items,
    missing,
    number,
    reading,
    referenced_uids,
    required_integer,
    text,
)

MAX_BEAMS = 1000


def read_plan(dataset: Dataset) -> Plan:
    """What is wrong with one beam becomes its `reason`. What spoils the whole is refused."""
    with reading(dataset):
        require_kind(dataset, Kind.PLAN)
        return _plan(dataset)


def _plan(dataset: Dataset) -> Plan:
    groups, deliveries = _fraction_scheme(dataset)
    listed = items(dataset, "BeamSequence") or items(dataset, "IonBeamSequence")
    if len(listed) > MAX_BEAMS:
        raise Unusable(f"it has {len(listed)} beams, and the limit is {MAX_BEAMS}. Split the plan.")
    numbers = [required_integer(item, "BeamNumber") for item in listed]
    _require_unique(numbers, "beams")
    beams = tuple(
        read_beam(dataset, item, tuple(deliveries.pop(beam_number, ())))
        for beam_number, item in zip(numbers, listed, strict=True)
    )
    structure_sets = referenced_uids(dataset, "ReferencedStructureSetSequence")
    system = (text(dataset, keyword) for keyword in ("Manufacturer", "ManufacturerModelName"))
    return Plan(
        label=text(dataset, "RTPlanLabel"),
        name=text(dataset, "RTPlanName"),
        description=text(dataset, "RTPlanDescription"),
        approval=text(dataset, "ApprovalStatus") or None,
        planning_system=" ".join(dict.fromkeys(system)).strip(),
        uid=text(dataset, "SOPInstanceUID") or None,
        structure_set_uid=structure_sets[0] if structure_sets else None,
        frame_of_reference_uid=text(dataset, "FrameOfReferenceUID") or None,
        prescriptions=_prescriptions(dataset),
        fraction_groups=groups,
        beams=beams,
        problems=_problems(dataset, beams, absent=list(deliveries)),
        notes=_notes(dataset, groups),
    )


def _require_unique(numbers: list[int], what: str) -> None:
    for value, count in Counter(numbers).items():
        if count > 1:
            raise Unusable(f"{count} {what} have the number {value}. {EXPORT_AGAIN}")


def _fraction_scheme(
    dataset: Dataset,
) -> tuple[tuple[FractionGroup, ...], dict[int, list[Delivery]]]:
    """The groups, and the deliveries of each beam by its number."""
    groups, deliveries = [], defaultdict(list)
    for group_number, item in numbered(dataset, "FractionGroup"):
        fractions = integer(item, "NumberOfFractionsPlanned")
        if fractions is not None and fractions < 0:
            raise missing("NumberOfFractionsPlanned")
        group = FractionGroup(number=group_number, fractions=fractions or None)
        groups.append(group)
        references = items(item, "ReferencedBeamSequence")
        numbers = [required_integer(each, "ReferencedBeamNumber") for each in references]
        _require_unique(numbers, f"beams of fraction group {group.number}")
        for beam_number, each in zip(numbers, references, strict=True):
            deliveries[beam_number].append(
                Delivery(
                    group=group,
                    mu=number(each, "BeamMeterset"),
                    dose_gy=number(each, "BeamDose"),
                    dose_point_xyz_mm=point(each, "BeamDoseSpecificationPoint"),
                )
            )
    _require_unique([group.number for group in groups], "fraction groups")
    return tuple(groups), deliveries


def _prescriptions(dataset: Dataset) -> tuple[Prescription, ...]:
    return tuple(
        Prescription(
            number=reference_number,
            dose_gy=dose_gy,
            description=text(item, "DoseReferenceDescription"),
            roi_number=integer(item, "ReferencedROINumber"),
            point_xyz_mm=point(item, "DoseReferencePointCoordinates"),
        )
        for reference_number, item in numbered(dataset, "DoseReference")
        if text(item, "DoseReferenceType") == "TARGET"
        and (dose_gy := number(item, "TargetPrescriptionDose"))
    )


def _problems(dataset: Dataset, beams: tuple[Beam, ...], *, absent: list[int]) -> tuple[str, ...]:
    if "BrachyTreatmentType" in dataset or items(dataset, "ApplicationSetupSequence"):
        return (declined("Brachytherapy plans"),)
    problems = [f"A fraction group has beam {each}, which is not in the file." for each in absent]
    if not any(beam.purpose == "treatment" for beam in beams):
        problems.append("The plan has no treatment beams.")
    return tuple(problems)


def _notes(dataset: Dataset, groups: tuple[FractionGroup, ...]) -> tuple[str, ...]:
    notes = [
        f"Fraction group {group.number} does not give its number of fractions."
        for group in groups
        if group.fractions is None
    ]
    if text(dataset, "RTPlanGeometry") == "TREATMENT_DEVICE":
        notes.append("The plan is laid out on the machine, not on a patient's images.")
    if text(dataset, "ApprovalStatus") == "REJECTED":
        notes.append("The plan was rejected in its planning system.")
    return tuple(notes)
