from rest_framework import serializers, viewsets
from rest_framework.routers import SimpleRouter

from apps.accounts.models import Role
from apps.audit.filtersets import EventFilter
from apps.audit.models import Event


class EventSerializer(serializers.ModelSerializer):
    class Meta:
        model = Event
        fields = "__all__"


class EventViewSet(viewsets.ReadOnlyModelViewSet):
    """The audit trail, newest first."""

    queryset = Event.objects.all()
    serializer_class = EventSerializer
    filterset_class = EventFilter
    read_role = Role.PHYSICIST


router = SimpleRouter()
router.register("audit-events", EventViewSet)
