"""One machine's beam: the typical beam, plus what its own scans say sets it apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from rtqa.arrays import Floats
from rtqa.scans.curves import CENTRAL_SHARE, NORMALISATION_DEPTH_MM, Edges, tilt_pct
from rtqa.scans.prediction import surfaces
from rtqa.scans.prediction.population import Coefficients, Equations, Population
from rtqa.scans.prediction.samples import Sample
from rtqa.scans.prediction.setups import Setup

_TILT_REACH_MM = 50.0  # a steering error levels off at about this distance from the axis
_TILT_TRUST = 0.7  # the rest is the tank's levelling and noise, which another scan will not share


@dataclass(frozen=True, kw_only=True, eq=False)
class Deviation:
    """How a scan departs from the typical beam, as equations for its machine's own coefficients."""

    sample: Sample
    residuals: dict[surfaces.Name, Floats]
    equations: dict[surfaces.Name, Equations]
    tilt: float  # relative dose gained far out on the positive side

    @classmethod
    def of(cls, sample: Sample, population: Population) -> "Deviation":
        typical = population.at(sample.setup.energy)
        residuals, equations = {}, {}
        for name, seen in sample.observations.items():
            residuals[name] = seen.values - seen.design @ typical[name]
            modes = population.modes_of(sample.setup.energy, name)
            design = np.hstack([seen.own_design, seen.design @ modes])
            weighted = design.T @ seen.precision
            equations[name] = (weighted @ design, weighted @ residuals[name])
        reach_mm = CENTRAL_SHARE * sample.setup.side_mm / 2
        tilt = (tilt_pct(sample.curve) or 0.0) / 200 / float(np.tanh(reach_mm / _TILT_REACH_MM))
        return cls(sample=sample, residuals=residuals, equations=equations, tilt=tilt)


@dataclass(frozen=True, kw_only=True, eq=False)
class Beam:
    """The expected curve for one set-up."""

    setup: Setup
    coefficients: Coefficients
    tilt: float = 0.0

    @property
    def edges(self) -> Edges:
        terms = surfaces.setup_terms(self.setup)
        half_side_mm = self.setup.side_mm / 2 + terms @ self.coefficients["edge_offset"]
        return Edges(
            centre_mm=0.0,
            half_width_mm=float(half_side_mm * self.setup.magnification),
            blur_mm=surfaces.STANDARD_BLUR_MM * np.exp(terms @ self.coefficients["edge_blur"]),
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
        bases, mixing = surfaces.profile_bases(setup, np.append(position_mm, 0.0), self.edges)
        log_dose = bases @ (mixing @ self.coefficients["profile"])
        dose = (1 + surfaces.PEDESTAL) * np.exp(log_dose[:-1] - log_dose[-1]) - surfaces.PEDESTAL
        lean = self.tilt * np.tanh(position_mm / setup.magnification / _TILT_REACH_MM)
        return 100 * np.maximum(dose, 1e-3) * (1 + lean)


def log_depth_dose(
    coefficients: Floats, depth_mm: Floats, square_mm: Floats | float, ssd_mm: Floats | float
) -> Floats:
    basis, terms, known = surfaces.depth_dose_terms(depth_mm, square_mm, ssd_mm)
    return known + (terms * (basis @ coefficients.reshape(-1, basis.shape[1]).T)).sum(axis=-1)


def expected_beam(
    setup: Setup,
    population: Population,
    deviations: Sequence[Deviation] = (),
    weights: Sequence[float] | None = None,
) -> Beam:
    """Carry the deviations of a machine's scans, of the same kind and energy, to another set-up."""
    coefficients = dict(population.at(setup.energy))
    if not deviations:
        return Beam(setup=setup, coefficients=coefficients)
    share = np.array([_likeness(setup, each.sample.setup) for each in deviations])
    share *= 1.0 if weights is None else np.array(weights)
    for name in deviations[0].equations:
        matrix = np.tensordot(share, [each.equations[name][0] for each in deviations], 1)
        side = share @ np.array([each.equations[name][1] for each in deviations])
        columns, modes = surfaces.own_columns(name), population.modes_of(setup.energy, name)
        covariance = np.eye(side.size)
        covariance[: columns.size, : columns.size] = _own_prior(name)
        own = covariance @ np.linalg.solve(np.eye(side.size) + matrix @ covariance, side)
        coefficients[name] = coefficients[name] + modes @ own[columns.size :]
        coefficients[name][columns] += own[: columns.size]
    share *= [each.sample.setup.axis == setup.axis for each in deviations]
    tilt = _TILT_TRUST * share @ [each.tilt for each in deviations] / max(share.sum(), 0.1)
    return Beam(setup=setup, coefficients=coefficients, tilt=float(tilt))


def _likeness(wanted: Setup, measured: Setup) -> float:
    """How much a scan says about another set-up, from 0 to 1."""
    apart = (np.sqrt(wanted.depth_mm) - np.sqrt(measured.depth_mm)) / 2
    apart = np.hypot(apart, np.log(wanted.square_mm / measured.square_mm) / 0.7)
    # The two directions have different jaws or leaves, and so different edges.
    return float((1.0 if wanted.axis == measured.axis else 0.02) / (1 + apart**2))


@cache
def _own_prior(name: surfaces.Name) -> Floats:
    own = surfaces.own_columns(name)
    return (surfaces.prior(name, "machine") + surfaces.prior(name, "session"))[np.ix_(own, own)]
