"""What the user says of a case's dose, and the job that then computes its DVHs."""

from django.db import transaction

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.jobs.models import Job
from apps.jobs.services import job_start
from apps.patients.models import Case
from apps.patients.services.locking import lock_cases
from apps.patients.tasks import analyse_case
from rtqa.errors import InputError

PRESCRIPTION_LIMITS_GY = (0.01, 500.0)


@transaction.atomic
def analysis_start(*, user: User, case: Case) -> Job:
    case.job = job_start(kind=analyse_case, user=user, title=f"Analyse {case}", case_id=case.pk)
    case.save(update_fields=["job"])
    return case.job


@transaction.atomic
def prescription_set(*, user: User, case: Case, prescription_gy: float | None) -> Case:
    """For the whole course. None goes back to what the plan states."""
    low, high = PRESCRIPTION_LIMITS_GY
    if prescription_gy is not None and not low <= prescription_gy <= high:
        raise InputError(f"The prescription must be from {low:g} to {high:g} Gy. Give it in Gy.")
    return _changed(user, case, given_prescription_gy=prescription_gy and float(prescription_gy))


@transaction.atomic
def one_fraction_set(*, user: User, case: Case, holds_one_fraction: bool) -> Case:
    """The user's word that the dose holds one fraction, whatever its label says."""
    from apps.patients.storage import load

    if holds_one_fraction and not (case.has("dose") and load(case).case.basis.fractions):
        raise InputError("The case needs a dose, and a plan with one number of fractions.")
    return _changed(user, case, holds_one_fraction=holds_one_fraction)


def _changed(user: User, case: Case, **changes: object) -> Case:
    require_role(user, Role.PLANNER)
    lock_cases()
    Case.objects.filter(pk=case.pk).update(**changes)
    case.refresh_from_db()
    record(user=user, action="case.changed", subject=case, **changes)
    if not case.is_analysed:
        analysis_start(user=user, case=case)
    return case
