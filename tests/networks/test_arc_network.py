from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from rtqa.geometry.grid import Grid
from rtqa.networks.dose.arc_encoding import encode_arcs
from rtqa.networks.dose.contours import anatomy_on
from rtqa.networks.dose.model import PROSTATE, DoseModel, Predictor
from rtqa.networks.weights import to_tensors
from rtqa.planning.anatomy import Anatomy
from rtqa.store.folders import STARTERS

CPU = torch.device("cpu")
PRIORITIES = [[1.0, 1.0, 3.0]]


@pytest.fixture(scope="module")
def starter():
    return DoseModel.load(STARTERS / PROSTATE, CPU)


@pytest.fixture(scope="module")
def pelvis():
    return Anatomy.of_seed(3000)


def anatomy_of(pelvis, shift_mm=0.0):
    axes_mm = (np.arange(mm[0], mm[-1], 3.0) + shift_mm for mm in pelvis.ct.grid.axes_zyx_mm)
    grid = Grid(**dict(zip(("z_mm", "y_mm", "x_mm"), axes_mm, strict=True)))
    return anatomy_on(grid, pelvis.roles, {"ptv": 70.0}, body=pelvis.body(), ct=pelvis.ct)


def test_fewer_voxels_far_from_the_target_change_little(starter, pelvis, monkeypatch):
    monkeypatch.setattr(starter.network, "treatment", replace(starter.treatment, symmetric=False))
    anatomy = anatomy_of(pelvis)
    some = anatomy.within_reach & (np.random.default_rng(0).random(anatomy.body.shape) < 0.03)
    encoded = to_tensors(encode_arcs(anatomy, starter.treatment, some), CPU)
    with torch.no_grad():
        each_voxel_gy = 70 * starter.network(encoded, torch.tensor(PRIORITIES))[0].numpy()
    apart_gy = Predictor(starter.network, anatomy).doses_gy(PRIORITIES)[0][some] - each_voxel_gy
    assert np.abs(apart_gy[anatomy.masks["ptv"][some]]).max() < 0.01
    assert apart_gy.std() < 0.2


def test_the_grids_place_has_little_say(starter, pelvis):
    means_gy = []
    for anatomy in (anatomy_of(pelvis), anatomy_of(pelvis, 1.4)):
        (dose_gy,) = Predictor(starter.network, anatomy).doses_gy(PRIORITIES)
        means_gy.append([np.average(dose_gy, weights=each) for each in anatomy.shares.values()])
    assert_allclose(*means_gy, atol=0.5)


def test_an_absent_organ_and_no_ct_give_finite_inputs(starter, pelvis):
    anatomy = anatomy_of(pelvis)
    bare = replace(anatomy, masks={"ptv": anatomy.masks["ptv"]}, shares={}, ct_hu=None)
    encoded = encode_arcs(bare, starter.treatment, bare.masks["ptv"])
    assert all(np.isfinite(each).all() for each in encoded.values())
