"""Training either dose model on a cohort, and writing its card."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import PlannedPatient, Treatment
from rtqa.networks.dose.arc_network import ArcNetwork
from rtqa.networks.dose.basis import Sizes
from rtqa.networks.dose.beam_network import BeamNetwork
from rtqa.networks.dose.case_scores import (
    CaseScores,
    case_scores,
    mean_scores,
    one_each,
    structure_errors,
)
from rtqa.networks.dose.lessons import Lesson, dose_loss, draw
from rtqa.networks.dose.model import METHODS, DoseModel, Network
from rtqa.networks.dose.paper import (
    Initialisation,
    PaperLesson,
    PaperNetwork,
    PaperSizes,
    diagonal_batch,
    rmse_loss,
)
from rtqa.networks.dose.ranges import range_of
from rtqa.networks.dose.scope import TASK_PREFIX
from rtqa.networks.dose.scores import accuracy_row
from rtqa.networks.training import Report, Schedule, Trained, train
from rtqa.store.folders import ModelCard

PAPER_SCHEDULE = Schedule(steps=2000)
_FALL_OFF = Schedule(steps=200, learning_rate=0.05, falling_share=0.5)


@dataclass(frozen=True, kw_only=True, eq=False)
class Training:
    site: str  # such as "head-and-neck"
    trained_on: str
    treatment: Treatment
    schedule: Schedule
    device: torch.device
    held_out: Sequence[PlannedPatient] = ()
    progress: Callable[[Report], None] | None = None
    checkpoint: Path | None = None
    synthetic: bool = False
    planned_with: Mapping[str, Any] | None = None  # of plans that rtqa's optimiser made

    @property
    def normalised(self) -> bool:
        """The optimiser's plans are scaled to their D95, and so are predictions of them."""
        return bool(self.planned_with)


def default_schedule(steps: int) -> Schedule:
    return Schedule(
        steps=steps,
        optimiser="muon",
        learning_rate=3e-3,
        weight_decay=0.1,
        rising_steps=min(steps // 10, 50),
        falling_share=0.6,
        largest_gradient=1.0,
        averaged_steps=200,
        evaluate_every=20,
    )


def train_default(lessons: Sequence[Lesson], training: Training, sizes: Sizes) -> DoseModel:
    _require_fitting(lessons, training.treatment)
    kind = ArcNetwork if training.treatment.is_arcs else BeamNetwork
    build = partial(kind, training.treatment, sizes)
    trained = _train(build, partial(draw, lessons, training.treatment), dose_loss, training)
    return _model(trained, lessons, training)


def train_paper(lessons: Sequence[PaperLesson], training: Training, sizes: PaperSizes) -> DoseModel:
    """The initialisation is fitted first, and is then fixed."""
    _require_fitting(lessons, training.treatment)
    slices = sizes.batch or round(np.median([each.doses.shape[1] for each in lessons]))

    def batch(step: int, random: np.random.Generator) -> Any:
        return diagonal_batch(lessons, slices, random)

    fall_off = train(
        Initialisation, batch=batch, loss=rmse_loss, schedule=_FALL_OFF, device=training.device
    )

    def build() -> PaperNetwork:
        network = PaperNetwork(training.treatment, sizes)
        network.initialisation = fall_off.network
        return network

    if not sizes.blocks:
        return _model(Trained(build(), fall_off.history), lessons, training)
    return _model(_train(build, batch, rmse_loss, training), lessons, training)


def with_accuracy(
    model: DoseModel, scored: Sequence[CaseScores], patients: Sequence[Hashable]
) -> DoseModel:
    """With these held-out results on its card. `patients` says whose each one is."""
    each_once = one_each(scored, patients).values()
    accuracy = [accuracy_row("Held out", len(each_once), mean_scores(scored))] if scored else []
    settings = {**model.card.settings, "dvh_errors": structure_errors(each_once)}
    return replace(model, card=replace(model.card, accuracy=accuracy, settings=settings))


def _held_out_scores(network: Network, training: Training) -> list[CaseScores]:
    return [case_scores(network, p, normalised=training.normalised) for p in training.held_out]


def _train(build: Callable, batch: Callable, loss: Callable, training: Training) -> Trained:
    return train(
        build,
        batch=batch,
        loss=loss,
        schedule=training.schedule,
        device=training.device,
        evaluate=lambda network: mean_scores(_held_out_scores(network, training)),
        progress=training.progress,
        checkpoint=training.checkpoint,
    )


def _require_fitting(lessons: Sequence[Lesson | PaperLesson], treatment: Treatment) -> None:
    if not lessons:
        raise InputError("There is no patient to learn from.")
    if any(each.priorities.shape[1] != len(treatment.priorities) for each in lessons):
        names = ", ".join(treatment.priorities) or "none"
        raise InputError(f"Every plan must state the treatment's priorities: {names}.")


def _model(
    trained: Trained, lessons: Sequence[Lesson | PaperLesson], training: Training
) -> DoseModel:
    card = ModelCard(
        task=TASK_PREFIX + training.site,
        method=METHODS[type(trained.network)],
        trained_on=training.trained_on,
        input_range=range_of([each.measures for each in lessons]),
        settings={
            "treatment": asdict(training.treatment),
            "sizes": asdict(trained.network.sizes),
            "schedule": asdict(training.schedule),
            "synthetic": training.synthetic,
            "planned_with": training.planned_with,
            "priority_range": _priority_range(lessons, training.treatment),
        },
    )
    scored = _held_out_scores(trained.network, training)
    return with_accuracy(DoseModel(card, trained.network), scored, range(len(scored)))


def _priority_range(
    lessons: Sequence[Lesson | PaperLesson], treatment: Treatment
) -> dict[str, list[float]]:
    """Of each one's ratio to the first."""
    sets = np.concatenate([each.priorities for each in lessons])
    ratios = (sets / sets[:, :1]).T
    named = zip(treatment.priorities, ratios, strict=True)
    return {name: [float(each.min()), float(each.max())] for name, each in named}
