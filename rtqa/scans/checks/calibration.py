"""Learns the bands and limits from healthy scans of machines that the fit did not see."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from rtqa.arrays import Floats
from rtqa.scans.checks.blame import Peers, Spreads
from rtqa.scans.checks.misfit import DEGREES_OF_FREEDOM, SCORES, ZONES, Misfit, Score, Spread
from rtqa.scans.prediction.bands import fit_band
from rtqa.scans.prediction.beam import Beam, OwnScans
from rtqa.scans.prediction.population import Population
from rtqa.scans.prediction.samples import Sample
from rtqa.scans.prediction.setups import REFERENCE_FIELD_MM
from rtqa.scans.smoothing import MAD_TO_SD

# Share of healthy scans that each score may flag. A scan meets each twice: alone and among others.
_FALSE_ALARMS: dict[Score, float] = {"odds": 0.01, "band": 0.003, "tilt": 0.02, "blur": 0.003}
# A few machines understate the variety of all, so no limit is set below these.
_LEAST_LIMITS: dict[Score, float] = {"odds": 2.5, "band": 2.5, "tilt": 1.0, "blur": 0.25}
_SHRINKAGE = {"alone": 0.4, "among": 0.15}


@dataclass(frozen=True, kw_only=True, eq=False)
class LeftOut:
    """One set's scans of one kind and energy, and a population fitted without their machine."""

    machine: str
    samples: Sequence[Sample]
    population: Population
    well_known: bool  # several other machines have this energy


@dataclass(frozen=True, eq=False)
class _Trial:
    sample: Sample
    beam: Beam
    source: LeftOut


def calibrate(groups: Sequence[LeftOut]) -> Spreads:
    alone, among, from_reference = [], [], []
    for group in groups:
        own, peers = OwnScans(group.samples, group.population), Peers(group.samples)
        reference = np.array([s.setup.field_mm == REFERENCE_FIELD_MM for s in group.samples])
        at_100_mm = np.array([s.setup.depth_mm in (0, 100) for s in group.samples])
        for index, sample in enumerate(group.samples):
            if group.well_known:
                alone.append(_Trial(sample, own.expect(sample.setup, 0.0), group))
            beam = own.expect(sample.setup, peers.of(index))
            among.append(_Trial(sample, beam, group))
            if not reference[index]:
                for inputs in (reference, reference & at_100_mm):
                    from_reference.append(_Trial(sample, own.expect(sample.setup, inputs), group))
    among, from_reference = (
        [trial for trial in trials if not trial.beam.is_typical]
        for trials in (among, from_reference)
    )
    return Spreads(
        alone=_spread(alone, alone, _SHRINKAGE["alone"]),
        among=_spread(among, among + from_reference, _SHRINKAGE["among"]),
    )


def _weights(trials: Sequence[_Trial]) -> Floats:
    """Every machine counts alike, however many scans it has."""
    counts = Counter(trial.source.machine for trial in trials)
    return np.array([1 / counts[trial.source.machine] / len(counts) for trial in trials])


def _spread(trials: Sequence[_Trial], for_band: Sequence[_Trial], shrinkage: float) -> Spread:
    band = fit_band([(t.sample.curve, t.beam) for t in for_band], _weights(for_band).tolist())
    zones = ZONES[trials[0].sample.setup.kind]
    spread = Spread(band=band, covariance=np.eye(zones), limits=_LEAST_LIMITS)

    def misfits() -> list[Misfit]:
        return [
            Misfit(sample=t.sample, beam=t.beam, population=t.source.population, spread=spread)
            for t in trials
        ]

    weights = _weights(trials)
    residuals = np.array([each.zone_residuals for each in misfits()])
    spread = replace(spread, covariance=_covariance(residuals, weights, shrinkage))
    scores = [each.scores for each in misfits()]
    limits = {}
    for name in SCORES:
        values = [each.get(name, 0.0) for each in scores]
        shares = [0.5, 1 - _FALSE_ALARMS[name]]
        middle, reached = np.quantile(values, shares, weights=weights, method="inverted_cdf")
        if name == "tilt":  # real tilts hide among the scans taken as healthy, and fatten the tail
            reached = MAD_TO_SD * middle * NormalDist().inv_cdf(1 - _FALSE_ALARMS[name] / 2)
        limits[name] = max(float(reached), _LEAST_LIMITS[name])
    return replace(spread, limits=limits)


def _covariance(residuals: Floats, weights: Floats, shrinkage: float) -> Floats:
    """The Student scale matrix, drawn towards zones that only resemble their neighbours."""
    known = np.isfinite(residuals)
    filled = np.where(known, residuals, 0.0)
    zones = np.arange(residuals.shape[1])
    plain = 0.6 * 0.7 ** np.abs(zones[:, None] - zones)
    covariance = plain
    for _ in range(5):
        distance = (filled * np.linalg.solve(covariance, filled.T).T).sum(axis=1)
        trust = (DEGREES_OF_FREEDOM + known.sum(axis=1)) / (DEGREES_OF_FREEDOM + distance)
        seen = (filled.T * weights * trust) @ filled
        share = np.sqrt(np.maximum(weights @ known, 0.05))
        covariance = (1 - shrinkage) * seen / np.outer(share, share) + shrinkage * plain
    return covariance
