from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.accounts.models import Role
from apps.accounts.permissions import user_of
from apps.common.validation import valid
from apps.patients.filtersets import AliasFilter, ProtocolFilter
from apps.patients.models import Protocol, StructureAlias
from apps.patients.services import protocols as services


class ClinicalGoalSerializer(serializers.Serializer):
    role = serializers.CharField(max_length=100, help_text="Such as PTV or Lung_L.")
    goal = serializers.CharField(help_text="Such as `V20Gy < 30% (35%)`.")


class ProtocolDraftSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    description = serializers.CharField(default="", allow_blank=True)
    fractions = serializers.IntegerField(default=None, allow_null=True, max_value=1000)
    goals = ClinicalGoalSerializer(many=True)


class ProtocolSerializer(serializers.ModelSerializer):
    goals = ClinicalGoalSerializer(many=True)

    class Meta:
        model = Protocol
        fields = "__all__"


class ProtocolViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Every version of each named set of goals. Deleting one deletes all of its name."""

    queryset = Protocol.objects.all()
    serializer_class = ProtocolSerializer
    filterset_class = ProtocolFilter

    @extend_schema(request=ProtocolDraftSerializer, responses={201: ProtocolSerializer})
    def create(self, request: Request) -> Response:
        """Save the next version of a name."""
        given = valid(ProtocolDraftSerializer, request)
        saved = services.protocol_save(user=user_of(request), **given)
        return Response(ProtocolSerializer(saved).data, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: Protocol) -> None:
        services.protocol_delete(user=user_of(self.request), protocol=instance)

    @extend_schema(responses=ProtocolDraftSerializer(many=True), filters=False)
    @action(detail=False, pagination_class=None)
    def examples(self, request: Request) -> Response:
        """Starting points to edit and save. Their limits are illustrative."""
        from rtqa.analysis.protocols import example_protocols

        return Response([example.to_dict() for example in example_protocols().values()])


class StructureAliasSerializer(serializers.ModelSerializer):
    name = serializers.CharField(max_length=200)
    role = serializers.CharField(max_length=100, allow_blank=True, help_text="Blank for none.")

    class Meta:
        model = StructureAlias
        exclude = ["key"]
        read_only_fields = ["confirmed_by"]


class AliasViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Structure names whose role is confirmed for the whole site."""

    queryset = StructureAlias.objects.all()
    serializer_class = StructureAliasSerializer
    filterset_class = AliasFilter
    write_role = Role.PLANNER

    def create(self, request: Request) -> Response:
        """Confirm a name. Changing one that is known needs a physicist."""
        given = valid(StructureAliasSerializer, request)
        alias = services.alias_save(user=user_of(request), **given)
        return Response(StructureAliasSerializer(alias).data, status.HTTP_201_CREATED)

    def perform_destroy(self, instance: StructureAlias) -> None:
        services.alias_delete(user=user_of(self.request), alias=instance)
