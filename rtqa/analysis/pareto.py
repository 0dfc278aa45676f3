"""Pareto surfaces, and how far apart two are by the four measures of Jensen et al. (2021).

A surface is one row of objectives for each plan. Rows of two surfaces match by priorities.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import Delaunay, distance

from rtqa.arrays import Floats
from rtqa.errors import InputError

_SAMPLES_ALONG_EDGE = 12
_FLAT = 1e-9
ROUNDING = 0.005  # of a priority's logarithm, so that 0.111 passes for a ninth
TIE_PCT = 0.05  # of the prescription; a smaller difference between objectives is none


@dataclass(frozen=True, kw_only=True, eq=False)
class ParetoSurface:
    """One patient's plans. Lower objectives are better."""

    priorities: Sequence[Mapping[str, float]]
    objectives_pct: Sequence[Mapping[str, float]]

    @cached_property
    def facets(self) -> NDArray[np.intp]:
        return facets_of(self._rows(self.priorities))

    @cached_property
    def dominated_by(self) -> list[int | None]:
        """For each plan, the one that gains most on it while no worse in any objective."""
        rows = self._rows(self.objectives_pct)
        gains = rows[:, None] - rows
        better = (gains.min(axis=2) >= 0) & (gains.max(axis=2) > TIE_PCT)
        best = np.where(better, gains.sum(axis=2), 0).argmax(axis=1).tolist()
        return [other if better[plan, other] else None for plan, other in enumerate(best)]

    @property
    def notes(self) -> list[str]:
        count = sum(each is not None for each in self.dominated_by)
        sentence = (
            f"Dominated plans: {count} of {len(self.priorities)}. Another plan is no worse in any "
            "objective and better in one. Either there is no trade-off there, or it is smaller "
            "than the model's error."
        )
        return [sentence] if count else []

    def weights(self, priorities: Mapping[str, float]) -> Floats:
        return interpolation_weights(self._rows(self.priorities), self._rows([priorities])[0])

    def to_json(self) -> dict[str, Any]:
        plans = zip(self.priorities, self.objectives_pct, self.dominated_by, strict=True)
        return {
            "plans": [
                {"priorities": dict(wishes), "objectives": dict(found), "dominated_by": other}
                for wishes, found, other in plans
            ],
            "facets": self.facets.tolist(),
        }

    def _rows(self, plans: Sequence[Mapping[str, float]]) -> Floats:
        return np.array([[plan[name] for name in self.priorities[0]] for plan in plans], float)


@dataclass(frozen=True, kw_only=True)
class ParetoDistances:
    """In the objectives' unit. Errors add across objectives, as lengths do."""

    rmse: float  # between matched plans
    hausdorff: float  # between the two sets of plans
    apd: float  # average projected distance
    anpd: float  # average nearest point distance, between the interpolated surfaces


def pareto_distances(one: ArrayLike, other: ArrayLike, priorities: ArrayLike) -> ParetoDistances:
    first, second = np.asarray(one, float), np.asarray(other, float)
    facets = facets_of(priorities)
    if first.ndim != 2 or first.shape != second.shape or len(first) != len(np.array(priorities)):
        raise InputError("Both surfaces need the same objectives for each set of priorities.")
    if not np.isfinite([first, second]).all():
        raise InputError("Every plan needs a value for every objective.")
    apart, between = first - second, distance.cdist(first, second)
    pair = first[facets], second[facets]
    return ParetoDistances(
        rmse=float(np.sqrt(np.square(apart).sum(axis=1).mean())),
        hausdorff=float(max(between.min(axis=0).max(), between.min(axis=1).max())),
        # The mean of displacements projected on their mean direction is the length of their mean.
        apd=float(np.linalg.norm(apart.mean(axis=0))),
        anpd=(_mean_distance(*pair) + _mean_distance(*reversed(pair))) / 2,
    )


def facets_of(priorities: ArrayLike) -> NDArray[np.intp]:
    """The plans at the corners of each facet, which are neighbours by their priorities' ratios.

    Facets are triangles for three priorities, and lines if only one ratio varies.
    """
    ratios = _log_ratios(priorities)
    left, sizes, _ = np.linalg.svd(ratios - ratios.mean(axis=0), full_matrices=False)
    places = (left * sizes)[:, sizes > 1e-6]
    if places.shape[1] == 0:
        return np.arange(len(places))[:, None]
    if places.shape[1] == 1:
        order = np.argsort(places[:, 0])
        return np.column_stack([order[:-1], order[1:]])
    facets = Delaunay(places).simplices
    areas = _areas(places[facets])
    return facets[areas > 1e-6 * areas.max()].astype(np.intp)


def interpolation_weights(anchors: ArrayLike, priorities: ArrayLike) -> Floats:
    """Each anchor plan's share in a blend with these priorities. None is negative; they add to 1.

    They are barycentric in the logarithms of the ratios, on the facet that holds the priorities.
    """
    places, (wanted,) = _log_ratios(anchors), _log_ratios([np.asarray(priorities)])
    facets = facets_of(anchors)
    corners = places[facets]
    shares = (wanted - corners[:, :1]) @ np.linalg.pinv(corners[:, 1:] - corners[:, :1], 1e-9)
    shares = np.concatenate([1 - shares.sum(axis=2, keepdims=True), shares], axis=2).clip(0)
    shares /= shares.sum(axis=2, keepdims=True)
    missed = np.linalg.norm((shares @ corners)[:, 0] - wanted, axis=1)
    if missed.min() > 2 * ROUNDING:
        raise InputError("These priorities do not lie between those of the predicted plans.")
    weights, nearest = np.zeros(len(places)), missed.argmin()
    weights[facets[nearest]] = shares[nearest, 0]
    return weights


def _log_ratios(priorities: ArrayLike) -> Floats:
    weights = np.asarray(priorities, float)
    if weights.ndim != 2 or not weights.size or not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError("Each plan needs its priorities, all above zero.")
    return np.log(weights) - np.log(weights).mean(axis=1, keepdims=True)


def _mean_distance(start: Floats, end: Floats) -> float:
    """Evenly over the area of one surface, to the nearest point of the other."""
    corners = start.shape[1]
    picks = combinations_with_replacement(range(corners), _SAMPLES_ALONG_EDGE - 1)
    counts = np.array([np.bincount(each, minlength=corners) for each in picks])
    points = (counts + 1 / corners) / _SAMPLES_ALONG_EDGE @ start
    nearest = _nearest(points.reshape(-1, start.shape[2]), end).reshape(len(start), -1)
    areas = _areas(start)
    return float(np.average(nearest.mean(axis=1), weights=areas if areas.any() else None))


def _nearest(points: Floats, facets: Floats) -> Floats:
    """Exact: the nearest point is the foot of a perpendicular on a face, an edge or a corner."""
    nearest = np.full(len(points), np.inf)
    for facet in facets:
        for count in range(1, len(facet) + 1):
            for origin, *others in combinations(facet, count):
                edges = np.reshape(others, (-1, origin.size)) - origin
                shares = (points - origin) @ np.linalg.pinv(edges)
                on_it = (shares >= -_FLAT).all(axis=1) & (shares.sum(axis=1) <= 1 + _FLAT)
                apart = np.linalg.norm(points - origin - shares @ edges, axis=1)
                np.minimum(nearest, apart, out=nearest, where=on_it)
    return nearest


def _areas(facets: Floats) -> Floats:
    """Up to a common factor."""
    edges = facets[:, 1:] - facets[:, :1]
    return np.sqrt(np.abs(np.linalg.det(edges @ edges.transpose(0, 2, 1))))
