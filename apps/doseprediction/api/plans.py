from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.negotiation import FileNegotiation
from apps.common.validation import FiniteField, valid
from apps.doseprediction import selectors
from apps.doseprediction.api.figures import (
    CalculatedFiguresSerializer,
    DoseFiguresSerializer,
    numbers,
)
from apps.doseprediction.filtersets import PlanFilter
from apps.doseprediction.models import Plan, Prediction, Trial
from apps.doseprediction.services import plans


class NewPredictedPlanSerializer(serializers.Serializer):
    prediction = serializers.PrimaryKeyRelatedField(queryset=Prediction.objects.all())
    priorities = serializers.DictField(
        child=FiniteField(), default=dict, help_text="By name. One left out is 1."
    )


class PinSerializer(serializers.Serializer):
    name = serializers.CharField(default="", allow_blank=True, help_text="Else its priorities.")


class PlanningGoalSerializer(serializers.Serializer):
    structure, role, goal = (serializers.CharField() for _ in range(3))
    predicted_gy = serializers.FloatField()
    margin_gy = serializers.FloatField(allow_null=True)


class PlanningGoalsSerializer(serializers.Serializer):
    goals = PlanningGoalSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())


class TrialSerializer(serializers.ModelSerializer):
    job = serializers.IntegerField(
        source="job.pk", allow_null=True, help_text="The optimiser's, and then the comparison's."
    )
    figures = CalculatedFiguresSerializer(allow_null=True, help_text="Null until both have run.")

    class Meta:
        model = Trial
        fields = ["plan", "optimisation", "job", "figures"]


class PredictedPlanSerializer(serializers.ModelSerializer):
    priorities = numbers(help_text="Ratios to the first, to four figures.")
    is_ready = serializers.BooleanField()
    problem = serializers.CharField(help_text="Why it will not become ready.")

    class Meta:
        model = Plan
        fields = ["id", "prediction", "priorities", "is_anchor", "name", "is_ready", "problem"]


class PredictedPlanDetailSerializer(PredictedPlanSerializer):
    figures = DoseFiguresSerializer(allow_null=True, help_text="Null until it is ready.")
    planning_goals = serializers.SerializerMethodField()
    optimised = TrialSerializer(source="trial", allow_null=True)

    class Meta(PredictedPlanSerializer.Meta):
        fields = [*PredictedPlanSerializer.Meta.fields, "figures", "planning_goals", "optimised"]

    @extend_schema_field(PlanningGoalsSerializer(allow_null=True))
    def get_planning_goals(self, plan: Plan) -> dict[str, Any] | None:
        return selectors.planning_goals_of(plan).to_json() if plan.is_ready else None


class PredictedPlanViewSet(viewsets.ReadOnlyModelViewSet):
    """The network's own dose for one set of priorities. None is an interpolation."""

    queryset = Plan.objects.all()
    filterset_class = PlanFilter
    write_role = Role.PLANNER

    def get_serializer_class(self) -> Any:
        return PredictedPlanDetailSerializer if self.detail else PredictedPlanSerializer

    @extend_schema(
        request=NewPredictedPlanSerializer,
        responses=dict.fromkeys((200, 202), PredictedPlanDetailSerializer),
    )
    def create(self, request: Request) -> Response:
        """Ask for one. If it takes over a second, the answer is 202: read it until it is ready."""
        asked = plans.plan_ask(user=user_of(request), **valid(NewPredictedPlanSerializer, request))
        plan = plans.plan_awaited(asked)
        code = status.HTTP_200_OK if plan.is_ready or plan.problem else status.HTTP_202_ACCEPTED
        return Response(PredictedPlanDetailSerializer(plan).data, code)

    @extend_schema(request=PinSerializer, responses=PredictedPlanSerializer)
    @action(detail=True, methods=["post"])
    def pin(self, request: Request, pk: str) -> Response:
        """Keep it, under a name."""
        plan = plans.plan_pin(**self._point(request), **valid(PinSerializer, request))
        return Response(PredictedPlanSerializer(plan).data)

    @extend_schema(request=None, responses={204: None})
    @pin.mapping.delete
    def unpin(self, request: Request, pk: str) -> Response:
        plans.plan_unpin(user=user_of(request), plan=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={202: TrialSerializer})
    @action(detail=True, methods=["post"])
    def optimise(self, request: Request, pk: str) -> Response:
        """Run the optimiser at its priorities. The result becomes the plan's `optimised`."""
        trial = plans.trial_start(**self._point(request))
        return Response(TrialSerializer(trial).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses={(200, "application/dicom"): bytes})
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def dose(self, request: Request, pk: str) -> FileResponse:
        """As an RT Dose that is marked as predicted. It needs a planner."""
        return plans.dose_download(user=user_of(request), plan=self.get_object())

    @extend_schema(responses={(200, "text/csv"): str})
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def goals(self, request: Request, pk: str) -> FileResponse:
        """Dose-volume goals to type into a planning system, as CSV."""
        return plans.goals_download(user=user_of(request), plan=self.get_object())

    def _point(self, request: Request) -> dict[str, Any]:
        plan = self.get_object()
        return {
            "user": user_of(request),
            "prediction": plan.prediction,
            "priorities": plan.priorities,
        }
