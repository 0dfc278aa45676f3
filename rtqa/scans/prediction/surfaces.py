"""What the default model is made of: four smooth surfaces over position, field size and depth.

Each is linear in its coefficients. A prior covariance per level of the data (all beams, one
energy, one machine, one day's scans, one curve) says how much, and how smoothly, each level varies.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

import numpy as np
from numpy.polynomial.legendre import legvander

from rtqa.arrays import Floats
from rtqa.scans.curves import Edges
from rtqa.scans.prediction.setups import Setup
from rtqa.scans.scan import SAD_MM, Energy

Name = Literal["depth_dose", "profile", "edge_offset", "edge_blur"]
Level = Literal["beams", "energy", "machine", "session", "curve"]
NAMES: tuple[Name, ...] = ("depth_dose", "profile", "edge_offset", "edge_blur")

PEDESTAL = 0.1  # added before the logarithm, so that leakage in the tails acts as an addition
STANDARD_BLUR_MM = 6.5
TAIL_MM = 40.0  # few scans go further past the edge, so beyond it the dose just decays
TAIL_DECAY_MM = 55.0
_ATTENUATION_PER_MM = 0.003  # taken out beforehand, so that little slope is left to extrapolate
_DEEP_MM = 300.0  # few scans go deeper, so beyond it the slope of the last stretch carries on
_LAST_STRETCH_MM = 80.0
_CONE_MM_MV = 550.0  # over the energy, the width of an unflattened beam's peak
_SCATTER_EXPONENT = 0.09  # dose at 10 cm depth grows about as the field side to this power

_CUBICS = np.array([[-1, 3, -3, 1], [3, -6, 3, 0], [-3, 0, 3, 0], [1, 4, 1, 0]]) / 6


@dataclass(frozen=True)
class _Spline:
    """Cubic B-splines on even knots; constant beyond the ends."""

    low: float
    high: float
    count: int

    @property
    def centres(self) -> Floats:
        return self.low + (np.arange(self.count) - 1) * (self.high - self.low) / (self.count - 3)

    def __call__(self, values: Floats) -> Floats:
        place = np.clip((values - self.low) / (self.high - self.low), 0, 1 - 1e-12)
        knot, u = np.divmod(place * (self.count - 3), 1)
        basis = np.zeros((values.size, self.count))
        columns = knot.astype(int)[:, None] + np.arange(4)
        basis[np.arange(values.size)[:, None], columns] = np.vander(u, 4) @ _CUBICS
        return basis


def depth_coordinate(depth_mm: Floats) -> Floats:
    """Stretches the build-up region, where a depth dose changes fastest."""
    return np.log1p(np.maximum(depth_mm, 0) / 3) + depth_mm / 120


def edge_coordinate(past_edge_mm: Floats) -> Floats:
    """Stretches the penumbra."""
    return np.arcsinh(past_edge_mm / 4)


_DEPTH = _Spline(0.0, float(depth_coordinate(np.array(_DEEP_MM))), 22)
_EDGE = _Spline(-4.9, float(edge_coordinate(np.array(TAIL_MM))), 27)
_OFF_AXIS = _Spline(0.0, 210.0, 17)
_LAST_STRETCH = np.diff(
    _DEPTH(depth_coordinate(_DEEP_MM - np.array([_LAST_STRETCH_MM, 0]))), axis=0
)
_DEPTH_TERMS = 4
# Powers of (field size, depth) that the edge shape may vary with, then its blur.
_POWERS = np.array([(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2)])
_OFF_AXIS_TERMS = [0, 2, 5]  # those of _POWERS in depth alone


def _field_coordinate(side_mm: Floats | float) -> Floats:
    return np.log(np.divide(side_mm, 110)) / 1.35


def depth_dose_terms(
    depth_mm: Floats, square_mm: Floats | float, ssd_mm: Floats | float
) -> tuple[Floats, Floats, Floats]:
    """(depth basis, field terms, known part) of log dose. Field sizes and SSDs broadcast.

    Another SSD changes the inverse square and the field size at each depth, and nothing else.
    """
    distance_mm = ssd_mm + depth_mm
    as_at_ssd100_mm = square_mm * distance_mm / (SAD_MM + depth_mm)
    known = (
        _SCATTER_EXPONENT * np.log(as_at_ssd100_mm)
        - 2 * np.log(distance_mm / SAD_MM)
        - _ATTENUATION_PER_MM * depth_mm
    )
    terms = legvander(_field_coordinate(as_at_ssd100_mm), _DEPTH_TERMS - 1)
    beyond = np.maximum(depth_mm - _DEEP_MM, 0)[:, None] / _LAST_STRETCH_MM
    return _DEPTH(depth_coordinate(depth_mm)) + beyond * _LAST_STRETCH, terms.astype(float), known


def cone(energy: Energy, off_axis_mm: Floats) -> Floats:
    """The fall-off of an unflattened beam. With it divided out, all beams are nearly flat."""
    return (1 + energy.fff * (off_axis_mm * energy.mv / _CONE_MM_MV) ** 2) ** (-1 / 3)


def off_axis_mm(setup: Setup, position_mm: Floats, edges: Edges) -> Floats:
    """At the isocentre. Outside the field it is that of the edge."""
    return np.minimum(np.abs(position_mm), edges.half_width_mm) / setup.magnification


def cone_mode(energy: Energy) -> Floats:
    """The profile coefficients that make an unflattened beam's fall-off twice as strong."""
    mode = np.zeros(len(prior("profile", "curve")))
    mode[own_columns("profile")[_EDGE.count :]] = np.log(cone(energy, _OFF_AXIS.centres))
    return mode


