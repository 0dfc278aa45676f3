"""RT Plans as one typed model in IEC 61217 coordinates."""

from rtqa.dicom.plans.aperture import Aperture
from rtqa.dicom.plans.control_points import ControlPoints, LeafLayer
from rtqa.dicom.plans.model import Beam, Bolus, Delivery, FractionGroup, Plan, Prescription
from rtqa.dicom.plans.reading import read_plan
from rtqa.dicom.plans.records import beam_motion_record, plan_record
from rtqa.dicom.plans.writing import write_plan

__all__ = [
    "Aperture",
    "Beam",
    "Bolus",
    "ControlPoints",
    "Delivery",
    "FractionGroup",
    "LeafLayer",
    "Plan",
    "Prescription",
    "beam_motion_record",
    "plan_record",
    "read_plan",
    "write_plan",
]
