"""Trains a model on each of many splits of a cohort, and scores it on both sides of each.

splits = k_fold(patient_of_each_case, folds=10, repeats=50)  # or size_sweep(...)
folds = list(validate(Lazy(paths, read), splits, training, Sizes(), folder=scratch))
rows = summary(folds)
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from rtqa.networks.dose.anatomy import PlannedPatient, Treatment
from rtqa.networks.dose.basis import Sizes
from rtqa.networks.dose.case_scores import CaseScores, case_scores
from rtqa.networks.dose.fitting import Training, train_default, train_paper
from rtqa.networks.dose.lessons import Lesson
from rtqa.networks.dose.model import DoseModel
from rtqa.networks.dose.paper import PaperLesson, PaperSizes
from rtqa.networks.dose.splits import Split
from rtqa.networks.dose.stored import on_disk
from rtqa.store.files import written_whole

AnySizes = Sizes | PaperSizes  # which also says which of the two models is meant


@dataclass(frozen=True, kw_only=True)
class Fold:
    """Scores are by the case's place in the cohort."""

    split: Split
    training: dict[int, CaseScores]
    test: dict[int, CaseScores]


def lessons_of(
    cases: Iterable[PlannedPatient], treatment: Treatment, sizes: AnySizes, folder: Path
) -> list[Any]:
    """Kept on `folder`'s disk, so that one patient at a time is in memory."""
    if isinstance(sizes, PaperSizes):
        return on_disk((PaperLesson.of(each, treatment, sizes) for each in cases), folder)
    return on_disk((Lesson.of(each, treatment) for each in cases), folder)


def train_either(lessons: Sequence[Any], training: Training, sizes: AnySizes) -> DoseModel:
    if isinstance(sizes, PaperSizes):
        return train_paper(lessons, training, sizes)
    return train_default(lessons, training, sizes)


def validate(
    cases: Sequence[PlannedPatient],
    splits: Sequence[Split],
    training: Training,
    sizes: AnySizes,
    *,
    folder: Path,
    most_training_scored: int | None = None,
) -> Iterator[Fold]:
    """Yields each fold as it ends. `folder`, one for each cohort, keeps what it resumes from.

    `training` is the pattern for all: each has the next seed, and none sees its test cases.
    `most_training_scored` saves time by scoring only a seeded sample of the training cases.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lessons = cache(lambda: lessons_of(cases, training.treatment, sizes, folder))
    for number, split in enumerate(splits):
        seed = training.schedule.seed + number
        sample = np.random.default_rng(seed).permutation(split.training)[:most_training_scored]
        schedule = replace(training.schedule, seed=seed)
        learning = replace(schedule, report_every=1, evaluate_every=1)  # these change no weight
        recipe = (split, training.treatment, sizes, learning, len(sample))
        path = folder / f"fold-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:20]}.json"
        if not path.exists():
            checkpoint = path.with_suffix(".safetensors")
            own = replace(training, schedule=schedule, held_out=(), checkpoint=checkpoint)
            network = train_either([lessons()[i] for i in split.training], own, sizes).network
            score = partial(case_scores, network, normalised=training.normalised)
            sides = [
                {place: asdict(score(cases[place])) for place in side}
                for side in (sorted(sample.tolist()), split.test)
            ]
            with written_whole(path) as file:
                file.write(json.dumps(sides).encode())
            checkpoint.unlink(missing_ok=True)
        learnt, tested = (
            {int(place): CaseScores(**each) for place, each in side.items()}
            for side in json.loads(path.read_bytes())
        )
        yield Fold(split=split, training=learnt, test=tested)


def summary(folds: Iterable[Fold]) -> list[dict[str, Any]]:
    """For each training share, side and measure: its spread over all cases of all those folds."""
    found: dict[tuple[int, str, str], list[float]] = {}
    for fold in folds:
        for side, cases in (("training", fold.training), ("test", fold.test)):
            for each in cases.values():
                for measure, value in each.scores.items():
                    found.setdefault((fold.split.training_pct, side, measure), []).append(value)
    quartiles = ("least", "lower_quartile", "median", "upper_quartile", "most")
    return [
        {
            **dict(zip(("training_pct", "side", "measure"), key, strict=True)),
            "count": len(values),
            "mean": float(np.mean(values)),
            "sd": float(np.std(values, ddof=1)) if len(values) > 1 else None,
            **dict(zip(quartiles, np.percentile(values, range(0, 101, 25)).tolist(), strict=True)),
        }
        for key, values in found.items()
    ]
