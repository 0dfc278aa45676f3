"""The commands with the prostate starter, whatever its exact numbers."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from rtqa.cli import app
from rtqa.cli.predicting import Options, prepare
from rtqa.dicom.cases import read_case
from rtqa.dicom.writing import Patient
from rtqa.dose.demo import demo_model
from rtqa.errors import InputError
from rtqa.scans.scan import Energy


def run(*arguments):
    found = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(found.stdout)


@pytest.fixture(scope="module")
def pelvis(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pelvis")
    run("phantom", "prostate", "--seed", 20000, "--out", folder)
    return folder


def test_a_synthetic_pelvis_needs_no_options(pelvis, tmp_path):
    surface = run("predict", "pareto", pelvis)
    assert len(surface["plans"]) == 25
    assert (surface["roles"]["ptv"], surface["prescriptions_gy"]) == ("PTV2", {"ptv": 70})
    assert surface["fractions"] == 29
    rectum_pct = {
        tuple(plan["priorities"].values()): plan["objectives"]["rectum"]
        for plan in surface["plans"]
    }
    assert rectum_pct[1, 1, 9] < rectum_pct[1, 1, 1]

    one = run("predict", "dose", pelvis, "--out", tmp_path / "d.dcm", "--priorities", "rectum=10")
    assert one["structures"][0]["d95_gy"] == pytest.approx(70)
    assert one["objectives"]["rectum"] == pytest.approx(rectum_pct[1, 1, 9], abs=2)
    assert "extrapolated" in one["warnings"][0]


def test_a_real_patient_needs_leave_and_the_models_beam(pelvis, monkeypatch):
    monkeypatch.setattr(Patient, "is_synthetic", False)
    case = read_case(pelvis)
    with pytest.raises(InputError, match=r"synthetic patients only.*--real-patient"):
        prepare(case, Options())
    with pytest.raises(InputError, match="needs --beam-model, --prescription-gy and --fractions"):
        prepare(case, Options(real_patient=True))
    unflattened = replace(demo_model(), energy=Energy(6, fff=True))
    monkeypatch.setattr("rtqa.cli.predicting.load_models", lambda paths: [unflattened])
    stated = {"beam_models": [pelvis], "prescription_gy": "60", "fractions": 20}
    with pytest.raises(InputError, match="given: 6 FFF"):
        prepare(case, Options(real_patient=True, **stated))


def test_the_optimiser_takes_one_beam_model(tmp_path):
    with pytest.raises(InputError, match="Give one --beam-model"):
        run("cohort", "--out", tmp_path, "--beam-model", "six", "--beam-model", "ten")
