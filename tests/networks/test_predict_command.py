import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from rtqa.cli import app
from rtqa.dicom.doses import read_dose
from rtqa.dicom.files import read_file
from rtqa.dicom.writing import Patient, to_bytes, write_ct, write_dose, write_structure_set
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.structures import ContourPlane, Structure
from rtqa.networks.dose.anatomy import Treatment
from rtqa.networks.dose.basis import Sizes
from rtqa.networks.dose.beam_network import BeamNetwork
from rtqa.networks.dose.contours import anatomy_of
from rtqa.networks.dose.model import METHODS, DoseModel
from rtqa.networks.dose.ranges import measure, range_of
from rtqa.store.folders import ModelCard
from rtqa.verification.reference import origin_of

TREATMENT = Treatment(targets=("ptv70", "ptv56"), organs=("parotid_l",), gantry_deg=(0, 120, 240))
GRID = Grid(x_mm=np.arange(-50.0, 51), y_mm=np.arange(-50.0, 51), z_mm=np.arange(-30.0, 31, 3))
CT = Volume(GRID, np.zeros(GRID.shape_zyx, np.float32))


def cube(name, x_mm=0, half_mm=8, kind=""):
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (half_mm + 0.1) + (x_mm, 0)
    planes = tuple(ContourPlane(z, (square,)) for z in GRID.z_mm if abs(z) < half_mm)
    return Structure(
        number=100 + x_mm + half_mm, name=name, kind=kind, planes=planes, slices_z_mm=GRID.z_mm
    )


BODY, PTV, PAROTID = cube("Skin", 0, 44, "EXTERNAL"), cube("PTV_70", 0, 16), cube("Lt Parotid", 30)


