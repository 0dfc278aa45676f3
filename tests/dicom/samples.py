"""Small synthetic DICOM objects, built from the standard's formulas and not by rtqa's writers."""

import io

import numpy as np
import pydicom
from pydicom import uid

from rtqa.dicom.files import read_dataset
from rtqa.dicom.headers import read_header
from rtqa.dicom.writing import Patient, item, new_dataset, reference_to, to_bytes

P = (10, -20, 30)
AXIAL = (1, 0, 0, 0, 1, 0)
EIGHT_WAYS = [
    (*row, 0, *column, 0)
    for row in [(1, 0), (-1, 0), (0, 1), (0, -1)]
    for column in [(row[1], row[0]), (-row[1], -row[0])]
]
PATIENT = Patient(name="Synthetic^Ramp", id="S-100", birth_date="19600101")


def ramp(x, y, z):
    return 10 + 0.1 * x + 0.02 * y + 0.05 * z


def frame_points(corner, orientation, spacing=(5, 5), size=21):
    """x, y and z of each pixel (PS3.3 C.7.6.2.1.1)."""
    row, column = np.indices((size, size))[..., None]
    across, down = np.reshape(orientation, (2, 3))
    return np.moveaxis(corner + column * spacing[1] * across + row * spacing[0] * down, -1, 0)


def with_image(dataset, stored, corner, orientation, spacing):
    dataset.update(
        item(
            ImagePositionPatient=[round(float(value), 6) for value in corner],
            ImageOrientationPatient=[round(float(value), 8) for value in orientation],
            PixelSpacing=list(spacing),
            Rows=stored.shape[-2],
            Columns=stored.shape[-1],
            SamplesPerPixel=1,
            PhotometricInterpretation="MONOCHROME2",
            BitsAllocated=8 * stored.itemsize,
            BitsStored=8 * stored.itemsize,
            HighBit=8 * stored.itemsize - 1,
            PixelRepresentation=int(stored.dtype.kind == "i"),
        )
    )
    dataset.add_new("PixelData", "OW", stored.tobytes())
    return dataset


def dose(
    orientation=AXIAL,
    *,
    offsets=range(0, 105, 5),
    corner=None,
    spacing=(5, 5),
    gy=ramp,
    patient=PATIENT,
    plan="1.2.3",
    kind="PLAN",
    group=None,
    beams=(),
    **changes,
):
    across, down = np.reshape(orientation, (2, 3))
    normal = np.cross(across, down)
    corner = -50 * (across + down + normal) if corner is None else np.array(corner)
    frames = [frame_points(corner + offset * normal, orientation, spacing) for offset in offsets]
    values = np.array([gy(*f) if callable(gy) else np.full(f[0].shape, gy) for f in frames])
    dataset = new_dataset(patient, uid.RTDoseStorage, "RTDOSE")
    with_image(dataset, np.rint(values * 1e5).astype("<u4"), corner, orientation, spacing)
    reference = reference_to(uid.RTPlanStorage, getattr(plan, "SOPInstanceUID", plan))
    if group or beams:
        referenced = [item(ReferencedBeamNumber=beam) for beam in beams]
        reference.ReferencedFractionGroupSequence = [
            item(ReferencedFractionGroupNumber=group, ReferencedBeamSequence=referenced)
        ]
    dataset.ReferencedRTPlanSequence = [reference]
    dataset.NumberOfFrames, dataset.GridFrameOffsetVector = len(frames), list(offsets)
    dataset.DoseGridScaling, dataset.DoseSummationType = 1e-5, kind
    dataset.DoseUnits, dataset.DoseType = "GY", "PHYSICAL"
    dataset.update(item(**changes))
    return dataset


