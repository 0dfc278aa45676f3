"""The networks' input: weighted masks, projected from the source at each angle."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RegularGridInterpolator

from rtqa.arrays import Floats
from rtqa.dose.medium.regions import bounds_mm
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.machine import BeamFrame
from rtqa.geometry.masks import mask
from rtqa.geometry.rays import depth_to_columns_mm
from rtqa.geometry.structures import Structure
from rtqa.networks.apertures.layout import Layout
from rtqa.planning.arcs import JAW_MARGIN_MM

UNIT_LEVEL_MM = 10_000.0  # a view is 1 behind 100 mm of level 100
MOST_VOXELS = 30_000_000
_ANGLES_AT_ONCE = 20


@dataclass(frozen=True, kw_only=True)
class Weighting:
    """Each role's grey level. Levels add where structures overlap, within eight bits."""

    targets: Mapping[str, int]
    organs: Mapping[str, int]

    def __post_init__(self) -> None:
        levels = [*self.targets.values(), *self.organs.values()]
        if not self.targets or len(self.levels) < len(levels):
            raise InputError("The views need a target, and each role only once.")
        if min(levels) < 1 or sum(levels) > 255:
            raise InputError("Each structure's level must be 1 or more, and their sum at most 255.")

    @property
    def levels(self) -> dict[str, int]:
        return {**self.targets, **self.organs}


# The outer target is the brightest, so that its edge shows through any organ.
PROSTATE = Weighting(
    targets={"ptv": 120, "inner_ptv": 40},
    organs={"rectum": 50, "bladder": 20, "femur_l": 10, "femur_r": 10},
)


def target_box_mm(
    structures: Mapping[str, Structure], weighting: Weighting, frame: BeamFrame, layout: Layout
) -> Floats:
    """The field that the targets need around the whole arc, for `Layout.holding`."""
    corners = []
    for target in _drawn(structures, weighting.targets):
        slabs = target.slabs
        for faces_mm in (slabs.low_mm, slabs.high_mm):
            z_mm = np.repeat(faces_mm, np.diff(slabs.starts))
            corners.append(np.column_stack([slabs.edges_xyxy_mm[:, :2], z_mm]))
    corners_mm = np.concatenate(corners)
    if np.linalg.norm(corners_mm - frame.isocentre_xyz_mm, axis=1).max() > frame.sad_mm / 2:
        raise InputError("The target is far from the isocentre. Check that they belong together.")
    seen = (each.project(corners_mm).T.copy() for each in _frames(frame, layout))
    ends_mm = np.concatenate([[each.min(axis=1), each.max(axis=1)] for each in seen])
    return np.array([ends_mm.min(axis=0) - JAW_MARGIN_MM, ends_mm.max(axis=0) + JAW_MARGIN_MM])


def project(
    structures: Mapping[str, Structure], weighting: Weighting, frame: BeamFrame, layout: Layout
) -> NDArray[np.float32]:
    """Sums along the ray through each pixel, in the collimator's axes. Organs may run off the edge.

    `frame` gives all but the gantry angle.
    """
    layout.require_room(target_box_mm(structures, weighting, frame, layout), "The target")
    levels, frame = _along_the_gantry_axis(_levels(structures, weighting, frame, layout), frame)
    # With the collimator at 0° a column of pixels lies along z, and its rays share one path.
    # So the views are traced that way, and then turned.
    turn = frame.rotation("collimator") @ frame.rotation("gantry").T
    wanted_mm = np.stack(np.meshgrid(layout.centres_mm, layout.centres_mm), axis=-1) @ turn[:2, :2]
    spare = math.ceil((wanted_mm.max() - layout.centres_mm[-1]) / layout.pixel_mm + 1e-6)
    axis_mm = layout.centres_mm[0] + layout.pixel_mm * np.arange(-spare, layout.pixels + spare)
    # Rays end as far behind the isocentre as the source is before it, and twice as far apart.
    ends_mm = np.stack(np.broadcast_arrays(2 * axis_mm, 0, -frame.sad_mm), axis=-1)
    z_mm = frame.isocentre_xyz_mm[2] + 2 * axis_mm * frame.rotation("fixed")[1, 2]

    def traced(frames: list[BeamFrame]) -> NDArray[np.float32]:
        sources_mm = np.array([[each.source_xyz_mm] for each in frames])
        columns_mm = np.array([each.to_patient(ends_mm, "gantry")[:, :2] for each in frames])
        sums = depth_to_columns_mm(levels, sources_mm, columns_mm, z_mm) / UNIT_LEVEL_MM
        turned = RegularGridInterpolator((axis_mm, axis_mm), sums.transpose(1, 2, 0).copy())
        return turned(wanted_mm).transpose(2, 0, 1).astype(np.float32, order="C")

    frames = _frames(frame, layout)
    runs = (frames[n : n + _ANGLES_AT_ONCE] for n in range(0, len(frames), _ANGLES_AT_ONCE))
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        return np.concatenate(list(pool.map(traced, runs)))


