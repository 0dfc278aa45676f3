"""Which cases a model learns from, and which test it. One patient's cases stay together.

Each function takes the patient of every case, and gives places in that list.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rtqa.errors import InputError

SUBSETS = 10


@dataclass(frozen=True, kw_only=True)
class Split:
    training: tuple[int, ...]
    test: tuple[int, ...]
    training_pct: int  # of the patients, as intended


def hold_out(patients: Sequence[Hashable], *, test_pct: int, seed: int = 0) -> Split:
    """Any share above nothing holds out at least one patient."""
    people = _shuffled(patients, seed, needed=2 if test_pct else 1)
    count = min(max(round(len(people) * test_pct / 100), test_pct > 0), len(people) - 1)
    return _split(patients, people[count:], 100 - test_pct)


def k_fold(
    patients: Sequence[Hashable], *, folds: int = 10, repeats: int = 1, seed: int = 0
) -> list[Split]:
    """In each repeat, every patient is tested once."""
    if folds < 2 or repeats < 1:
        raise InputError("Cross-validation needs at least two folds and one repeat.")
    dealt = (_shuffled(patients, seed, repeat, needed=folds) for repeat in range(repeats))
    return [
        _cycled(patients, people, subsets=folds, first=first, taken=folds - 1)
        for people in dealt
        for first in range(folds)
    ]


def size_sweep(
    patients: Sequence[Hashable], *, cycles: int = SUBSETS, seed: int = 0
) -> list[Split]:
    """As Jensen et al. (2021): from 90:10 to 10:90, cycling through ten subsets at each ratio.

    With fewer than ten `cycles`, patients are not all trained on equally often.
    """
    if not 1 <= cycles <= SUBSETS:
        raise InputError(f"Each size can be trained 1 to {SUBSETS} times.")
    people = _shuffled(patients, seed, needed=SUBSETS)
    return [
        _cycled(patients, people, subsets=SUBSETS, first=cycle * SUBSETS // cycles, taken=taken)
        for taken in range(SUBSETS - 1, 0, -1)
        for cycle in range(cycles)
    ]


def _shuffled(patients: Sequence[Hashable], *seeds: int, needed: int) -> list[Hashable]:
    people = list(dict.fromkeys(patients))
    if len(people) < needed:
        raise InputError(f"This needs at least {needed} usable patients, not {len(people)}.")
    return [people[place] for place in np.random.default_rng(seeds).permutation(len(people))]


def _cycled(
    patients: Sequence[Hashable], people: list[Hashable], *, subsets: int, first: int, taken: int
) -> Split:
    learnt = (each for place, each in enumerate(people) if (place - first) % subsets < taken)
    return _split(patients, learnt, round(100 * taken / subsets))


def _split(patients: Sequence[Hashable], learnt: Iterable[Hashable], training_pct: int) -> Split:
    chosen = set(learnt)
    return Split(
        training=tuple(place for place, each in enumerate(patients) if each in chosen),
        test=tuple(place for place, each in enumerate(patients) if each not in chosen),
        training_pct=training_pct,
    )
