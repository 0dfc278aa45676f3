"""Small synthetic RT Plans, built element by element and read through their bytes."""

import io

import numpy as np
from pydicom import Dataset, dcmwrite, uid

from rtqa.dicom.files import read_dataset
from rtqa.dicom.plans import read_plan
from rtqa.dicom.writing import item

TEN_MM_LEAVES = list(range(-100, 101, 10))


def banks(low, high, pairs=20):
    return [*np.broadcast_to(low, pairs).tolist(), *np.broadcast_to(high, pairs).tolist()]


def settings(*positions):
    return [item(RTBeamLimitingDeviceType=name, LeafJawPositions=at) for name, at in positions]


def plan_dataset(*devices, weights=(0, 1), mu=200):
    """One beam. Each device is (type, positions) or (type, positions, leaf boundaries)."""
    devices = devices or (("ASYMY", [-50, 50]), ("MLCX", banks(-30, 30)))
    described = []
    for name, positions, *boundaries in devices:
        device = item(RTBeamLimitingDeviceType=name, NumberOfLeafJawPairs=len(positions) // 2)
        if name.startswith("MLC"):
            device.LeafPositionBoundaries = boundaries[0] if boundaries else TEN_MM_LEAVES
        described.append(device)
    points = [
        item(ControlPointIndex=index, CumulativeMetersetWeight=weight)
        for index, weight in enumerate(weights)
    ]
    points[0].update(
        item(
            NominalBeamEnergy=6,
            GantryAngle=0,
            GantryRotationDirection="NONE",
            BeamLimitingDeviceAngle=0,
            PatientSupportAngle=0,
            IsocenterPosition=[10, -20, 30],
            BeamLimitingDevicePositionSequence=settings(*(device[:2] for device in devices)),
        )
    )
    beam = item(
        BeamNumber=1,
        BeamType="DYNAMIC",
        RadiationType="PHOTON",
        PrimaryDosimeterUnit="MU",
        SourceAxisDistance=1000,
        BeamLimitingDeviceSequence=described,
        FinalCumulativeMetersetWeight=weights[-1],
        NumberOfControlPoints=len(points),
        ControlPointSequence=points,
    )
    return item(
        SOPClassUID=uid.RTPlanStorage,
        Modality="RTPLAN",
        RTPlanLabel="Synthetic",
        PatientSetupSequence=[item(PatientSetupNumber=1, PatientPosition="HFS")],
        FractionGroupSequence=[fraction_group(1, fractions=30, mu=mu)],
        BeamSequence=[beam],
    )


def fraction_group(number, *, fractions, mu):
    return item(
        FractionGroupNumber=number,
        NumberOfFractionsPlanned=fractions,
        ReferencedBeamSequence=[item(ReferencedBeamNumber=1, BeamMeterset=mu)],
    )


def turning(angles, directions, keyword="Gantry", weights=None):
    dataset = plan_dataset(weights=weights or list(range(len(angles))))
    for point, angle, direction in zip(points_of(dataset), angles, directions, strict=True):
        setattr(point, f"{keyword}Angle", angle)
        if direction:
            setattr(point, f"{keyword}RotationDirection", direction)
    return dataset


def points_of(dataset):
    return dataset.BeamSequence[0].ControlPointSequence


def read(dataset: Dataset, *, implicit_vr=True):
    file = io.BytesIO()
    dcmwrite(file, dataset, implicit_vr=implicit_vr, little_endian=True)
    return read_plan(read_dataset("plan.dcm", file.getvalue()))


def read_beam(dataset):
    return read(dataset).beams[0]
