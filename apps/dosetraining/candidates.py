"""The site's cases that could join a cohort, and the filters that narrow them."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from django.db.models import Q, QuerySet
from django_filters import CharFilter, ChoiceFilter, FilterSet, NumberFilter

from apps.common.filters import from_date, to_date
from apps.dosetraining.beams import ARC_TECHNIQUES
from apps.dosetraining.models import Cohort
from apps.patients.models import Case

SYNTHETIC = Q(demo=True) | Q(patient__identifier__startswith="SYNTHETIC-")


def of_its_kind(cohort: Cohort) -> QuerySet[Case]:
    """Synthetic and real patients never share a cohort."""
    if cohort.generated:
        return Case.objects.none()
    return Case.objects.filter(SYNTHETIC if cohort.synthetic else ~SYNTHETIC)


def candidates(cohort: Cohort) -> QuerySet[Case]:
    return of_its_kind(cohort).exclude(memberships__cohort=cohort).select_related("patient")


class CandidateFilter(FilterSet):
    """Send it by POST, since a plan's label may name the patient."""

    label = CharFilter(lookup_expr="icontains", label="Plan's label has")
    structure = CharFilter(method="with_structure", label="A structure's name has")
    least_gy = NumberFilter(method="prescribed", label="Prescription from (Gy)")
    most_gy = NumberFilter(method="prescribed", label="Prescription to (Gy)")
    technique = ChoiceFilter(
        method="delivered", label="Beams", choices=[("arcs", "Arcs"), ("fixed", "Fixed")]
    )
    protocol = CharFilter("protocol__name", "icontains", label="Protocol's name has")
    since = from_date("created_at")
    until = to_date("created_at")

    class Meta:
        model = Case
        fields: list[str] = []

    def with_structure(self, cases: QuerySet[Case], _: str, text: str) -> QuerySet[Case]:
        wanted = text.casefold()
        return _where(cases, "structures", lambda s: any(wanted in e["name"].casefold() for e in s))

    def prescribed(self, cases: QuerySet[Case], name: str, limit: Decimal) -> QuerySet[Case]:
        sign = 1 if name == "least_gy" else -1
        return _where(cases, "prescription_gy", lambda gy: sign * (gy - float(limit)) > -1e-6)

    def delivered(self, cases: QuerySet[Case], _: str, technique: str) -> QuerySet[Case]:
        def fits(beams: list[dict[str, Any]]) -> bool:
            return any(b["technique"] in ARC_TECHNIQUES for b in beams) == (technique == "arcs")

        return _where(cases, "plan__beams", fits)


def _where(cases: QuerySet[Case], key: str, fits: Callable[[Any], bool]) -> QuerySet[Case]:
    """In Python, since SQLite and PostgreSQL look into JSON differently."""
    values = cases.values_list("pk", f"analysis__summary__{key}")
    return cases.filter(pk__in=[pk for pk, value in values.iterator() if value and fits(value)])
