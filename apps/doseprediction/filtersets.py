from django.db.models import QuerySet
from django.forms import HiddenInput
from django_filters import BooleanFilter, ChoiceFilter, FilterSet, NumberFilter

from apps.common.filters import from_date, to_date
from apps.doseprediction.models import Plan, Prediction
from apps.reports.verdicts import VERDICT_CHOICES


class PredictionFilter(FilterSet):
    case = NumberFilter(widget=HiddenInput)
    verdict = ChoiceFilter("report__verdict", choices=VERDICT_CHOICES, label="The case's plan")
    since = from_date("created_at")
    until = to_date("created_at")

    class Meta:
        model = Prediction
        fields: list[str] = []


class PlanFilter(FilterSet):
    prediction = NumberFilter()
    pinned = BooleanFilter(method="by_pin")

    class Meta:
        model = Plan
        fields = ["is_anchor"]

    def by_pin(self, plans: QuerySet[Plan], _: str, pinned: bool) -> QuerySet[Plan]:
        return (plans.exclude if pinned else plans.filter)(name="")
