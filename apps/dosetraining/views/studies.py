"""Starting and following trainings and validations."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.generic import DetailView
from django_htmx.http import HttpResponseClientRefresh

from apps.common.views import ActionView, PageMixin, ServiceFormView
from apps.dosetraining.charts import loss_chart
from apps.dosetraining.forms import StudyForm
from apps.dosetraining.models import Study, StudyKind
from apps.dosetraining.services import studies
from apps.dosetraining.views.base import OfCohort
from apps.jobs.services import job_cancel, job_retry
from rtqa.errors import InputError

_WORDS = {
    StudyKind.TRAINING: (
        "Train a model",
        "The new version is scored on held-out patients, and is not used until you activate it.",
    ),
    StudyKind.CROSS_VALIDATION: (
        "Cross-validate",
        "Each patient is predicted by a model that never saw them. No model is kept.",
    ),
    StudyKind.SIZE_SWEEP: (
        "Sweep the training size",
        "Trains on 90% of the patients, then 80%, down to 10%, to show whether more would help.",
    ),
}


class StartView(OfCohort, ServiceFormView):
    kind = StudyKind.TRAINING
    form_class = StudyForm
    template_name = "dosetraining/start.html"
    submit_label = "Start"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """The form asks again for its estimate as it is filled in."""
        if "HX-Request" not in request.headers:
            return super().get(request, *args, **kwargs)
        form = StudyForm(kind=self.kind, data=request.GET)
        return render(request, "dosetraining/effort.html", self._effort(form))

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"kind": self.kind}

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        self.title, self.lead = _WORDS[self.kind]
        context = super().get_context_data(**context)
        form = context["form"]
        shown = form if form.is_bound else StudyForm(kind=self.kind, data=_initial(form))
        return context | self._effort(shown)

    def submit(self, form: StudyForm) -> Study:
        settings = form.cleaned_data
        return studies.study_start(user=self.user, cohort=self.cohort, kind=self.kind, **settings)

    def _effort(self, form: StudyForm) -> dict[str, Any]:
        if not form.is_valid():
            return {"refusal": "Correct the settings to see how long this takes."}
        try:
            _, effort = studies.study_draft(cohort=self.cohort, kind=self.kind, **form.cleaned_data)
        except InputError as error:
            return {"refusal": str(error)}
        return {"effort": effort}


class StudyView(PageMixin, DetailView):
    """The loss as it falls, and then the report."""

    model = Study

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        study, polled = self.object, "HX-Request" in self.request.headers
        if polled and not (study.job and study.job.is_active):
            return HttpResponseClientRefresh()
        if study.report:
            return redirect(study.report)
        drawn = str(study.history[-1]["step"]) if study.history else ""
        # The chart is sent again only when it has changed, so that it can be read and zoomed.
        if drawn and (not polled or self.request.GET.get("drawn") != drawn):
            context["loss"] = loss_chart(study)
        context |= {"job": study.job, "drawn": drawn, "polled": polled}
        template = "dosetraining/progress.html" if polled else "dosetraining/study.html"
        return render(self.request, template, context)


class ControlView(ActionView):
    """Cancels the job, or lets it go on, without leaving the study's page."""

    resume = False

    def act(self, **url_arguments: Any) -> Study:
        study = get_object_or_404(Study, **url_arguments)
        if study.job:
            (job_retry if self.resume else job_cancel)(user=self.user, job=study.job)
        return study


def _initial(form: StudyForm) -> dict[str, Any]:
    return {field.name: field.initial for field in form}
