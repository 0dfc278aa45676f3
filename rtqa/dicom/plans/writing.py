"""Writing an RT Plan."""

from typing import Any

import numpy as np
from pydicom import Dataset, uid

from rtqa.arrays import Floats
from rtqa.dicom.plans.control_points import STILL, ControlPoints
from rtqa.dicom.plans.faults import beam_faults
from rtqa.dicom.plans.model import Beam, FractionGroup, Plan, Prescription
from rtqa.dicom.plans.motion import AXES
from rtqa.dicom.writing import (
    Patient,
    decimal_string,
    decimal_strings,
    item,
    new_dataset,
    reference_to,
    set_decimals,
)
from rtqa.errors import InputError

_DELIVERY_TYPES = {"treatment": "TREATMENT", "setup": "SETUP", "imaging": "OPEN_PORTFILM"}
_SHORT_TEXT, _LONG_TEXT, _PARAGRAPH = 16, 64, 1024  # the characters DICOM has room for


def write_plan(plan: Plan, patient: Patient) -> Dataset:
    """A new, unapproved RT Plan in the patient's study and frame of reference.

    Only a plan that could be calculated is written: the model has no place for a wedge or a
    block, and a copy without them would be another treatment.
    """
    _require_writable(plan)
    dataset = new_dataset(patient, uid.RTPlanStorage, "RTPLAN")
    positions = list(dict.fromkeys(b.patient_position for b in plan.beams if b.patient_position))
    structure_set = plan.structure_set_uid
    dataset.update(
        _stated(
            RTPlanLabel=plan.label[:_SHORT_TEXT] or "Unlabelled",
            RTPlanName=plan.name[:_LONG_TEXT] or None,
            RTPlanDescription=plan.description[:_PARAGRAPH] or None,
            RTPlanDate=dataset.InstanceCreationDate,
            RTPlanTime=dataset.InstanceCreationTime,
            RTPlanGeometry="PATIENT" if structure_set else "TREATMENT_DEVICE",
            ReferencedStructureSetSequence=(
                [reference_to(uid.RTStructureSetStorage, structure_set)] if structure_set else None
            ),
            DoseReferenceSequence=list(map(_dose_reference, plan.prescriptions)) or None,
            FractionGroupSequence=[_fraction_group(plan, each) for each in plan.fraction_groups],
            PatientSetupSequence=[
                item(PatientSetupNumber=number, PatientPosition=position)
                for number, position in enumerate(positions, 1)
            ],
            BeamSequence=[_beam(beam, positions) for beam in plan.beams],
            ApprovalStatus="UNAPPROVED",
        )
    )
    return dataset


def _require_writable(plan: Plan) -> None:
    if plan.reason or not plan.treatment_beams:
        raise InputError(f"The plan cannot be written. {plan.reason or 'It treats with no beam.'}")
    if len({beam.number for beam in plan.beams}) < len(plan.beams):
        raise InputError("The plan cannot be written: two beams have the same number.")
    for beam in plan.beams:
        faults = list(beam_faults(beam)) if beam.purpose == "treatment" else []
        if beam.points is None or not all(
            np.isfinite(step := np.diff(getattr(beam.points, f"{axis}_deg"))).all()
            and (np.abs(step) < 360 + STILL * (1 if len(step) == 1 else -1)).all()
            for axis in AXES
        ):
            faults.append("Its angles are missing, or a whole turn apart.")
        if beam.purpose == "treatment" and beam.radiation != "photon":
            faults.append("It is not a photon beam.")
        if len(beam.machine_name) > _SHORT_TEXT:
            faults.append(f"Its machine's name is longer than {_SHORT_TEXT} characters.")
        if any(each.group not in plan.fraction_groups for each in beam.deliveries):
            faults.append("Its fraction group is not one of the plan's.")
        if any(bolus.roi_number is None for bolus in beam.boluses):
            faults.append("Its bolus has no structure.")
        if faults:
            raise InputError(f"Beam {beam.number} cannot be written. {' '.join(faults)}")


def _stated(**values: Any) -> Dataset:
    """An item without the optional elements that have no value."""
    return item(**{keyword: value for keyword, value in values.items() if value is not None})


def _decimal(value: float | None) -> str | None:
    return None if value is None or np.isnan(value) else decimal_string(value)


def _dose_reference(prescription: Prescription) -> Dataset:
    xyz, roi_number = prescription.point_xyz_mm, prescription.roi_number
    kind = "VOLUME" if roi_number is not None else "COORDINATES" if xyz else "SITE"
    return _stated(
        DoseReferenceNumber=prescription.number,
        DoseReferenceStructureType=kind,
        DoseReferenceDescription=prescription.description[:_LONG_TEXT] or None,
        DoseReferenceType="TARGET",
        TargetPrescriptionDose=_decimal(prescription.dose_gy),
        ReferencedROINumber=roi_number,
        DoseReferencePointCoordinates=decimal_strings(xyz) if xyz and roi_number is None else None,
    )


def _fraction_group(plan: Plan, group: FractionGroup) -> Dataset:
    beams = [
        _stated(
            ReferencedBeamNumber=beam.number,
            BeamMeterset=_decimal(each.mu),
            BeamDose=_decimal(each.dose_gy),
            BeamDoseSpecificationPoint=(
                each.dose_point_xyz_mm and decimal_strings(each.dose_point_xyz_mm)
            ),
        )
        for beam in plan.beams
        for each in beam.deliveries
        if each.group == group
    ]
    return _stated(
        FractionGroupNumber=group.number,
        NumberOfFractionsPlanned=group.fractions or "",
        NumberOfBeams=len(beams),
        NumberOfBrachyApplicationSetups=0,
        ReferencedBeamSequence=beams or None,
    )