def anatomy(ct=CT):
    roles = {"ptv70": PTV, "parotid_l": PAROTID}
    return anatomy_of(roles, {"ptv70": 70}, body=BODY, ct=ct, voxel_zyx_mm=(2.5, 4, 4))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Untrained, it gives about the dose of conformal fields."""
    torch.manual_seed(0)
    sizes, folder = Sizes(unet=(8,), view=8, head=8), tmp_path_factory.mktemp("model")
    card = ModelCard(
        task="dose-cubes",
        method=METHODS[BeamNetwork],
        trained_on="No patient at all.",
        input_range=range_of([measure(anatomy()), measure(anatomy(ct=None))]),
        settings={
            "treatment": asdict(TREATMENT),
            "sizes": asdict(sizes),
            "dvh_errors": {"ptv70": {"D98": {"bias_pct": 0, "sd_pct": 2, "patients": 20}}},
        },
    )
    DoseModel(card, BeamNetwork(TREATMENT, sizes)).to_folder().save(folder)
    return folder


@pytest.fixture
def predict(model, tmp_path):
    def run(*options, structures=(BODY, PTV, PAROTID), position="HFS", dose_gy=0, comment=""):
        patient, case = Patient.synthetic(), tmp_path / "case"
        ct = write_ct(patient, CT, position=position) if position else []
        case.mkdir(exist_ok=True)
        files = [*ct, write_structure_set(patient, structures, ct=ct)]
        if dose_gy:
            flat = Volume(GRID, CT.values_zyx + dose_gy)
            files.append(write_dose(patient, flat, plan_uid=None, comment=comment))
        for number, each in enumerate(files):
            (case / f"{number}.dcm").write_bytes(to_bytes(each))
        arguments = ["predict", "dose", case, "--model", model, "--out", tmp_path / "dose.dcm"]
        return CliRunner().invoke(app, [*map(str, arguments), *options], catch_exceptions=False)

    return run


def test_the_dose_lies_on_the_target_and_is_marked_as_predicted(predict, tmp_path):
    record = json.loads(predict("--json").stdout)
    target, organ = record["structures"]
    assert (target["role"], target["name"], target["prescription_gy"]) == ("ptv70", "PTV_70", 70)
    assert organ["role"] == "parotid_l"
    assert target["mean_gy"] > 1.3 * organ["mean_gy"]
    assert "Prescriptions are taken as in the model's plans: PTV_70 70 Gy." in record["notes"]
    assert record["seconds"] > 0
    dataset = read_file(tmp_path / "dose.dcm")
    assert read_dose(dataset).volume.at((0, 0, 0)) == pytest.approx(target["mean_gy"], rel=0.2)
    assert "No patient at all." in dataset.ImageComments
    dataset.DoseComment = ""
    assert origin_of(dataset) == "prediction"


def test_it_says_what_it_assumed_without_a_ct(predict):
    said = predict(position="").stderr
    assert "Skin is taken as water" in said
    assert "taken as HFS" in said
    assert "trained on: No patient at all." in said


def test_a_patient_beyond_the_range_needs_the_users_word(predict):
    with pytest.raises(InputError, match=r"dose \(Gy\) is 60.*lies HFP.*--beyond-range"):
        predict("--prescription-gy", "60", position="HFP")
    record = json.loads(predict("--prescription-gy", "ptv70=60", "--beyond-range", "--json").stdout)
    assert record["warnings"] == [
        "The patient is outside the model's range, where its error is unknown.",
        "For ptv70, dose (Gy) is 60; the model has seen only 70.",
        "The name PTV_70 suggests 70 Gy, but the prediction is for 60.",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--structures", "ptv70=Absent"), "must name exactly one"),
        (("--structures", "rectum=Skin"), "ptv70, ptv56, parotid_l"),
        (("--structures", "parotid_l=none"), "had parotid_l, and this one has not"),
        (("--structures", "ptv56=Lt Parotid"), "Give the prescription of ptv56"),
        (("--priorities", "ptv70=1"), "has no priorities"),
        (("--prescription-gy", "7000"), "in Gy"),
        (("--prescription-gy", "70,5"), "write it as"),
        (("--prescription-gy", "ptv56=56"), "but no structure"),
    ],
)
def test_bad_options_are_refused(predict, options, message):
    with pytest.raises(InputError, match=message):
        predict(*options)


def test_an_organ_between_voxels_is_left_out_and_named(predict):
    speck = cube("Parotid_L", 32, 1)
    found = predict("--beyond-range", "--json", structures=(BODY, PTV, speck))
    warnings = json.loads(found.stdout)["warnings"]
    assert "Left out, as too small for the model's voxels: Parotid_L." in warnings


def test_only_a_prediction_is_overwritten(predict, tmp_path):
    (tmp_path / "dose.dcm").write_text("The planning system's.")
    with pytest.raises(InputError, match="did not write"):
        predict()


def test_goals_are_written_and_may_be_written_again(predict, tmp_path):
    predict("--goals", str(tmp_path / "goals.csv"))
    record = json.loads(predict("--goals", str(tmp_path / "goals.csv"), "--json").stdout)
    first = record["goals"]["goals"][0]["goal"]
    assert f"PTV_70,ptv70,{first}," in (tmp_path / "goals.csv").read_text()
    with pytest.raises(InputError, match="did not write"):
        predict("--goals", str(tmp_path / "case" / "0.dcm"))


def test_the_cases_own_dose_is_compared_unless_it_is_a_prediction(predict, tmp_path):
    found = json.loads(predict("--json", dose_gy=30).stdout)["comparison"]
    assert found["verdict"] == "warn"
    assert (found["rows"][0]["planned_gy"], found["rows"][0]["verdict"]) == (
        pytest.approx(30),
        "warn",
    )
    assert found["rows"][-1]["verdict"] == "not_checked"
    assert "PTV_70 D98 is 30.0 Gy in the plan" in predict(dose_gy=30).stderr
    again = json.loads(predict("--json", dose_gy=30, comment="Predicted").stdout)
    assert again["comparison"] is None
    assert "is a predicted dose" in " ".join(again["notes"])


def test_the_ct_gives_an_outline_that_is_missing(predict):
    found = predict(
        "--beyond-range",
        "--json",
        "--structures",
        "ptv56=none",
        structures=(PTV, PAROTID, cube("PTV_54", -30)),
    )
    warnings = " ".join(json.loads(found.stdout)["warnings"])
    assert "taken from the CT" in warnings
    assert "PTV_54 is not taken as a target" in warnings


def test_a_fine_ct_is_averaged_on_its_own_slices():
    stripes = replace(CT, values_zyx=CT.values_zyx + np.float32(200) * (GRID.x_mm % 2))
    found = anatomy(stripes)
    assert found.voxel_zyx_mm == pytest.approx([3, 4, 4])
    assert set(GRID.z_mm) <= set(found.grid.z_mm)
    assert found.ct_hu[found.body] == pytest.approx(100)
