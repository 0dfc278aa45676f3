"""Original files and single curves."""

from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request

from apps.accounts.permissions import user_of
from apps.beamdata.filtersets import OriginalFileFilter, ScanFilter
from apps.beamdata.models import OriginalFile, StoredScan
from apps.beamdata.selectors import Loaded, loaded
from apps.beamdata.services.uploads import original_download
from apps.common.negotiation import FileNegotiation
from apps.reports.document import plain


class OriginalFileSerializer(serializers.ModelSerializer):
    problems = serializers.ListField(child=serializers.CharField())
    given = serializers.DictField()

    class Meta:
        model = OriginalFile
        exclude = ["number"]


class OriginalFileViewSet(viewsets.ReadOnlyModelViewSet):
    """Uploaded scan files, with the cause of any that was declined. Zips are listed by member."""

    queryset = OriginalFile.objects.all()
    serializer_class = OriginalFileSerializer
    filterset_class = OriginalFileFilter

    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def original(self, request: Request, pk: str) -> FileResponse:
        """The file, byte for byte."""
        return original_download(user=user_of(request), file=self.get_object())


class ScanSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="row.pk")
    scan_set = serializers.IntegerField(source="row.scan_set_id")
    file = serializers.IntegerField(source="row.file_id")
    beam = serializers.IntegerField(source="row.beam_id", allow_null=True)
    checksum = serializers.CharField(source="row.checksum")
    in_use = serializers.BooleanField(source="row.in_use")
    description = serializers.SerializerMethodField(
        help_text="Set-up, parameters and notes, as `rtqa scans show --json` gives them."
    )

    def get_description(self, each: Loaded) -> dict[str, Any]:
        from rtqa.scans.records import scan_record

        return plain(scan_record(each.scan))


class ScanPointsSerializer(ScanSerializer):
    position_mm = serializers.ListField(
        source="scan.position_mm", child=serializers.FloatField(), help_text="After any shift."
    )
    dose = serializers.ListField(
        source="scan.dose", child=serializers.FloatField(), help_text="On the file's scale."
    )


class ScanViewSet(viewsets.ReadOnlyModelViewSet):
    """Single curves, completed with what was confirmed. A single scan comes with its points."""

    queryset = StoredScan.objects.all()
    filterset_class = ScanFilter

    def get_serializer_class(self) -> type[ScanSerializer]:
        return ScanPointsSerializer if self.detail else ScanSerializer

    def get_object(self) -> Any:
        return loaded(StoredScan.objects.filter(pk=super().get_object().pk))[0]

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset) or []
        return loaded(StoredScan.objects.filter(pk__in=[row.pk for row in page]))
