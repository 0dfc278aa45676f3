from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.validation import valid
from apps.jobs.api import JobSerializer
from apps.viewer import serializers, services
from apps.viewer.models import Comparison
from apps.viewer.selectors import comparable_doses, share_a_frame


class ComparisonViewSet(viewsets.ReadOnlyModelViewSet):
    """Two doses compared. The `results` of each one's report also hold DVH figures and profiles."""

    queryset = Comparison.objects.select_related("report")
    filterset_fields = ["reference_case", "evaluated_case"]
    write_role = Role.PLANNER

    def get_serializer_class(self) -> Any:
        if self.action == "retrieve":
            return serializers.ComparisonDetailSerializer
        return serializers.ComparisonSerializer

    @extend_schema(request=serializers.NewComparisonSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Start a comparison. The job's `result` names its `comparison` and `report`."""
        entered = valid(serializers.NewComparisonSerializer, request)
        job = services.comparison_start(user=user_of(request), **entered)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(
        parameters=[serializers.DosesQuerySerializer],
        responses=serializers.ComparableDoseSerializer(many=True),
    )
    @action(detail=False, pagination_class=None, filterset_fields=[])
    def doses(self, request: Request) -> Response:
        """The doses of a case, and those that they can be compared with."""
        query = serializers.DosesQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        case = query.validated_data["case"]
        found = [
            vars(dose) | {"case": each.pk, "shares_frame": share_a_frame(case, each)}
            for each, dose in comparable_doses(case)
        ]
        return Response(serializers.ComparableDoseSerializer(found, many=True).data)


router = SimpleRouter()
router.register("dose-comparisons", ComparisonViewSet)
