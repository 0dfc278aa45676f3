"""Sets each scan against the typical beam and against the machine's other, trustworthy, scans."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rtqa.arrays import Floats, Mask
from rtqa.scans.checks.misfit import Misfit, Spread
from rtqa.scans.prediction.beam import OwnScans
from rtqa.scans.prediction.population import Population
from rtqa.scans.prediction.samples import Sample
from rtqa.scans.prediction.setups import Setup

_TOO_CLOSE_TO_CALL = 2.0  # in log likelihood
_MOST_COMPANY = 30  # enough for a median


@dataclass(frozen=True, kw_only=True)
class Spreads:
    alone: Spread  # about the typical beam
    among: Spread  # about what the machine's other fields predict


@dataclass(frozen=True, kw_only=True, eq=False)
class Standing:
    """One scan's place in its set."""

    alone: Misfit  # against the typical beam, as corrected by any approved scans
    among: Misfit | None  # against the trusted scans of other fields, if there are any
    company: list[Misfit]  # the `alone` of those scans
    rival: Sample | None = None  # a blamed scan that could as well be the right one


class Peers:
    """How far each scan may vouch for another. No scan of the same field may."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        scans = [sample.curve.scan for sample in samples]
        self._fields = _numbered([scan.field_mm for scan in scans])
        self._points = _numbered([scan.checksum for scan in scans])
        self._detectors = _numbered([scan.detector for scan in scans])
        self._machines = _numbered([scan.machine for scan in scans])
        self._days = np.array(
            [s.measured_on.toordinal() if s.measured_on else np.nan for s in scans]
        )

    def of(self, index: int) -> Floats:
        machine, days = self._machines[index], np.abs(self._days - self._days[index])
        allowed = (self._fields != self._fields[index]) & (self._points != self._points[index])
        allowed &= (self._machines == machine) | (self._machines * machine == 0)
        # Each day has its own tank set-up, and each detector its own response.
        same_time = np.where(days >= 30, 0.05, np.where(days > 0, 0.3, 1.0))
        return allowed * same_time * np.where(self._detectors == self._detectors[index], 1.0, 0.1)


def _numbered(values: Sequence[Hashable]) -> NDArray[np.int64]:
    """Equal values get equal numbers, and None gets 0."""
    numbers: dict[Hashable, int] = {None: 0}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.int64)


def standings(
    samples: Sequence[Sample],
    *,
    sound: Mask,
    approved: Sequence[Sample],
    population: Population,
    spreads: Spreads,
    widening: Callable[[Setup], float],
    warn: float,
) -> list[Standing]:
    """For scans of one kind and energy. Only those marked `sound` may vouch for others."""
    own = OwnScans([*samples, *approved], population)
    checksums = np.array([each.curve.scan.checksum for each in approved], dtype=str)
    peers = Peers(samples)

    def misfit(index: int, weights: Floats, spread: Spread) -> Misfit:
        sample = samples[index]
        earlier = 0.3 * (checksums != sample.curve.scan.checksum)
        beam = own.expect(sample.setup, np.concatenate([weights, earlier]))
        return Misfit(
            sample=sample,
            beam=beam,
            population=population,
            spread=spread,
            widening=widening(sample.setup),
        )

    def among_trusted(index: int) -> Misfit | None:
        weights = peers.of(index) * trusted
        found = misfit(index, weights, spreads.among) if weights.any() else None
        return None if found is None or found.beam.is_typical else found

    def disagrees(found: Misfit | None) -> bool:
        return found is not None and max(found.excess.values()) > warn

    everyone = range(len(samples))
    alone = [misfit(index, np.zeros(len(samples)), spreads.alone) for index in everyone]
    trusted = sound.copy()
    among = [among_trusted(index) for index in everyone]
    # A faulty scan spoils its neighbours' predictions too, so set the worst aside and look again.
    while doubted := [index for index in everyone if trusted[index] and disagrees(among[index])]:
        doubted.sort(key=lambda index: -_guilt(alone[index], among[index]))
        count = max(1, len(doubted) // 4)
        trusted[doubted[:count]] = False
        for index in doubted[count:]:
            among[index] = among_trusted(index)
    blamed = np.flatnonzero(sound & ~trusted).tolist()
    if blamed:
        among = [among_trusted(index) for index in everyone]
    rivals = {}
    for index in blamed:
        against = np.flatnonzero(peers.of(index) * trusted).tolist()
        duel = len(against) == 1 and disagrees(among[index])
        if duel and _guilt(alone[index]) - _guilt(alone[against[0]]) < _TOO_CLOSE_TO_CALL:
            rivals[against[0]] = samples[index]

    def company(index: int) -> list[Misfit]:
        close = np.flatnonzero(peers.of(index) * trusted > 0.2)
        return [alone[peer] for peer in close[:: close.size // _MOST_COMPANY + 1]]

    return [
        Standing(
            alone=alone[index],
            among=among[index],
            company=company(index),
            rival=rivals.get(index),
        )
        for index in everyone
    ]


def _guilt(*misfits: Misfit | None) -> float:
    """Grows with every kind of misfit, on the scale of a log likelihood."""
    return sum(
        each.surprise + 3 * sum(max(v, 0) ** 2 for k, v in each.excess.items() if k != "odds")
        for each in misfits
        if each
    )
