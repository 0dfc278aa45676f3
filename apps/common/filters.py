from django_filters import DateFilter

from apps.common.forms import DateInput


def from_date(field_name: str) -> DateFilter:
    return DateFilter(field_name, "date__gte", label="From", widget=DateInput)


def to_date(field_name: str) -> DateFilter:
    return DateFilter(field_name, "date__lte", label="To", widget=DateInput)
