from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.validation import valid
from apps.patients.filtersets import search
from apps.patients.models import Patient
from apps.patients.services.deletion import patient_delete


class PatientSerializer(serializers.ModelSerializer):
    cases: serializers.Field = serializers.PrimaryKeyRelatedField(many=True, read_only=True)
    notes = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Patient
        fields = "__all__"


class PatientSearchSerializer(serializers.Serializer):
    text = serializers.CharField(max_length=200, help_text="Words of the name, or the ID.")


class PatientViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Deleting a patient deletes every case, file and report."""

    queryset = Patient.objects.prefetch_related("cases")
    serializer_class = PatientSerializer
    filterset_fields = ["pseudonymised", "demo"]
    write_role = Role.PHYSICIST

    def perform_destroy(self, instance: Patient) -> None:
        patient_delete(user=user_of(self.request), patient=instance)

    @extend_schema(
        request=PatientSearchSerializer, responses=PatientSerializer(many=True), filters=False
    )
    @action(detail=False, methods=["post"], write_role=Role.VIEWER)
    def search(self, request: Request) -> Response:
        """By POST, so that names stay out of addresses and logs."""
        found = search(valid(PatientSearchSerializer, request)["text"]).prefetch_related("cases")
        page = self.paginate_queryset(found)
        return self.get_paginated_response(PatientSerializer(page, many=True).data)
