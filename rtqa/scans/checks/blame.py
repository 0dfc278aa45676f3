"""Sets each scan against the typical beam and against the machine's other, trustworthy, scans."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rtqa.arrays import Floats, Mask
from rtqa.scans.checks.misfit import Misfit, Spread
from rtqa.scans.prediction.beam import OwnScans
from rtqa.scans.prediction.population import Population
from rtqa.scans.prediction.samples import Sample
from rtqa.scans.prediction.setups import Setup
from rtqa.scans.scan import Scan

_TOO_CLOSE_TO_CALL = 2.0  # in log likelihood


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


def peer_weights(samples: Sequence[Sample], of: int) -> Floats:
    """How far each scan may vouch for one of them. No scan of the same field may."""
    one = samples[of]
    return np.array(
        [
            0.0
            if each.setup.field_mm == one.setup.field_mm
            or each.curve.scan.checksum == one.curve.scan.checksum
            else _affinity(each.curve.scan, one.curve.scan)
            for each in samples
        ]
    )


def _affinity(a: Scan, b: Scan) -> float:
    if a.machine and b.machine and a.machine != b.machine:
        return 0.0
    days = abs((a.measured_on - b.measured_on).days) if a.measured_on and b.measured_on else 0
    # Each day has its own tank set-up, and each detector its own response.
    return (1.0 if days == 0 else 0.3 if days < 30 else 0.05) * (
        1.0 if a.detector == b.detector else 0.1
    )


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
    peers = [peer_weights(samples, index) for index in range(len(samples))]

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
        weights = peers[index] * trusted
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
        against = np.flatnonzero(peers[index] * trusted).tolist()
        duel = len(against) == 1 and disagrees(among[index])
        if duel and _guilt(alone[index]) - _guilt(alone[against[0]]) < _TOO_CLOSE_TO_CALL:
            rivals[against[0]] = samples[index]
    return [
        Standing(
            alone=alone[index],
            among=among[index],
            company=[alone[peer] for peer in np.flatnonzero(peers[index] * trusted > 0.2)],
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
