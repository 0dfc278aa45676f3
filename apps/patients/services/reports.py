"""Reports on a case. Their titles are shown in lists and file names, so they name no patient."""

from dataclasses import replace

from django.db import transaction

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.patients.models import EVALUATION, Case
from apps.patients.selectors import case_notices
from apps.registry.models import ModelVersion
from apps.reports.document import Document
from apps.reports.models import Report
from apps.reports.services import report_create


@transaction.atomic
def case_report_create(
    *,
    user: User,
    case: Case,
    kind: str,
    document: Document,
    of_anatomy: bool = False,
    model_version: ModelVersion | None = None,
) -> Report:
    """Adds the patient and the notices. The report is listed on the case, and deleted with it."""
    facts = {
        "Patient": patient_in_words(case),
        "Case": f"{case.label} (case {case.pk}, contents {case.contents[:12]})",
    }
    document = replace(
        document,
        notices=list(
            dict.fromkeys([*case_notices(case, of_anatomy=of_anatomy), *document.notices])
        ),
        facts={**facts, **document.facts, **facts},  # first, and never replaced
    )
    report = report_create(
        user=user, kind=kind, document=document, model_version=model_version, demo=case.demo
    )
    case.reports.add(report)
    return report


def patient_in_words(case: Case) -> str:
    patient = case.patient
    details = [patient.display_name, f"ID {patient.identifier or 'not given'}"]
    return ", ".join(details + [f"born {patient.born}"] * bool(patient.born))


def evaluation_report_create(*, user: User, case: Case) -> Report:
    from apps.patients.report import evaluation_document

    require_role(user, Role.PLANNER)
    document = evaluation_document(case)
    return case_report_create(user=user, case=case, kind=EVALUATION, document=document)
