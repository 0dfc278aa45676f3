import shutil
import subprocess
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rtqa.dicom.files import read_dataset
from rtqa.dicom.plans import read_plan, write_plan
from rtqa.dicom.plans.demo import arc_plan
from rtqa.dicom.plans.mlc import BOUNDARIES_MM
from rtqa.dicom.writing import Patient, to_bytes
from rtqa.errors import InputError
from tests.dicom.plans.builders import plan_dataset, read, turning
from tests.dicom.plans.published import SUPPORTED

PATIENT = Patient.synthetic()
RENEWED = {"uid", "approval", "planning_system", "frame_of_reference_uid", "notes"}


def assert_same(ours, theirs, where="plan"):
    if is_dataclass(ours):
        for name in {field.name for field in fields(ours)} - RENEWED:
            assert_same(getattr(ours, name), getattr(theirs, name), f"{where}.{name}")
    elif isinstance(ours, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, where)
    elif isinstance(ours, float | np.ndarray):
        assert_allclose(ours, theirs, rtol=0, atol=1e-6, err_msg=where)
    else:
        assert ours == theirs, where


def read_back(plan):
    return read_plan(read_dataset("written.dcm", to_bytes(write_plan(plan, PATIENT))))


@pytest.fixture(scope="module", params=[*SUPPORTED, *BOUNDARIES_MM])
def written(request, tmp_path_factory):
    """A public or a synthetic plan, and the file written from it."""
    if request.param in SUPPORTED:
        plan = request.getfixturevalue("real_plan")(request.param)
    else:
        plan = arc_plan(mlc=request.param, control_points=12, isocentre_xyz_mm=(-100 / 3, 0, 1))
    path = tmp_path_factory.mktemp("written") / "plan.dcm"
    path.write_bytes(to_bytes(write_plan(plan, PATIENT)))
    return plan, path


def test_reads_back_equal_but_new_and_unapproved(written):
    plan, path = written
    copy = read_plan(read_dataset(path.name, path.read_bytes()))
    assert_same(plan, copy)
    assert copy.uid not in (None, plan.uid)
    assert copy.approval == "UNAPPROVED"
    assert copy.frame_of_reference_uid == PATIENT.frame_of_reference_uid


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="dicom3tools is not installed")
def test_dciodvfy_finds_no_error(written):
    report = subprocess.run(["dciodvfy", written[1]], capture_output=True, text=True).stderr
    assert "RTPlan" in report
    assert {line for line in report.splitlines() if "Error" in line} == set()


@pytest.mark.parametrize(
    "dataset",
    [
        turning([180, 180], ["CC", None]),
        turning([350, 10, 10, 350], ["CW", "NONE", "CC", None]),
        turning([350, 10], ["CC", None], "PatientSupport"),
        turning([10, 350], ["CW", None], "BeamLimitingDevice"),
    ],
)
def test_turns_keep_their_direction(dataset):
    plan = read(dataset)
    assert_same(plan, read_back(plan))


def test_couch_tilt_position_and_accents_survive():
    plan = arc_plan(control_points=3, patient_position="FFDL")
    beam = replace(plan.beams[0], pitch_deg=1.5, roll_deg=-2.0, eccentric_deg=10.0, name="Côté")
    plan = replace(plan, beams=(beam,))
    assert_same(plan, read_back(plan))


def test_a_wedged_plan_is_not_written_without_its_wedge():
    dataset = plan_dataset()
    dataset.BeamSequence[0].NumberOfWedges = 1
    with pytest.raises(InputError, match="Wedges"):
        write_plan(read(dataset), PATIENT)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"jaws_y_mm": np.tile([5, -5], (3, 1))}, "jaws cross"),
        ({"gantry_deg": np.array([0, 360, 370])}, "whole turn"),
        ({"weight": np.array([0, 40, 100])}, "final value"),
    ],
)
def test_a_built_plan_is_checked_before_it_is_written(change, words):
    plan = arc_plan(control_points=3)
    beam = replace(plan.beams[0], points=replace(plan.beams[0].points, **change))
    with pytest.raises(InputError, match=words):
        write_plan(replace(plan, beams=(beam,)), PATIENT)


def test_a_written_plan_names_its_planning_system_once():
    assert read_back(read(plan_dataset())).planning_system == "rtqa"
