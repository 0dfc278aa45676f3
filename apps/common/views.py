"""Base views. Each takes `role`, the lowest role that may open it."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.generic import FormView, View
from django_filters.views import FilterView
from django_tables2 import SingleTableMixin

from apps.accounts.models import Role
from apps.accounts.permissions import RoleRequiredMixin
from apps.common.extensions import Link
from rtqa.errors import InputError


class PageMixin(RoleRequiredMixin):
    title = ""
    lead = ""  # a sentence under the title

    @property
    def previous_page(self) -> str:
        address = self.request.headers.get("Referer", "")
        is_ours = url_has_allowed_host_and_scheme(address, {self.request.get_host()})
        return address if is_ours else "/"


class TableView(PageMixin, SingleTableMixin, FilterView):
    """A filtered, sorted, paged list. Set `queryset`, `table_class` and `filterset_class`."""

    template_name = "common/list.html"
    table_pagination = {"per_page": 50}
    empty_title = "Nothing here yet"
    empty_text = ""
    actions: tuple[Link, ...] = ()

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        allowed = [link for link in self.actions if self.user.has_role(link.role)]
        return super().get_context_data(actions=allowed, **context)


class ServiceFormView(PageMixin, FormView):
    """A form that ends in a service call. The service's refusal is shown on the form."""

    role: Role | None = Role.PHYSICIST
    template_name = "common/form.html"
    submit_label = "Save"

    def submit(self, form: Any) -> Any:
        """Call the service. Return where to go next: anything that `redirect` takes."""
        raise NotImplementedError

    def form_valid(self, form: BaseForm) -> HttpResponse:
        try:
            return redirect(self.submit(form))
        except InputError as error:
            form.add_error(None, str(error))
        except ValidationError as error:
            form.add_error(None, error.messages)
        return self.form_invalid(form)


class ActionView(PageMixin, View):
    """A button that calls a service. The service's refusal is shown on the page it was on."""

    role = Role.PHYSICIST

    def act(self, **url_arguments: Any) -> Any:
        """Call the service. Return where to go next: anything that `redirect` takes."""
        raise NotImplementedError

    def post(self, request: HttpRequest, **url_arguments: Any) -> HttpResponse:
        try:
            return redirect(self.act(**url_arguments))
        except InputError as error:
            messages.error(request, str(error))
            return redirect(self.previous_page)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    explanation = "The form has expired. Go back, reload the page and send it again."
    return render(request, "403.html", {"exception": explanation}, status=403)
