"""No filter takes a patient's details, as filters go in URLs. `search` is sent by POST."""

from django.db.models import Q, QuerySet
from django_filters import BooleanFilter, CharFilter, FilterSet, NumberFilter

from apps.common.filters import from_date, to_date
from apps.patients.models import Case, CaseLink, Patient, Protocol, StructureAlias


def search(text: str) -> QuerySet[Patient]:
    """Patients whose name or ID holds every word."""
    found = Patient.objects.all()
    for word in text.replace(",", " ").replace("^", " ").split():
        found = found.filter(Q(name__icontains=word) | Q(identifier__icontains=word))
    return found


class CaseFilter(FilterSet):
    patient = NumberFilter()
    incomplete = BooleanFilter()
    since = from_date("created_at")
    until = to_date("created_at")

    class Meta:
        model = Case
        fields = ["patient", "incomplete", "demo"]


class CaseLinkFilter(FilterSet):
    case = NumberFilter("cases")

    class Meta:
        model = CaseLink
        fields = ["case"]


class ProtocolFilter(FilterSet):
    newest = BooleanFilter(method="only_newest", help_text="Only each name's newest version.")

    class Meta:
        model = Protocol
        fields = ["name"]

    def only_newest(self, found: QuerySet[Protocol], _: str, wanted: bool) -> QuerySet[Protocol]:
        return found.filter(pk__in=Protocol.newest()) if wanted else found


class AliasFilter(FilterSet):
    role = CharFilter(lookup_expr="icontains", label="Role")

    class Meta:
        model = StructureAlias
        fields = ["role"]
