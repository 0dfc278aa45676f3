"""Each answers with its result, an `error`, a `step` to wait on, or a `url` to ask."""

from functools import cached_property
from typing import Any

from django.http import FileResponse, HttpRequest, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from apps.accounts.models import Role
from apps.accounts.permissions import RoleRequiredMixin
from apps.doseprediction.models import Plan, Prediction, Trial
from apps.doseprediction.presenting import Page, address
from apps.doseprediction.selectors import scope_of
from apps.doseprediction.services import plans
from apps.viewer import folders
from apps.viewer.views import BYTES, DataView
from rtqa.errors import InputError
from rtqa.options import named_numbers


class JsonView(RoleRequiredMixin):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            return super().dispatch(request, *args, **kwargs)
        except InputError as error:
            return JsonResponse({"error": str(error)}, status=400)

    def awaited(self, plan: Plan) -> dict[str, Any]:
        plan = plans.plan_awaited(plan)
        return Page(plan.prediction, self.user).answer(plan)


class WholeView(JsonView):
    def get(self, request: HttpRequest, pk: int) -> JsonResponse:
        page = Page(get_object_or_404(Prediction, pk=pk), self.user)
        return JsonResponse({"prediction": page.whole()})


class PlanView(JsonView):
    def get(self, request: HttpRequest, pk: int) -> JsonResponse:
        return JsonResponse(self.awaited(get_object_or_404(Plan, pk=pk)))


class TrialView(JsonView):
    def get(self, request: HttpRequest, pk: int) -> JsonResponse:
        trial = get_object_or_404(Trial, pk=pk)
        return JsonResponse(Page(trial.plan.prediction, self.user).trial_answer(trial))


class ValuesView(DataView):
    def answer(self, pk: int, **url_arguments: Any) -> HttpResponseBase:
        path = folders.path(Plan.objects.exclude(file="").values_list("file", flat=True).get(pk=pk))
        return FileResponse(path.open("rb"), content_type=BYTES)


class AtPriorities(JsonView):
    """A POST with `priorities`, as ptv=1,rectum=2."""

    role = Role.PLANNER

    @cached_property
    def asked(self) -> dict[str, Any]:
        prediction = get_object_or_404(Prediction, pk=self.kwargs["pk"])
        names = scope_of(prediction.version).treatment.priorities
        priorities = named_numbers(self.request.POST.get("priorities", ""), names)
        return {"user": self.user, "prediction": prediction, "priorities": priorities}


class ExactView(AtPriorities):
    def ask(self) -> Plan:
        return plans.plan_ask(**self.asked)

    def post(self, request: HttpRequest, pk: int) -> JsonResponse:
        plan = self.ask()
        return JsonResponse({"url": address("plan", plan), **self.awaited(plan)})


class PinView(ExactView):
    def ask(self) -> Plan:
        return plans.plan_pin(name=self.request.POST.get("name", ""), **self.asked)


class OptimiseView(AtPriorities):
    def post(self, request: HttpRequest, pk: int) -> JsonResponse:
        return JsonResponse({"url": address("trial", plans.trial_start(**self.asked))})


class UnpinView(JsonView):
    role = Role.PLANNER

    def post(self, request: HttpRequest, pk: int) -> JsonResponse:
        plans.plan_unpin(user=self.user, plan=get_object_or_404(Plan, pk=pk))
        return JsonResponse({})
