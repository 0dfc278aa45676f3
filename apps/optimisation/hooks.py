from collections.abc import Iterator

from django.http import HttpRequest
from django.template.loader import render_to_string

from apps.accounts.models import Role
from apps.common.extensions import Link, report_caution, report_panel
from apps.optimisation import selectors
from apps.optimisation.models import REPORT_KIND, Optimisation
from apps.patients import extensions
from apps.patients.models import Case
from apps.reports.models import Report

extensions.list_actions.add(
    Link(label="New synthetic patient", url_name="optimisation:patient", role=Role.PLANNER)
)
extensions.case_actions.add(
    Link(label="Optimise", url_name="optimisation:start", role=Role.PLANNER),
    shown_if=selectors.can_optimise,
)


@extensions.case_panel(slot="bottom")
def optimisations(request: HttpRequest, case: Case) -> str:
    rows = selectors.listed().filter(case=case).defer("history")
    return render_to_string("optimisation/case_panel.html", {"rows": rows}, request) if rows else ""


@extensions.outdated_reports
def outdated(case: Case) -> Iterator[int]:
    for each in selectors.listed().filter(case=case).exclude(result=None).defer("history"):
        if selectors.changes_since(each):
            yield each.result.report_id


@report_caution
def changes(request: HttpRequest, report: Report) -> str:
    asked = _of(report)
    if not (found := asked and selectors.changes_since(asked)):
        return ""
    return render_to_string("optimisation/outdated.html", {"changes": found})


@report_panel
def downloads(request: HttpRequest, report: Report) -> str:
    if not (asked := _of(report)):
        return ""
    return render_to_string("optimisation/result_panel.html", {"optimisation": asked}, request)


def _of(report: Report) -> Optimisation | None:
    if report.kind != REPORT_KIND:
        return None
    return selectors.listed().filter(result__report=report).first()
