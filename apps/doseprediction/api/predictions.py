from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.validation import FiniteField, valid
from apps.doseprediction import selectors
from apps.doseprediction.api.figures import CalculatedFiguresSerializer, numbers
from apps.doseprediction.filtersets import PredictionFilter
from apps.doseprediction.models import Prediction
from apps.doseprediction.options import Options
from apps.doseprediction.services.predictions import prediction_delete, prediction_start
from apps.jobs.api import JobSerializer
from apps.patients.models import Case
from apps.registry.models import ModelVersion
from apps.reports.verdicts import VERDICT_CHOICES


class DosePredictionOptionsSerializer(serializers.Serializer):
    structures = serializers.DictField(
        child=serializers.IntegerField(allow_null=True),
        required=False,
        help_text="Structure numbers by role; null if the patient has none. A role that is left "
        "out goes to the only structure with its spelling, and a doubt is refused.",
    )
    prescriptions_gy = serializers.DictField(
        child=FiniteField(), required=False, help_text="By target, for the whole course."
    )
    fractions = serializers.IntegerField(required=False, allow_null=True)
    outer_contour = serializers.IntegerField(required=False, allow_null=True)
    beyond_range = serializers.BooleanField(
        required=False, help_text="Predict for a patient who would be refused as unlike any seen."
    )
    protocol = serializers.IntegerField(
        required=False, allow_null=True, help_text="Whose goals judge each plan; else the case's."
    )
    beam_model = serializers.IntegerField(
        required=False, allow_null=True, help_text="To optimise for a real patient."
    )


class NewDosePredictionSerializer(DosePredictionOptionsSerializer):
    case = serializers.PrimaryKeyRelatedField(queryset=Case.objects.all())
    model = serializers.PrimaryKeyRelatedField(
        queryset=ModelVersion.objects.all(),
        required=False,
        help_text="An active version; else the one that fits the case.",
    )


class DosePredictionSerializer(serializers.ModelSerializer):
    model = serializers.IntegerField(source="version_id")
    trained_on = serializers.CharField(source="version.trained_on")
    changes = serializers.SerializerMethodField(help_text="Why it may no longer hold.")

    class Meta:
        model = Prediction
        fields = ["id", "case", "model", "trained_on", "refusal", "outside_range", "report"]
        fields += ["changes", "software_version", "created_by", "created_at"]

    def get_changes(self, prediction: Prediction) -> list[str]:
        return selectors.changes_since(prediction)


class PredictionBasisSerializer(serializers.Serializer):
    structures = serializers.DictField(child=serializers.CharField(), help_text="Names, by role.")
    prescriptions_gy = numbers()
    fractions = serializers.IntegerField(allow_null=True)
    warnings = serializers.ListField(child=serializers.CharField())
    notes = serializers.ListField(child=serializers.CharField())


class PlanReviewRowSerializer(serializers.Serializer):
    role, structure, metric, reason = (serializers.CharField() for _ in range(4))
    planned_gy, predicted_gy, limit_gy, worse_by_sd = (
        serializers.FloatField(allow_null=True) for _ in range(4)
    )
    verdict = serializers.ChoiceField(VERDICT_CHOICES)


class PlanReviewSerializer(serializers.Serializer):
    verdict = serializers.ChoiceField(VERDICT_CHOICES)
    rows = PlanReviewRowSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())


class DosePredictionDetailSerializer(DosePredictionSerializer):
    options = DosePredictionOptionsSerializer()
    basis = PredictionBasisSerializer(
        source="stated", allow_null=True, help_text="Null if refused."
    )
    planned = CalculatedFiguresSerializer(allow_null=True, help_text="Of the case's own dose.")
    comparison = PlanReviewSerializer(
        source="review", allow_null=True, help_text="That dose, judged by a one-plan model."
    )

    class Meta(DosePredictionSerializer.Meta):
        fields = [
            *DosePredictionSerializer.Meta.fields,
            "options",
            "basis",
            "planned",
            "comparison",
        ]


class ParetoPlanSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="Under predicted-plans/.")
    priorities = numbers()
    objectives = numbers(help_text="A target's D2 − D98 and an organ's D25, in percent.")
    dominated_by = serializers.IntegerField(allow_null=True, help_text="A place in `plans`.")


class ParetoSurfaceSerializer(serializers.Serializer):
    plans = ParetoPlanSerializer(many=True)
    facets = serializers.ListField(child=serializers.ListField(child=serializers.IntegerField()))
    notes = serializers.ListField(child=serializers.CharField())


class DosePredictionViewSet(viewsets.ReadOnlyModelViewSet):
    """One case under one dose model. Its doses are under predicted-plans/."""

    queryset = selectors.listed()
    filterset_class = PredictionFilter
    write_role = Role.PLANNER

    def get_serializer_class(self) -> Any:
        return DosePredictionDetailSerializer if self.detail else DosePredictionSerializer

    @extend_schema(request=NewDosePredictionSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Start one. The job's `result` names it. Read its `refusal` before its plans."""
        given = valid(NewDosePredictionSerializer, request)
        case, version = given.pop("case"), given.pop("model", None)
        options = Options(**{"protocol": case.protocol_id, **given})
        job = prediction_start(user=user_of(request), case=case, version=version, options=options)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, pk: str) -> Response:
        """Delete one that has no report. Someone else's needs a physicist."""
        prediction_delete(user=user_of(request), prediction=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=ParetoSurfaceSerializer)
    @action(detail=True)
    def pareto(self, request: Request, pk: str) -> Response:
        """The anchor plans, balanced one first, and the facets between them."""
        prediction = self.get_object()
        anchors = selectors.anchors_of(prediction)
        surface = selectors.surface_of(anchors)
        found: dict[str, Any] = surface.to_json() | {
            "notes": [*prediction.basis.provenance(), *surface.notes]
        }
        for described, plan in zip(found["plans"], anchors, strict=True):
            described["id"] = plan.pk
        return Response(ParetoSurfaceSerializer(found).data)
