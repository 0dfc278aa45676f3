"""The 95% band: how far left-out machines fell from their predictions, place by place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rtqa.arrays import Floats, Mask
from rtqa.scans.curves import Curve
from rtqa.scans.prediction.beam import Beam
from rtqa.scans.prediction.setups import MAX_DEPTH_MM

COVERAGE = 0.95
_DEPTH_KNOTS_MM = np.array([0, 3, 8, 15, 30, 60, 100, 160, 300.0])
_EDGE_KNOTS_MM = np.array([-40, -15, -7, -3, 0, 3, 7, 15, 40.0])
_POINTS_PER_CURVE = 100


@dataclass(frozen=True, eq=False)
class Band:
    """A half-width whose logarithm is linear in the terms of `_terms`."""

    coefficients: Floats

    def half_width_pct(self, beam: Beam, position_mm: Floats, expected_pct: Floats) -> Floats:
        return np.exp(_terms(beam, position_mm) @ self.coefficients) * _unit(beam, expected_pct)


def comparable(curve: Curve) -> Mask:
    """The points that the model describes: all of a profile, and a depth dose in the water."""
    if curve.scan.axis != "depth":
        return np.ones(curve.position_mm.shape, dtype=bool)
    return (curve.position_mm >= 0) & (curve.position_mm <= MAX_DEPTH_MM) & (curve.dose_pct > 0)


def fit_band(pairs: Sequence[tuple[Curve, Beam]], weights: Sequence[float]) -> Band:
    """From measured curves, each with its prediction by a model that never saw its machine."""
    rows, errors, shares = [], [], []
    for (curve, beam), weight in zip(pairs, weights, strict=True):
        inside = np.flatnonzero(comparable(curve))
        picked = inside[np.linspace(0, inside.size - 1, _POINTS_PER_CURVE).round().astype(int)]
        position_mm = curve.position_mm[picked]
        expected_pct = beam.dose_pct(position_mm)
        rows.append(_terms(beam, position_mm))
        errors.append(np.abs(curve.dose_pct[picked] - expected_pct) / _unit(beam, expected_pct))
        shares.append(np.full(picked.size, weight))
    terms, error, share = np.vstack(rows), np.concatenate(errors), np.concatenate(shares)
    share /= share.sum()
    # Gamma regression of the error's size, by reweighted least squares.
    weighted = terms.T * share
    normal = weighted @ terms + 1e-4 * np.eye(terms.shape[1])
    coefficients = np.linalg.solve(normal, weighted @ np.log(error + 0.02))
    for _ in range(15):
        ratio = np.minimum(error / np.exp(terms @ coefficients), 6)
        coefficients = coefficients + 0.7 * np.linalg.solve(normal, weighted @ (ratio - 1))
    ratio = error / np.exp(terms @ coefficients)
    coefficients[0] += np.log(np.quantile(ratio, COVERAGE, weights=share, method="inverted_cdf"))
    return Band(coefficients.astype(float))


def _unit(beam: Beam, expected_pct: Floats) -> Floats | float:
    """Depth doses err in proportion to the local dose, profiles to the dose on the axis."""
    return expected_pct / 100 if beam.setup.kind == "pdd" else 1.0


def _terms(beam: Beam, position_mm: Floats) -> Floats:
    setup = beam.setup
    remote = 0.0 if beam.is_typical else -np.log(min(beam.likeness, 1.0))
    if setup.kind == "pdd":
        place_mm, knots_mm = position_mm, _DEPTH_KNOTS_MM
        inside = (position_mm > 20).astype(float)
        varying = [remote * inside, remote * (1 - inside)]
    else:
        place_mm, knots_mm = np.abs(position_mm) - beam.edges.half_width_mm, _EDGE_KNOTS_MM
        inside = np.clip(-place_mm / 7, 0, 1)
        off_axis = np.sqrt(np.abs(position_mm) / 100)
        size, shallow = np.log(setup.square_mm / 100), np.exp(-setup.depth_mm / 30)
        varying = [inside * each for each in (off_axis, size, shallow, remote)]
        varying += [(1 - inside) * each for each in (size, shallow, remote)]
    knots = np.arange(knots_mm.size)
    hats = np.maximum(1 - np.abs(np.interp(place_mm, knots_mm, knots) - knots[:, None]), 0)
    return np.concatenate([[np.ones(position_mm.size)], hats, varying]).T
