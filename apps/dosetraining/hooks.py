from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.http import HttpRequest
from django.template.loader import render_to_string

from apps.common.extensions import Link, navigation, report_panel
from apps.dosetraining import storage
from apps.dosetraining.models import Member, Study
from apps.registry.services import active_version_or_none
from apps.reports.models import Report

navigation.add(Link(label="Training", url_name="dosetraining:cohorts", order=65))


@report_panel
def its_study(request: HttpRequest, report: Report) -> str:
    study = Study.objects.filter(report=report).first()
    if study is None:
        return ""
    active = active_version_or_none(study.version.task) if study.version else None
    flagged = report.results.get("stand_out", [])
    members = Member.objects.filter(cohort=study.cohort_id, case__in=flagged).select_related("case")
    context = {"study": study, "active": active, "flagged": [each.case for each in members]}
    return render_to_string("dosetraining/report_panel.html", context, request)


@receiver(pre_delete, sender=Member)
def delete_its_arrays(instance: Member, **signal: Any) -> None:
    """However it goes: with its case, its patient or the demo."""
    storage.delete_on_commit(storage.case_folder(instance.cohort, instance.case_id))
