from typing import Any

from django.contrib import messages
from django.shortcuts import get_object_or_404
from django.utils.functional import cached_property
from django.views.generic import DetailView

from apps.accounts.models import Role
from apps.common import extensions
from apps.common.views import ActionView, PageMixin, ServiceFormView, TableView
from apps.machines import forms, services
from apps.machines.filtersets import MachineFilter
from apps.machines.models import Beam, Machine
from apps.machines.tables import MachineTable


class MachineListView(TableView):
    title = "Machines"
    queryset = Machine.objects.prefetch_related("beams")
    table_class = MachineTable
    filterset_class = MachineFilter
    actions = (extensions.Link(label="Add machine", url_name="machines:add", role=Role.PHYSICIST),)
    empty_title = "No machines yet"
    empty_text = "A physicist adds each treatment machine once. Its data and reports gather on it."


class MachineView(PageMixin, DetailView):
    model = Machine
    template_name = "machines/detail.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            actions=extensions.machine_actions.visible_to(self.user),
            panels=[panel(self.request, self.object) for panel in extensions.machine_panel],
            **context,
        )


class MachineAddView(ServiceFormView):
    title = "Add a machine"
    submit_label = "Add machine"
    form_class = forms.NewMachineForm

    def submit(self, form: forms.NewMachineForm) -> Machine:
        return services.machine_create(user=self.user, **form.cleaned_data)


class MachineFormView(ServiceFormView):
    @cached_property
    def machine(self) -> Machine:
        return get_object_or_404(Machine, pk=self.kwargs["pk"])

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(parent=self.machine, **context)


class MachineEditView(MachineFormView):
    title = "Edit machine"
    form_class = forms.MachineForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return {**super().get_form_kwargs(), "instance": self.machine}

    def submit(self, form: forms.MachineForm) -> Machine:
        return services.machine_update(user=self.user, machine=self.machine, **form.cleaned_data)


class MachineDeleteView(ActionView):
    def act(self, **url_arguments: Any) -> str:
        machine = get_object_or_404(Machine, **url_arguments)
        services.machine_delete(user=self.user, machine=machine)
        messages.success(self.request, f"{machine} was deleted.")
        return "machines:list"


class BeamAddView(MachineFormView):
    title = submit_label = "Add beams"
    form_class = forms.BeamsForm

    def submit(self, form: forms.BeamsForm) -> Machine:
        for energy in form.cleaned_data["energies"]:
            services.beam_ensure(user=self.user, machine=self.machine, energy=energy)
        return self.machine


class BeamDeleteView(ActionView):
    def act(self, **url_arguments: Any) -> Machine:
        beam = get_object_or_404(Beam, **url_arguments)
        services.beam_delete(user=self.user, beam=beam)
        return beam.machine
