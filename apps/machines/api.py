from typing import Any

from rest_framework import mixins, serializers, viewsets
from rest_framework.routers import SimpleRouter

from apps.accounts.permissions import user_of
from apps.machines import services
from apps.machines.filtersets import BeamFilter, MachineFilter
from apps.machines.models import Beam, Machine
from rtqa.scans.scan import Energy


class BeamSerializer(serializers.ModelSerializer):
    energy = serializers.CharField(read_only=True)

    class Meta:
        model = Beam
        fields = ["id", "machine", "energy_mv", "fff", "energy"]


class MachineSerializer(serializers.ModelSerializer):
    beams = BeamSerializer(many=True, read_only=True)

    class Meta:
        model = Machine
        fields = "__all__"
        validators: list[Any] = []  # the service checks that the name is unique
        extra_kwargs = {"institution": {"required": False}}


class MachineViewSet(viewsets.ModelViewSet):
    """Treatment machines. One with data or results cannot be deleted: set `retired`."""

    queryset = Machine.objects.prefetch_related("beams")
    serializer_class = MachineSerializer
    filterset_class = MachineFilter

    def perform_create(self, serializer: Any) -> None:
        user = user_of(self.request)
        serializer.instance = services.machine_create(user=user, **serializer.validated_data)

    def perform_update(self, serializer: Any) -> None:
        serializer.instance = services.machine_update(
            user=user_of(self.request), machine=serializer.instance, **serializer.validated_data
        )

    def perform_destroy(self, instance: Machine) -> None:
        services.machine_delete(user=user_of(self.request), machine=instance)


class BeamViewSet(mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """The photon beams of each machine."""

    queryset = Beam.objects.all()
    serializer_class = BeamSerializer
    filterset_class = BeamFilter

    def perform_create(self, serializer: Any) -> None:
        given = serializer.validated_data
        serializer.instance = services.beam_ensure(
            user=user_of(self.request),
            machine=given["machine"],
            energy=Energy(given["energy_mv"], given["fff"]),
        )

    def perform_destroy(self, instance: Beam) -> None:
        services.beam_delete(user=user_of(self.request), beam=instance)


router = SimpleRouter()
router.register("machines", MachineViewSet)
router.register("beams", BeamViewSet)
