from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django.utils.functional import cached_property
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.negotiation import FileNegotiation
from apps.common.validation import valid
from apps.registry import selectors, services
from apps.registry.filtersets import ModelVersionFilter
from apps.registry.models import ModelVersion


class ModelVersionSerializer(serializers.ModelSerializer):
    active = serializers.SerializerMethodField()

    class Meta:
        model = ModelVersion
        fields = "__all__"

    @cached_property
    def active_ids(self) -> set[int]:
        return services.active_ids()

    def get_active(self, version: ModelVersion) -> bool:
        return version.pk in self.active_ids


class ModelCardSerializer(ModelVersionSerializer):
    card = serializers.SerializerMethodField()
    serves_real_patients = serializers.SerializerMethodField()

    def get_card(self, version: ModelVersion) -> dict[str, Any]:
        return asdict(services.model_folder(version).card)

    def get_serves_real_patients(self, version: ModelVersion) -> bool:
        return selectors.serves_real_patients(version)


class EnablingSerializer(serializers.Serializer):
    enabled = serializers.BooleanField()


class ModelVersionViewSet(viewsets.ReadOnlyModelViewSet):
    """Model versions. A single version comes with its card."""

    queryset = ModelVersion.objects.all()
    filterset_class = ModelVersionFilter
    read_role = Role.VIEWER

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        services.starters_register()
        return super().filter_queryset(queryset)

    def get_serializer_class(self) -> type[ModelVersionSerializer]:
        return ModelCardSerializer if self.detail else ModelVersionSerializer

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def activate(self, request: Request, pk: str) -> Response:
        version = self.get_object()
        services.version_activate(user=user_of(request), version=version)
        return Response(self.get_serializer(version).data)

    @extend_schema(request=EnablingSerializer)
    @action(detail=True, methods=["post"], url_path="real-patients")
    def real_patients(self, request: Request, pk: str) -> Response:
        """Enables a version trained on synthetic patients for real ones, or disables it."""
        version, asked = self.get_object(), valid(EnablingSerializer, request)
        services.version_enable(user=user_of(request), version=version, **asked)
        return Response(self.get_serializer(version).data)

    @extend_schema(responses={(200, "application/zip"): bytes})
    @action(detail=True, content_negotiation_class=FileNegotiation, read_role=Role.PHYSICIST)
    def folder(self, request: Request, pk: str) -> FileResponse:
        """The version's folder, zipped, for a command's `--model`."""
        return services.folder_download(user=user_of(request), version=self.get_object())


router = SimpleRouter()
router.register("models", ModelVersionViewSet)
