"""The user's word that two objects belong together."""

from django.db import transaction

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.patients.models import Case, CaseLink, Original
from apps.patients.related import related_files
from apps.patients.services.locking import lock_cases
from rtqa.errors import InputError


@transaction.atomic
def link_create(
    *,
    user: User,
    source_uid: str,
    target_uid: str,
    across_patients: bool = False,
    across_frames: bool = False,
) -> CaseLink:
    """Crossing patients and crossing frames of reference each need their own confirmation."""
    from apps.patients.services.regrouping import regroup
    from rtqa.dicom.cases import Link, check_link
    from rtqa.dicom.headers import Header

    require_role(user, Role.PLANNER)
    lock_cases()
    ends = list(Original.objects.filter(link_uid__in=[source_uid, target_uid]))
    if len({end.demo for end in ends}) > 1:
        raise InputError("The demo's synthetic data cannot be linked to a patient's.")
    related = list(related_files(ends))  # with whatever an overruled link pointed at
    headers = [Header.from_json(file.header) for file in related]
    found = check_link(headers, Link(source_uid, target_uid, across_patients, across_frames))
    alike = Original.objects.filter(kind=found.target.kind).values("link_uid")
    CaseLink.objects.filter(source_uid=source_uid, target_uid__in=alike).delete()
    link = CaseLink.objects.create(**vars(found.link), created_by=user)
    regroup(user=user, around=related)
    _record(user, "case.linked", link)
    return link


@transaction.atomic
def link_delete(*, user: User, link: CaseLink) -> None:
    from apps.patients.services.regrouping import regroup

    require_role(user, Role.PLANNER)
    lock_cases()
    _record(user, "case.unlinked", link)
    ends = Original.objects.filter(link_uid__in=[link.source_uid, link.target_uid])
    link.delete()
    regroup(user=user, around=ends)


def case_holding(link: CaseLink) -> Case | None:
    return Case.objects.filter(files__uid=link.source_uid).first()


def _record(user: User, action: str, link: CaseLink) -> None:
    record(
        user=user,
        action=action,
        subject=case_holding(link),
        link=link.pk,
        across_patients=link.across_patients,
        across_frames=link.across_frames,
    )
