"""The points at which the optimiser watches the dose."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from rtqa.arrays import Floats
from rtqa.dose.medium.regions import bounds_mm
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid
from rtqa.geometry.masks import mask
from rtqa.geometry.structures import Structure
from rtqa.planning.protocols import Role

NEAR_MM = 20.0
_PAST_THE_PTV_MM = 15.0  # along the patient: our own arcs reach no further
_COUNTS: dict[Role, int] = {
    "ptv": 6000,
    "bladder": 1800,
    "rectum": 2400,
    "femur_l": 300,
    "femur_r": 300,
    "near": 2500,
    "far": 2000,
}
# Multiples of these fill a cube more evenly than random points do, and line up with no leaf.
_STRIDES = 1.2207440846057596 ** -np.arange(1.0, 4.0)
_MASK_VOXELS = 150


@dataclass(frozen=True, eq=False)
class Samples:
    """Each role's points stand for equal volumes."""

    xyz_mm: Floats  # (points, 3)
    rows: dict[Role, slice]
    from_ptv_mm: Floats


def sample(body: Structure, structures: Mapping[Role, Structure], reach_z_mm: Floats) -> Samples:
    """`near` is the patient within NEAR_MM of the PTV, and `far` the rest that the beams reach."""
    ptv = structures["ptv"]
    points = {role: _inside(each, _COUNTS[role]) for role, each in structures.items()}
    target = KDTree(_inside(ptv, 20_000))

    def outside(box_mm: Floats, count: int, low_mm: float, high_mm: float) -> Floats:
        candidates = _spread(box_mm, 8 * count)
        candidates = candidates[_holds(body, candidates) & ~_holds(ptv, candidates)]
        apart_mm = target.query(candidates, distance_upper_bound=NEAR_MM)[0]
        return candidates[(low_mm < apart_mm) & (apart_mm <= high_mm)][:count]

    box_mm, level_mm = bounds_mm(ptv), bounds_mm(body)
    usual_mm = box_mm[:, 2] + (-_PAST_THE_PTV_MM, _PAST_THE_PTV_MM)
    level_mm[:, 2] = np.sort([*usual_mm, *reach_z_mm.clip(*level_mm[:, 2])])[[0, -1]]
    longer = min(max(np.ptp(level_mm[:, 2]) / np.ptp(usual_mm), 1), 4)
    points["near"] = outside(
        box_mm + np.array([[-NEAR_MM], [NEAR_MM]]), _COUNTS["near"], 0, NEAR_MM
    )
    points["far"] = outside(level_mm, round(longer * _COUNTS["far"]), NEAR_MM, np.inf)
    if not _holds(body, points["ptv"]).mean() > 0.98:
        raise InputError(f"{ptv.name} reaches outside the patient, {body.name}. Crop it.")
    ends = np.cumsum([len(each) for each in points.values()]).tolist()
    rows = {
        role: slice(end - len(points[role]), end) for role, end in zip(points, ends, strict=True)
    }
    xyz_mm = np.concatenate(list(points.values()))
    return Samples(xyz_mm, rows, target.query(xyz_mm, eps=0.05)[0])


def _spread(box_mm: Floats, count: int) -> Floats:
    shares = (0.5 + np.arange(count)[:, None] * _STRIDES) % 1
    return box_mm[0] + shares * (box_mm[1] - box_mm[0])


def _holds(structure: Structure, points_mm: Floats) -> np.ndarray:
    low_mm, high_mm = bounds_mm(structure)
    x_mm, y_mm, z_mm = np.linspace(low_mm, high_mm, 2 * _MASK_VOXELS + 1)[1::2].T.copy()
    inside = np.pad(mask(structure, Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm)), 1)
    index = np.floor((points_mm - low_mm) / (high_mm - low_mm) * _MASK_VOXELS).astype(int) + 1
    return inside[tuple(index.clip(0, _MASK_VOXELS + 1).T[::-1])]


def _inside(structure: Structure, count: int) -> Floats:
    box_mm = bounds_mm(structure)
    filled = 1000 * structure.slabs.volume_cc / np.prod(box_mm[1] - box_mm[0])
    candidates = _spread(box_mm, int(count / max(filled, 0.01)))
    found = candidates[_holds(structure, candidates)]
    if len(found) < count / 20:
        raise InputError(
            f"{structure.name} is too thin or scattered to plan on. Check its contours."
        )
    return found
