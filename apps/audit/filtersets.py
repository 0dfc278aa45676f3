from django_filters import CharFilter, FilterSet

from apps.audit.models import Event
from apps.common.filters import from_date, to_date


class EventFilter(FilterSet):
    action = CharFilter(lookup_expr="icontains", label="Action")
    subject = CharFilter(lookup_expr="icontains", label="Subject")
    since = from_date("time")
    until = to_date("time")

    class Meta:
        model = Event
        fields = ["user", "action", "subject"]
