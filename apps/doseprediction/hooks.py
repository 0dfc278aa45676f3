from collections.abc import Iterator

from django.http import HttpRequest
from django.template.loader import render_to_string

from apps.accounts.models import Role
from apps.common.extensions import Link, navigation, report_caution, report_panel
from apps.doseprediction import selectors
from apps.doseprediction.models import REPORT_KIND, Prediction
from apps.doseprediction.services.plans import trial_compare
from apps.doseprediction.tables import PredictionTable
from apps.optimisation.extensions import optimised
from apps.patients import extensions
from apps.patients.models import Case
from apps.reports.models import Report

navigation.add(Link(label="Dose prediction", url_name="doseprediction:list", order=39))
extensions.case_actions.add(
    Link(label="Predict the dose", url_name="doseprediction:start", role=Role.PLANNER),
    shown_if=lambda case: case.has("structures"),
)
optimised(trial_compare)


@extensions.case_panel(slot="top", order=20)
def predictions(request: HttpRequest, case: Case) -> str:
    if not (rows := selectors.listed().filter(case=case)):
        return ""
    table = PredictionTable(rows, exclude=["patient", "case"], orderable=False)
    return render_to_string("doseprediction/case_panel.html", {"table": table}, request)


@extensions.outdated_reports
def outdated(case: Case) -> Iterator[int]:
    for each in selectors.listed().filter(case=case):
        if each.report_id and selectors.changes_since(each):
            yield each.report_id


@report_caution
def changes(request: HttpRequest, report: Report) -> str:
    prediction = _of(report)
    if not (found := prediction and selectors.changes_since(prediction)):
        return ""
    return render_to_string("optimisation/outdated.html", {"changes": found})


@report_panel
def its_page(request: HttpRequest, report: Report) -> str:
    if not (prediction := _of(report)):
        return ""
    return render_to_string("doseprediction/report_panel.html", {"prediction": prediction})


def _of(report: Report) -> Prediction | None:
    return selectors.listed().filter(report=report).first() if report.kind == REPORT_KIND else None
