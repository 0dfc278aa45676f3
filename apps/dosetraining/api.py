from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import BaseSerializer

from apps.accounts.permissions import user_of
from apps.common.validation import valid
from apps.dosetraining import filtersets, serializers
from apps.dosetraining.candidates import CandidateFilter, candidates
from apps.dosetraining.models import Cohort, Study
from apps.dosetraining.names import names_of, suggested_roles
from apps.dosetraining.services import cohorts, studies
from apps.dosetraining.survey import Survey
from apps.jobs.api import JobSerializer

_SURVEY = serializers.CohortSurveySerializer


class CohortViewSet(viewsets.ModelViewSet):
    """The plans that dose models learn from. A `generated` one starts a `job` that plans them."""

    queryset = Cohort.objects.all()
    serializer_class = serializers.CohortSerializer
    filterset_class = filtersets.CohortFilter
    http_method_names = ["get", "post", "patch", "delete", "head", "options"]

    def perform_create(self, serializer: BaseSerializer) -> None:
        given = serializer.validated_data
        serializer.instance = cohorts.cohort_create(user=user_of(self.request), **given)

    def perform_update(self, serializer: BaseSerializer) -> None:
        serializer.instance = cohorts.cohort_change(**self._whose(), **serializer.validated_data)

    def perform_destroy(self, instance: Cohort) -> None:
        cohorts.cohort_delete(**self._whose())

    @extend_schema(
        request=serializers.CohortFiltersSerializer, responses=serializers.CohortCasesSerializer
    )
    @action(detail=True, methods=["post"])
    def candidates(self, request: Request, pk: str) -> Response:
        """The cases that could be added. It is a POST since a label may name the patient."""
        filters = valid(serializers.CohortFiltersSerializer, request)
        found = CandidateFilter(filters, candidates(self.get_object())).qs
        return Response({"cases": found.values_list("pk", flat=True)})

    @extend_schema(request=serializers.CohortCasesSerializer, responses=_SURVEY)
    @action(detail=True, methods=["post"])
    def add(self, request: Request, pk: str) -> Response:
        ids = valid(serializers.CohortCasesSerializer, request)["cases"]
        cohorts.cases_add(**self._whose(), case_ids=ids)
        return self.survey(request, pk)

    @extend_schema(request=serializers.CohortCasesSerializer, responses=_SURVEY)
    @action(detail=True, methods=["post"])
    def remove(self, request: Request, pk: str) -> Response:
        ids = valid(serializers.CohortCasesSerializer, request)["cases"]
        cohorts.cases_remove(**self._whose(), case_ids=ids)
        return self.survey(request, pk)

    @extend_schema(request=None, responses=_SURVEY)
    @action(detail=True, methods=["post"])
    def analyse(self, request: Request, pk: str) -> Response:
        """Start the analyses that its cases lack."""
        cohorts.cases_analyse(**self._whose())
        return self.survey(request, pk)

    @extend_schema(request=serializers.CohortNamesSerializer, responses=_SURVEY)
    @action(detail=True, methods=["post"])
    def names(self, request: Request, pk: str) -> Response:
        """Map structure names for all its cases at once."""
        cohorts.names_map(**self._whose(), **valid(serializers.CohortNamesSerializer, request))
        return self.survey(request, pk)

    @extend_schema(request=serializers.CohortMemberSerializer, responses=_SURVEY)
    @action(detail=True, methods=["post"])
    def case(self, request: Request, pk: str) -> Response:
        """Replace what is said of one case alone."""
        given = valid(serializers.CohortMemberSerializer, request)
        member = get_object_or_404(self.get_object().members, case=given.pop("case"))
        cohorts.member_set(user=user_of(request), member=member, **given)
        return self.survey(request, pk)

    @extend_schema(responses=_SURVEY)
    @action(detail=True)
    def survey(self, request: Request, pk: str) -> Response:
        """Each case's structures and doses, why any is left out, and the names to map."""
        survey = Survey(self.get_object())
        targets, organs = suggested_roles(survey)
        found = {
            "lacks": "" if survey.cohort.generated else survey.lacks,
            "caution": survey.caution,
            "rows": survey.rows,
            "names": names_of(survey),
            "suggested_targets": [{"role": r, "prescription_gy": gy} for r, gy in targets.items()],
            "suggested_organs": organs,
        }
        return Response(_SURVEY(found).data)

    def _whose(self) -> dict[str, Any]:
        return {"user": user_of(self.request), "cohort": self.get_object()}


class StudyViewSet(viewsets.ReadOnlyModelViewSet):
    """Trainings, cross-validations and size sweeps. `history` grows while one runs."""

    queryset = Study.objects.all()
    serializer_class = serializers.DoseStudySerializer
    filterset_class = filtersets.StudyFilter

    @extend_schema(request=serializers.NewDoseStudySerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Start one. The job's `result` names its `study`, its `report` and any `model`."""
        settings = valid(serializers.NewDoseStudySerializer, request)
        study = studies.study_start(user=user_of(request), **settings)
        return Response(JobSerializer(study.job).data, status.HTTP_202_ACCEPTED)

    @extend_schema(
        request=serializers.NewDoseStudySerializer, responses=serializers.DoseStudyEffortSerializer
    )
    @action(detail=False, methods=["post"])
    def estimate(self, request: Request) -> Response:
        """The number of trainings and the time that these settings would take."""
        _, effort = studies.study_draft(**valid(serializers.NewDoseStudySerializer, request))
        return Response(serializers.DoseStudyEffortSerializer(effort).data)


router = SimpleRouter()
router.register("dose-cohorts", CohortViewSet)
router.register("dose-studies", StudyViewSet)
