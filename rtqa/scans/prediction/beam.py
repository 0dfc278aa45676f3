"""One machine's beam: the typical beam, plus what its own scans say sets it apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from rtqa.arrays import Floats
from rtqa.scans.curves import CENTRAL_SHARE, NORMALISATION_DEPTH_MM, Edges
from rtqa.scans.prediction import surfaces
from rtqa.scans.prediction.population import Coefficients, Population
from rtqa.scans.prediction.samples import Sample
from rtqa.scans.prediction.setups import Setup

_TILT_REACH_MM = 50.0  # a steering error levels off at about this distance from the axis
_TILT_TRUST = 0.7  # the rest is the tank's levelling and noise, which another scan will not share
_MOST_INPUTS = 24  # the nearest ones; more add nothing but time
_LEAST_LIKENESS = 0.03


@dataclass(frozen=True, kw_only=True, eq=False)
class Beam:
    """The expected curve for one set-up."""

    setup: Setup
    coefficients: Coefficients
    tilt: float = 0.0  # relative dose gained far out on the positive side
    inputs: int = 0  # how many of the machine's scans went into it
    likeness: float = 0.0  # of the nearest of them, from 0 to 1

    @property
    def is_typical(self) -> bool:
        """True if no scan of this machine says much about this set-up."""
        return self.likeness < _LEAST_LIKENESS

    @property
    def tilt_pct(self) -> float:
        return self.tilt * _tilt_span_pct(self.setup)

    @cached_property
    def edges(self) -> Edges:
        terms = surfaces.setup_terms(self.setup)
        half_side_mm = self.setup.side_mm / 2 + terms @ self.coefficients["edge_offset"]
        return Edges(
            centre_mm=0.0,
            half_width_mm=float(half_side_mm * self.setup.magnification),
            blur_mm=surfaces.STANDARD_BLUR_MM
            * float(np.exp(terms @ self.coefficients["edge_blur"])),
        )

    def dose_pct(self, position_mm: Floats) -> Floats:
        """A depth dose normalised at 10 cm, or a profile normalised on the axis."""
        setup = self.setup
        if setup.kind == "pdd":
            depth_mm = np.append(position_mm, NORMALISATION_DEPTH_MM)
            log_dose = log_depth_dose(
                self.coefficients["depth_dose"], depth_mm, setup.square_mm, setup.ssd_mm
            )
            return 100 * np.exp(log_dose[:-1] - log_dose[-1])
        design = surfaces.ProfileDesign.at(setup, np.append(position_mm, 0.0), self.edges)
        log_dose = design @ self.coefficients["profile"]
        dose = (1 + surfaces.PEDESTAL) * np.exp(log_dose[:-1] - log_dose[-1]) - surfaces.PEDESTAL
        lean = self.tilt * np.tanh(position_mm / setup.magnification / _TILT_REACH_MM)
        beyond_mm = np.abs(position_mm) - self.edges.half_width_mm - surfaces.TAIL_MM
        decay = np.exp(-np.maximum(beyond_mm, 0) / surfaces.TAIL_DECAY_MM)
        cone = surfaces.cone(setup.energy, surfaces.off_axis_mm(setup, position_mm, self.edges))
        # Extrapolated to deep, large fields, the toe of the penumbra can ripple. Real ones fall.
        outward = np.argsort(beyond_mm)[np.count_nonzero(beyond_mm < -surfaces.TAIL_MM) :]
        dose[outward] = (
            np.minimum.accumulate(dose[outward]) + np.maximum.accumulate(dose[outward][::-1])[::-1]
        ) / 2
        return 100 * np.maximum(dose, 1e-3) * cone * decay * (1 + lean)


def log_depth_dose(
    coefficients: Floats, depth_mm: Floats, square_mm: Floats | float, ssd_mm: Floats | float
) -> Floats:
    basis, terms, known = surfaces.depth_dose_terms(depth_mm, square_mm, ssd_mm)
    return known + (terms * (basis @ coefficients.reshape(-1, basis.shape[1]).T)).sum(axis=-1)


class OwnScans:
    """A machine's scans of one kind and energy, as departures from the typical beam."""

    def __init__(self, samples: Sequence[Sample], population: Population) -> None:
        self.samples, self.population = samples, population
        setups = [sample.setup for sample in samples]
        self._places = np.array([_place(setup) for setup in setups]).reshape(-1, 2)
        self._axes = np.array([setup.axis for setup in setups], dtype=str)
        self._ssds_mm = np.array([setup.ssd_mm for setup in setups])
        self._tilts = np.array([(s.tilt_pct or 0.0) / _tilt_span_pct(s.setup) for s in samples])
        self._equations: dict[surfaces.Name, Floats] = {
            name: np.array([self._departure(sample, name) for sample in samples])
            for name in (samples[0].observations if samples else ())
        }

    def _departure(self, sample: Sample, name: surfaces.Name) -> Floats:
        """Normal equations for the machine's own coefficients, the right-hand side last."""
        seen, energy = sample.observations[name], sample.setup.energy
        residual = seen.values - seen.design @ self.population.at(energy)[name]
        design = np.hstack([seen.own_design, seen.design @ self.population.modes_of(energy, name)])
        return seen.weighted(design) @ np.column_stack([design, residual])

    def expect(self, setup: Setup, weights: Floats | float = 1.0) -> Beam:
        """Carry the departures to a set-up. A scan of weight zero has no part in the result."""
        coefficients = dict(self.population.at(setup.energy))
        share = weights / (1 + ((self._places - _place(setup)) ** 2).sum(axis=1))
        # The two directions have different jaws or leaves, and so different edges.
        share *= np.where(self._axes == setup.axis, 1.0, 0.02)
        share *= np.where(np.abs(self._ssds_mm - setup.ssd_mm) < 10, 1.0, 0.3)
        used = np.argsort(-share, kind="stable")[: min(_MOST_INPUTS, np.count_nonzero(share))]
        if not used.size:
            return Beam(setup=setup, coefficients=coefficients)
        share = share[used]
        for name, equations in self._equations.items():
            total = np.einsum("s,sij->ij", share, equations[used])
            columns = surfaces.own_columns(name)
            modes = self.population.modes_of(setup.energy, name)
            covariance = np.eye(len(total))
            covariance[: columns.size, : columns.size] = _own_prior(name)
            system = np.eye(len(total)) + total[:, :-1] @ covariance
            own = covariance @ np.linalg.solve(system, total[:, -1])
            coefficients[name] = coefficients[name] + modes @ own[columns.size :]
            coefficients[name][columns] += own[: columns.size]
        along = share * (self._axes[used] == setup.axis)
        return Beam(
            setup=setup,
            coefficients=coefficients,
            tilt=float(_TILT_TRUST * along @ self._tilts[used] / max(along.sum(), 0.1)),
            inputs=used.size,
            likeness=float(share[0]),
        )


def _place(setup: Setup) -> tuple[float, float]:
    """Set-ups a distance of 1 apart say half as much about each other as equal ones."""
    return setup.depth_mm**0.5 / 2, float(np.log(setup.square_mm)) / 0.7


def _tilt_span_pct(setup: Setup) -> float:
    return 200 * float(np.tanh(CENTRAL_SHARE * setup.side_mm / 2 / _TILT_REACH_MM))


@cache
def _own_prior(name: surfaces.Name) -> Floats:
    own = surfaces.own_columns(name)
    return (surfaces.prior(name, "machine") + surfaces.prior(name, "session"))[np.ix_(own, own)]
