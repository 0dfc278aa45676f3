import json
import subprocess
import sys

import numpy as np
import pytest

from rtqa.dicom.plans import beam_motion_record, write_plan
from rtqa.dicom.plans.demo import arc_plan
from rtqa.dicom.writing import Patient, to_bytes


def show(*arguments):
    command = [sys.executable, "-c", "from rtqa.cli import main; main()", "plan", "show"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


@pytest.fixture
def plan_file(tmp_path):
    path = tmp_path / "plan.dcm"
    path.write_bytes(to_bytes(write_plan(arc_plan(modulated=False), Patient.synthetic())))
    return path


def test_json_lists_the_beams(plan_file):
    shown = json.loads(show(plan_file, "--json").stdout)
    names = ("number", "mu", "supported", "reason", "technique", "gantry_direction")
    assert [[beam[name] for name in names] for beam in shown["beams"]] == [
        [1, 210, True, None, "conformal arc", "CW"],
        [2, 210, True, None, "conformal arc", "CCW"],
    ]
    assert "seconds" in shown


def test_table_shows_the_arcs(plan_file):
    assert "181.0 to 179.0 CW" in show(plan_file).stdout


def test_a_truncated_file_is_refused_by_name(plan_file):
    plan_file.write_bytes(plan_file.read_bytes()[:3000])
    result = show(plan_file)
    assert result.returncode == 2
    assert result.stderr.startswith("rtqa: plan.dcm: it is cut short")


def test_motion_record_of_leaves_around_a_sphere():
    record = beam_motion_record(arc_plan(radius_mm=40, modulated=False).beams[0])
    assert np.shape(record["layers"][0]["positions_mm"]) == (90, 2, 80)
    assert record["gantry_deg"][::89] == [181, 539]
    assert record["area_mm2"] == pytest.approx([np.pi * 40**2] * 90, rel=0.01)
    assert record["bounds_mm"] == pytest.approx([-40, 40, -40, 40], abs=0.1)


def test_the_modulated_demo_is_vmat():
    assert {beam.technique for beam in arc_plan().beams} == {"VMAT"}
