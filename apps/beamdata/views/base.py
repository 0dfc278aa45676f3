from typing import Any

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.functional import cached_property
from django.views.generic import View
from django.views.generic.base import ContextMixin

from apps.beamdata.models import ScanSet
from apps.beamdata.selectors import listed_sets
from apps.machines.models import Machine


class OfScanSet(ContextMixin, View):
    """For a page whose address holds a set's id."""

    @cached_property
    def scan_set(self) -> ScanSet:
        return get_object_or_404(listed_sets(), pk=self.kwargs["pk"])

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(scan_set=self.scan_set, parent=self.scan_set, **context)


def machine_in(request: HttpRequest) -> Machine | None:
    """The machine of `?machine=<id>`."""
    if not (pk := request.GET.get("machine")):
        return None
    if not pk.isdecimal() or len(pk) > 18:
        raise Http404
    return get_object_or_404(Machine, pk=pk)
