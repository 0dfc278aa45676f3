"""`rtqa gamma`, on synthetic files and on the public cases."""

import json
import sys

import numpy as np
import pytest
from pydicom import uid

from rtqa.cli import main
from rtqa.dicom.writing import Patient, new_dataset, to_bytes

PATIENT = Patient.synthetic()


@pytest.fixture
def uniform(tmp_path):
    def write(dose_gy, patient=PATIENT, **changes):
        dataset = new_dataset(patient, uid.RTDoseStorage, "RTDOSE")
        dataset.set_pixel_data(np.full((4, 5, 6), 1000, np.uint16), "MONOCHROME2", 16)
        dataset.update(
            {
                "ImagePositionPatient": [0, 0, 0],
                "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
                "PixelSpacing": [3, 3],
                "GridFrameOffsetVector": [0, 3, 6, 9],
                "DoseGridScaling": f"{dose_gy / 1000:g}",
                "DoseUnits": "GY",
                "DoseType": "PHYSICAL",
                "DoseSummationType": "PLAN",
            }
            | changes
        )
        path = tmp_path / f"{dataset.SOPInstanceUID}.dcm"
        path.write_bytes(to_bytes(dataset))
        return path

    return write


@pytest.fixture
def run(monkeypatch, capsys):
    def command(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["rtqa", "gamma", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return json.loads(out) if "--json" in arguments else out + err

    return command


@pytest.mark.parametrize(("dose_pct", "mean", "pass_pct"), [(3, 0.8333, 100), (2, 1.25, 0)])
def test_pass_rate_comes_without_a_verdict(run, uniform, dose_pct, mean, pass_pct):
    result = run(uniform(2), uniform(2.05), "--dose-pct", dose_pct, "--json")
    assert (result["pass_pct"], result["points"], result["mean_gamma"]) == (pass_pct, 120, mean)
    assert result["reference"]["basis"] == "PLAN, physical"
    assert result["difference"]["mean_gy"] == 0.05
    assert result["notes"] == []
    assert "verdict" not in result


def test_a_verdict_sets_the_exit_status(run, uniform):
    assert "Verdict: pass" in run(uniform(2), uniform(2.05), "--verdict")
    assert "Verdict: fail" in run(uniform(2), uniform(2.1), "--verdict", status=1)
    assert "limits are meant for" in run(uniform(2), uniform(2.1), "--verdict", "--dose-pct", 9)


def test_agreement_between_different_patients_only_warns_and_names_neither(run, uniform):
    said = run(uniform(2), uniform(2, Patient.synthetic("Other")), "--verdict")
    assert all(words in said for words in ("patient IDs", "frame of reference", "Verdict: warn"))
    assert "synthetic" not in said.lower()


def test_two_people_with_one_id_are_different_patients(run, uniform):
    said = run(uniform(2), uniform(2, PatientName="Synthetic^Other"), "--verdict")
    assert all(words in said for words in ("different patients (by name)", "Verdict: warn"))


def test_one_fraction_is_scaled_only_when_asked(run, uniform):
    course, fraction = uniform(60), uniform(2, DoseSummationType="FRACTION_SESSION")
    assert run(course, fraction, "--json")["pass_pct"] == 0
    result = run(course, fraction, "--scale", 30, "--json")
    assert result["pass_pct"] == 100
    assert "differ in basis" in result["notes"][0]
    assert "multiplied by 30" in result["notes"][1]


def test_doses_far_apart_fail_and_say_why(run, uniform):
    said = run(uniform(2), uniform(2, ImagePositionPatient=[90, 0, 0]), "--verdict", status=1)
    assert "120 of 120 points lie outside" in said


def test_refusals(run, uniform, tmp_path):
    dose = uniform(2)
    assert "dose criterion" in run(dose, dose, "--dose-pct", 0, status=2)
    assert "--structures" in run(dose, dose, "--within", "PTV", status=2)
    assert "--scale" in run(dose, dose, "--scale", 0, status=2)
    assert "absent.dcm" in run(dose, tmp_path / "absent.dcm", status=2)
    assert "not Gy" in run(dose, uniform(2, DoseUnits="RELATIVE"), status=2)


def test_pass_rates_in_the_structures_of_a_real_case(run, reference_data):
    case = reference_data / "cases" / "breast-eclipse-imrt"
    given = (*[case / "dose.dcm"] * 2, "--scale", 1.05, "--structures", case / "structures.dcm")
    whole = run(*given, "--json")
    (bed,) = (each for each in whole["structures"] if each["name"] == "Tumor Bed")
    alone = run(*given, "--within", "Tumor Bed", "--json")
    assert (alone["points"], alone["pass_pct"]) == (bed["points"], bed["pass_pct"])
    assert bed["pass_pct"] < whole["pass_pct"] < 100
    assert "exactly one contoured structure" in run(*given, "--within", "Absent", status=2)
