from typing import Any

from django.http import HttpRequest
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.validation import valid
from apps.jobs.api import JobSerializer
from apps.patients import receiving
from apps.patients.models import Upload
from apps.patients.services.uploads import upload_start


class CaseFilesSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    pseudonymise = serializers.BooleanField(
        default=False, help_text="Exports will then not attach to the clinical patient."
    )


class CaseUploadSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)
    skipped = serializers.ListField(child=serializers.CharField(), help_text="Files left out.")

    class Meta:
        model = Upload
        exclude = ["token", "names"]


class UploadViewSet(viewsets.ReadOnlyModelViewSet):
    """Imports of DICOM files, kept for a week. Poll one until its job has ended."""

    queryset = Upload.objects.select_related("job").prefetch_related("cases", "job__log")
    serializer_class = CaseUploadSerializer
    write_role = Role.PLANNER

    def initialize_request(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Request:
        receiving.keep_in_memory(request)
        return super().initialize_request(request, *args, **kwargs)

    @extend_schema(
        request={MultiPartParser.media_type: CaseFilesSerializer},
        responses={202: CaseUploadSerializer},
    )
    def create(self, request: Request) -> Response:
        """Send files or zips. If the job fails, `refusal` names the file and nothing is stored."""
        with receiving.counting_files():
            given = valid(CaseFilesSerializer, request)
        upload = upload_start(user=user_of(request), **given)
        return Response(CaseUploadSerializer(upload).data, status.HTTP_202_ACCEPTED)
