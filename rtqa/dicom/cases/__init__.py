"""Grouping files into patients and cases, and loading a case. `docs/dicom.md` describes how."""

from rtqa.dicom.cases.grouping import Case, Grouping, Lack, PatientCases, group
from rtqa.dicom.cases.index import Conflict, find_conflicts
from rtqa.dicom.cases.links import Link, Proposal, check_link, propose
from rtqa.dicom.cases.loading import LoadedCase, read_case

__all__ = [
    "Case",
    "Conflict",
    "Grouping",
    "Lack",
    "Link",
    "LoadedCase",
    "PatientCases",
    "Proposal",
    "check_link",
    "find_conflicts",
    "group",
    "propose",
    "read_case",
]
