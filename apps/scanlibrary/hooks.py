from django.http import HttpRequest
from django.template.loader import render_to_string

from apps.accounts.models import Role
from apps.beamdata.extensions import scan_set_actions
from apps.common.extensions import Link, demo_remover, machine_actions, navigation, report_panel
from apps.registry.services import active_version_or_none
from apps.reports.models import Report
from apps.scanlibrary.models import Prediction, Training

navigation.add(Link(label="Scan prediction", url_name="scanlibrary:predictions", order=30))
machine_actions.add(
    Link(label="Predict scans", url_name="scanlibrary:choose", role=Role.PLANNER, order=60)
)
scan_set_actions.add(
    Link(label="Predict other fields", url_name="scanlibrary:predict", role=Role.PLANNER)
)


@report_panel
def predicted_curves(request: HttpRequest, report: Report) -> str:
    prediction = Prediction.objects.filter(report=report).first()
    if prediction is None:
        return ""
    return render_to_string("scanlibrary/curves_panel.html", {"prediction": prediction}, request)


@report_panel
def activation(request: HttpRequest, report: Report) -> str:
    training = Training.objects.filter(report=report).first()
    if training is None:
        return ""
    context = {
        "training": training,
        "active": active_version_or_none(training.version.task),
        "default_in_use": active_version_or_none(training.compared_with.task),
    }
    return render_to_string("scanlibrary/activation_panel.html", context, request)


@demo_remover
def remove_demo_predictions() -> None:
    from apps.scanlibrary.services.prediction import demo_predictions_delete

    demo_predictions_delete()
