"""The list of cases, and one patient's."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.generic import DetailView

from apps.common.views import ActionView, PageMixin, TableView
from apps.patients.extensions import list_actions
from apps.patients.filtersets import CaseFilter, search
from apps.patients.forms import SearchForm, cleaned
from apps.patients.models import Case, Patient
from apps.patients.services.deletion import patient_delete
from apps.patients.tables import CaseTable, listed_cases

MOST_FOUND = 100


class CaseListView(TableView):
    title = "Patients"
    lead = "Each case is a plan with its dose, structures and CT."
    template_name = "patients/list.html"
    table_class = CaseTable
    filterset_class = CaseFilter

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context) | {"actions": list_actions.visible_to(self.user)}

    def get_queryset(self) -> QuerySet[Case]:
        return listed_cases()


class SearchView(CaseListView):
    """By POST, so that a name never reaches an address, a browser's history or a log."""

    text = ""

    def post(self, request: HttpRequest) -> HttpResponse:
        self.text = cleaned(SearchForm(request.POST))["text"]
        return self.get(request)

    def get_queryset(self) -> QuerySet[Case]:
        return super().get_queryset().filter(patient__in=search(self.text))

    def get_table(self, **options: Any) -> CaseTable:
        if not self.text:
            return super().get_table(**options)
        return CaseTable(list(self.object_list[:MOST_FOUND]), orderable=False)


class PatientView(PageMixin, DetailView):
    model = Patient
    template_name = "patients/patient.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        cases = listed_cases().filter(patient=self.object)
        table = CaseTable(cases, exclude=["patient", "identifier"], orderable=False)
        return super().get_context_data(table=table, **context)


class PatientDeleteView(ActionView):
    def act(self, **url_arguments: Any) -> str:
        patient_delete(user=self.user, patient=get_object_or_404(Patient, **url_arguments))
        messages.success(self.request, "The patient was deleted, with all files and reports.")
        return "patients:list"
