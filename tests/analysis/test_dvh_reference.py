"""DVHs of a public case, against its planning system's."""

import pytest

from rtqa.analysis.dvh import compute_dvhs
from rtqa.dicom.doses import read_dose
from rtqa.dicom.files import read_file
from rtqa.dicom.structure_sets import read_structure_set


def test_breast_case_agrees_with_eclipse(reference_data):
    case, prescription_gy = reference_data / "cases" / "breast-eclipse-imrt", 14
    dose = read_dose(read_file(case / "dose.dcm"))
    structures = read_structure_set(read_file(case / "structures.dcm")).structures
    stored = {each.structure_number: each for each in dose.dvhs}
    dvhs = compute_dvhs(structures, dose.volume)
    compared = [dvh for dvh in dvhs if dvh.volume_cc > 10 and dvh.name != "BODY"]
    assert len(compared) == 5
    assert [dvh.name for dvh in dvhs if dvh.uncovered_cc] == []
    for dvh in compared:
        assert dvh.volume_cc == pytest.approx(stored[dvh.number].volume_cc, rel=0.03)
        assert dvh.mean_gy == pytest.approx(stored[dvh.number].mean_gy, abs=prescription_gy / 100)
