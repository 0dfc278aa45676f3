"""Making a cohort, and saying what its structures are."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db import transaction

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record, update_and_record
from apps.common.text import storable
from apps.dosetraining import storage, tasks
from apps.dosetraining.candidates import of_its_kind
from apps.dosetraining.facts import NOT_ANALYSED, facts_of
from apps.dosetraining.mapping import OUTER
from apps.dosetraining.models import MOST_CASES, Cohort, Member
from apps.dosetraining.roles import require_doses, require_sound_roles
from apps.jobs.models import ACTIVE
from apps.jobs.services import job_start
from apps.patients.services.analyses import analysis_start
from apps.patients.services.locking import lock_cases
from rtqa.analysis.roles import alias_key
from rtqa.errors import InputError

FIXED_AT_FIRST = ("source", "patients", "plans", "first_seed")


@transaction.atomic
def cohort_create(*, user: User, **settings: Any) -> Cohort:
    """A generated cohort starts planning its patients."""
    require_role(user, Role.PHYSICIST)
    cohort = Cohort(created_by=user, **settings)
    cohort.full_clean()
    require_sound_roles(cohort)
    if cohort.generated and (cohort.roles or cohort.gantry_deg):
        raise InputError("A generated cohort has the optimiser's roles and arcs. Give none.")
    cohort.save()
    record(user=user, action="cohort.created", subject=cohort, source=cohort.source)
    if cohort.generated:
        title = f"Plan the synthetic patients of {cohort}"
        cohort.job = job_start(kind=tasks.generate, user=user, title=title, cohort_id=cohort.pk)
        cohort.save(update_fields=["job"])
    return cohort


@transaction.atomic
def cohort_change(*, user: User, cohort: Cohort, **changes: Any) -> Cohort:
    require_role(user, Role.PHYSICIST)
    if any(changes[name] != getattr(cohort, name) for name in FIXED_AT_FIRST if name in changes):
        raise InputError("A cohort's kind of patients cannot change. Make another cohort.")
    if changes.keys() - {"name", "site", *FIXED_AT_FIRST}:
        _require_of_cases(cohort)
    cohort = update_and_record(user=user, action="cohort.changed", subject=cohort, changes=changes)
    require_sound_roles(cohort)
    kept = ("", OUTER, *cohort.roles)
    cohort.names = {key: role for key, role in cohort.names.items() if role in kept}
    cohort.save(update_fields=["names"])
    return cohort


@transaction.atomic
def cohort_delete(*, user: User, cohort: Cohort) -> None:
    """Its cases, models and reports stay."""
    require_role(user, Role.PHYSICIST)
    if (cohort.job and cohort.job.is_active) or cohort.studies.filter(job__state__in=ACTIVE):
        raise InputError("A job is working on this cohort. Cancel it first.")
    record(user=user, action="cohort.deleted", subject=cohort)
    storage.delete_on_commit(storage.cohort_folder(cohort))
    cohort.studies.filter(report=None).delete()
    cohort.delete()


@transaction.atomic
def cases_add(*, user: User, cohort: Cohort, case_ids: Collection[int]) -> int:
    """Returns how many were new."""
    require_role(user, Role.PHYSICIST)
    _require_of_cases(cohort)
    lock_cases()
    fitting = set(of_its_kind(cohort).filter(pk__in=case_ids).values_list("pk", flat=True))
    if others := set(case_ids) - fitting:
        kind = "a real patient's" if cohort.synthetic else "a demo or synthetic patient's"
        raise InputError(f"Case {min(others)} cannot join: it is {kind}, or does not exist.")
    held = set(cohort.members.values_list("case", flat=True))
    if len(held | fitting) > MOST_CASES:
        raise InputError(f"A cohort holds up to {MOST_CASES:,} cases. Narrow the filters.")
    new = Member.objects.bulk_create(Member(cohort=cohort, case_id=pk) for pk in fitting - held)
    record(user=user, action="cohort.cases_added", subject=cohort, cases=len(new))
    return len(new)


@transaction.atomic
def cases_remove(*, user: User, cohort: Cohort, case_ids: Collection[int]) -> int:
    require_role(user, Role.PHYSICIST)
    removed, _ = cohort.members.filter(case__in=case_ids).delete()
    record(user=user, action="cohort.cases_removed", subject=cohort, cases=removed)
    return removed


@transaction.atomic
def cases_analyse(*, user: User, cohort: Cohort) -> int:
    """Start the analyses that are lacking, as all are after an upgrade."""
    require_role(user, Role.PHYSICIST)
    lock_cases()
    idle = cohort.members.exclude(case__job__state__in=ACTIVE).select_related("case")
    cases = [each.case for each in idle if NOT_ANALYSED in facts_of(each.case).problems]
    for case in cases:
        analysis_start(user=user, case=case)
    return len(cases)


@transaction.atomic
def names_map(*, user: User, cohort: Cohort, names: Mapping[str, str | None]) -> Cohort:
    """For each structure name, in every case: its role, "" if it is not used, None to unsay it."""
    require_role(user, Role.PHYSICIST)
    _require_of_cases(cohort)
    cohort = Cohort.objects.select_for_update().get(pk=cohort.pk)
    _require_roles(filter(None, names.values()), [*cohort.roles, OUTER])
    said = cohort.names | {alias_key(storable(name)): role for name, role in names.items()}
    cohort.names = {key: role for key, role in said.items() if role is not None}
    cohort.save(update_fields=["names"])
    record(user=user, action="cohort.names_mapped", subject=cohort, names=len(cohort.names))
    return cohort


@transaction.atomic
def member_set(
    *,
    user: User,
    member: Member,
    structures: Mapping[str, str],
    prescriptions_gy: Mapping[str, float],
) -> Member:
    """Replaces what is said of this case alone: names by role ("" for none), and targets' doses."""
    require_role(user, Role.PHYSICIST)
    _require_roles(structures, [*member.cohort.roles, OUTER])
    _require_roles(prescriptions_gy, member.cohort.prescriptions_gy)
    require_doses(prescriptions_gy.values())
    drawn = [each.name for each in facts_of(member.case).structures]
    named = list(filter(None, structures.values()))
    if unknown := [name for name in named if drawn.count(name) != 1]:
        raise InputError(f"“{unknown[0]}” must name exactly one contoured structure of the case.")
    if len(set(named)) < len(named):
        raise InputError("One structure is given two roles. Name another for each.")
    member.structures, member.prescriptions_gy = dict(structures), dict(prescriptions_gy)
    member.read_as = ""  # so that a worker tries it again
    member.save(update_fields=["structures", "prescriptions_gy", "read_as"])
    record(user=user, action="cohort.case_mapped", subject=member.cohort, case=member.case_id)
    return member


def _require_roles(given: Iterable[str], known: Collection[str]) -> None:
    if unknown := [role for role in given if role not in known]:
        raise InputError(f"“{unknown[0]}” is not one of these roles: {', '.join(known) or 'none'}.")


def _require_of_cases(cohort: Cohort) -> None:
    if cohort.generated:
        raise InputError("A generated cohort has its own patients, roles and arcs.")
