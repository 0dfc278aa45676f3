from collections.abc import Iterator

from django.http import HttpRequest
from django.template.loader import render_to_string

from apps.accounts.models import User
from apps.common.extensions import Attention, Link, attention, machine_panel, navigation
from apps.machines.models import Machine
from apps.reports.services import latest_verdicts
from apps.reports.tables import ReportTable
from rtqa.analysis.verdicts import Verdict

navigation.add(Link(label="Reports", url_name="reports:list", order=60))


@attention
def reports_not_passed(user: User) -> Iterator[Attention]:
    for report in latest_verdicts().exclude(verdict=Verdict.PASS):
        yield Attention(
            title=report.title,
            url=report.get_absolute_url(),
            detail=" · ".join(filter(None, [str(report.machine), report.summary])),
            verdict=Verdict(report.verdict),
            since=report.created_at,
        )


@machine_panel
def recent_reports(request: HttpRequest, machine: Machine) -> str:
    reports = list(machine.reports.select_related("created_by")[:8])
    table = ReportTable(reports, exclude=["machine"], orderable=False)
    return render_to_string("reports/panel.html", {"machine": machine, "table": table}, request)