@lru_cache(maxsize=4096)
def setup_terms(setup: Setup) -> Floats:
    """The polynomial in field size and depth that profiles vary with."""
    field = _field_coordinate(setup.square_mm * setup.magnification)
    depth = (np.sqrt(setup.depth_mm / 100) - 1) / 0.75
    # Past the range that scans cover, each polynomial carries on in a straight line.
    inside = np.clip([field, depth], -1, (1, 0.6))
    values, nearby = legvander(inside, 3), legvander(0.9 * inside, 3)
    beyond = np.abs([field, depth] - inside) / np.maximum(0.1 * np.abs(inside), 0.01)
    values = values + beyond[:, None] * (values - nearby)
    return values[0, _POWERS[:, 0]] * values[1, _POWERS[:, 1]]


def past_edge_mm(position_mm: Floats, edges: Edges) -> Floats:
    """Distance outside the field edge, with the penumbra scaled to a standard blur."""
    past_mm = np.abs(position_mm) - edges.half_width_mm
    return past_mm + (STANDARD_BLUR_MM / edges.blur_mm - 1) * 5 * np.tanh(past_mm / 5)


@dataclass(frozen=True, eq=False)
class ProfileDesign:
    """A profile's design matrix, kept as its factors: multiplied out it is seven times the size."""

    bases: Floats  # splines in distance from the edge, then from the axis
    edge_terms: Floats
    off_axis_terms: Floats

    @classmethod
    def at(cls, setup: Setup, position_mm: Floats, edges: Edges) -> "ProfileDesign":
        bases = [
            _EDGE(edge_coordinate(past_edge_mm(position_mm, edges))),
            _OFF_AXIS(off_axis_mm(setup, position_mm, edges)),
        ]
        terms = setup_terms(setup)
        blur = np.clip(np.log(edges.blur_mm / STANDARD_BLUR_MM) / 0.5, -1.5, 1.5)
        return cls(np.hstack(bases), np.append(terms, blur), terms[_OFF_AXIS_TERMS])

    def __matmul__(self, coefficients: Floats) -> Floats:
        split = self.edge_terms.size * _EDGE.count
        edge = self.edge_terms @ coefficients[:split].reshape(self.edge_terms.size, -1)
        off_axis = self.off_axis_terms @ coefficients[split:].reshape(self.off_axis_terms.size, -1)
        shape = (self.bases.shape[1], *coefficients.shape[1:])
        return self.bases @ np.concatenate([edge, off_axis]).reshape(shape)


@cache
def own_columns(name: Name) -> np.ndarray:
    """The coefficients that hold for every field and depth: those that one scan can tell."""
    if name == "profile":
        off_axis = (len(_POWERS) + 1) * _EDGE.count + np.arange(_OFF_AXIS.count)
        return np.concatenate([np.arange(_EDGE.count), off_axis])
    return np.arange(_DEPTH.count if name == "depth_dose" else 1)


def prior_mean(name: Name) -> Floats:
    """A rough field edge, so that where scans are short the tail falls back on falling."""
    mean = np.zeros(len(prior(name, "curve")))
    if name == "profile":
        past_mm = 4 * np.sinh(_EDGE.centres)
        scatter = 0.06 * np.exp(-np.abs(past_mm) / 30) * np.tanh(past_mm / 3)
        mean[: _EDGE.count] = np.log((1 - np.tanh(past_mm / 5)) / 2 + scatter + PEDESTAL)
    return mean


def _smooth(centres: Floats, size: Floats | float, length: float) -> Floats:
    """Matérn 5/2 covariance."""
    r = np.sqrt(5) * np.abs(centres[:, None] - centres) / length
    size = np.broadcast_to(size, centres.shape)
    return (np.outer(size, size) * (1 + r + r * r / 3) * np.exp(-r)).astype(float)


@cache
def prior(name: Name, level: Level) -> Floats:
    """Covariance of a surface's coefficients at one level. Doses are in natural logarithms."""
    # Size of the part common to all set-ups, and of its first-order change with the set-up.
    common, varying = {
        "beams": (100.0, 30.0),
        "energy": (5.0, 1.0),
        "machine": (1.0, 0.25),
        "session": (0.5, 0.15),
        "curve": (0.25, 0.0),
    }[level]

    def by_order(orders: Floats | np.ndarray) -> Floats:
        return np.diag(np.where(orders == 0, common, varying * 0.4 ** (orders - 1.0)) ** 2)

    orders = _POWERS.sum(axis=1)
    if name == "edge_offset":
        return by_order(orders) * 0.5**2 * (1.0 if common <= 1 else 0.3 / common**2)
    if name == "edge_blur":
        return by_order(orders) * 0.08**2
    if name == "depth_dose":
        w = _DEPTH.centres
        build_up = _smooth(w, 0.04 * np.exp(-((np.maximum(w, 0) / 1.4) ** 2)), 1.0)
        beyond = _smooth(w, 0.01, 7.0) + _smooth(w, 0.0005, 1.0)
        return np.kron(by_order(np.arange(_DEPTH_TERMS)), build_up + beyond).astype(float)
    t, u = _EDGE.centres, _OFF_AXIS.centres
    size = np.interp(t, [-3, -1.5, 0, 1, 5], [0.0005, 0.004, 0.015, 0.03, 0.03])
    edge = _smooth(t, size, 1.5)
    off_axis = _smooth(u, 0.003, 70.0) + np.outer(u, u) * (0.004 / 100) ** 2
    edge_part = np.kron(by_order(np.append(orders, 1)), edge)
    off_axis_part = np.kron(by_order(orders[_OFF_AXIS_TERMS]), off_axis)
    gap = np.zeros((len(edge_part), len(off_axis_part)))
    return np.block([[edge_part, gap], [gap.T, off_axis_part]])
