from functools import cached_property

from django.shortcuts import get_object_or_404

from apps.common.views import PageMixin
from apps.patients.models import Case


class CaseMixin(PageMixin):
    @cached_property
    def case(self) -> Case:
        cases = Case.objects.select_related("patient", "protocol", "job", "analysis")
        return get_object_or_404(cases, pk=self.kwargs["pk"])
