"""The published network at its smallest, untrained, under cards that fit the test cases."""

from dataclasses import asdict, replace
from functools import cache

import torch

from rtqa.dicom.ct import read_ct
from rtqa.dicom.demo import synthetic_case
from rtqa.dicom.structure_sets import parse_structure_set
from rtqa.dose.demo import demo_model
from rtqa.networks.dose import synthetic
from rtqa.networks.dose.anatomy import Treatment
from rtqa.networks.dose.contours import anatomy_of
from rtqa.networks.dose.model import METHODS, DoseModel
from rtqa.networks.dose.paper import PaperNetwork, PaperSizes
from rtqa.networks.dose.ranges import measure, range_of
from rtqa.store.folders import ModelCard
from tests.optimisation.cases import coarse_pelvis

VOXEL_ZYX_MM = (6.0, 6.0, 6.0)
PELVIS = {
    "ptv": "PTV2",
    "bladder": "Bladder",
    "rectum": "Rectum",
    "femur_l": "Femur_Head_L",
    "femur_r": "Femur_Head_R",
}
PHANTOM = {"ptv": "PTV", "spinalcord": "SpinalCord", "lung_l": "Lung_L"}


@cache
def prostate_model():
    """With priorities, as if it had learnt from the optimiser's plans of synthetic pelvises."""
    pelvis = coarse_pelvis()
    return _folder(
        "prostate",
        replace(synthetic.PROSTATE, voxel_zyx_mm=VOXEL_ZYX_MM),
        _range(pelvis.structures, PELVIS, 70, pelvis.ct),
        blocks=1,
        synthetic=True,
        planned_with=synthetic.planned_with(synthetic.PROTOCOL, demo_model()),
        priority_range={"bladder": [1 / 9, 9], "rectum": [1 / 9, 9]},
    )


@cache
def clinic_model(sd_pct=100.0):
    """One plan a patient: the prescription in the target, falling off outside it."""
    phantom = synthetic_case(slices=20, pixels=64, dose_spacing_mm=20)
    ct = read_ct(phantom.ct).volume
    drawn = parse_structure_set(phantom.structure_set).on_slices(ct.grid.z_mm).structures
    error = {"bias_pct": 0, "sd_pct": sd_pct, "patients": 30}
    metrics = dict.fromkeys(("D98", "D95", "D2", "mean", "D50", "D25"), error)
    return _folder(
        "lung",
        Treatment(targets=("ptv",), organs=("spinalcord", "lung_l"), voxel_zyx_mm=VOXEL_ZYX_MM),
        _range(drawn, PHANTOM, 60, ct),
        blocks=0,
        dvh_errors=dict.fromkeys(PHANTOM, metrics),
    )


def _range(structures, names, dose_gy, ct):
    drawn = {each.name: each for each in structures}
    [body] = [each for each in structures if each.kind == "EXTERNAL"]
    roles = {role: drawn[name] for role, name in names.items()}
    seen = anatomy_of(roles, {"ptv": dose_gy}, body=body, ct=ct, voxel_zyx_mm=VOXEL_ZYX_MM)
    return range_of([measure(seen)])


def _folder(site, treatment, input_range, *, blocks, **settings):
    torch.manual_seed(0)
    network = PaperNetwork(treatment, PaperSizes(pixels=24, blocks=blocks, units=2))
    for weights in network.blocks.parameters():
        torch.nn.init.normal_(weights, std=0.1)
    card = ModelCard(
        task=f"dose-{site}",
        method=METHODS[PaperNetwork],
        trained_on=f"No {site} patient at all.",
        input_range=input_range,
        settings={"treatment": asdict(treatment), "sizes": asdict(network.sizes), **settings},
    )
    return DoseModel(card, network).to_folder()
