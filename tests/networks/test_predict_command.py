import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from rtqa.cli import app
from rtqa.dicom.doses import read_dose
from rtqa.dicom.files import read_file
from rtqa.dicom.writing import Patient, to_bytes, write_ct, write_structure_set
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.structures import ContourPlane, Structure
from rtqa.networks.dose.anatomy import Treatment
from rtqa.networks.dose.contours import anatomy_of
from rtqa.networks.dose.model import DEFAULT, DoseModel
from rtqa.networks.dose.network import DoseNetwork, Sizes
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
        method=DEFAULT,
        trained_on="No patient at all.",
        input_range=range_of([measure(anatomy()), measure(anatomy(ct=None))]),
        settings={"treatment": asdict(TREATMENT), "sizes": asdict(sizes)},
    )
    DoseModel(card, DoseNetwork(TREATMENT, sizes)).to_folder().save(folder)
    return folder


@pytest.fixture
def predict(model, tmp_path):
    def run(*options, structures=(BODY, PTV, PAROTID), position="HFS"):
        patient, case = Patient.synthetic(), tmp_path / "case"
        ct = write_ct(patient, CT, position=position) if position else []
        case.mkdir(exist_ok=True)
        for number, each in enumerate([*ct, write_structure_set(patient, structures, ct=ct)]):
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


def test_a_fine_ct_is_averaged_on_its_own_slices():
    stripes = replace(CT, values_zyx=CT.values_zyx + np.float32(200) * (GRID.x_mm % 2))
    found = anatomy(stripes)
    assert found.voxel_zyx_mm == pytest.approx([3, 4, 4])
    assert set(GRID.z_mm) <= set(found.grid.z_mm)
    assert found.ct_hu[found.body] == pytest.approx(100)
