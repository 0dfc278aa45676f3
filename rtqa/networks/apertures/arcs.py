"""Any single-layer arc as leaves and weights at a model's angles."""

from dataclasses import dataclass, replace

import numpy as np

from rtqa.arrays import Floats, Mask
from rtqa.dicom.plans import Beam, ControlPoints
from rtqa.dicom.plans.control_points import STILL
from rtqa.dose.apertures import Apertures
from rtqa.dose.deliverability import delivered_points
from rtqa.errors import InputError
from rtqa.geometry.machine import BeamFrame
from rtqa.networks.apertures.layout import Layout

_TURNS_DEG = 360.0 * np.arange(-3, 4)  # covers any two arcs that start within the first turn


@dataclass(frozen=True, kw_only=True, eq=False)
class Arc:
    """What is open at each angle, in the frame that `leaf_frame` gives."""

    gantry_deg: Floats  # ascending
    boundaries_mm: Floats
    leaves_mm: Floats  # (angles, 2, pairs); NaN where a pair is shut
    shares: Floats  # of the MU, between each angle and the next

    @property
    def is_open(self) -> Mask:
        return ~np.isnan(self.leaves_mm[:, 0])

    @property
    def box_mm(self) -> Floats:
        """The lowest x and y of the openings, then the highest."""
        pairs = np.flatnonzero(self.is_open.any(axis=0))
        if not pairs.size:
            raise InputError("The arc's leaves are shut at every angle.")
        x_mm = np.nanmin(self.leaves_mm), np.nanmax(self.leaves_mm)
        return np.column_stack([x_mm, self.boundaries_mm[[pairs[0], pairs[-1] + 1]]])


def resampled(beam: Beam, layout: Layout) -> Arc:
    """Jaws shorten an opening, or shut a pair that they hide wholly. No MU are lost."""
    points = arc_points(beam)
    if points.gantry_deg[-1] < points.gantry_deg[0]:
        points = points.at(np.arange(len(points))[::-1].astype(float))
    edges_deg = np.concatenate([[180], layout.gantry_deg[1:-1], [540]])
    weight = np.abs(points.weight - points.weight[0])
    shares = shares_between(edges_deg, points.gantry_deg, weight)

    seen = Apertures.of(points.at(indices_at(layout.gantry_deg, points.gantry_deg)))
    passed = shares_between(edges_deg, points.gantry_deg, points.gantry_deg) > 0
    on_arc = np.append(passed, False) | np.append(False, passed)
    is_open = seen.is_open & on_arc[:, None]
    leaves_mm = np.where(is_open[:, None], np.stack([seen.low_mm, seen.high_mm], axis=1), np.nan)
    boundaries_mm = points.layers[0].boundaries_mm
    if points.layers[0].travel == "y":
        boundaries_mm, leaves_mm = -boundaries_mm[::-1], leaves_mm[..., ::-1]
    return Arc(
        gantry_deg=layout.gantry_deg,
        boundaries_mm=boundaries_mm,
        leaves_mm=leaves_mm,
        shares=shares / shares.sum(),
    )


def leaf_frame(beam: Beam) -> BeamFrame:
    """The arc's frame, with the collimator turned so that the leaves travel along X."""
    turn_deg, frame = 90 * (arc_points(beam).layers[0].travel == "y"), beam.frame(0)
    return replace(frame, collimator_deg=frame.collimator_deg + turn_deg)


def arc_points(beam: Beam) -> ControlPoints:
    """Refuses a beam that one aperture at each angle cannot describe."""
    points = delivered_points(beam)
    turns_deg = np.diff(points.gantry_deg)
    faults = {
        "its gantry does not turn": points.gantry_travel_deg <= STILL,
        "its gantry turns back": (turns_deg > STILL).any() and (turns_deg < -STILL).any(),
        "it covers more than 360°": np.ptp(points.gantry_deg) > 360 + STILL,
        "its collimator turns": np.ptp(points.collimator_deg) > STILL,
        "its couch turns": np.ptp(points.couch_deg) > STILL,
        "it has no MLC": not points.layers,
        f"its MLC has {len(points.layers)} layers": len(points.layers) > 1,
        "it gives no MU": beam.mu == 0 or not points.weight[-1] > points.weight[0],
    }
    if found := [fault for fault, is_so in faults.items() if is_so]:
        raise InputError(
            f"Beam {beam.number} is not a single arc with one layer of leaves: {', '.join(found)}."
        )
    return points


def indices_at(wanted_deg: Floats, arc_deg: Floats) -> Floats:
    """Where an ascending arc passes each angle, or else its nearer end."""
    turns = np.round(((arc_deg[0] + arc_deg[-1]) / 2 - wanted_deg) / 360)
    return np.interp(wanted_deg + 360 * turns, arc_deg, np.arange(arc_deg.size))


def shares_between(edges_deg: Floats, arc_deg: Floats, cumulative: Floats) -> Floats:
    """How much of what builds up along an ascending arc falls between each edge and the next."""
    reached = np.interp(edges_deg + _TURNS_DEG[:, None], arc_deg, cumulative)
    return np.abs(np.diff(reached).sum(axis=0))
