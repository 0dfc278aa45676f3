"""Protocols and the site's structure aliases."""

from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.forms import BaseForm, BaseFormSet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.generic import DetailView
from django_tables2 import SingleTableView

from apps.accounts.models import Role
from apps.common.extensions import Link
from apps.common.views import ActionView, PageMixin, ServiceFormView, TableView
from apps.patients.filtersets import AliasFilter
from apps.patients.forms import AliasForm, GoalFormSet, ProtocolForm
from apps.patients.models import Protocol, StructureAlias
from apps.patients.services import protocols as services
from apps.patients.tables import AliasTable, ProtocolTable
from rtqa.errors import InputError


def _examples() -> dict[str, dict[str, Any]]:
    from rtqa.analysis.protocols import example_protocols

    return {key: example.to_dict() for key, example in example_protocols().items()}


class RolesListed(ServiceFormView):
    def get_context_data(self, **context: Any) -> dict[str, Any]:
        from rtqa.analysis.roles import ROLES

        return super().get_context_data(roles=ROLES, **context)


class ProtocolListView(PageMixin, SingleTableView):
    title = "Protocols"
    lead = "Named sets of clinical goals. Every change is saved as a new version."
    template_name = "patients/protocols.html"
    table_class = ProtocolTable

    def get_queryset(self) -> QuerySet[Protocol]:
        return Protocol.newest().select_related("created_by")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(examples=_examples(), **context)


class ProtocolView(PageMixin, DetailView):
    model = Protocol
    template_name = "patients/protocol.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        versions = Protocol.objects.filter(name=self.object.name).select_related("created_by")
        return super().get_context_data(versions=versions, **context)


class ProtocolAddView(RolesListed):
    """Starts blank, from `?example=<key>`, or from a copy of the protocol in the address."""

    title = "New protocol"
    template_name = "patients/protocol_form.html"
    form_class = ProtocolForm

    def get_initial(self) -> dict[str, Any]:
        if "pk" not in self.kwargs:
            return _examples().get(self.request.GET.get("example", ""), {})
        source = get_object_or_404(Protocol, pk=self.kwargs["pk"])
        return {name: getattr(source, name) for name in (*ProtocolForm.base_fields, "goals")}

    @cached_property
    def goals(self) -> BaseFormSet:
        if self.request.method == "POST":
            return GoalFormSet(self.request.POST)
        return GoalFormSet(initial=self.get_initial().get("goals"))

    def form_valid(self, form: BaseForm) -> HttpResponse:
        return super().form_valid(form) if self.goals.is_valid() else self.form_invalid(form)

    def submit(self, form: ProtocolForm) -> Protocol:
        name = form.cleaned_data["name"]
        is_next_version = "pk" in self.kwargs and name == self.get_initial()["name"]
        if not is_next_version and Protocol.objects.filter(name=name).exists():
            raise InputError("A protocol has this name already. Edit that one, or choose another.")
        goals = [row.cleaned_data for row in self.goals if row.cleaned_data.get("goal")]
        return services.protocol_save(user=self.user, goals=goals, **form.cleaned_data)


class ProtocolEditView(ProtocolAddView):
    title = "Edit protocol"
    lead = "Saving makes the next version. Under a new name, it makes a copy."


class ProtocolDeleteView(ActionView):
    def act(self, **url_arguments: Any) -> str:
        protocol = get_object_or_404(Protocol, **url_arguments)
        services.protocol_delete(user=self.user, protocol=protocol)
        return "patients:protocols"


class AliasListView(TableView):
    title = "Structure names"
    lead = "Names whose role has been confirmed. They take that role in every case."
    template_name = "patients/aliases.html"
    queryset = StructureAlias.objects.select_related("confirmed_by")
    table_class = AliasTable
    filterset_class = AliasFilter
    empty_title = "No names confirmed yet"
    empty_text = (
        "Choose a protocol on a case, and rtqa suggests a structure for each role. "
        "What you confirm there is remembered here."
    )
    actions = (Link(label="Add a name", url_name="patients:alias-add", role=Role.PHYSICIST),)


class AliasView(RolesListed):
    title = "Structure name"
    template_name = "patients/alias_form.html"
    form_class = AliasForm

    def get_form(self, form_class: Any = None) -> AliasForm:
        form = super().get_form(form_class)
        if "pk" in self.kwargs:
            alias = get_object_or_404(StructureAlias, pk=self.kwargs["pk"])
            form.initial = {"name": alias.name, "role": alias.role}
            form.fields["name"].disabled = True
        return form

    def submit(self, form: AliasForm) -> str:
        services.alias_save(user=self.user, **form.cleaned_data)
        return "patients:aliases"


class AliasDeleteView(ActionView):
    def act(self, **url_arguments: Any) -> str:
        alias = get_object_or_404(StructureAlias, **url_arguments)
        services.alias_delete(user=self.user, alias=alias)
        return "patients:aliases"
