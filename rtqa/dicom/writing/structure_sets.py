"""Writing RT Structure Set."""

from collections.abc import Sequence

import numpy as np
from pydicom import Dataset, uid

from rtqa.arrays import Floats
from rtqa.dicom.contour_planes import ROUNDING_MM
from rtqa.dicom.values import numbers
from rtqa.dicom.writing.common import (
    Patient,
    decimal_string,
    item,
    new_dataset,
    reference_to,
    set_decimals,
)
from rtqa.geometry.structures import Structure

_STUDY_CLASS = "1.2.840.10008.3.1.2.3.1"  # what planning systems expect a study reference to say


def write_structure_set(
    patient: Patient,
    structures: Sequence[Structure],
    *,
    ct: Sequence[Dataset] = (),
    label: str = "rtqa",
) -> Dataset:
    """Holes are written as nested contours. Contours on a slice of `ct` refer to it."""
    if len({structure.number for structure in structures}) < max(len(structures), 1):
        raise ValueError("A structure set needs structures, each with a number of its own.")
    dataset = new_dataset(patient, uid.RTStructureSetStorage, "RTSTRUCT")
    dataset.StructureSetLabel = label[:16]
    dataset.StructureSetDate = dataset.InstanceCreationDate
    dataset.StructureSetTime = dataset.InstanceCreationTime
    dataset.ApprovalStatus = "UNAPPROVED"
    frame = item(FrameOfReferenceUID=patient.frame_of_reference_uid)
    if ct:
        series = item(
            SeriesInstanceUID=ct[0].SeriesInstanceUID, ContourImageSequence=[*map(_reference, ct)]
        )
        study = reference_to(_STUDY_CLASS, ct[0].StudyInstanceUID)
        study.RTReferencedSeriesSequence = [series]
        frame.RTReferencedStudySequence = [study]
    dataset.ReferencedFrameOfReferenceSequence = [frame]
    dataset.StructureSetROISequence = [
        item(
            ROINumber=structure.number,
            ReferencedFrameOfReferenceUID=patient.frame_of_reference_uid,
            ROIName=structure.name[:64],
            ROIGenerationAlgorithm="",
        )
        for structure in structures
    ]
    ct_z_mm = np.array([numbers(image, "ImagePositionPatient", 3)[2] for image in ct])
    dataset.ROIContourSequence = [_drawing(structure, ct, ct_z_mm) for structure in structures]
    dataset.RTROIObservationsSequence = [_observation(structure) for structure in structures]
    return dataset


def _reference(image: Dataset) -> Dataset:
    return reference_to(image.SOPClassUID, image.SOPInstanceUID)


def _drawing(structure: Structure, ct: Sequence[Dataset], ct_z_mm: Floats) -> Dataset:
    shapes = [("POINT", np.array([point])) for point in structure.points_xyz_mm] + [
        ("CLOSED_PLANAR", np.column_stack([outline, np.full(len(outline), plane.z_mm)]))
        for plane in structure.planes
        for outline in plane.outlines_xy_mm
    ]
    contours = []
    for kind, points in shapes:
        contour = item(ContourGeometricType=kind, NumberOfContourPoints=len(points))
        for index in np.flatnonzero(np.abs(ct_z_mm - points[0, 2]) <= ROUNDING_MM)[:1]:
            contour.ContourImageSequence = [_reference(ct[index])]
        set_decimals(contour, "ContourData", points)
        contours.append(contour)
    drawing = item(ReferencedROINumber=structure.number)
    if structure.colour_rgb:
        drawing.ROIDisplayColor = list(structure.colour_rgb)
    if contours:
        drawing.ContourSequence = contours
    return drawing


def _observation(structure: Structure) -> Dataset:
    observation = item(
        ObservationNumber=structure.number,
        ReferencedROINumber=structure.number,
        RTROIInterpretedType=structure.kind,
        ROIInterpreter="",
    )
    if (density := structure.relative_electron_density) is not None:
        observation.ROIPhysicalPropertiesSequence = [
            item(
                ROIPhysicalProperty="REL_ELEC_DENSITY",
                ROIPhysicalPropertyValue=decimal_string(density),
            )
        ]
    return observation
