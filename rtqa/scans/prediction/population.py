"""The typical beam at each energy, fitted as a hierarchical linear model."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.prediction import surfaces
from rtqa.scans.prediction.samples import Sample
from rtqa.scans.scan import Energy

Coefficients = dict[surfaces.Name, Floats]
Equations = tuple[Floats, Floats]  # normal equations: matrix and right-hand side
MachineEquations = Mapping[tuple[surfaces.Name, Energy], Equations]
MIN_MACHINES = 3  # fewer say nothing of how machines differ
_MAX_MODES = 8
_COMMON_MV = (6, 10, 15, 18)
_BEYOND_ENERGIES = (0.9, 1.25)  # how far past the fitted ones, as ratios, is still predicted
_CONE_SPREAD = 0.08  # makers tune their unflattened beams to different true energies


@dataclass(frozen=True)
class Population:
    by_energy: Mapping[Energy, Coefficients]
    # Per surface, columns along which the fitted machines differ from the typical beam. A scan
    # that leans one way in its own field, as one maker's filter does, leans that way in the others.
    modes: Mapping[Energy, Coefficients]

    def modes_of(self, energy: Energy, name: surfaces.Name) -> Floats:
        columns = [np.zeros((len(surfaces.prior(name, "machine")), 0))]
        if name in self.modes.get(energy, {}):
            columns.append(self.modes[energy][name])
        if name == "profile" and energy.fff:
            columns.append(_CONE_SPREAD * surfaces.cone_mode(energy)[:, None])
        return np.hstack(columns)

    def covers(self, energy: Energy) -> bool:
        mv = [known.mv for known in self.by_energy if known.fff == energy.fff]
        below, above = _BEYOND_ENERGIES if len(mv) > 1 else (1.0, 1.0)
        return bool(mv) and min(mv) * below <= energy.mv <= max(mv) * above

    def nearest(self, energy: Energy) -> Energy:
        return min(
            self.by_energy, key=lambda e: (e.fff != energy.fff, abs(np.log(e.mv / energy.mv)))
        )

    @cached_property
    def energies(self) -> list[Energy]:
        """Those fitted, and the common flattened ones that lie within reach of them."""
        common = (Energy(mv) for mv in _COMMON_MV)
        return sorted({*self.by_energy, *filter(self.covers, common)})

    def at(self, energy: Energy) -> Coefficients:
        """Coefficients for an energy, linear in its logarithm between those fitted."""
        if energy in self.by_energy:
            return self.by_energy[energy]
        if not self.covers(energy):
            known = ", ".join(map(str, sorted(self.by_energy)))
            raise InputError(
                f"{energy} is too far from the energies the model knows ({known}). "
                "Training on scans of it adds it."
            )
        alike = sorted(known for known in self.by_energy if known.fff == energy.fff)
        above = int(np.clip(sum(known < energy for known in alike), 1, len(alike) - 1))
        low, high = alike[above - 1], alike[above]
        share = np.log(energy.mv / low.mv) / np.log(high.mv / low.mv)
        return {
            name: (1 - share) * values + share * self.by_energy[high][name]
            for name, values in self.by_energy[low].items()
        }


def machine_equations(samples: Sequence[Sample]) -> MachineEquations:
    """What one machine says of the typical beam, once its own quirks are allowed for.

    However many scans it has, a machine counts as one machine.
    """
    sessions: dict[tuple, list[Equations]] = defaultdict(list)
    for sample in samples:
        scan = sample.curve.scan
        year = scan.measured_on.year if scan.measured_on else None
        for name, seen in sample.observations.items():
            design = seen.design @ np.eye(len(surfaces.prior(name, "curve")))
            weighted = seen.weighted(design)
            session = sessions[name, sample.setup.energy, scan.axis, scan.detector, year]
            session[:] = [_total([*session, (weighted @ design, weighted @ seen.values)])]
    beams: dict[tuple[surfaces.Name, Energy], list[Equations]] = defaultdict(list)
    for (name, energy, *_), (equations,) in sessions.items():
        beams[name, energy].append(_marginalised(equations, surfaces.prior(name, "session")))
    return {
        key: _marginalised(_total(parts), surfaces.prior(key[0], "machine"))
        for key, parts in beams.items()
    }


def fit_population(
    machines: Sequence[MachineEquations],
    base: Population | None = None,
) -> Population:
    """Fit from nothing, or move an earlier fit towards these machines."""
    energies = sorted({energy for machine in machines for _, energy in machine})
    fitted: dict[Energy, Coefficients] = {energy: {} for energy in energies}
    for name in surfaces.NAMES:
        own = surfaces.prior(name, "energy")
        nothing = (np.zeros_like(own), np.zeros(len(own)))
        equations = [
            _total([nothing, *(each[name, energy] for each in machines if (name, energy) in each)])
            for energy in energies
        ]
        if base:
            for energy, (matrix, side) in zip(energies, equations, strict=True):
                # The earlier fit counts as one more machine, or is a mere start for a new energy.
                known = base.covers(energy)
                trust = surfaces.prior(name, "machine" if known else "beams")
                start = base.at(energy if known else base.nearest(energy))[name]
                step = _marginalised((matrix, side - matrix @ start), trust)[1]
                fitted[energy][name] = start + trust @ step
            continue
        # Energies share a shape, and a trend with energy; each adds a small part of its own.
        traits = np.array([[1, 0.5 * np.log(e.mv / 9), 0.3 * e.fff] for e in energies])
        covariance = np.kron(traits @ traits.T, surfaces.prior(name, "beams"))
        covariance += np.kron(np.eye(len(energies)), own)
        rows = np.split(covariance, len(energies))
        system = np.vstack([matrix @ row for (matrix, _), row in zip(equations, rows, strict=True)])
        mean = surfaces.prior_mean(name)
        sides = np.concatenate([side - matrix @ mean for matrix, side in equations])
        solution = covariance @ np.linalg.solve(np.eye(sides.size) + system, sides)
        for energy, values in zip(energies, np.split(solution, len(energies)), strict=True):
            fitted[energy][name] = mean + values
    modes = {energy: _modes(machines, energy, typical) for energy, typical in fitted.items()}
    if base is None:
        return Population(fitted, modes)
    modes = {energy: {**base.modes.get(energy, {}), **own} for energy, own in modes.items()}
    return Population({**base.by_energy, **fitted}, {**base.modes, **modes})


def _modes(
    machines: Sequence[MachineEquations],
    energy: Energy,
    typical: Coefficients,
) -> Coefficients:
    modes: Coefficients = {}
    for name in surfaces.NAMES[:2]:
        seen = [machine[name, energy] for machine in machines if (name, energy) in machine]
        if len(seen) >= MIN_MACHINES:
            pulls = np.array([side - matrix @ typical[name] for matrix, side in seen])
            effects = surfaces.prior(name, "machine") @ pulls.T / np.sqrt(len(seen) - 1)
            directions, sizes, _ = np.linalg.svd(effects, full_matrices=False)
            modes[name] = (directions * sizes)[:, :_MAX_MODES]
    return modes


def _total(parts: Iterable[Equations]) -> Equations:
    matrices, sides = zip(*parts, strict=True)
    return sum(matrices[1:], matrices[0]), sum(sides[1:], sides[0])


def _marginalised(equations: Equations, covariance: Floats) -> Equations:
    """The equations that remain when a random effect with this covariance is integrated out."""
    matrix, side = equations
    both = np.linalg.solve(np.eye(side.size) + matrix @ covariance, np.column_stack([matrix, side]))
    return both[:, :-1].astype(float), both[:, -1].astype(float)
