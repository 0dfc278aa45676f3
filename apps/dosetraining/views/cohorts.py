"""Cohorts, their cases and their structures."""

from functools import cached_property
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.generic import TemplateView

from apps.accounts.models import Role
from apps.beamdata.wording import counted
from apps.common.extensions import Link
from apps.common.views import ActionView, PageMixin, ServiceFormView, TableView
from apps.dosetraining import forms, storage
from apps.dosetraining.beams import beams_in_words
from apps.dosetraining.candidates import CandidateFilter, candidates
from apps.dosetraining.effort import planning_s, roughly
from apps.dosetraining.facts import NOT_ANALYSED, facts_of
from apps.dosetraining.filtersets import CohortFilter
from apps.dosetraining.models import Cohort, Source
from apps.dosetraining.names import Name, names_of, suggested_roles
from apps.dosetraining.services import cohorts
from apps.dosetraining.survey import Row, Survey
from apps.dosetraining.tables import CohortTable
from apps.dosetraining.views.base import OfCohort
from apps.registry.services import active_ids
from rtqa.errors import InputError

PER_PAGE, MOST_NAMES = 100, 300


class CohortListView(TableView):
    title = "Training"
    lead = "Train a dose model on your own plans. Each cohort holds the plans of one body site."
    queryset = Cohort.objects.annotate(size=Count("members")).order_by("-id")
    table_class = CohortTable
    filterset_class = CohortFilter
    empty_title = "No cohorts yet"
    empty_text = "Pick cases that you have imported, or try everything on synthetic patients."
    actions = (
        Link(label="New cohort", url_name="dosetraining:add", role=Role.PHYSICIST),
        Link(
            label="Make a synthetic cohort", url_name="dosetraining:generate", role=Role.PHYSICIST
        ),
    )


class AddView(ServiceFormView):
    title = "New cohort"
    lead = "Next you pick its cases, and say which structures are targets and organs."
    form_class = forms.CohortForm
    submit_label = "Continue"

    def submit(self, form: forms.CohortForm) -> str:
        cohort = cohorts.cohort_create(user=self.user, **form.cleaned_data)
        return reverse("dosetraining:cases", args=[cohort.pk])


class GenerateView(ServiceFormView):
    title = "Make a synthetic cohort"
    lead = (
        "rtqa draws male pelvises and plans each at several priorities. Twenty patients with four "
        f"plans take {roughly(planning_s(Cohort(plans=4), 20))}, and you can stop and go on later."
    )
    form_class = forms.GeneratedForm
    initial = {"name": "Synthetic prostate"}
    submit_label = "Start planning"

    def submit(self, form: forms.GeneratedForm) -> Cohort:
        fixed = {"site": "prostate", "source": Source.GENERATED}
        return cohorts.cohort_create(user=self.user, **fixed, **form.cleaned_data)


class CohortView(OfCohort, PageMixin, TemplateView):
    template_name = "dosetraining/cohort.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        cohort = self.cohort
        context["studies"] = cohort.studies.select_related("job", "report", "version")
        context["active_ids"] = active_ids()
        if cohort.generated:
            planned = len(storage.planned_seeds(cohort))
            left = roughly(planning_s(cohort, cohort.patients - planned))
            waiting = planned < 2 or (cohort.job and cohort.job.is_active)
            return super().get_context_data(
                planned=planned, left=left, ready=not waiting, **context
            )
        survey, reason = Survey(cohort), self.request.GET.get("reason", "")
        rows = [r for r in survey.rows if not reason or any(p.label == reason for p in r.problems)]
        rows.sort(key=lambda row: not row.problems)
        return super().get_context_data(
            survey=survey,
            ready=not survey.lacks,
            patients=len({row.patient for row in survey.usable}),
            columns=[(r, sum(r in row.structures for row in survey.rows)) for r in cohort.roles],
            page=Paginator(rows, PER_PAGE).get_page(self.request.GET.get("page")),
            reason=reason,
            unanalysed=any(NOT_ANALYSED in row.problems for row in survey.rows),
            **context,
        )


class RenameView(OfCohort, ServiceFormView):
    title = "Name and body site"
    form_class = forms.NameForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"instance": Cohort.objects.get(pk=self.cohort.pk)}

    def submit(self, form: forms.NameForm) -> Cohort:
        return cohorts.cohort_change(user=self.user, cohort=self.cohort, **form.cleaned_data)


