"""How a beam is delivered, judged from its motion. The name is for display: no dose rests on it."""

from typing import Literal

import numpy as np

from rtqa.dicom.plans.control_points import STILL, ControlPoints

Technique = Literal["static", "step-and-shoot", "sliding window", "conformal arc", "VMAT"]
_EVEN_OUTPUT = 0.05  # the spread of MU per degree that rounding leaves in an even arc


def technique(points: ControlPoints) -> Technique:
    """Field-in-field beams are step-and-shoot: the machine cannot tell them apart."""
    share = np.diff(points.weight)
    beam_on = share > 0
    turn_deg = np.abs(np.diff(points.gantry_deg))
    edges_mm = points.edges_mm
    reshapes = np.abs(np.diff(edges_mm, axis=0)) > STILL
    if (turn_deg[beam_on] > STILL).any():
        deg_per_mu = turn_deg[beam_on] / share[beam_on]
        is_even = np.ptp(deg_per_mu) <= _EVEN_OUTPUT * deg_per_mu.mean()
        return "conformal arc" if is_even and not _interdigitates(points) else "VMAT"
    if reshapes[beam_on].any():
        return "sliding window"
    shapes_mm = edges_mm[:-1][beam_on]
    return "step-and-shoot" if (np.abs(shapes_mm - shapes_mm[:1]) > STILL).any() else "static"


def _interdigitates(points: ControlPoints) -> bool:
    """Whether neighbouring open pairs ever miss each other, as they do not around one target."""
    for layer in points.layers:
        low, high = layer.positions_mm[:, 0], layer.positions_mm[:, 1]
        is_open = high - low > 1
        apart = (low[:, 1:] > high[:, :-1]) | (low[:, :-1] > high[:, 1:])
        if (apart & is_open[:, 1:] & is_open[:, :-1]).any(axis=1).mean() > 0.1:
            return True
    return False
