from collections.abc import Iterator
from datetime import timedelta

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.common import extensions
from apps.common.extensions import Attention, Link, attention, report_panel
from apps.patients.extensions import list_actions
from apps.patients.models import PELVIS_ID, Case
from apps.patients.services.demo import demo_delete, demo_start
from apps.reports.models import Report

MOST_LISTED = 5
AWAITED_FOR = timedelta(days=14)  # after that, a plan is taken to be on its own on purpose
IMPORT = Link(label="Import a case", url_name="patients:import", role=Role.PLANNER, order=25)

extensions.navigation.add(Link(label="Patients", url_name="patients:list", order=35))
extensions.home_actions.add(IMPORT)
list_actions.add(IMPORT)
extensions.demo_builder(demo_start)
extensions.demo_remover(demo_delete)


@attention
def incomplete_cases(user: User) -> Iterator[Attention]:
    waiting = Case.objects.filter(incomplete=True, updated_at__gt=timezone.now() - AWAITED_FOR)
    waiting = waiting.exclude(patient__identifier__startswith=PELVIS_ID)
    for case in waiting[:MOST_LISTED]:
        needs = [part for part in ("structures", "dose") if not case.has(part)]
        yield Attention(
            title=f"{case} has no {' or '.join(needs)}",
            url=case.get_absolute_url(),
            detail="Link it, or add its files."
            if case.outline["suggestions"]
            else "Add its files.",
            label="Incomplete",
            since=case.updated_at,
        )
    if (more := waiting.count() - MOST_LISTED) > 0:
        url = reverse("patients:list", query={"incomplete": "true"})
        yield Attention(title=f"More incomplete cases ({more})", url=url, label="Incomplete")


@report_panel
def its_case(request: HttpRequest, report: Report) -> str:
    case = Case.objects.filter(reports=report).first()
    if not case:
        return ""
    context = {"case": case, "changed": case.has_changed_since(report)}
    return render_to_string("patients/report_panel.html", context, request)
