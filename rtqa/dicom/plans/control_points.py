"""A beam's motion as arrays, one row per control point."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rtqa.arrays import Floats
from rtqa.dicom.plans.aperture import Aperture

STILL = 1e-3  # in mm or degrees: a smaller change is rounding, not motion


def _freeze(holder: object) -> None:
    """Copy each array and make it read-only, so that nobody can change a plan in place."""
    for name, value in vars(holder).items():
        if isinstance(value, np.ndarray):
            array = value.astype(np.float64, order="C")
            array.flags.writeable = False
            object.__setattr__(holder, name, array)


@dataclass(frozen=True, kw_only=True, eq=False)
class LeafLayer:
    """One layer of an MLC. Nothing passes beyond its first and last boundaries."""

    travel: Literal["x", "y"]  # the collimator axis along which the leaves move
    boundaries_mm: Floats  # (pairs + 1,) ascending, along the other axis
    positions_mm: Floats  # (points, 2, pairs): the bank on the negative side, then the other

    def __post_init__(self) -> None:
        _freeze(self)

    @property
    def pairs(self) -> int:
        return len(self.boundaries_mm) - 1

    def opening(self, index: int) -> Aperture:
        along, across = self.positions_mm[index], (self.boundaries_mm[:-1], self.boundaries_mm[1:])
        sides = (*along, *across) if self.travel == "x" else (*across, *along)
        return Aperture(np.column_stack(sides))


@dataclass(frozen=True, kw_only=True, eq=False)
class ControlPoints:
    """Every value is stated at every point, and changes linearly from one point to the next.

    Angles are unwrapped: the first lies in [0, 360), and a difference is the signed travel.
    Lengths are at the isocentre plane. Weights and angles that a file lacks are NaN, which
    never happens in a supported treatment beam.
    """

    weight: Floats  # cumulative share of the beam's MU, from 0 to 1
    gantry_deg: Floats
    collimator_deg: Floats
    couch_deg: Floats
    jaws_x_mm: Floats | None = None  # (points, 2); None if the machine has no such jaws
    jaws_y_mm: Floats | None = None
    layers: tuple[LeafLayer, ...] = ()
    dose_rate_mu_min: Floats | None = None  # as set, for the segment that follows each point

    def __post_init__(self) -> None:
        _freeze(self)

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def gantry_travel_deg(self) -> float:
        """The whole distance turned, whichever the direction."""
        return float(np.abs(np.diff(self.gantry_deg)).sum())

    def at(self, indices: Floats | list[float]) -> "ControlPoints":
        """The machine at fractional indices: 0.5 is half-way through the first segment."""
        index = np.asarray(indices, dtype=np.float64)
        if not ((index >= 0) & (index <= len(self) - 1)).all():
            raise IndexError(f"Control points run from 0 to {len(self) - 1}.")
        before, after = np.floor(index).astype(int), np.ceil(index).astype(int)

        def between(values: Floats) -> Floats:
            share = (index - before).reshape(-1, *[1] * (values.ndim - 1))
            return values[before] + share * (values[after] - values[before])

        rate = self.dose_rate_mu_min
        return ControlPoints(
            weight=between(self.weight),
            gantry_deg=between(self.gantry_deg),
            collimator_deg=between(self.collimator_deg),
            couch_deg=between(self.couch_deg),
            jaws_x_mm=None if self.jaws_x_mm is None else between(self.jaws_x_mm),
            jaws_y_mm=None if self.jaws_y_mm is None else between(self.jaws_y_mm),
            layers=tuple(
                replace(layer, positions_mm=between(layer.positions_mm)) for layer in self.layers
            ),
            dose_rate_mu_min=None if rate is None else rate[before],
        )

    def aperture(self, index: float) -> Aperture:
        """What passes the jaws and every layer of leaves, at a control point or between two."""
        now = self.at([index])
        x, y = (
            (-np.inf, np.inf) if jaws is None else jaws[0]
            for jaws in (now.jaws_x_mm, now.jaws_y_mm)
        )
        jaws = Aperture(np.array([[*x, *y]]))
        opening = jaws & jaws  # drops the rectangle if the jaws are shut
        for layer in now.layers:
            opening &= layer.opening(0)
        return opening

    @property
    def is_bounded(self) -> bool:
        """Whether something limits the field on all four sides."""
        return bool(self.layers) or (self.jaws_x_mm is not None and self.jaws_y_mm is not None)

    @property
    def edges_mm(self) -> Floats:
        """Every jaw and leaf position, as (points, 2, pairs)."""
        jaws = [each[..., None] for each in (self.jaws_x_mm, self.jaws_y_mm) if each is not None]
        leaves = [layer.positions_mm for layer in self.layers]
        return np.concatenate([np.empty((len(self), 2, 0)), *jaws, *leaves], axis=2)
