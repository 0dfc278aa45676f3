from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.permissions import user_of
from apps.beamdata.filtersets import BaselineFilter
from apps.beamdata.forms import LONGEST_REASON
from apps.beamdata.models import Baseline, ScanSet
from apps.beamdata.services.baselines import baseline_approve, baseline_withdraw
from apps.common.validation import valid


class BaselineSerializer(serializers.ModelSerializer):
    class Meta:
        model = Baseline
        fields = "__all__"


class ApprovalSerializer(serializers.Serializer):
    scan_set = serializers.PrimaryKeyRelatedField(queryset=ScanSet.objects.all())
    scans = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="By default, all of the set's."
    )
    reason = serializers.CharField(
        max_length=LONGEST_REASON, required=False, help_text="Needed if any scan did not pass."
    )


class WithdrawalSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=LONGEST_REASON)


class BaselineViewSet(viewsets.ReadOnlyModelViewSet):
    """Approvals of scans, newest first. For each set-up, the newest not withdrawn counts."""

    queryset = Baseline.objects.prefetch_related("scans")
    serializer_class = BaselineSerializer
    filterset_class = BaselineFilter

    @extend_schema(request=ApprovalSerializer, responses={201: BaselineSerializer})
    def create(self, request: Request) -> Response:
        """Approve checked scans as their machine's baseline."""
        baseline = baseline_approve(user=user_of(request), **valid(ApprovalSerializer, request))
        return Response(BaselineSerializer(baseline).data, status.HTTP_201_CREATED)

    @extend_schema(request=WithdrawalSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Withdraw an approval. It stays in the history."""
        baseline, given = self.get_object(), valid(WithdrawalSerializer, request)
        baseline = baseline_withdraw(user=user_of(request), baseline=baseline, **given)
        return Response(BaselineSerializer(baseline).data)
