"""Each app's `urls.py` is served under its name, and the `router` of its `api.py` as the API."""

from importlib import import_module
from importlib.util import find_spec

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import DefaultRouter

from apps.home.views import HomeView, health

api = DefaultRouter()
api.include_format_suffixes = False
pages = []
for app in settings.RTQA_APPS:
    if find_spec(f"{app}.api"):
        api.registry.extend(import_module(f"{app}.api").router.registry)
    if find_spec(f"{app}.urls"):
        pages.append(path(f"{app.removeprefix('apps.')}/", include(f"{app}.urls")))

urlpatterns = [
    path("", HomeView.as_view(), name="home"),
    path("health/", health, name="health"),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/v1/docs/", login_required(SpectacularSwaggerSplitView.as_view()), name="api-docs"),
    path("api/v1/", include((api.urls, "api"))),
    *pages,
]
