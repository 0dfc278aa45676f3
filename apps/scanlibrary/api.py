from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import Serializer

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.negotiation import FileNegotiation
from apps.jobs.api import JobSerializer
from apps.registry.services import folder_download
from apps.scanlibrary import filtersets, selectors, serializers
from apps.scanlibrary.forms import training_arguments
from apps.scanlibrary.models import LibrarySet, Prediction, Training
from apps.scanlibrary.services import library, prediction, training
from rtqa.scans.metadata import parse_field_mm
from rtqa.scans.scan import Energy


def _entered(serializer: type[Serializer], request: Request) -> dict[str, Any]:
    given = serializer(data=request.data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


class PredictionViewSet(viewsets.ReadOnlyModelViewSet):
    """Predicted scans. The curves and their bands are in the `results` of each one's report."""

    queryset = Prediction.objects.select_related("report")
    serializer_class = serializers.PredictionSerializer
    filterset_class = filtersets.PredictionFilter
    write_role = Role.PLANNER

    @extend_schema(request=serializers.NewPredictionSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Start a prediction. The job's `result` names its `prediction` and `report`."""
        entered = _entered(serializers.NewPredictionSerializer, request)
        entered["energy"] = Energy.parse(entered["energy"])
        entered["fields_mm"] = [parse_field_mm(text) for text in entered["fields_mm"]]
        job = prediction.prediction_start(user=user_of(request), **entered)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses={(200, "text/plain"): bytes})
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def w2cad(self, request: Request, pk: str) -> FileResponse:
        """The curves as w2CAD, marked as predicted."""
        row = self.get_object()
        return prediction.curves_download(user=user_of(request), prediction=row, extension="asc")

    @extend_schema(responses={(200, "text/csv"): bytes})
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def csv(self, request: Request, pk: str) -> FileResponse:
        """The curves and their bands as CSV, marked as predicted."""
        row = self.get_object()
        return prediction.curves_download(user=user_of(request), prediction=row, extension="csv")


class LibrarySetViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """The measured sets that models are trained on. Only an imported one can be deleted."""

    queryset = LibrarySet.objects.none()  # for the schema
    serializer_class = serializers.LibrarySetSerializer
    filterset_class: type[filtersets.LibrarySetFilter] | None = filtersets.LibrarySetFilter
    read_role = Role.VIEWER

    def get_queryset(self) -> QuerySet[LibrarySet]:
        is_schema = getattr(self, "swagger_fake_view", False)
        return super().get_queryset() if is_schema else selectors.library_sets()

    def perform_destroy(self, instance: LibrarySet) -> None:
        library.set_remove(user=user_of(self.request), row=instance)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def exclude(self, request: Request, pk: str) -> Response:
        """Keep the set out of training and exports."""
        row = library.set_exclude(user=user_of(request), row=self.get_object(), excluded=True)
        return Response(self.get_serializer(row).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def include(self, request: Request, pk: str) -> Response:
        """Take an excluded set back in."""
        row = library.set_exclude(user=user_of(request), row=self.get_object(), excluded=False)
        return Response(self.get_serializer(row).data)

    @extend_schema(
        parameters=[serializers.LibraryChoiceSerializer],
        responses=serializers.CoverageSerializer(many=True),
    )
    @action(detail=False, pagination_class=None, filterset_class=None)
    def coverage(self, request: Request) -> Response:
        """Machines and sets at each energy, and how many more ridge needs."""
        chosen = serializers.LibraryChoiceSerializer(data=request.query_params).chosen()
        found = selectors.coverage(selectors.counted_members(**chosen))
        return Response(serializers.CoverageSerializer(found, many=True).data)

    @extend_schema(
        parameters=[serializers.LibraryChoiceSerializer],
        responses={(200, "application/zip"): bytes},
    )
    @action(detail=False, content_negotiation_class=FileNegotiation, read_role=Role.PHYSICIST)
    def export(self, request: Request) -> FileResponse:
        """The sets as one bundle: curves, machines, institutions, dates and detectors."""
        chosen = serializers.LibraryChoiceSerializer(data=request.query_params).chosen()
        return library.bundle_export(user=user_of(request), **chosen)

    @extend_schema(request=serializers.BundleSerializer, responses=serializers.ImportedSerializer)
    @action(detail=False, methods=["post"], url_path="import", parser_classes=[MultiPartParser])
    def import_bundle(self, request: Request) -> Response:
        """Add all of a bundle's new sets, or none if it is damaged."""
        entered = _entered(serializers.BundleSerializer, request)
        imported = library.bundle_import(
            user=user_of(request),
            name=entered["bundle"].name,
            content=entered["bundle"].read(),
            institution=entered["institution"],
        )
        return Response(serializers.ImportedSerializer(imported).data)


class TrainingViewSet(viewsets.ReadOnlyModelViewSet):
    """Versions trained on the library. Each one's report is its evaluation."""

    queryset = Training.objects.select_related("report")
    serializer_class = serializers.TrainingSerializer
    filterset_class = filtersets.TrainingFilter
    read_role = Role.VIEWER

    @extend_schema(request=serializers.NewTrainingSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Start training. The job's `result` names its `training`, `model` and `report`."""
        arguments = training_arguments(_entered(serializers.NewTrainingSerializer, request))
        job = training.training_start(user=user_of(request), **arguments)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses={(200, "application/zip"): bytes})
    @action(detail=True, content_negotiation_class=FileNegotiation, read_role=Role.PHYSICIST)
    def folder(self, request: Request, pk: str) -> FileResponse:
        """The version's folder, zipped, for `rtqa scans … --model`."""
        return folder_download(user=user_of(request), version=self.get_object().version)


router = SimpleRouter()
router.register("scan-predictions", PredictionViewSet)
router.register("library-sets", LibrarySetViewSet)
router.register("scan-trainings", TrainingViewSet)
