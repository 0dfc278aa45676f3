"""How long a study will take, before it starts."""

from dataclasses import dataclass

from django.db import models

from apps.dosetraining.models import Cohort, DoseMethod, PaperSize, Study, StudyKind
from rtqa.networks.dose.splits import SUBSETS

MOST_TRAINING_SCORED = 20  # cases, in each training of a validation
EVALUATIONS, MOST_WATCHED = 3, 5  # times and held-out cases, for the curve while a model trains
PAPER_SIZES = {
    PaperSize.COMPACT: {"pixels": 64, "blocks": 3, "units": 24},
    PaperSize.PUBLISHED: {},
}
# On one core, until this site has timed its own.
_STEP_S = {DoseMethod.DEFAULT: 0.4, PaperSize.COMPACT: 1.5, PaperSize.PUBLISHED: 60.0}
_READING_S, _SCORING_STEPS = 3.0, 4
_FIRST_PLAN_S, _FURTHER_PLAN_S = 25.0, 8.0


class Length(models.TextChoices):
    QUICK = "quick", "Quick, for a first look"
    STANDARD = "standard", "Standard"


STEPS = {
    DoseMethod.DEFAULT: {Length.QUICK: 500, Length.STANDARD: 5000},
    DoseMethod.PAPER: {Length.QUICK: 200, Length.STANDARD: 2000},
}


@dataclass(frozen=True, kw_only=True)
class Effort:
    trainings: int
    steps: int  # of each
    seconds: float
    timed_here: bool

    @property
    def duration(self) -> str:
        return roughly(self.seconds)


def effort_of(study: Study, *, cases: int) -> Effort:
    """The study need not be saved."""
    trainings = {
        StudyKind.TRAINING: 1,
        StudyKind.CROSS_VALIDATION: study.folds * study.repeats,
        StudyKind.SIZE_SWEEP: (SUBSETS - 1) * study.cycles,
    }[StudyKind(study.kind)]
    held = cases * study.held_out_pct / 100
    tested = {
        StudyKind.TRAINING: 2 * held + (EVALUATIONS + 1) * min(held, MOST_WATCHED),
        StudyKind.CROSS_VALIDATION: cases / study.folds + min(cases, MOST_TRAINING_SCORED),
        StudyKind.SIZE_SWEEP: cases / 2 + min(cases / 2, MOST_TRAINING_SCORED),
    }[StudyKind(study.kind)]
    timed_s = _timed_step_s(study)
    steps = study.steps + tested * _SCORING_STEPS
    seconds = cases * _READING_S + trainings * steps * (timed_s or _usual_step_s(study))
    return Effort(trainings=trainings, steps=study.steps, seconds=seconds, timed_here=bool(timed_s))


def steps_between_reports(study: Study) -> int:
    """A report draws the loss, saves a checkpoint, and is where a cancelled job stops."""
    every = round(5 / (_timed_step_s(study) or _usual_step_s(study)))
    return max(min(every, study.steps // 10), 1)


def planning_s(cohort: Cohort, patients: int) -> float:
    return patients * (_FIRST_PLAN_S + (cohort.plans - 1) * _FURTHER_PLAN_S)


def roughly(seconds: float) -> str:
    for unit, unit_s in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * unit_s:
            return f"about {float(f'{seconds / unit_s:.2g}'):,.0f} {unit}"
    return "about a minute"


def _usual_step_s(study: Study) -> float:
    return _STEP_S[PaperSize(study.paper_size) if study.is_paper else DoseMethod.DEFAULT]


def _timed_step_s(study: Study) -> float | None:
    """Of the latest like study, and of the same cohort if there is one."""
    alike = Study.objects.filter(method=study.method, seconds_per_step__isnull=False)
    alike = alike.filter(paper_size=study.paper_size) if study.is_paper else alike
    latest = alike.filter(cohort=study.cohort).first() or alike.first()
    return latest.seconds_per_step if latest else None
