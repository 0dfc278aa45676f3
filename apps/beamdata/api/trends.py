from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from apps.beamdata.models import ScanResult
from apps.beamdata.trends import trends_of
from apps.machines.models import Beam
from apps.reports.verdicts import VERDICT_CHOICES


class TrendQuerySerializer(serializers.Serializer):
    beam = serializers.PrimaryKeyRelatedField(queryset=Beam.objects.all())


class TrendPointSerializer(serializers.Serializer):
    measured_on = serializers.DateField(source="result.measured_on", allow_null=True)
    scan = serializers.IntegerField(source="result.scan_id")
    report = serializers.IntegerField(source="result.set_check.report_id")
    verdict = serializers.ChoiceField(VERDICT_CHOICES, source="result.verdict")
    is_baseline = serializers.BooleanField()
    parameters = serializers.DictField(
        source="result.parameters", child=serializers.FloatField(allow_null=True)
    )


class ScanTrendSerializer(serializers.Serializer):
    setup = serializers.CharField()
    points = TrendPointSerializer(many=True)


class TrendViewSet(viewsets.GenericViewSet):
    """For each set-up of a beam, its parameters over the years."""

    queryset = ScanResult.objects.none()
    serializer_class = ScanTrendSerializer

    @extend_schema(parameters=[TrendQuerySerializer])
    def list(self, request: Request) -> Response:
        query = TrendQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        page = self.paginate_queryset(trends_of(query.validated_data["beam"]))
        return self.get_paginated_response(ScanTrendSerializer(page, many=True).data)
