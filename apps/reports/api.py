from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.accounts.permissions import user_of
from apps.common.negotiation import FileNegotiation
from apps.reports.exports import report_download
from apps.reports.filtersets import ReportFilter
from apps.reports.models import Report


class ReportSerializer(serializers.ModelSerializer):
    class Meta:
        model = Report
        exclude = ["file"]


class FullReportSerializer(ReportSerializer):
    results = serializers.DictField(read_only=True, help_text="The findings, for scripts.")
    document = serializers.DictField(read_only=True, help_text="The text and tables on the page.")


class ReportViewSet(viewsets.ReadOnlyModelViewSet):
    """Reports, newest first. A single report comes with its `results` and `document`."""

    queryset = Report.objects.all()
    filterset_class = ReportFilter

    def get_serializer_class(self) -> type[ReportSerializer]:
        return FullReportSerializer if self.detail else ReportSerializer

    @extend_schema(responses={(200, "application/pdf"): bytes})
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def pdf(self, request: Request, pk: str) -> FileResponse:
        """The report as PDF."""
        return report_download(user=user_of(request), report=self.get_object(), extension="pdf")

    @extend_schema(responses={(200, "text/csv"): bytes})
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def csv(self, request: Request, pk: str) -> FileResponse:
        """The report's facts and tables as CSV."""
        return report_download(user=user_of(request), report=self.get_object(), extension="csv")

    @extend_schema(responses=dict)
    @action(detail=True)
    def charts(self, request: Request, pk: str) -> Response:
        """The points of every chart, keyed by the number that `document` gives it."""
        report = self.get_object()
        numbers = report.chart_numbers
        return Response(dict(zip(numbers, report.charts(numbers), strict=True)))


router = SimpleRouter()
router.register("reports", ReportViewSet)
