import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from rtqa.cli import app
from rtqa.dicom.writing.common import Patient, to_bytes
from rtqa.dicom.writing.images import write_dose
from rtqa.dicom.writing.structure_sets import write_structure_set
from rtqa.errors import InputError
from tests.geometry.shapes import P, cube, prism, ramp, square

PATIENT = Patient.synthetic()
TARGET = cube(20, P, name="PTV_1200")
CONFIRM = ("--structures", "ptv=PTV_1200")


@pytest.fixture
def files(tmp_path):
    def write(structure=TARGET, dose_patient=PATIENT, **dose_fields):
        paths = tmp_path / "structures.dcm", tmp_path / "dose.dcm"
        paths[0].write_bytes(to_bytes(write_structure_set(PATIENT, [structure])))
        dose = write_dose(dose_patient, ramp(), plan_uid=None, **dose_fields)
        paths[1].write_bytes(to_bytes(dose))
        return paths

    return write


@pytest.fixture
def protocol(tmp_path):
    path = tmp_path / "protocol.json"
    path.write_text('{"name": "Test", "goals": [{"role": "PTV", "goal": "Mean < 13 Gy"}]}')
    return "--protocol", path


def run(*arguments):
    return CliRunner().invoke(app, ["dvh", *map(str, arguments)], catch_exceptions=False)


def record(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


@pytest.mark.parametrize("position", ["HFS", "HFP", "FFS", "FFP", "HFDL", "HFDR", "FFDL", "FFDR"])
def test_cube_at_p_however_the_patient_lay(files, position):
    found = record(*files(position=position))
    [target] = found["structures"]
    assert (target["volume_cc"], target["mean_gy"]) == pytest.approx((8, 12.1), abs=1e-3)
    assert found["notes"] == []
    assert "whole plan" in found["dose_basis"]


def test_hole_survives_the_files(files):
    found = record(*files(prism([square(40), square(20)], range(0, 20, 2))))
    assert found["structures"][0]["volume_cc"] == 24


def test_roles_are_suggested_until_confirmed(files, protocol):
    found = record(*files(), *protocol)
    assert found["verdict"] == "not_checked"
    assert '"PTV=PTV_1200"' in found["notes"][0]
    assert record(*files(), *protocol, *CONFIRM)["verdict"] == "pass"


def test_failed_goal_exits_with_1(files, protocol):
    target = ("--target", "PTV_1200", "--prescription-gy", 24)
    result = run(*files(), *protocol, *CONFIRM, *target, "--scale", 2)
    assert result.exit_code == 1
    assert "24.20 Gy" in result.stdout


def test_beam_dose_is_not_judged_as_the_course(files, protocol):
    arguments = *files(summation_type="BEAM", beam_numbers=[1]), *protocol, *CONFIRM
    assert record(*arguments)["verdict"] == "not_checked"
    assert record(*arguments, "--scale", 1)["verdict"] == "pass"


def test_dose_far_below_the_prescription_cannot_pass(files, protocol):
    assert record(*files(), *protocol, *CONFIRM, "--prescription-gy", 60)["verdict"] == "warn"


@pytest.mark.parametrize(
    ("change", "words"),
    [({"id": "OTHER"}, "different patients"), ({"frame_of_reference_uid": "1.2"}, "frame of")],
)
def test_files_that_do_not_match_cannot_pass(files, protocol, change, words):
    found = record(*files(dose_patient=replace(PATIENT, **change)), *protocol, *CONFIRM)
    assert found["verdict"] == "warn"
    assert words in found["notes"][0]
    assert "OTHER" not in json.dumps(found)


def test_curves_are_written_once(files, tmp_path):
    run(*files(), "--csv", tmp_path / "curves.csv")
    dose_gy, volume_cc = np.loadtxt(tmp_path / "curves.csv", delimiter=",", skiprows=1).T
    assert np.interp([0, 12.1, 14], dose_gy, volume_cc) == pytest.approx([8, 4, 0], abs=0.01)
    with pytest.raises(InputError, match="could not be written"):
        run(*files(), "--csv", tmp_path / "curves.csv")


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ("--protocol absent.json", "or an example"),
        ("--protocol lung --structures PTV=Absent", "exactly one"),
        ("--protocol lung --structures Absent=PTV_1200", "ROLE=NAME"),
        ("--prescription-gy nan", "must be from"),
        ("--target PTV_1200", "prescription"),
    ],
)
def test_bad_options_are_refused(files, options, why):
    with pytest.raises(InputError, match=why):
        run(*files(), *options.split())


@pytest.mark.parametrize("case", ["lung-monaco-vmat", "lung-pinnacle-vmat"])
def test_real_cases_whose_references_do_not_match(reference_data, case):
    folder = reference_data / "cases" / case
    found = record(folder / "structures.dcm", folder / "dose.dcm")
    assert len(found["structures"]) == 15
    assert "different patients" in found["notes"][0]


def test_a_predicted_dose_gives_no_plain_pass(files, protocol):
    structures, dose = files(comment="PREDICTED")
    found = record(structures, dose, *protocol, *CONFIRM)
    assert (found["goals"][0]["verdict"], found["verdict"]) == ("pass", "warn")
    assert "is a prediction" in found["notes"][0]
    gamma = CliRunner().invoke(app, ["gamma", str(dose), str(dose), "--verdict", "--json"])
    assert json.loads(gamma.stdout)["verdict"] == "warn"
