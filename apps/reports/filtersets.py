from django_filters import CharFilter, FilterSet

from apps.common.filters import from_date, to_date
from apps.reports.models import Report


class ReportFilter(FilterSet):
    title = CharFilter(lookup_expr="icontains", label="Title")
    kind = CharFilter(lookup_expr="icontains", label="Kind")
    since = from_date("created_at")
    until = to_date("created_at")

    class Meta:
        model = Report
        fields = ["title", "machine", "verdict", "kind"]
