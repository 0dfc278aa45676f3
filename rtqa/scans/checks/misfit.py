"""How badly a scan fits its expected curve, and which wrong set-up would fit better.

The residual is averaged in zones and divided by the band's width there. Healthy zone residuals
follow a multivariate Student distribution, which gives the odds of each wrong set-up.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rtqa.arrays import Floats
from rtqa.scans.checks.results import Cause
from rtqa.scans.checks.suspects import Suspect
from rtqa.scans.prediction.bands import Band, comparable
from rtqa.scans.prediction.beam import Beam, log_depth_dose
from rtqa.scans.prediction.population import Population
from rtqa.scans.prediction.samples import Sample
from rtqa.scans.prediction.surfaces import PEDESTAL, depth_dose_terms
from rtqa.scans.smoothing import running_mean

Score = Literal["odds", "band", "tilt", "blur"]
SCORES: tuple[Score, ...] = ("odds", "band", "tilt", "blur")
DEGREES_OF_FREEDOM = 6.0

_DEPTH_ZONES_MM = np.array([1, 3, 5, 8, 12, 17, 25, 40, 70, 130, 180, 240, 310])
_FIELD_ZONES = np.array([0.25, 0.5, 0.7, 0.85])  # shares of the half-width
_EDGE_ZONES_MM = np.array([-7, -3, 3, 7, 15, 25])
ZONES = {"pdd": _DEPTH_ZONES_MM.size - 1, "profile": _FIELD_ZONES.size + _EDGE_ZONES_MM.size + 1}
_NORMALISATION_ZONE = {"pdd": 8, "profile": 0}
_PENUMBRA_ZONE = _FIELD_ZONES.size + 2

# Each step in mm, with the log of how often it is that step rather than another.
_STEPS_MM: dict[Cause, dict[float, float]] = {
    Cause.SSD: {50: -3.0, 100: -1.0, 200: -2.5},
    Cause.FIELD_SIZE: {10: -2.5, 20: -1.6, 30: -2.5, 50: -2.3, 100: -3.0},
    Cause.DEPTH_OFFSET: {
        1.5: -2.3,
        2: -1.6,
        3: -2.1,
        4: -3.0,
        5: -3.0,
        7: -4.0,
        10: -3.0,
        15: -4.0,
        20: -4.0,
    },
}
_ENERGY_PRIOR = -1.2
_OTHER_FAULT_PRIOR, _OTHER_FAULT_SCALE = -2.0, 4.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Spread:
    """How healthy scans of one kind, from machines left out of the fit, differ from expectation."""

    band: Band
    covariance: Floats  # of zone residuals
    limits: Mapping[Score, float]


@dataclass(frozen=True, kw_only=True, eq=False)
class Misfit:
    sample: Sample
    beam: Beam
    population: Population
    spread: Spread
    widening: float = 1.0  # for an energy that could not be validated

    def _half_band_pct(self, position_mm: Floats, dose_pct: Floats) -> Floats:
        return self.widening * self.spread.band.half_width_pct(self.beam, position_mm, dose_pct)

    @cached_property
    def position_mm(self) -> Floats:
        return self.sample.curve.position_mm[comparable(self.sample.curve)]

    @cached_property
    def expected_pct(self) -> Floats:
        return self.beam.dose_pct(self.position_mm)

    @cached_property
    def half_band_pct(self) -> Floats:
        return self._half_band_pct(self.position_mm, self.expected_pct)

    @cached_property
    def _zones(self) -> tuple[np.ndarray, Floats]:
        """The zones the scan covers, and the matrix from binned log dose to their residuals."""
        seen, kind, edges = self.sample.shape, self.sample.setup.kind, self.sample.curve.edges
        if edges is None:
            zone = np.digitize(seen.position_mm, _DEPTH_ZONES_MM) - 1
            level_pct = np.full(seen.values.size, 100.0)
        else:
            outer = np.digitize(seen.position_mm - edges.half_width_mm, _EDGE_ZONES_MM)
            inner = np.digitize(seen.position_mm / edges.half_width_mm, _FIELD_ZONES)
            zone = np.where((outer > 0) & (inner > 0), _FIELD_ZONES.size + outer, inner)
            zone[zone == _PENUMBRA_ZONE] = -1  # its width and blur are judged apart
            level_pct = 100 * np.maximum(np.exp(seen.values), PEDESTAL)
        member = zone == np.arange(ZONES[kind])[:, None]
        means = member / np.maximum(member.sum(axis=1, keepdims=True), 1)
        covered = member.any(axis=1) & member[_NORMALISATION_ZONE[kind]].any()
        covered[_NORMALISATION_ZONE[kind]] = False
        scale = means[covered] @ (self._half_band_pct(seen.position_mm, level_pct) / level_pct) / 2
        return np.flatnonzero(covered), (means[covered] - means[_NORMALISATION_ZONE[kind]]) / scale[
            :, None
        ]

    @cached_property
    def _residual(self) -> Floats:
        seen = self.sample.shape
        return seen.values - seen.design @ self.beam.coefficients[seen.name]

    @property
    def zone_residuals(self) -> Floats:
        """One per zone; NaN where the scan has no points."""
        covered, to_zones = self._zones
        residuals = np.full(ZONES[self.sample.setup.kind], np.nan)
        residuals[covered] = to_zones @ self._residual
        return residuals

    @cached_property
    def _whitening(self) -> Floats:
        covered, to_zones = self._zones
        root = np.linalg.cholesky(self.spread.covariance[np.ix_(covered, covered)])
        return np.linalg.solve(root, to_zones).astype(float)

    def _log_likelihood(self, residuals: Floats) -> Floats:
        distance = ((residuals @ self._whitening.T) ** 2).sum(axis=-1)
        power = (DEGREES_OF_FREEDOM + len(self._whitening)) / 2
        return -power * np.log1p(distance / DEGREES_OF_FREEDOM)

    @cached_property
    def surprise(self) -> float:
        """Minus the log likelihood of the scan, were it healthy."""
        return -float(self._log_likelihood(self._residual))

    @cached_property
    def suspects(self) -> list[Suspect]:
        """The likeliest value for each cause, with the odds of that cause against none of them."""
        options = self._other_energies()
        if self.sample.setup.kind == "pdd":
            options |= self._other_geometries()
        # A scan that nothing fits must not be pinned on whichever mistake fits least badly.
        stretch = np.log(_OTHER_FAULT_SCALE) * len(self._whitening)
        other_fault = self._log_likelihood(self._residual / _OTHER_FAULT_SCALE) - stretch
        otherwise = np.logaddexp(-self.surprise, _OTHER_FAULT_PRIOR + other_fault)
        found = []
        for cause, (values, priors, residuals) in options.items():
            odds = priors + self._log_likelihood(residuals) - otherwise
            found.append(Suspect(cause, values[odds.argmax()], float(np.logaddexp.reduce(odds))))
        return found

    def _other_energies(self) -> dict[Cause, tuple[list, Floats, Floats]]:
        seen, energy = self.sample.shape, self.sample.setup.energy
        others = [other for other in self.population.energies if other != energy]
        if not others:
            return {}
        typical = np.array([self.population.at(each)[seen.name] for each in (energy, *others)])
        residuals = np.array([self.sample.values_at(each) for each in (energy, *others)])
        residuals -= (seen.design @ typical.T).T
        # The other beam may or may not share this one's quirks.
        residuals = np.vstack([residuals[1:] + self._residual - residuals[0], residuals[1:]])
        return {Cause.ENERGY: (others * 2, np.full(len(residuals), _ENERGY_PRIOR), residuals)}

    def _other_geometries(self) -> dict[Cause, tuple[list, Floats, Floats]]:
        seen, setup = self.sample.shape, self.sample.setup
        coefficients, depth_mm = self.beam.coefficients["depth_dose"], seen.position_mm
        square_mm, ssd_mm = setup.square_mm, setup.ssd_mm
        measured = seen.values + depth_dose_terms(depth_mm, square_mm, ssd_mm)[2]
        options = {}
        for cause, steps in _STEPS_MM.items():
            step_mm = np.array([*steps, *(-mm for mm in steps)], dtype=float)[:, None]
            priors = np.array([*steps.values()] * 2)
            if cause == Cause.SSD:
                # The jaws stayed as they were, or were set to give the field at the surface.
                values = np.vstack([ssd_mm + step_mm] * 2)
                squares_mm = np.vstack(
                    [0 * step_mm + square_mm, square_mm * ssd_mm / (ssd_mm + step_mm)]
                )
                priors = np.concatenate([priors - 0.3, priors - 1.4])
                expected = log_depth_dose(coefficients, depth_mm, squares_mm, values)
            elif cause == Cause.FIELD_SIZE:
                values = np.clip(square_mm + step_mm, 15, 400)
                priors[values[:, 0] != square_mm + step_mm[:, 0]] = -30
                expected = log_depth_dose(coefficients, depth_mm, values, ssd_mm)
            else:
                values = step_mm
                shifted_mm = np.maximum(depth_mm - step_mm, 0).ravel()
                expected = log_depth_dose(coefficients, shifted_mm, square_mm, ssd_mm)
            residuals = measured - expected.reshape(priors.size, -1)
            options[cause] = (values[:, 0].tolist(), priors, residuals)
        return options

    @cached_property
    def worst_point(self) -> tuple[float, float, float]:
        """Position, difference in % and multiple of the band where the scan is furthest out."""
        curve, position_mm = self.sample.curve, self.position_mm
        dose_pct = curve.clean_pct[comparable(curve)]
        away = position_mm > 1
        if curve.edges:
            away = np.abs(np.abs(position_mm) - curve.edges.half_width_mm) > 7
        if not away.any():
            return 0.0, 0.0, 0.0
        difference_pct = (dose_pct - self.expected_pct)[away]
        multiple = running_mean(
            position_mm[away], difference_pct / self.half_band_pct[away], width_mm=8
        )
        worst = np.abs(multiple).argmax()
        worst_pct = multiple[worst] * self.half_band_pct[away][worst]
        return float(position_mm[away][worst]), float(worst_pct), float(abs(multiple[worst]))

    @cached_property
    def scores(self) -> dict[Score, float]:
        scores: dict[Score, float] = {
            "odds": max((each.log_odds for each in self.suspects), default=0.0),
            "band": self.worst_point[2],
        }
        if edges := self.sample.curve.edges:
            scores["blur"] = float(np.log(edges.blur_mm / self.beam.edges.blur_mm))
            if self.sample.tilt_pct is not None:
                scores["tilt"] = abs(self.sample.tilt_pct - self.beam.tilt_pct)
        return scores

    @cached_property
    def excess(self) -> dict[Score, float]:
        """Each score as a multiple of its calibrated limit."""
        return {name: score / self.spread.limits[name] for name, score in self.scores.items()}