def _frames(frame: BeamFrame, layout: Layout) -> list[BeamFrame]:
    return [replace(frame, gantry_deg=angle_deg) for angle_deg in layout.gantry_deg.tolist()]


def _drawn(structures: Mapping[str, Structure], roles: Mapping[str, int]) -> list[Structure]:
    missing = [
        role for role in roles if role not in structures or not structures[role].slabs.volume_cc > 0
    ]
    if missing:
        raise InputError(f"The views need a structure with a volume for {', '.join(missing)}.")
    return [structures[role] for role in roles]


def _levels(
    structures: Mapping[str, Structure], weighting: Weighting, frame: BeamFrame, layout: Layout
) -> Volume:
    drawn = _drawn(structures, weighting.levels)
    grid = _grid(bounds_mm(*drawn), frame.isocentre_xyz_mm, layout.pixel_mm)
    levels = np.zeros(grid.shape_zyx, np.uint8)
    for structure, level in zip(drawn, weighting.levels.values(), strict=True):
        levels += mask(structure, grid) * np.uint8(level)
    return Volume(grid, levels.astype(np.float32))


def _grid(box_mm: Floats, corner_xyz_mm: tuple[float, float, float], voxel_mm: float) -> Grid:
    """Over the box, with empty voxels around it, and with voxels that meet at the corner."""
    low, high = (box_mm - corner_xyz_mm) // voxel_mm + [[-1], [2]]
    if np.prod(high - low) > MOST_VOXELS:
        raise InputError(
            f"The structures span more than {MOST_VOXELS:,} voxels of {voxel_mm:g} mm. "
            "Check them for stray contours."
        )
    x_mm, y_mm, z_mm = (
        at_mm + voxel_mm * (np.arange(first, last) + 0.5)
        for at_mm, first, last in zip(corner_xyz_mm, low, high, strict=True)
    )
    return Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm)


def _along_the_gantry_axis(levels: Volume, frame: BeamFrame) -> tuple[Volume, BeamFrame]:
    """A patient on a turned couch is resampled as one who lies straight, and looks the same."""
    if np.abs(frame.rotation("fixed")[1, :2]).max() < 1e-9:
        return levels, frame
    straight = replace(frame, couch_deg=0, eccentric_deg=0, pitch_deg=0, roll_deg=0)
    corners_mm = list(product(*(axis[[0, -1]] for axis in levels.grid.axes_zyx_mm[::-1])))
    moved_mm = straight.to_patient(frame.from_patient(corners_mm))
    voxel_mm = levels.grid.x_mm[1] - levels.grid.x_mm[0]
    grid = _grid(np.sort(moved_mm, axis=0)[[0, -1]], frame.isocentre_xyz_mm, voxel_mm)
    values = np.empty(grid.shape_zyx, np.float32)
    for index, z_mm in enumerate(grid.z_mm):
        centres_mm = np.stack(np.broadcast_arrays(grid.x_mm, grid.y_mm[:, None], z_mm), axis=-1)
        values[index] = levels.at(frame.to_patient(straight.from_patient(centres_mm)))
    return Volume(grid, np.nan_to_num(values, copy=False)), straight
