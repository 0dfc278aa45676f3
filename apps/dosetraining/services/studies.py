"""Starting a training or a validation."""

from collections.abc import Hashable, Sequence
from typing import Any

from django.db import transaction

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.dosetraining import storage, tasks
from apps.dosetraining.effort import STEPS, Effort, Length, effort_of
from apps.dosetraining.models import Cohort, DoseMethod, Study, StudyKind
from apps.dosetraining.survey import Survey
from apps.jobs.services import job_start
from rtqa.errors import InputError
from rtqa.networks.dose.splits import Split, hold_out, k_fold, size_sweep


def study_draft(
    *, cohort: Cohort, length: str = Length.STANDARD, steps: int | None = None, **settings: Any
) -> tuple[Study, Effort]:
    """A study that could start, not saved. `steps` overrules `length`."""
    study = Study(cohort=cohort, **settings)
    study.steps = steps or STEPS[DoseMethod(study.method)][Length(length)]
    study.full_clean()
    patients: Sequence[Hashable]
    if cohort.generated:
        if cohort.job and cohort.job.is_active:
            raise InputError("The cohort's patients are still being planned. Wait, or cancel that.")
        patients = storage.planned_seeds(cohort)
    else:
        survey = Survey(cohort)
        survey.treatment()  # refuses a cohort that lacks something
        patients = [row.patient for row in survey.usable]
    splits_of(study, patients)
    return study, effort_of(study, cases=len(patients))


@transaction.atomic
def study_start(*, user: User, cohort: Cohort, **settings: Any) -> Study:
    require_role(user, Role.PHYSICIST)
    study, _ = study_draft(cohort=cohort, **settings)
    study.save()
    title = f"{study}: a {cohort.site} dose model"
    study.job = job_start(kind=tasks.study, user=user, title=title, study_id=study.pk)
    study.save(update_fields=["job"])
    return study


def splits_of(study: Study, patients: Sequence[Hashable]) -> list[Split]:
    if study.kind == StudyKind.CROSS_VALIDATION:
        return k_fold(patients, folds=study.folds, repeats=study.repeats, seed=study.seed)
    if study.kind == StudyKind.SIZE_SWEEP:
        return size_sweep(patients, cycles=study.cycles, seed=study.seed)
    return [hold_out(patients, test_pct=study.held_out_pct, seed=study.seed)]
