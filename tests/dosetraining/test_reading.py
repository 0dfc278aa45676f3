"""What only a worker finds, in a case's files."""

import io

import pydicom

from apps.dosetraining.running.reading import read_cases
from apps.dosetraining.survey import Survey
from rtqa.dicom.writing import to_bytes


def without_body(files):
    structures = pydicom.dcmread(io.BytesIO(files["structures.dcm"]))
    del structures.ROIContourSequence[0].ContourSequence
    return files | {"structures.dcm": to_bytes(structures)}


def test_a_phantom_under_a_pseudonym_is_left_out_and_a_body_is_found(add_case, cohort_of):
    cohort = cohort_of(add_case(2, pseudonymise=True), add_case(1, change=without_body))
    material = read_cases(cohort, lambda share, step: None)
    assert list(material.left_out.values()) == ["Other kind of patient"]
    (row,) = Survey(cohort).usable
    assert [each.case for each in material.samples] == [row.member.case]
    assert "taken from the CT" in row.notes[0]
