"""Upload, preview, confirm and check."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.beamdata.api.answers import ScanConfirmationSerializer, ScanSetAnswersSerializer
from apps.beamdata.api.scans import OriginalFileSerializer, ScanSerializer
from apps.beamdata.filtersets import ScanSetFilter
from apps.beamdata.models import ScanSet
from apps.beamdata.preview import file_previews
from apps.beamdata.references import REFERENCES
from apps.beamdata.repeats import repeats_of
from apps.beamdata.selectors import listed_sets
from apps.beamdata.services.confirmation import check_start, scan_set_confirm
from apps.beamdata.services.uploads import scan_set_discard, scan_set_upload
from apps.common.validation import valid
from apps.jobs.api import JobSerializer
from apps.machines.models import Machine
from apps.reports.verdicts import VERDICT_CHOICES
from rtqa.errors import InputError


class ScanSetSerializer(serializers.ModelSerializer):
    report = serializers.IntegerField(
        source="latest_check.report_id", allow_null=True, help_text="Of its latest check."
    )
    verdict = serializers.ChoiceField(VERDICT_CHOICES, allow_null=True)
    is_baseline = serializers.BooleanField()

    class Meta:
        model = ScanSet
        exclude = ["folder", "checksum", "latest_check"]


class UploadedSetSerializer(ScanSetSerializer):
    warnings = serializers.SerializerMethodField(help_text="Declined files and repeated curves.")

    def get_warnings(self, scan_set: ScanSet) -> list[str]:
        declined = scan_set.files.filter(left_out=False).values_list("problems", flat=True)
        problems = [problem for of_file in declined for problem in of_file]
        return problems + [repeat.message for repeat in repeats_of(scan_set)]


class ScanUploadSerializer(ScanSetAnswersSerializer):
    machine = serializers.PrimaryKeyRelatedField(queryset=Machine.objects.all())
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    confirm = serializers.BooleanField(
        default=False, help_text="Confirm with the set-up given here, and start the check."
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if not given["confirm"] and given.keys() - {"machine", "files", "confirm", "name"}:
            raise serializers.ValidationError(
                {"confirm": "Set-up is taken only with confirm=true."}
            )
        return given


class FilePreviewSerializer(serializers.Serializer):
    file = OriginalFileSerializer()
    missing = serializers.ListField(
        child=serializers.CharField(), help_text="What the file leaves out and a check needs."
    )
    from_name = serializers.DictField(help_text="Read from its name. Confirming accepts these.")
    suggested = serializers.DictField(help_text="Hinted at by its name. Not used unless given.")
    remarks = serializers.ListField(child=serializers.CharField())
    scans = ScanSerializer(many=True)


class ScanCheckSerializer(serializers.Serializer):
    references = serializers.ListField(
        child=serializers.ChoiceField(REFERENCES),
        default=list(REFERENCES),
        help_text="Each is used if it has curves. The prediction is always used.",
    )


class ScanSetViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Uploads of tank scans. Only a draft can be deleted."""

    queryset = listed_sets()
    filterset_class = ScanSetFilter
    write_role = Role.PLANNER

    def get_serializer_class(self) -> type[ScanSetSerializer]:
        return UploadedSetSerializer if self.detail else ScanSetSerializer

    @extend_schema(
        request={MultiPartParser.media_type: ScanUploadSerializer},
        responses={200: UploadedSetSerializer, 201: UploadedSetSerializer},
    )
    def create(self, request: Request) -> Response:
        """Upload files or zips. If these very files were uploaded before, 200 gives that set."""
        user, answers = user_of(request), valid(ScanUploadSerializer, request)
        scan_set, repeated = scan_set_upload(
            user=user,
            machine=answers.pop("machine"),
            files=answers.pop("files"),
            name=answers.get("name", ""),
        )
        if answers.pop("confirm"):
            try:
                scan_set = scan_set_confirm(user=user, scan_set=scan_set, **answers)
            except InputError as error:
                raise InputError(f"{error} The files are kept as set {scan_set.pk}.") from error
        code = status.HTTP_200_OK if repeated else status.HTTP_201_CREATED
        return Response(UploadedSetSerializer(scan_set).data, code)

    def perform_destroy(self, instance: ScanSet) -> None:
        scan_set_discard(user=user_of(self.request), scan_set=instance)

    @extend_schema(responses=FilePreviewSerializer(many=True), filters=False)
    @action(detail=True)
    def preview(self, request: Request, pk: str) -> Response:
        """Each file, with its scans and what it leaves out."""
        page = self.paginate_queryset(self.get_object().files.all()) or []
        previews = file_previews(self.get_object(), pk__in=[file.pk for file in page])
        return self.get_paginated_response(FilePreviewSerializer(previews, many=True).data)

    @extend_schema(request=ScanConfirmationSerializer)
    @action(detail=True, methods=["post"])
    def confirm(self, request: Request, pk: str) -> Response:
        """Confirm or correct the set-up. If anything changed, `job` is a new check."""
        scan_set, answers = self.get_object(), valid(ScanConfirmationSerializer, request)
        scan_set = scan_set_confirm(user=user_of(request), scan_set=scan_set, **answers)
        return Response(UploadedSetSerializer(scan_set).data)

    @extend_schema(request=ScanCheckSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def check(self, request: Request, pk: str) -> Response:
        """Check a confirmed set again. The job's `result.report` is the new report."""
        scan_set, choices = self.get_object(), valid(ScanCheckSerializer, request)
        job = check_start(user=user_of(request), scan_set=scan_set, **choices)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)
