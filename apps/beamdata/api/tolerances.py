from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.permissions import user_of
from apps.beamdata.api.answers import FiniteField
from apps.beamdata.filtersets import ToleranceSetFilter
from apps.beamdata.models import ToleranceSet
from apps.beamdata.selectors import tolerance_set_in_force
from apps.beamdata.services.tolerances import tolerance_set_save, tolerances_choose
from apps.beamdata.tables import LIMIT_FIELDS, NOMINAL_GROUP
from apps.beamdata.views.base import machine_in
from apps.common.validation import valid
from apps.machines.models import Machine


class ScanLimitsSerializer(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        limits = {
            each.name: FiniteField(
                required=False, help_text="{group}. {label}".format(**each.metadata)
            )
            for each in LIMIT_FIELDS
        }
        nominal = serializers.DictField(
            child=FiniteField(), required=False, help_text=NOMINAL_GROUP
        )
        return limits | {"nominal_pdd10_pct": nominal}


class ToleranceSetSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(read_only=True, allow_null=True, help_text="Null if built in.")
    limits = ScanLimitsSerializer(source="tolerances")
    created_by = serializers.IntegerField(source="created_by_id", allow_null=True)
    created_at = serializers.DateTimeField(allow_null=True)

    class Meta:
        model = ToleranceSet
        fields = "__all__"


class ToleranceEditSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    limits = ScanLimitsSerializer(help_text="The rest stay as in the last version, or as built in.")


class ToleranceChoiceSerializer(serializers.Serializer):
    machine = serializers.PrimaryKeyRelatedField(
        queryset=Machine.objects.all(), allow_null=True, help_text="Null for the site's default."
    )
    name = serializers.CharField(allow_blank=True, help_text="Blank goes back to the default.")


class ToleranceSetViewSet(viewsets.ReadOnlyModelViewSet):
    """Every version of each named set of scan tolerances."""

    queryset = ToleranceSet.objects.all()
    serializer_class = ToleranceSetSerializer
    filterset_class = ToleranceSetFilter

    @extend_schema(request=ToleranceEditSerializer, responses={201: ToleranceSetSerializer})
    def create(self, request: Request) -> Response:
        """Save the next version of a name."""
        saved = tolerance_set_save(user=user_of(request), **valid(ToleranceEditSerializer, request))
        return Response(ToleranceSetSerializer(saved).data, status.HTTP_201_CREATED)

    @extend_schema(parameters=[OpenApiParameter("machine", int)])
    @action(detail=False, url_path="in-force")
    def in_force(self, request: Request) -> Response:
        """The set that a machine's next check uses. Without a machine, the site's default."""
        return Response(ToleranceSetSerializer(tolerance_set_in_force(machine_in(request))).data)

    @extend_schema(request=ToleranceChoiceSerializer)
    @action(detail=False, methods=["post"])
    def choose(self, request: Request) -> Response:
        """Choose the set whose newest version a machine, or the site, uses."""
        given = valid(ToleranceChoiceSerializer, request)
        return Response(
            ToleranceSetSerializer(tolerances_choose(user=user_of(request), **given)).data
        )
