from django_filters import FilterSet

from apps.common.filters import from_date, to_date
from apps.jobs.models import Job


class JobFilter(FilterSet):
    since = from_date("created_at")
    until = to_date("created_at")

    class Meta:
        model = Job
        fields = ["state", "machine", "requested_by"]
