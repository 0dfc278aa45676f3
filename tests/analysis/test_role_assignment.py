from types import SimpleNamespace

import pytest

from rtqa.analysis.roles.assignment import assign_roles, propose_roles, with_synthetic_ptv
from rtqa.errors import InputError

NECK = ("ptv70", "ptv56"), ("parotid_l",)
PELVIS = ("ptv",), ("bladder", "rectum", "femur_l", "femur_r")


def drawn(*names):
    return [SimpleNamespace(name=name, kind="") for name in names]


def assigned(names, roles, named=None, **options):
    found = assign_roles(drawn(*names), *roles, named, **options)
    return {role: each.name for role, each in found.items()}


def test_a_clinics_prostate_names_are_known():
    names = ["PTV_7000", "Bladder", "RECTUM", "FemoralHead_L", "Rt Femoral Head"]
    others = ["CTV_7000", "Rectum-PTV", "Bladder wall", "zPTV_ring"]
    assert list(assigned([*others, *names], PELVIS).values()) == names


def test_a_target_is_known_by_the_dose_in_its_name():
    found = assigned(["PTV 56Gy", "PTV_7000", "CTV70"], NECK)
    assert found == {"ptv70": "PTV_7000", "ptv56": "PTV 56Gy"}


@pytest.mark.parametrize(
    ("names", "roles", "question"),
    [
        (["PTV_High"], NECK, "ptv70 could be PTV_High; ptv56 could be PTV_High"),
        (["PTV70", "PTV_54"], NECK, "ptv56 could be PTV_54"),
        (["PTV70", "Parotid_L", "LeftParotid"], NECK, "could be Parotid_L or LeftParotid"),
        (["PTV70", "Parotid_L2"], NECK, "parotid_l could be Parotid_L2"),
        (["Tumour"], NECK, "none is a target.*The case has Tumour"),
        (["PTV", "PTV_5600"], PELVIS, "ptv could be PTV or PTV_5600"),
        (["CTV_7000"], PELVIS, "ptv could be CTV_7000"),
    ],
)
def test_a_doubtful_role_is_asked_for(names, roles, question):
    with pytest.raises(InputError, match=question):
        assigned(names, roles)


def test_the_users_word_settles_a_doubt():
    found = assigned(["PTV_High", "PTV_54"], NECK, {"ptv70": "ptv high", "ptv56": "None"})
    assert found == {"ptv70": "PTV_High"}


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"rectum": "none"}, "rectum has no contour"),
        ({"bladder": "Rectum", "rectum": "Rectum"}, "two roles"),
        ({"bladder": "Vessie"}, "must name exactly one"),
        ({"liver": "Rectum"}, "the roles are ptv, bladder"),
    ],
)
def test_a_wrong_word_is_refused(named, message):
    with pytest.raises(InputError, match=message):
        assigned(["PTV", "Rectum"], PELVIS, named, required=["rectum"])


def test_a_form_gets_proposals_without_being_refused():
    structures = drawn("PTV1", "PTV2", "Rectum")
    found = propose_roles(structures, *PELVIS)
    assert (found["ptv"].sure, len(found["ptv"].candidates)) == (None, 2)
    assert (found["rectum"].sure.name, found["bladder"].candidates) == ("Rectum", ())
    assert with_synthetic_ptv(structures, {}) == {"ptv": "PTV2"}
    assert with_synthetic_ptv(structures, {"ptv": "PTV1"}) == {"ptv": "PTV1"}
