"""Deleting cases with their files, arrays and reports."""

from collections.abc import Sequence

from django.db import connection, transaction
from django.db.models import Q

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.patients import storage
from apps.patients.models import Case, CaseLink, Original, Patient, Upload
from apps.patients.related import related_files
from apps.patients.services.locking import lock_cases
from apps.reports.models import Report
from apps.reports.services import reports_delete
from rtqa.errors import InputError


@transaction.atomic
def case_delete(*, user: User, case: Case) -> None:
    """A CT or structure set that another case also uses is kept."""
    require_role(user, Role.PHYSICIST)
    lock_cases()
    record(user=user, action="case.deleted", subject=case)
    _delete_and_regroup(user, list(Case.objects.filter(pk=case.pk)))


@transaction.atomic
def patient_delete(*, user: User, patient: Patient) -> None:
    require_role(user, Role.PHYSICIST)
    lock_cases()
    cases = list(patient.cases.all())
    theirs = Original.objects.filter(cases__in=cases, identifier=patient.identifier)
    if borrower := Case.objects.filter(files__in=theirs).exclude(patient=patient).first():
        raise InputError(
            f"{borrower} is another patient's, and is linked to this one's files. "
            "Remove that link, or delete that case, first."
        )
    record(user=user, action="patient.deleted", subject=patient, cases=len(cases))
    _delete_and_regroup(user, cases)


def cases_delete(cases: Sequence[Case]) -> None:
    """In a transaction."""
    from apps.patients.services.regrouping import leftovers_delete

    held = Original.objects.filter(cases__in=cases)
    kept = Original.objects.filter(cases__in=Case.objects.exclude(pk__in=[c.pk for c in cases]))
    files = dict(held.exclude(pk__in=kept).values_list("pk", "file"))
    doomed = Original.objects.filter(pk__in=files)
    uids = doomed.values("link_uid")
    CaseLink.objects.filter(Q(source_uid__in=uids) | Q(target_uid__in=uids)).delete()
    reports_delete(Report.objects.filter(cases__in=cases))
    Upload.objects.filter(cases__in=cases).delete()
    Case.objects.filter(pk__in=[case.pk for case in cases]).delete()
    doomed.delete()
    storage.delete_on_commit(files.values())
    leftovers_delete(
        patient_ids=[case.patient_id for case in cases],
        ct_keys=[case.outline["ct_key"] for case in cases],
    )


def _delete_and_regroup(user: User, cases: Sequence[Case]) -> None:
    from apps.patients.services.regrouping import regroup

    related = list(related_files(Original.objects.filter(cases__in=cases)))
    if connection.vendor == "sqlite":  # it would keep the rows in free pages and in its log
        _pragma("secure_delete=ON")
        transaction.on_commit(lambda: _pragma("wal_checkpoint(TRUNCATE)"), robust=True)
    cases_delete(cases)
    regroup(user=user, around=related)


def _pragma(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA {statement}")
