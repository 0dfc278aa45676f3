from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.negotiation import FileNegotiation
from apps.common.validation import valid
from apps.jobs.api import JobSerializer
from apps.optimisation import selectors, services
from apps.optimisation import serializers as shapes
from apps.optimisation.filtersets import OptimisationFilter

_dicom = extend_schema(responses={(200, "application/dicom"): bytes})


class SyntheticPatientViewSet(viewsets.GenericViewSet):
    write_role = Role.PLANNER
    serializer_class = shapes.NewSyntheticPatientSerializer

    @extend_schema(responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Make a synthetic pelvis. The job's `result` names its case, which is then analysed."""
        given = valid(shapes.NewSyntheticPatientSerializer, request)
        job = services.synthetic_patient_start(user=user_of(request), **given)
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class OptimisationViewSet(viewsets.ReadOnlyModelViewSet):
    """Prostate VMAT plans, as unapproved input for a planning system."""

    write_role = Role.PLANNER
    queryset = selectors.listed()
    filterset_class = OptimisationFilter

    def get_serializer_class(self) -> Any:
        return shapes.OptimisationDetailSerializer if self.detail else shapes.OptimisationSerializer

    @extend_schema(
        request=shapes.NewOptimisationSerializer, responses={202: shapes.OptimisationSerializer}
    )
    def create(self, request: Request) -> Response:
        """Start one. Follow its `job`, or poll it: `history` grows until it has a `result`."""
        given = valid(shapes.NewOptimisationSerializer, request)
        asked = services.optimisation_start(user=user_of(request), **given)
        return Response(shapes.OptimisationSerializer(asked).data, status.HTTP_202_ACCEPTED)

    @_dicom
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def plan(self, request: Request, pk: str) -> FileResponse:
        """The RT Plan, UNAPPROVED. It needs a planner."""
        return self._file(request, selectors.RT_PLAN)

    @_dicom
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def dose(self, request: Request, pk: str) -> FileResponse:
        """The plan's recalculated dose for the whole course, as an RT Dose. It needs a planner."""
        return self._file(request, selectors.RT_DOSE)

    def _file(self, request: Request, name: str) -> FileResponse:
        asked = self.get_object()
        return services.file_download(user=user_of(request), optimisation=asked, name=name)


router = SimpleRouter()
router.register("synthetic-patients", SyntheticPatientViewSet, basename="synthetic-patient")
router.register("optimisations", OptimisationViewSet, basename="optimisation")
