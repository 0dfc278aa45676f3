from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers

from apps.common.views import PageMixin
from apps.patients.models import Case


class PrivateMixin(PageMixin):
    """A page with a patient's details, which browsers and proxies must not keep."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = super().dispatch(request, *args, **kwargs)
        add_never_cache_headers(response)
        return response


class CaseMixin(PrivateMixin):
    @cached_property
    def case(self) -> Case:
        cases = Case.objects.select_related("patient", "protocol", "job", "analysis")
        return get_object_or_404(cases, pk=self.kwargs["pk"])
