"""The default beam-data model, as one object and as a model folder."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.checks.blame import Spreads
from rtqa.scans.checks.misfit import SCORES, Spread
from rtqa.scans.prediction.bands import Band
from rtqa.scans.prediction.beam import Beam
from rtqa.scans.prediction.population import MIN_MACHINES, Population
from rtqa.scans.prediction.setups import MAX_DEPTH_MM, Setup
from rtqa.scans.scan import Energy, Scan
from rtqa.store.folders import STARTERS, ModelCard, ModelFolder

TASK = "beam-data"
KINDS = ("pdd", "profile")
_FEW_MACHINES_WIDENING = 1.5
_UNSEEN_ENERGY_WIDENING = 2.5
_BEYOND_REACH_WIDENING = 1.5
_SHALLOWEST_MM = 10.0


def fingerprint(scan: Scan) -> int:
    """Of the doses alone, so that a scan is still known after a shift in depth."""
    doses = (np.round(100 * scan.dose / scan.dose.max(), 3) + 0.0).astype("<f8")
    return int(hashlib.sha256(doses.tobytes()).hexdigest()[:15], 16)


@dataclass(frozen=True, eq=False)
class Fold:
    """Some of the scans that the model was fitted on, and the same model fitted without them."""

    fingerprints: NDArray[np.int64]
    population: Population


@dataclass(frozen=True, kw_only=True, eq=False)
class ScanModel:
    card: ModelCard
    population: Population
    spreads: Mapping[str, Spreads]  # by kind of scan
    machines: Mapping[Energy, int]  # how many were fitted at each energy
    reach: Mapping[str, Sequence[float]]  # by 'energy/kind': the largest field and depth fitted, mm
    folds: Sequence[Fold] = ()

    @staticmethod
    @cache
    def starter() -> "ScanModel":
        return ScanModel.from_folder(ModelFolder.load(STARTERS / TASK))

    @cached_property
    def _fold_of(self) -> dict[int, Fold]:
        return {mark: fold for fold in self.folds for mark in fold.fingerprints.tolist()}

    def has_seen(self, scan: Scan) -> bool:
        return fingerprint(scan) in self._fold_of

    def population_without(self, scan: Scan) -> Population:
        """A fit that has never seen this scan, so that it cannot vouch for itself."""
        fold = self._fold_of.get(fingerprint(scan))
        return fold.population if fold else self.population

    def without(self, scans: Sequence[Scan]) -> "ScanModel":
        """The model as it was before it saw the machine that these scans are of, if it did."""
        seen = [scan for scan in scans if scan.energy and self.has_seen(scan)]
        if not seen:
            return self
        commonest = max(seen, key=lambda scan: self.machines.get(scan.energy or Energy(0), 0))
        population, own = self.population_without(commonest), {scan.energy for scan in seen}
        machines = {
            e: n - (e in own) for e, n in self.machines.items() if e in population.by_energy
        }
        return replace(self, population=population, machines=machines)

    def is_validated(self, energy: Energy) -> bool:
        return self.machines.get(energy, 0) >= MIN_MACHINES

    def widening(self, setup: Setup) -> float:
        """How much wider than calibrated the band is where there was nothing to calibrate it on."""
        beyond = _BEYOND_REACH_WIDENING if self.range_caveat(setup) else 1.0
        return beyond * self._energy_widening(setup.energy)

    def half_band_pct(self, beam: Beam, position_mm: Floats, dose_pct: Floats) -> Floats:
        spreads = self.spreads[beam.setup.kind]
        band = (spreads.alone if beam.is_typical else spreads.among).band
        return self.widening(beam.setup) * band.half_width_pct(beam, position_mm, dose_pct)

    def range_caveat(self, setup: Setup) -> str | None:
        """What a result must say if its set-up is beyond those that the model was tried on."""
        side_mm, depth_mm = self.reach.get(f"{setup.energy}/{setup.kind}", (np.inf, MAX_DEPTH_MM))
        beyond = {
            f"fields up to {side_mm:.0f} mm": setup.side_mm > side_mm,
            f"profiles from dmax to {depth_mm:g} mm deep": setup.kind == "profile"
            and not _SHALLOWEST_MM <= setup.depth_mm <= depth_mm,
            "SSDs of 900 and 1000 mm": abs(setup.ssd_mm - 950) > 70,
            "nearly square fields": max(setup.field_mm) > 1.5 * min(setup.field_mm),
        }
        tried = " and ".join(words for words, outside in beyond.items() if outside)
        if not tried:
            return None
        return (
            f"Extrapolated: at {setup.energy} the model is only known to hold for {tried}, so the "
            f"band is widened {_BEYOND_REACH_WIDENING:g} times."
        )

    def _energy_widening(self, energy: Energy) -> float:
        if self.is_validated(energy):
            return 1.0
        return _FEW_MACHINES_WIDENING if self.machines.get(energy) else _UNSEEN_ENERGY_WIDENING

    def notes(self, scans: Iterable[Scan]) -> list[str]:
        """What a result for these scans must say of the model."""
        energies = sorted({scan.energy for scan in scans if scan.energy})
        return [self.card.trained_on, *filter(None, map(self._energy_caveat, energies))]

    def _energy_caveat(self, energy: Energy) -> str | None:
        if self.is_validated(energy) or not self.population.covers(energy):
            return None
        count = self.machines.get(energy, 0)
        basis = (
            f"fitted on only {count} machine{'s' * (count > 1)}"
            if count
            else "estimated from other energies"
        )
        return (
            f"Not validated on a left-out machine: {energy} is {basis}, so its band is widened "
            f"{self._energy_widening(energy):g} times."
        )

    def to_folder(self) -> ModelFolder:
        weights: dict[str, NDArray[Any]] = _packed("all", self.population)
        for index, fold in enumerate(self.folds):
            weights |= _packed(f"fold{index}", fold.population)
            weights[f"fingerprints/{index}"] = fold.fingerprints
        for kind, spreads in self.spreads.items():
            for regime, spread in vars(spreads).items():
                prefix = f"spread/{kind}/{regime}"
                weights[f"{prefix}/band"] = spread.band.coefficients
                weights[f"{prefix}/covariance"] = spread.covariance
                weights[f"{prefix}/limits"] = np.array([spread.limits[name] for name in SCORES])
        machines = {str(energy): count for energy, count in sorted(self.machines.items())}
        settings = self.card.settings | {
            "machines": machines,
            "reach": dict(self.reach),
            "folds": len(self.folds),
        }
        return ModelFolder(replace(self.card, settings=settings), weights)

    @classmethod
    def from_folder(cls, folder: ModelFolder) -> "ScanModel":
        card, weights = folder.card, folder.weights
        if card.task != TASK:
            raise InputError(f"This is a model for '{card.task}', not for '{TASK}'.")

        def spread(prefix: str) -> Spread:
            return Spread(
                band=Band(weights[f"{prefix}/band"]),
                covariance=weights[f"{prefix}/covariance"],
                limits=dict(zip(SCORES, weights[f"{prefix}/limits"].tolist(), strict=True)),
            )

        return cls(
            card=card,
            population=_unpacked("all", weights),
            spreads={
                kind: Spreads(
                    alone=spread(f"spread/{kind}/alone"), among=spread(f"spread/{kind}/among")
                )
                for kind in KINDS
            },
            machines={Energy.parse(text): n for text, n in card.settings["machines"].items()},
            reach=card.settings["reach"],
            folds=[
                Fold(weights[f"fingerprints/{index}"], _unpacked(f"fold{index}", weights))
                for index in range(card.settings["folds"])
            ],
        )


def _packed(prefix: str, population: Population) -> dict[str, NDArray[Any]]:
    return {
        f"{prefix}/{part}/{energy}/{name}": values.astype(np.float32)
        for part, by_energy in (("typical", population.by_energy), ("modes", population.modes))
        for energy, coefficients in by_energy.items()
        for name, values in coefficients.items()
    }


def _unpacked(prefix: str, weights: Mapping[str, NDArray[Any]]) -> Population:
    parts: dict[str, dict[Energy, Any]] = {"typical": {}, "modes": {}}
    for key in sorted(weights):
        if key.startswith(f"{prefix}/"):
            _, part, energy, name = key.split("/")
            parts[part].setdefault(Energy.parse(energy), {})[name] = weights[key].astype(float)
    return Population(parts["typical"], parts["modes"])
