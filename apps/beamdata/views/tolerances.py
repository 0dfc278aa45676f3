from typing import Any

from django.contrib import messages
from django.shortcuts import get_object_or_404
from django.utils.functional import cached_property
from django.views.generic import TemplateView

from apps.beamdata import forms, selectors
from apps.beamdata.models import ToleranceChoice, ToleranceSet
from apps.beamdata.services.tolerances import tolerance_set_save, tolerances_choose
from apps.beamdata.tables import limits_table
from apps.beamdata.views.base import machine_in
from apps.common.views import PageMixin, ServiceFormView
from apps.machines.models import Machine


def _tolerance_set(pk: int) -> ToleranceSet:
    return get_object_or_404(ToleranceSet, pk=pk) if pk else selectors.built_in_tolerances()


class ToleranceListView(PageMixin, TemplateView):
    title = "Scan tolerances"
    lead = "The limits that scans are checked against. Each report records those it used."
    template_name = "beamdata/tolerances.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        machines = [None, *Machine.objects.filter(retired=False)]
        return super().get_context_data(
            tolerance_sets=[selectors.built_in_tolerances(), *selectors.newest_tolerance_sets()],
            in_force=[(each, selectors.tolerance_set_in_force(each)) for each in machines],
            **context,
        )


class ToleranceSetView(PageMixin, TemplateView):
    template_name = "beamdata/tolerance_set.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        tolerance_set = _tolerance_set(self.kwargs["pk"])
        return super().get_context_data(
            tolerance_set=tolerance_set,
            limits=limits_table(tolerance_set.tolerances),
            versions=ToleranceSet.objects.filter(name=tolerance_set.name),
            **context,
        )


class ToleranceEditView(ServiceFormView):
    title = "Edit tolerances"
    form_class = forms.ToleranceForm
    template_name = "beamdata/tolerance_form.html"

    def get_form_kwargs(self) -> dict[str, Any]:
        start = _tolerance_set(self.kwargs["pk"])
        initial = {"name": start.name if start.pk else ""}
        return super().get_form_kwargs() | {"tolerances": start.tolerances, "initial": initial}

    def submit(self, form: forms.ToleranceForm) -> str:
        name = form.cleaned_data["name"]
        saved = tolerance_set_save(user=self.user, name=name, limits=form.limits)
        chosen = ToleranceChoice.objects.filter(name=name).exists()
        advice = "" if chosen else " It applies once you choose it for the site or a machine."
        messages.success(self.request, f"Saved {saved}.{advice}")
        return "beamdata:tolerances"


class ToleranceChoiceView(ServiceFormView):
    title = "Choose tolerances"
    form_class = forms.ToleranceChoiceForm

    @cached_property
    def machine(self) -> Machine | None:
        return machine_in(self.request)

    def get_form_kwargs(self) -> dict[str, Any]:
        choice = ToleranceChoice.objects.filter(machine=self.machine).first()
        initial = {"name": choice.name if choice else ""}
        return super().get_form_kwargs() | {"machine": self.machine, "initial": initial}

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        self.lead = f"For {self.machine or 'every machine that has no set of its own'}."
        return super().get_context_data(parent=self.machine, **context)

    def submit(self, form: forms.ToleranceChoiceForm) -> str:
        tolerances_choose(user=self.user, machine=self.machine, **form.cleaned_data)
        return "beamdata:tolerances"
