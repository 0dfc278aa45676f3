from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from apps.accounts.models import Role
from apps.common.views import ActionView, PageMixin, ServiceFormView, TableView
from apps.doseprediction import selectors, suggesting
from apps.doseprediction.filtersets import PredictionFilter
from apps.doseprediction.forms import PredictionForm
from apps.doseprediction.models import Plan, Prediction
from apps.doseprediction.options import Options
from apps.doseprediction.services.predictions import (
    prediction_delete,
    prediction_start,
    require_predictable,
)
from apps.doseprediction.tables import PredictionTable
from apps.optimisation.services import synthetic_patient_start
from apps.optimisation.structures import label_of
from apps.patients.presenting import prescription_text
from apps.patients.selectors import case_notices
from apps.patients.views.base import AskedCaseMixin
from apps.registry.models import ModelVersion
from apps.registry.selectors import serves_real_patients
from rtqa.errors import InputError


class ListView(TableView):
    template_name = "doseprediction/list.html"
    title = "Dose prediction"
    lead = "What a plan could reach for a patient, from the contours alone."
    table_class = PredictionTable
    filterset_class = PredictionFilter
    empty_title = "No predictions yet"
    empty_text = (
        "Try a new synthetic patient, or open a case that has structures and choose "
        "“Predict the dose”."
    )

    def get_queryset(self) -> QuerySet[Prediction]:
        return selectors.listed()


class SyntheticPatientView(ActionView):
    role = Role.PLANNER

    def act(self, **url_arguments: Any) -> str:
        then = reverse("doseprediction:start")
        return synthetic_patient_start(user=self.user, then=then).follow_url


class StartView(AskedCaseMixin, ServiceFormView):
    """`?model=<task>` chooses the model, and `?like=<id>` starts from an earlier prediction."""

    role = Role.PLANNER
    form_class = PredictionForm
    template_name = "doseprediction/start.html"
    title = "Predict the dose"
    lead = "Check the model, the structures and the prescription."
    submit_label = "Predict"

    @cached_property
    def version(self) -> ModelVersion | None:
        require_predictable(self.case)
        if task := self.request.GET.get("model"):
            return next((each for each in selectors.active_models() if each.task == task), None)
        with suppress(InputError):
            return suggesting.fitting_model(self.case)
        return None

    @cached_property
    def earlier(self) -> Prediction | None:
        wanted = self.request.GET.get("like", "")
        same = self.case.predictions.filter(anatomy_key=selectors.anatomy_key(self.case))
        return same.filter(pk=wanted).first() if wanted.isdecimal() else None

    def get_form(self, form_class: Any = None) -> Any:
        if not self.version:
            return None
        return PredictionForm(
            case=self.case,
            scope=selectors.scope_of(self.version),
            earlier=Options(**self.earlier.options) if self.earlier else None,
            **self.get_form_kwargs(),
        )

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        version, case = self.version, self.case
        return super().get_context_data(
            versions=selectors.active_models(),
            version=version,
            is_barred=version and not (case.is_synthetic or serves_real_patients(version)),
            stated=prescription_text(case),
            **context,
        )

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.version:
            return redirect(request.get_full_path())
        return super().post(request, *args, **kwargs)

    def submit(self, form: PredictionForm) -> str:
        options = form.chosen()
        job = prediction_start(
            user=self.user, case=self.case, version=self.version, options=options
        )
        return job.follow_url


class PredictionView(PageMixin):
    def get(self, request: HttpRequest, pk: int) -> HttpResponse:
        prediction = get_object_or_404(selectors.listed(), pk=pk)
        case, version = prediction.case, prediction.version
        query = {"case": case.pk, "model": version.task, "like": pk}
        again_url = reverse("doseprediction:start", query=query) if self.user.is_planner else ""
        changes = selectors.changes_since(prediction)
        context = {
            "prediction": prediction,
            "case": case,
            "again_url": again_url,
            "changes": changes,
            "may_delete": selectors.may_delete(self.user, prediction),
        }
        if prediction.refusal:
            return render(request, "doseprediction/refused.html", context)
        basis = prediction.basis
        links = {
            "Report and PDF": prediction.report and prediction.report.get_absolute_url(),
            "Change the choices": again_url,
            "The model": version.get_absolute_url(),
        }
        roles = "; ".join(f"{label_of(role)}: {name}" for role, name in basis.structures.items())
        made = f"{prediction}, by {prediction.created_by} with {version}."
        notes = [made, basis.provenance()[1], f"Structures: {roles}.", *basis.notes]
        notes += [
            each for each in case_notices(case, of_anatomy=True) if each not in basis.warnings
        ]
        context |= {
            "data_url": reverse("doseprediction:data", args=[pk]),
            "trained_on": basis.trained_on,
            "is_synthetic": selectors.scope_of(version).synthetic,
            "warnings": basis.warnings,
            "notes": list(dict.fromkeys(notes)),
            "links": [{"label": label, "url": url} for label, url in links.items() if url],
        }
        return render(request, "doseprediction/explorer.html", context)


class DeleteView(ActionView):
    role = Role.PLANNER

    def act(self, **url_arguments: Any) -> str:
        prediction = get_object_or_404(Prediction, pk=url_arguments["pk"])
        prediction_delete(user=self.user, prediction=prediction)
        return prediction.case.get_absolute_url()


class FileView(PageMixin):
    def get(self, request: HttpRequest, pk: int, make: Callable[..., FileResponse]) -> FileResponse:
        return make(user=self.user, plan=get_object_or_404(Plan, pk=pk))