def ct_slice(z, orientation=AXIAL, *, series="1.2.4", patient=PATIENT, shift=(0, 0, 0), **changes):
    """HU are 100 times the ramp."""
    across, down = np.reshape(orientation, (2, 3))
    corner = np.array([0, 0, z]) - 50 * (across + down) + shift
    stored = np.rint(100 * ramp(*frame_points(corner, orientation)) + 1024).astype("<i2")
    dataset = new_dataset(patient, uid.CTImageStorage, "CT", series_uid=series)
    dataset.RescaleSlope, dataset.RescaleIntercept, dataset.InstanceNumber = 1, -1024, None
    with_image(dataset, stored, corner, orientation, (5, 5)).update(item(**changes))
    return dataset


def square(side, z, x=0, y=0):
    half = side / 2
    return [(x + a * half, y + b * half, z) for a, b in [(-1, -1), (1, -1), (1, 1), (-1, 1)]]


def structure_set(*drawn, kind="CLOSED_PLANAR", ct=(), patient=PATIENT):
    """Each of `drawn` is one structure's contours."""
    dataset = new_dataset(patient, uid.RTStructureSetStorage, "RTSTRUCT")
    dataset.StructureSetLabel, dataset.RTROIObservationsSequence = "Set", []
    dataset.StructureSetROISequence, dataset.ROIContourSequence = [], []
    for number, contours in enumerate(drawn or [[square(10, 0)]], start=1):
        dataset.StructureSetROISequence.append(
            item(
                ROINumber=number,
                ROIName=f"S{number}",
                ReferencedFrameOfReferenceUID=patient.frame_of_reference_uid,
            )
        )
        sequence = [
            item(
                ContourGeometricType=kind,
                NumberOfContourPoints=len(points),
                ContourData=np.round(points, 6).ravel().tolist(),
            )
            for points in contours
        ]
        dataset.ROIContourSequence.append(
            item(ReferencedROINumber=number, ContourSequence=sequence)
        )
    if ct:
        images = [reference_to(uid.CTImageStorage, image.SOPInstanceUID) for image in ct]
        series = item(SeriesInstanceUID=ct[0].SeriesInstanceUID, ContourImageSequence=images)
        study = item(RTReferencedSeriesSequence=[series])
        dataset.ReferencedFrameOfReferenceSequence = [item(RTReferencedStudySequence=[study])]
    return dataset


def plan(structures="1.2.5", *, groups=((30, (1, 2)),), setup_beams=(), patient=PATIENT, **changes):
    """Only what grouping reads. Each group is its fractions and beam numbers."""
    dataset = new_dataset(patient, uid.RTPlanStorage, "RTPLAN")
    dataset.RTPlanLabel = "Plan"
    dataset.ReferencedStructureSetSequence = [
        reference_to(uid.RTStructureSetStorage, getattr(structures, "SOPInstanceUID", structures))
    ]
    dataset.BeamSequence = [item(BeamNumber=n, TreatmentDeliveryType="SETUP") for n in setup_beams]
    dataset.FractionGroupSequence = [
        item(
            FractionGroupNumber=number,
            NumberOfFractionsPlanned=fractions,
            ReferencedBeamSequence=[item(ReferencedBeamNumber=n) for n in (*beams, *setup_beams)],
        )
        for number, (fractions, beams) in enumerate(groups, start=1)
    ]
    dataset.update(item(**changes))
    return dataset


def encoded(dataset, syntax):
    dataset.file_meta.TransferSyntaxUID = syntax
    file = io.BytesIO()
    pydicom.dcmwrite(file, dataset, enforce_file_format=True)
    return file.getvalue()


def bare(dataset, implicit=True):
    """With no preamble or file meta."""
    file = io.BytesIO()
    pydicom.dcmwrite(
        file,
        item(**{e.keyword: e.value for e in dataset}),
        implicit_vr=implicit,
        little_endian=True,
    )
    return file.getvalue()


def reread(dataset, name="file.dcm"):
    return read_dataset(name, to_bytes(dataset))


def header(dataset, name="file.dcm"):
    content = to_bytes(dataset)
    return read_header(read_dataset(name, content), content)


def folder_of(folder, *datasets):
    folder.mkdir(exist_ok=True)
    for number, dataset in enumerate(datasets):
        (folder / f"{number}").write_bytes(to_bytes(dataset))
    return folder
