from django_filters import CharFilter, FilterSet, NumberFilter

from apps.dosetraining.models import Cohort, Study


class CohortFilter(FilterSet):
    site = CharFilter(lookup_expr="icontains", label="Body site")

    class Meta:
        model = Cohort
        fields = ["site", "source"]


class StudyFilter(FilterSet):
    cohort = NumberFilter()
    version = NumberFilter()

    class Meta:
        model = Study
        fields = ["cohort", "kind", "version"]
