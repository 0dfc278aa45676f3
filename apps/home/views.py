from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe
from django.views.generic import TemplateView

from apps.accounts.models import User
from apps.common import extensions
from apps.common.views import ActionView, PageMixin
from apps.home import services


class HomeView(PageMixin, TemplateView):
    template_name = "home/home.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            statuses=services.machine_statuses(),
            attention=services.needing_attention(self.user),
            actions=extensions.home_actions.visible_to(self.user),
            demo_exists=services.demo_exists(),
            **context,
        )


class DemoCreateView(ActionView):
    def act(self, **url_arguments: Any) -> str:
        return services.demo_create(user=self.user) or "home"


class DemoRemoveView(ActionView):
    def act(self, **url_arguments: Any) -> str:
        services.demo_remove(user=self.user)
        messages.success(self.request, "The demo data was removed.")
        return "home"


@login_not_required
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    try:
        User.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})
