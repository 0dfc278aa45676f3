"""One role check, for services, pages and the API."""

from typing import Any, cast

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.views import View
from rest_framework.permissions import SAFE_METHODS, BasePermission

from apps.accounts.models import Role, User


def require_role(user: User | AnonymousUser, role: Role) -> None:
    if not (isinstance(user, User) and user.has_role(role)):
        raise PermissionDenied(f"This needs the {role.value} role. Ask an administrator.")


def user_of(request: HttpRequest) -> User:
    """The user of a request that has passed the login check."""
    return cast(User, request.user)


class RoleRequiredMixin(View):
    role: Role | None = Role.VIEWER  # None only for a page that needs no login

    @property
    def user(self) -> User:
        return user_of(self.request)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if self.role:
            require_role(request.user, self.role)
        return super().dispatch(request, *args, **kwargs)


class RolePermission(BasePermission):
    """The API's default. A view, or one of its actions, sets `read_role` and `write_role`."""

    def has_permission(self, request: Any, view: Any) -> bool:
        if not request.user.is_authenticated:
            return False
        if request.method in SAFE_METHODS:
            require_role(request.user, getattr(view, "read_role", Role.VIEWER))
        else:
            require_role(request.user, getattr(view, "write_role", Role.PHYSICIST))
        return True
