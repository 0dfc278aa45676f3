from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.accounts.filtersets import UserFilter
from apps.accounts.models import Role, User


class UserSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = ["id", "username", "first_name", "last_name", "email", "role", "is_active"]


class UserViewSet(viewsets.ReadOnlyModelViewSet):
    """The site's users, for administrators."""

    queryset = User.objects.all()
    serializer_class = UserSerializer
    filterset_class = UserFilter
    read_role = Role.ADMINISTRATOR

    @extend_schema(responses=UserSerializer)
    @action(detail=False, read_role=Role.VIEWER)
    def me(self, request: Request) -> Response:
        """The user that the token belongs to."""
        return Response(self.get_serializer(request.user).data)


router = SimpleRouter()
router.register("users", UserViewSet)