class CasesView(OfCohort, PageMixin, TemplateView):
    """Its filters come by POST, since a plan's label may name the patient."""

    role = Role.PHYSICIST
    template_name = "dosetraining/cases.html"

    @cached_property
    def filter(self) -> CandidateFilter:
        return CandidateFilter(self.request.POST or None, candidates(self.cohort))

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        found = self.filter.qs
        shown = [(c, facts_of(c), beams_in_words(facts_of(c).beams)) for c in found[:PER_PAGE]]
        ids = list(found.values_list("pk", flat=True))
        return super().get_context_data(form=self.filter.form, shown=shown, ids=ids, **context)

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        if "add" not in request.POST:
            return self.get(request)
        # The ids that were shown, so that no case that has come since is added unseen.
        given = request.POST["add"].split() or request.POST.getlist("case")
        ids = [int(each) for each in given if each.isdecimal() and len(each) < 10]
        try:
            added = cohorts.cases_add(user=self.user, cohort=self.cohort, case_ids=ids)
        except InputError as error:
            messages.error(request, str(error))
            return self.get(request)
        messages.success(request, f"Added {counted(added, 'case')}.")
        return redirect("dosetraining:cohort" if self.cohort.targets else "dosetraining:roles", pk)


class RolesView(OfCohort, ServiceFormView):
    title = "Roles and beams"
    lead = "A role is what the model calls a structure, whatever its name in each case."
    form_class = forms.RolesForm
    template_name = "dosetraining/roles.html"

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.cohort)

    def get_form_kwargs(self) -> dict[str, Any]:
        cohort = Cohort.objects.get(pk=self.cohort.pk)
        said = cohort.prescriptions_gy, cohort.organs
        targets, organs = said if cohort.targets else suggested_roles(self.survey)
        own = {"instance": cohort, "targets": targets, "organs": organs}
        return super().get_form_kwargs() | own

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        beams = [(beams_in_words(each), count) for each, count in self.survey.planned_beams]
        return super().get_context_data(beams=beams, names=names_of(self.survey), **context)

    def submit(self, form: forms.RolesForm) -> Cohort:
        return cohorts.cohort_change(user=self.user, cohort=self.cohort, **form.changes)


class NamesView(OfCohort, ServiceFormView):
    title = "Map structure names"
    lead = "An answer holds for every case of this cohort. Doubtful names come first."
    form_class = forms.NamesForm
    template_name = "dosetraining/names.html"

    @cached_property
    def names(self) -> list[Name]:
        return names_of(Survey(self.cohort))

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"cohort": self.cohort, "names": self.names[:MOST_NAMES]}

    def submit(self, form: forms.NamesForm) -> Cohort:
        return cohorts.names_map(user=self.user, cohort=self.cohort, names=form.answers)


class MemberView(OfCohort, ServiceFormView):
    title = "Structures and doses of one case"
    form_class = forms.MemberForm
    template_name = "dosetraining/member.html"

    @cached_property
    def row(self) -> Row:
        for row in Survey(self.cohort).rows:
            if row.member.case_id == self.kwargs["case_id"]:
                return row
        raise Http404

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"row": self.row}

    def submit(self, form: forms.MemberForm) -> Cohort:
        cohorts.member_set(user=self.user, member=self.row.member, **form.answers)
        return self.cohort


class RemoveView(ActionView):
    def act(self, **url_arguments: Any) -> Cohort:
        cohort = get_object_or_404(Cohort, pk=url_arguments["pk"])
        cohorts.cases_remove(user=self.user, cohort=cohort, case_ids=[url_arguments["case_id"]])
        return cohort


class AnalyseView(ActionView):
    def act(self, **url_arguments: Any) -> Cohort:
        cohort = get_object_or_404(Cohort, **url_arguments)
        started = cohorts.cases_analyse(user=self.user, cohort=cohort)
        messages.success(self.request, f"Analysing {counted(started, 'case')}. Reload in a while.")
        return cohort


class DeleteView(ActionView):
    def act(self, **url_arguments: Any) -> str:
        cohorts.cohort_delete(user=self.user, cohort=get_object_or_404(Cohort, **url_arguments))
        return reverse("dosetraining:cohorts")
