from base64 import b64encode
from functools import cached_property
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.models import Role
from apps.common.views import PageMixin, ServiceFormView
from apps.jobs.services import role_to_control
from apps.optimisation import forms, selectors, services
from apps.optimisation.charts import history_chart
from apps.optimisation.models import Optimisation
from apps.patients.presenting import prescription_text
from apps.patients.views.base import AskedCaseMixin
from apps.reports import svg


class PatientView(ServiceFormView):
    """With `?then=<path>`, it leads on to that page, with the case."""

    role = Role.PLANNER
    form_class = forms.PatientForm
    title = "New synthetic patient"
    lead = (
        "A male pelvis with its CT and structures, built from shapes and not from anyone's scan. "
        "It is marked as demo data, and never joins your clinic's."
    )
    submit_label = "Make the patient"

    def submit(self, form: forms.PatientForm) -> str:
        then = self.request.GET.get("then", "")
        job = services.synthetic_patient_start(user=self.user, then=then, **form.cleaned_data)
        return job.follow_url


class StartView(AskedCaseMixin, ServiceFormView):
    """Any field may be filled in from the address."""

    role = Role.PLANNER
    form_class = forms.OptimisationForm
    template_name = "optimisation/start.html"
    title = "Optimise a plan"
    lead = "Prostate VMAT on rtqa's dose engine, as unapproved input for a planning system."
    submit_label = "Optimise"

    def get_initial(self) -> dict[str, Any]:
        return self.request.GET.dict()

    def get_form_kwargs(self) -> dict[str, Any]:
        services.require_plannable(self.case)
        return super().get_form_kwargs() | {"case": self.case}

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(stated=prescription_text(self.case), **context)

    def submit(self, form: forms.OptimisationForm) -> Optimisation:
        return services.optimisation_start(user=self.user, case=self.case, **form.chosen())


class OfOptimisation(PageMixin):
    @cached_property
    def optimisation(self) -> Optimisation:
        return get_object_or_404(selectors.listed(), pk=self.kwargs["pk"])


class ProgressView(OfOptimisation):
    """A finished one is shown as its report."""

    def get(self, request: HttpRequest, pk: int) -> HttpResponse:
        asked, job = self.optimisation, self.optimisation.job
        is_polled = "HX-Request" in request.headers
        if is_polled and not (job and job.is_active):
            return HttpResponseClientRefresh()
        if asked.is_finished:
            return redirect(asked.result.report)
        context: dict[str, Any] = {
            "optimisation": asked,
            "case": asked.case,
            "job": job,
            "may_control": job and self.user.has_role(role_to_control(user=self.user, job=job)),
        }
        if len(asked.history) > 1:  # drawn here, so that each poll replaces it without a flicker
            drawn = svg.draw(history_chart({asked.curve_name: asked.history}).to_json())
            context["chart"] = b64encode(drawn.encode()).decode()
        return render(request, f"optimisation/{'live' if is_polled else 'progress'}.html", context)


class FileView(OfOptimisation):
    role = Role.PLANNER

    def get(self, request: HttpRequest, pk: int, name: str) -> FileResponse:
        return services.file_download(user=self.user, optimisation=self.optimisation, name=name)
