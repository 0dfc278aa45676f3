from django.db import transaction
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.negotiation import FileNegotiation
from apps.common.validation import valid
from apps.jobs.api import JobSerializer
from apps.patients import exports
from apps.patients.api import case_serializers as shapes
from apps.patients.filtersets import CaseFilter, CaseLinkFilter
from apps.patients.models import Case, CaseLink
from apps.patients.selectors import case_notices
from apps.patients.services import analyses, links, protocols
from apps.patients.services.deletion import case_delete
from apps.patients.services.reports import evaluation_report_create
from apps.reports.api import ReportSerializer
from rtqa.errors import InputError


class CaseViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """A plan with its dose, structures and CT. Deleting one needs a physicist."""

    queryset = Case.objects.all()
    filterset_class = CaseFilter
    write_role = Role.PLANNER

    def get_serializer_class(self) -> type[shapes.CaseSerializer]:
        return shapes.CaseDetailSerializer if self.detail else shapes.CaseSerializer

    @extend_schema(request=shapes.CaseChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """A new prescription or scaling starts a new analysis."""
        user, case = user_of(request), self.get_object()
        given = valid(shapes.CaseChangeSerializer, request)
        with transaction.atomic():
            if "protocol" in given:
                protocols.protocol_choose(user=user, case=case, protocol=given["protocol"])
            if "given_prescription_gy" in given:
                dose_gy = given["given_prescription_gy"]
                analyses.prescription_set(user=user, case=case, prescription_gy=dose_gy)
            if (wanted := given.get("holds_one_fraction")) is not None:
                analyses.one_fraction_set(user=user, case=case, holds_one_fraction=wanted)
        return Response(shapes.CaseDetailSerializer(self.get_object()).data)

    def perform_destroy(self, instance: Case) -> None:
        case_delete(user=user_of(self.request), case=instance)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def analyse(self, request: Request, pk: str) -> Response:
        """Needed only if the case's own job failed or was cancelled."""
        job = analyses.analysis_start(user=user_of(request), case=self.get_object())
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses=shapes.CasePlanSerializer)
    @action(detail=True)
    def plan(self, request: Request, pk: str) -> Response:
        summary = self.get_object().summary()
        if not summary["plan"]:
            raise InputError(summary["problems"].get("plan", "There is no plan. Add the RT Plan."))
        return Response(summary["plan"])

    @extend_schema(responses=shapes.CaseDvhsSerializer)
    @action(detail=True)
    def dvhs(self, request: Request, pk: str) -> Response:
        case = self.get_object()
        summary = case.dosed_summary()
        return Response(
            {
                "dose_basis": summary["dose"]["basis"],
                "prescription_gy": summary["prescription_gy"],
                "notices": case_notices(case),
                "notes": summary["notes"],
                "structures": summary["dvhs"],
            }
        )

    @extend_schema(
        parameters=[
            OpenApiParameter("metric", required=True, description="Such as D2cc or V20Gy.")
        ],
        responses=shapes.DvhFiguresSerializer,
    )
    @action(detail=True)
    def figures(self, request: Request, pk: str) -> Response:
        """Any one DVH figure, for every structure."""
        from apps.patients.evaluation import figures

        case = self.get_object()
        found = figures(case, request.query_params.get("metric", ""))
        return Response(found | {"notices": case_notices(case)})

    @extend_schema(parameters=[shapes.GoalsQuerySerializer], responses=shapes.CaseGoalsSerializer)
    @action(detail=True)
    def goals(self, request: Request, pk: str) -> Response:
        from apps.patients.evaluation import evaluate

        case, query = self.get_object(), shapes.GoalsQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        if not (protocol := query.validated_data.get("protocol") or case.protocol):
            raise InputError("The case has no protocol. Choose one, or add ?protocol=<id>.")
        return Response(shapes.CaseGoalsSerializer(evaluate(case, protocol)).data)

    @extend_schema(request=shapes.CaseRolesSerializer)
    @action(detail=True, methods=["post"])
    def roles(self, request: Request, pk: str) -> Response:
        """Confirm which structure plays each role."""
        case, given = self.get_object(), valid(shapes.CaseRolesSerializer, request)
        protocols.roles_confirm(user=user_of(request), case=case, **given)
        return Response(shapes.CaseDetailSerializer(case).data)

    @extend_schema(request=None, responses={201: ReportSerializer})
    @action(detail=True, methods=["post"])
    def report(self, request: Request, pk: str) -> Response:
        """Make a plan evaluation report."""
        report = evaluation_report_create(user=user_of(request), case=self.get_object())
        return Response(ReportSerializer(report).data, status.HTTP_201_CREATED)

    @extend_schema(responses=shapes.CaseFileSerializer(many=True), filters=False)
    @action(detail=True)
    def files(self, request: Request, pk: str) -> Response:
        page = self.paginate_queryset(self.get_object().files.defer("header"))
        return self.get_paginated_response(shapes.CaseFileSerializer(page, many=True).data)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def originals(self, request: Request, pk: str) -> HttpResponseBase:
        """The files byte for byte, with SHA256SUMS. It needs a planner."""
        return exports.originals_download(user=user_of(request), case=self.get_object())

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    @action(detail=True, content_negotiation_class=FileNegotiation)
    def curves(self, request: Request, pk: str) -> HttpResponseBase:
        """Cumulative DVHs in cm³."""
        return exports.curves_download(user=user_of(request), case=self.get_object())


class CaseLinkViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Objects that belong together though their references differ. Reports say so."""

    queryset = CaseLink.objects.prefetch_related("cases")
    serializer_class = shapes.CaseLinkSerializer
    filterset_class = CaseLinkFilter
    write_role = Role.PLANNER

    @extend_schema(request=shapes.LinkEndsSerializer, responses={201: shapes.CaseLinkSerializer})
    def create(self, request: Request) -> Response:
        """Take the UIDs from a case's `suggestions`, or the `link_uid` of any two files."""
        link = links.link_create(user=user_of(request), **valid(shapes.LinkEndsSerializer, request))
        return Response(shapes.CaseLinkSerializer(link).data, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: CaseLink) -> None:
        links.link_delete(user=user_of(self.request), link=instance)
