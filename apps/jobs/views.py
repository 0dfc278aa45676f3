from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.generic import DetailView
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.models import Role
from apps.common.views import ActionView, PageMixin, TableView
from apps.jobs import services
from apps.jobs.filtersets import JobFilter
from apps.jobs.models import Job, State
from apps.jobs.tables import JobTable

EAGER_POLLING_S = 10


class JobListView(TableView):
    title = "Jobs"
    lead = "Checks, training and other work that runs in the background."
    queryset = Job.objects.select_related("machine", "requested_by")
    table_class = JobTable
    filterset_class = JobFilter
    empty_title = "No jobs yet"
    empty_text = "Start a check or train a model, and you can follow it here."


class JobView(PageMixin, DetailView):
    """With `?follow`, and for a job watched to its end, the page moves on to the result."""

    model = Job

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        job = self.object
        polled = "HX-Request" in self.request.headers
        result_url = job.result_url if job.state == State.SUCCEEDED else ""
        if polled and not job.is_active:
            return HttpResponseClientRedirect(result_url or job.get_absolute_url())
        if result_url and "follow" in self.request.GET:
            return redirect(result_url)
        is_new = (timezone.now() - job.created_at).total_seconds() < EAGER_POLLING_S
        context["poll_ms"] = 100 if is_new else 1000
        context["may_control"] = self.user.has_role(
            services.role_to_control(user=self.user, job=job)
        )
        return render(self.request, "jobs/status.html" if polled else "jobs/detail.html", context)


class JobCancelView(ActionView):
    role = Role.VIEWER  # the service knows who may

    def act(self, **url_arguments: Any) -> Job:
        return services.job_cancel(user=self.user, job=get_object_or_404(Job, **url_arguments))


class JobRetryView(ActionView):
    role = Role.VIEWER

    def act(self, **url_arguments: Any) -> str:
        job = services.job_retry(user=self.user, job=get_object_or_404(Job, **url_arguments))
        return job.follow_url
