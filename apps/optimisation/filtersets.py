from django_filters import BooleanFilter, FilterSet, NumberFilter

from apps.common.filters import from_date, to_date


class OptimisationFilter(FilterSet):
    case = NumberFilter()
    finished = BooleanFilter("result", "isnull", exclude=True)
    since = from_date("created_at")
    until = to_date("created_at")
