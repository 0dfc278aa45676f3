"""One patient and one set of beams: all that its plans share."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numba
import numpy as np

from rtqa.arrays import Floats
from rtqa.dicom.plans import Beam
from rtqa.dose.calculation.prepared import Prepared
from rtqa.dose.model import BeamModel
from rtqa.geometry.grid import Volume
from rtqa.planning.influence import Depths, Influence
from rtqa.planning.motion import Motion
from rtqa.planning.objective import Objective
from rtqa.planning.samples import Samples

_SCALE_WEIGHT = 1000.0  # enough that the cost of MU cannot shrink the whole plan
_MU_COST, _USUAL_MU_PER_GY = 10.0, 300.0  # MU bring leakage, and a plan that is hard to deliver
_SEGMENTS_AT_ONCE = 90  # fixed, so that the estimate's sums do not depend on the number of cores


@dataclass(frozen=True, kw_only=True, eq=False)
class Recalculation:
    beams: tuple[Beam, ...]
    variables: Floats
    fraction_gy: Volume
    at_samples_gy: Floats
    correction_gy_per_mu: Floats  # what the estimate lacks at each sample


class Problem:
    def __init__(
        self, prepared: Prepared, model: BeamModel, samples: Samples, fraction_gy: float
    ) -> None:
        self.fraction_gy = fraction_gy
        self._prepared, self.samples, beams = prepared, samples, prepared.beams
        self.motions = [Motion(beam, model.head.mlc.name, fraction_gy) for beam in beams]
        self._cuts = np.cumsum([motion.start.size for motion in self.motions])[:-1]
        self.bounds = np.hstack([motion.bounds for motion in self.motions])
        self.start = np.concatenate([motion.start for motion in self.motions]).clip(*self.bounds)
        threads = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None
        depths = Depths(prepared.medium(beams[0]).density, samples.xyz_mm)
        runs = [
            (index, range(run[0], run[-1] + 1))
            for index, beam in enumerate(beams)
            for count in [beam.segment_mu.size]
            for run in np.array_split(np.arange(count), -(-count // _SEGMENTS_AT_ONCE))
        ]
        self._parts: list[tuple[int, Influence]] = self._map(
            lambda run: (run[0], Influence(self.motions[run[0]], run[1], model, depths)), runs
        )

    def _map(self, function: Callable, items: Iterable) -> list:
        return list((self._pool.map if self._pool else map)(function, items))

    def _each(self, variables: Floats) -> list[tuple[Motion, Floats]]:
        return list(zip(self.motions, np.split(variables, self._cuts), strict=True))

    def scaled(self, variables: Floats, factor: float) -> Floats:
        """With every MU multiplied."""
        return np.concatenate([motion.scaled(own, factor) for motion, own in self._each(variables)])

    def estimate_gy(self, variables: Floats, correction_gy_per_mu: Floats) -> Floats:
        states = [motion.unpack(own) for motion, own in self._each(variables)]
        doses = self._map(lambda part: part[1].dose_gy(*states[part[0]]), self._parts)
        return sum(doses, correction_gy_per_mu * sum(mu.sum() for _, mu in states))

    def motion_cost(self, variables: Floats) -> float:
        return self._costs([motion.unpack(own) for motion, own in self._each(variables)])[0]

    def _costs(self, states: list[tuple[Floats, Floats]]) -> tuple[float, list[list[Floats]]]:
        """Of motion and MU, with each beam's gradients. The square of MU also evens them out."""
        count = sum(mu.size for _, mu in states)
        per_mu2 = _MU_COST * count / (_USUAL_MU_PER_GY * self.fraction_gy) ** 2
        total, gradients, share = 0.0, [], 1 / len(states)
        for motion, (leaves_mm, mu) in zip(self.motions, states, strict=True):
            cost, by_leaves, by_mu = motion.cost(leaves_mm, mu)
            total += share * cost + per_mu2 * float(mu @ mu)
            gradients.append([share * by_leaves, share * by_mu + 2 * per_mu2 * mu])
        return total, gradients

    def value(self, variables: Floats, objective: Objective, correction: Floats) -> float:
        return objective(self.estimate_gy(variables, correction))[0] + self.motion_cost(variables)

    def evaluate(
        self, variables: Floats, objective: Objective, correction: Floats
    ) -> tuple[float, Floats]:
        """The estimated objective and its analytic gradient."""
        dose_pct = self.estimate_gy(variables, correction) * (100 / self.fraction_gy)
        total, by_dose = objective(dose_pct, _SCALE_WEIGHT)
        by_dose *= 100 / self.fraction_gy
        singles = by_dose.astype(np.float32)
        states = [motion.unpack(own) for motion, own in self._each(variables)]
        found = self._map(lambda part: part[1].gradients(*states[part[0]], singles), self._parts)
        cost, by_beam = self._costs(states)
        for (index, part), (by_leaves, by_mu) in zip(self._parts, found, strict=True):
            by_beam[index][0][part.points] += by_leaves
            by_beam[index][1][part.segments] += by_mu + by_dose @ correction
        gradients = [m.gradient(*each) for m, each in zip(self.motions, by_beam, strict=True)]
        return total + cost, np.concatenate(gradients)

    def recalculate(self, variables: Floats) -> Recalculation:
        """The nearest deliverable beams, through the engine."""
        beams = tuple(motion.deliverable(own) for motion, own in self._each(variables))
        variables = np.concatenate(
            [m.variables(b) for m, b in zip(self.motions, beams, strict=True)]
        )
        mus = [beam.mu or 0.0 for beam in beams]
        values = np.zeros(self._prepared.grid.shape_zyx, np.float32)
        for beam, mu in zip(beams, mus, strict=True):
            values += np.float32(mu) * self._prepared.gy_per_mu(beam).values_zyx
        dose = Volume(self._prepared.grid, values)
        at_samples = np.nan_to_num(dose.at(self.samples.xyz_mm))
        lacking = at_samples - self.estimate_gy(variables, np.zeros(at_samples.size))
        return Recalculation(
            beams=beams,
            variables=variables,
            fraction_gy=dose,
            at_samples_gy=at_samples,
            correction_gy_per_mu=lacking / sum(mus),
        )
