from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import AROUND_DEG, Treatment
from rtqa.networks.dose.arc_encoding import encode_arcs
from rtqa.networks.dose.beam_encoding import encode_beams
from rtqa.networks.dose.beams import depths_mm, seen_from
from rtqa.networks.dose.layout import channels, mirrored
from rtqa.networks.dose.ranges import measure, objections, range_of
from rtqa.networks.dose.scores import errors_of, scores


def test_beams_follow_iec_61217():
    # A point 100 mm to the patient's left, seen from the front and from the left.
    across, towards, magnification = seen_from(
        torch.tensor([0, torch.pi / 2]), torch.tensor([100.0]), torch.tensor([0.0])
    )
    assert_allclose(torch.cat([across, towards], 1), [[100, 0], [0, 100]], atol=1e-4)
    assert_allclose(magnification[:, 0], [1, 1 / 0.9], rtol=1e-6)


def test_depth_in_a_cylinder_is_density_times_length():
    mm = torch.arange(-60.0, 61, 2)
    density = 0.5 * (torch.hypot(mm[:, None], mm) < 50).expand(2, -1, -1)
    found = depths_mm(density, [mm[:2], mm, mm], torch.tensor([0, torch.pi / 2]))
    assert_allclose([found[0, 0, 20, 30], found[1, 0, 30, 20]], [15, 35], atol=1.5)


@pytest.mark.parametrize("encode", [encode_beams, encode_arcs])
def test_mirroring_the_inputs_equals_mirroring_the_patient(ball_patient, treatment, encode):
    if encode is encode_arcs:
        treatment = replace(treatment, gantry_deg=AROUND_DEG)
    left = ball_patient(x_mm=9).anatomy
    right = ball_patient(x_mm=-9, organs=("parotid_r",)).anatomy
    ours = mirrored(encode(left, treatment, left.body), treatment)
    theirs = encode(right, treatment, right.body)
    order = np.lexsort(ours["points_zyx_mm"].T[::-1])
    for name, wanted in theirs.items():
        found = ours[name][order] if wanted.shape[:1] == order.shape else ours[name]
        assert_allclose(found, wanted, atol=0.02, rtol=0.002, err_msg=name)
    assert len(theirs["lattice"]) == channels("lattice", treatment)


def test_inputs_do_not_depend_on_the_voxel_size(ball_patient, treatment):
    for voxel_mm in (3, 5):
        anatomy = ball_patient(voxel_mm=voxel_mm).anatomy
        encoded = encode_beams(anatomy, treatment, anatomy.body)
        ball_cc = encoded["lattice"][0].sum(dtype=float) * 6 * 8 * 8 / 1000
        assert ball_cc == pytest.approx(4 / 3 * np.pi * 2**3, rel=0.06)
        assert 30 * encoded["views"][:, 0].max() ** 2 == pytest.approx(40, abs=3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prescriptions_gy": {"ptv": 6000}}, "in Gy"),
        ({"prescriptions_gy": {"ptv": float("nan")}}, "in Gy"),
        ({"masks": {}}, "ptv has no voxel"),
    ],
)
def test_an_impossible_patient_is_refused(ball_patient, change, message):
    with pytest.raises(InputError, match=message):
        replace(ball_patient().anatomy, **change)


def test_a_one_sided_treatment_cannot_be_symmetric():
    with pytest.raises(InputError, match="both sides"):
        Treatment(targets=("ptv",), organs=("lung_l",), symmetric=True)


def test_anatomy_is_flagged_near_the_range_and_refused_far_from_it(ball_patient, treatment):
    both = ("parotid_l", "parotid_r")
    rows = range_of(
        [measure(ball_patient(18).anatomy), measure(ball_patient(22, organs=both).anatomy)]
    )

    def said(anatomy):
        found = objections(anatomy, treatment, rows)
        return " ".join(found.refusals), " ".join(found.warnings)

    usual = ball_patient(organs=both).anatomy
    assert said(usual) == ("", "")
    refused, flagged = said(ball_patient(24).anatomy)
    assert not refused
    assert "For ptv, volume (cc)" in flagged
    assert "No structure is given for parotid_r" in flagged
    assert "For ptv, volume (cc)" in said(ball_patient(32).anatomy)[0]
    assert "had parotid_l, and this one has not" in said(ball_patient(organs=()).anatomy)[0]
    assert (
        "is 50; the model has seen only 60" in said(replace(usual, prescriptions_gy={"ptv": 50}))[0]
    )
    swapped = usual.masks | dict(zip(both, map(usual.masks.get, both[::-1]), strict=True))
    assert "For parotid_l, left of the targets" in said(replace(usual, masks=swapped))[0]


def test_scores_of_a_known_error(ball_patient):
    patient = ball_patient()
    anatomy, dose_gy = patient.anatomy, patient.doses_gy[0]
    hot = errors_of(anatomy, dose_gy + 3 * anatomy.body, dose_gy)
    assert scores([hot]) == pytest.approx({"dose_score_gy": 3, "dvh_score_gy": 3, "rmse_pct": 5})
    in_organ = errors_of(anatomy, dose_gy + 2 * anatomy.masks["parotid_l"], dose_gy)
    assert in_organ.dvh_gy == pytest.approx([0, 0, 0, 2, 2])
    outside = errors_of(anatomy, dose_gy + ~anatomy.body, dose_gy)
    assert outside.dose_gy == pytest.approx((~anatomy.body).sum() / anatomy.body.sum())
