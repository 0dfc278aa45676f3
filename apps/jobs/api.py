from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.jobs import services
from apps.jobs.filtersets import JobFilter
from apps.jobs.models import Job, LogLine


class LogLineSerializer(serializers.ModelSerializer):
    class Meta:
        model = LogLine
        fields = ["time", "text"]


class JobSerializer(serializers.ModelSerializer):
    log = LogLineSerializer(many=True, read_only=True)

    class Meta:
        model = Job
        exclude = ["attempt", "interruptions", "worker", "heartbeat_at"]


class JobViewSet(viewsets.ReadOnlyModelViewSet):
    """Background work. Poll a job until it is neither `queued` nor `running`."""

    queryset = Job.objects.prefetch_related("log")
    serializer_class = JobSerializer
    filterset_class = JobFilter
    write_role = Role.VIEWER  # the services know who may

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        job = services.job_cancel(user=user_of(request), job=self.get_object())
        return Response(JobSerializer(job).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        job = services.job_retry(user=user_of(request), job=self.get_object())
        return Response(JobSerializer(job).data)


router = SimpleRouter()
router.register("jobs", JobViewSet)
