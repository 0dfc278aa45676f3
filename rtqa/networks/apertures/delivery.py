"""From leaves and weights to a beam that the machine can deliver."""

from dataclasses import replace

import numpy as np

from rtqa.arrays import Floats
from rtqa.dicom.plans import Beam, ControlPoints, LeafLayer
from rtqa.dose.deliverability import deliverability
from rtqa.dose.mlcs import LIMITS
from rtqa.errors import InputError
from rtqa.networks.apertures.arcs import Arc, arc_points, indices_at, shares_between
from rtqa.planning.motion import Motion

_LEAST_SHARE = 0.9  # of the MU; resampling spreads a few past the ends of a partial arc


def deliverable_arc(arc: Arc, like: Beam, fraction_gy: float) -> Beam:
    """`like` with these leaves and weights, within the limits of its MLC.

    `rtqa.planning.arcs.conformal_arcs` makes such a beam for a beam model. Its angles and its
    estimate of the MU are kept, and its jaws open further if the leaves need it.
    """
    points, mlc = arc_points(like), like.mlc
    (layer,) = points.layers
    if mlc is None or mlc == "other" or layer.travel != "x":
        raise InputError(f"Beam {like.number} needs MLCX leaves whose limits are known.")
    (x_mm, y_mm), limits = arc.box_mm.T, LIMITS[mlc]
    too_long = y_mm[0] < layer.boundaries_mm[0] or y_mm[1] > layer.boundaries_mm[-1]
    if too_long or np.abs(x_mm).max() > min(limits.retraction_mm, limits.overtravel_mm):
        raise InputError(f"The apertures reach further than the leaves of the {mlc} MLC.")
    shares = shares_between(points.gantry_deg, arc.gantry_deg, np.append(0, arc.shares.cumsum()))
    if not shares.sum() >= _LEAST_SHARE:
        raise InputError(
            f"Beam {like.number} covers the angles of only {shares.sum():.0%} of the MU."
        )

    arc = _on_leaves(arc, layer.boundaries_mm)
    x_mm, y_mm = arc.box_mm.T
    moved = _parked(arc).at(indices_at(points.gantry_deg, arc.gantry_deg))
    points = replace(
        points,
        weight=np.append(0, shares.cumsum()) / shares.sum(),
        layers=moved.layers,
        jaws_x_mm=_opened(points.jaws_x_mm, np.array([np.floor(x_mm[0]), np.ceil(x_mm[1])])),
        jaws_y_mm=_opened(points.jaws_y_mm, y_mm),
    )
    motion = Motion(replace(like, points=points), mlc, fraction_gy)
    beam = motion.deliverable(motion.start)
    if breaches := deliverability(beam).breaches:
        raise InputError(f"The {mlc} MLC cannot form the apertures. {' '.join(breaches)}")
    return beam


def _on_leaves(arc: Arc, boundaries_mm: Floats) -> Arc:
    """A pair opens where half its width or more was open, to the mean of those ends."""
    given_mm = arc.boundaries_mm[:, None]
    overlap_mm = np.diff(boundaries_mm.clip(given_mm[:-1], given_mm[1:]))
    open_mm = (arc.is_open @ overlap_mm)[:, None]
    open_mm[open_mm < np.diff(boundaries_mm) / 2] = np.nan
    leaves_mm = np.nan_to_num(arc.leaves_mm) @ overlap_mm / open_mm
    return replace(arc, boundaries_mm=boundaries_mm, leaves_mm=leaves_mm)


def _parked(arc: Arc) -> ControlPoints:
    """A shut pair glides from where it closed to where it next opens.

    One that never opens waits at the field's edge, where its gap leaks least into the target.
    """
    leaves_mm, centres_mm = arc.leaves_mm.copy(), arc.leaves_mm.mean(axis=1)
    leaves_mm[np.isnan(leaves_mm)] = arc.box_mm[0, 0]
    for pair, is_open in enumerate(arc.is_open.T):
        if is_open.any():
            known = arc.gantry_deg[is_open], centres_mm[is_open, pair]
            leaves_mm[~is_open, :, pair] = np.interp(arc.gantry_deg[~is_open, None], *known)
    unused = np.zeros(arc.gantry_deg.size)
    return ControlPoints(
        weight=unused,
        gantry_deg=arc.gantry_deg,
        collimator_deg=unused,
        couch_deg=unused,
        layers=(LeafLayer(travel="x", boundaries_mm=arc.boundaries_mm, positions_mm=leaves_mm),),
    )


def _opened(jaws_mm: Floats | None, field_mm: Floats) -> Floats | None:
    if jaws_mm is None:
        return None
    return jaws_mm.clip((-np.inf, field_mm[1]), (field_mm[0], np.inf))
