import pytest

from rtqa.analysis.roles import ROLES, match_roles, suggest_role
from rtqa.dicom.files import read_file
from rtqa.dicom.structure_sets import read_structure_set
from tests.geometry.shapes import cube, drawn


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("Lung_L", "Lt Lung;LUNG_LT;LeftLung;lung (L);L-lung"),
        ("Femur_Head_R", "Femoral Head Right;RtFemHead"),
        ("Lens_R", "R lens;Lens_R"),
        ("SpinalCord", "cord;Spinal_Cord;SPINAL CORD2"),
        ("Lungs-GTV", "Total Lung - GTV;Lungs minus GTV"),
        ("PTV", "ptv;PTV_7000;PTV 59.4Gy;PTV-70;PTVp"),
    ],
)
def test_spellings(role, names):
    assert {suggest_role(name).role for name in names.split(";")} == {role}


def test_every_role_suggests_itself():
    assert tuple(suggest_role(role).role for role in ROLES) == ROLES


@pytest.mark.parametrize(
    "name",
    [
        *("Rectum-PTV", "Rectum wall", "Rectum_opt", "zRectum", "_Rectum", "Rectum~", "Lung_PTV"),
        *("PTV_opt", "PTV+5", "PTV-03", "PTV-5", "PTV_05", "PTV!", "PTV 5mm", "PTV-GTV", "PTV-LN"),
        *("SpinalCord_PRV", "SpinalCord_05", "Cord+5", "Cord5", "PRV cord", "Parotid_L-PTV"),
        *("Parotid", "L Parotid R", "PTV-Lung", ""),
    ],
)
def test_helpers_and_unsided_organs_get_no_suggestion(name):
    assert suggest_role(name) is None


def test_suggestion_is_never_confirmed():
    heart = cube(4, name="Heart")
    match = match_roles([heart, drawn({}, name="heart")], ["Heart"], {})["Heart"]
    assert (match.confirmed, match.candidates) == (None, (heart,))


def test_confirmed_aliases_take_precedence():
    cord, canal, heart = (cube(4, name=name) for name in ("Cord", "Mark  kanal", "Heart"))
    aliases = {"mark_kanal": "SpinalCord", "HEART": None}
    matches = match_roles([cord, canal, heart], ["SpinalCord", "Heart"], aliases)
    assert matches["SpinalCord"].confirmed is canal
    assert matches["Heart"].candidates == ()


def test_two_confirmed_structures_need_a_choice():
    both = cube(4, name="A"), cube(4, name="B")
    match = match_roles(both, ["PTV"], {"A": "PTV", "B": "PTV"})["PTV"]
    assert (match.confirmed, match.candidates) == (None, both)


@pytest.mark.parametrize(
    ("case", "roles"),
    [
        ("breast-eclipse-imrt", "Body - - - Heart Lung_L - - - -"),
        (
            "lung-monaco-vmat",
            "Body Chestwall - - Esophagus GreatVes Heart Lungs-ITV PTV PTV PTV - SpinalCord "
            "Trachea -",
        ),
        (
            "brain-raystation-vmat",
            "PTV Body Brain-PTV - " + "GTV " * 6 + "Brainstem " + "PTV " * 5 + "- " * 12,
        ),
    ],
)
def test_real_names(reference_data, case, roles):
    listed = read_structure_set(read_file(reference_data / "cases" / case / "structures.dcm"))
    hints = [suggest_role(each.name, each.kind) for each in listed.structures]
    assert [hint.role if hint else "-" for hint in hints] == roles.split()
