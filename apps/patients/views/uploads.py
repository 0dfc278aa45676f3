"""Sending files, and what came of them."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.decorators import method_decorator
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.generic import DetailView
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.models import Role
from apps.common.views import ActionView, PageMixin
from apps.patients import receiving
from apps.patients.forms import ImportForm, cleaned
from apps.patients.models import Upload
from apps.patients.services.uploads import upload_cancel, upload_start
from apps.patients.tables import CaseTable
from rtqa.errors import InputError


# The CSRF check reads the body, so it is made here, once the body is kept off the disk.
@method_decorator(csrf_exempt, name="dispatch")
class ImportView(PageMixin):
    role = Role.PLANNER
    title = "Import a case"
    lead = "CT, structure set, plan and dose: in any order, all at once or in parts."

    def get(self, request: HttpRequest) -> HttpResponse:
        return self._page(ImportForm(initial={"pseudonymise": "pseudonymise" in request.GET}))

    def post(self, request: HttpRequest) -> HttpResponse:
        receiving.keep_in_memory(request)
        form = ImportForm()
        try:
            with receiving.counting_files():
                form = ImportForm(request.POST, request.FILES)
            return csrf_protect(self._start)(request, form)
        except InputError as error:
            return self._page(
                ImportForm(initial={"pseudonymise": form["pseudonymise"].data}), error
            )

    def _start(self, request: HttpRequest, form: ImportForm) -> HttpResponse:
        address = upload_start(user=self.user, **cleaned(form)).get_absolute_url() + "?follow"
        by_htmx = "HX-Request" in request.headers
        return HttpResponseClientRedirect(address) if by_htmx else redirect(address)

    def _page(self, form: ImportForm, refusal: InputError | None = None) -> HttpResponse:
        most_files = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        context = {"form": form, "refusal": refusal, "limits": receiving, "most_files": most_files}
        return render(self.request, "patients/import.html", {"view": self, **context})


class UploadView(PageMixin, DetailView):
    """With `?follow`, an upload that simply made or added to one case moves on to it."""

    model = Upload
    template_name = "patients/upload.html"
    title = "Import"

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        upload = self.object
        cases = list(upload.cases.select_related("patient", "job"))
        jobs = (upload.job, *(case.job for case in cases))
        active = next((job for job in jobs if job and job.is_active), None)
        is_plain = len(cases) == 1 and not (upload.skipped or upload.repeated)
        if "HX-Request" in self.request.headers:
            if not active:
                return HttpResponseClientRedirect(
                    (cases[0] if is_plain else upload).get_absolute_url()
                )
            return render(self.request, "patients/progress.html", {"job": active})
        if is_plain and not active and "follow" in self.request.GET:
            return redirect(cases[0])
        context |= {"job": active, "cases": cases, "table": CaseTable(cases, orderable=False)}
        return super().render_to_response(context, **options)


class UploadCancelView(ActionView):
    role = Role.PLANNER

    def act(self, **url_arguments: Any) -> Upload:
        upload = get_object_or_404(Upload, **url_arguments)
        upload_cancel(user=self.user, upload=upload)
        return upload
