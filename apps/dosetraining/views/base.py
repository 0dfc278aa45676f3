from functools import cached_property
from typing import Any

from django.shortcuts import get_object_or_404
from django.views.generic.base import ContextMixin

from apps.dosetraining.models import Cohort


class OfCohort(ContextMixin):
    kwargs: dict[str, Any]

    @cached_property
    def cohort(self) -> Cohort:
        return get_object_or_404(Cohort, pk=self.kwargs["pk"])

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(cohort=self.cohort, **context)