def _beam(beam: Beam, positions: list[str]) -> Dataset:
    points = beam.points
    assert points is not None
    is_static = beam.technique in (None, "static", "step-and-shoot") and not any(
        (np.abs(np.diff(angle_deg)) > STILL).any()
        for angle_deg in (points.gantry_deg, points.collimator_deg, points.couch_deg)
    )
    devices = _devices(points)
    return _stated(
        BeamNumber=beam.number,
        BeamName=beam.name[:_LONG_TEXT] or None,
        BeamType="STATIC" if is_static else "DYNAMIC",
        RadiationType=(beam.radiation or "").upper(),
        TreatmentDeliveryType=_DELIVERY_TYPES[beam.purpose],
        TreatmentMachineName=beam.machine_name,
        PrimaryDosimeterUnit="MU",
        PrimaryFluenceModeSequence=beam.fluence_mode and [_fluence_mode(beam.fluence_mode)],
        SourceAxisDistance=_decimal(beam.sad_mm),
        ReferencedPatientSetupNumber=(
            positions.index(beam.patient_position) + 1 if beam.patient_position else None
        ),
        BeamLimitingDeviceSequence=[
            _stated(
                RTBeamLimitingDeviceType=name,
                NumberOfLeafJawPairs=positions_mm[0].size // 2,
                LeafPositionBoundaries=None if across_mm is None else decimal_strings(across_mm),
            )
            for name, across_mm, positions_mm in devices
        ],
        NumberOfWedges=0,
        NumberOfCompensators=0,
        NumberOfBlocks=0,
        NumberOfBoli=len(beam.boluses),
        ReferencedBolusSequence=[
            _stated(ReferencedROINumber=each.roi_number, BolusID=each.name[:_SHORT_TEXT] or None)
            for each in beam.boluses
        ]
        or None,
        FinalCumulativeMetersetWeight=_decimal(points.weight[-1]),
        NumberOfControlPoints=len(points),
        ControlPointSequence=_control_points(beam, points, devices),
    )


def _fluence_mode(mode: str) -> Dataset:
    if mode == "STANDARD":
        return item(FluenceMode=mode)
    return item(FluenceMode="NON_STANDARD", FluenceModeID=mode)


def _devices(points: ControlPoints) -> list[tuple[str, Floats | None, Floats]]:
    """Each device's type, leaf boundaries and positions.

    Two layers are both MLCX: Varian's MLCX1 and MLCX2 are not valid in a standard RT Plan.
    """
    jaws = (("ASYMX", points.jaws_x_mm), ("ASYMY", points.jaws_y_mm))
    return [
        *((name, None, jaws_mm) for name, jaws_mm in jaws if jaws_mm is not None),
        *(
            (f"MLC{layer.travel.upper()}", layer.boundaries_mm, layer.positions_mm)
            for layer in points.layers
        ),
    ]


def _control_points(
    beam: Beam, points: ControlPoints, devices: list[tuple[str, Floats | None, Floats]]
) -> list[Dataset]:
    """Whatever changes during the beam is stated at every point, and the rest at the first."""
    written = [
        item(ControlPointIndex=index, CumulativeMetersetWeight=_decimal(weight))
        for index, weight in enumerate(points.weight)
    ]
    written[0].update(_fixed_settings(beam))

    def stating(values: Floats) -> list[Dataset]:
        return written if np.ptp(values, axis=0).any() else written[:1]

    for axis, (keyword, growing) in AXES.items():
        angle_deg = getattr(points, f"{axis}_deg")
        shrinking = "CC" if growing == "CW" else "CW"
        steps_deg = np.diff(angle_deg, append=angle_deg[-1])
        for each, angle, step in zip(stating(angle_deg), angle_deg, steps_deg, strict=False):
            direction = growing if step > STILL else shrinking if step < -STILL else "NONE"
            setattr(each, f"{keyword}Angle", decimal_string(round(angle % 360, 7) % 360))
            setattr(each, f"{keyword}RotationDirection", direction)
    if (rates := points.dose_rate_mu_min) is not None:
        for each, rate in zip(stating(rates), rates, strict=False):
            each.DoseRateSet = decimal_string(rate)
    for name, _, positions_mm in devices:
        # Layers of one name are told apart by their order, so they are all stated together.
        alike = [each.reshape(len(points), -1) for other, _, each in devices if other == name]
        for each, row_mm in zip(stating(np.hstack(alike)), positions_mm, strict=False):
            setting = item(RTBeamLimitingDeviceType=name)
            set_decimals(setting, "LeafJawPositions", row_mm)
            each.setdefault("BeamLimitingDevicePositionSequence", []).value.append(setting)
    return written


def _fixed_settings(beam: Beam) -> Dataset:
    return _stated(
        NominalBeamEnergy=_decimal(beam.energy_mv),
        IsocenterPosition=decimal_strings(beam.isocentre_xyz_mm) if beam.isocentre_xyz_mm else "",
        TableTopEccentricAngle=decimal_string(beam.eccentric_deg),
        TableTopEccentricRotationDirection="NONE",
        TableTopPitchAngle=beam.pitch_deg,
        TableTopPitchRotationDirection="NONE",
        TableTopRollAngle=beam.roll_deg,
        TableTopRollRotationDirection="NONE",
        TableTopVerticalPosition="",
        TableTopLongitudinalPosition="",
        TableTopLateralPosition="",
    )
