from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from django.views.generic import DetailView, View

from apps.accounts.models import Role
from apps.common.views import ActionView, PageMixin, TableView
from apps.registry import selectors, services
from apps.registry.filtersets import ModelVersionFilter
from apps.registry.models import Activation, ModelVersion
from apps.registry.tables import ModelVersionTable
from apps.reports.document import Table


class VersionListView(TableView):
    title = "Models"
    lead = "Each task uses one active version. Versions never change, so you can always go back."
    table_class = ModelVersionTable
    filterset_class = ModelVersionFilter
    empty_title = "No models yet"
    empty_text = "A model appears here when it has been trained."

    def get_queryset(self) -> QuerySet[ModelVersion]:
        services.starters_register()
        return ModelVersion.objects.all()


class VersionView(PageMixin, DetailView):
    model = ModelVersion
    context_object_name = "version"
    template_name = "registry/detail.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        card = services.model_folder(self.object).card
        history = Activation.objects.filter(version__task=card.task)
        return super().get_context_data(
            card=card,
            synthetic=selectors.is_synthetic(self.object),
            enabling=self.object.enablings.first(),
            active_version=services.active_version_or_none(card.task),
            accuracy=Table.from_records(card.accuracy),
            input_range=Table.from_records(card.input_range),
            history=history.select_related("version", "user")[:20],
            **context,
        )


class ActivateView(ActionView):
    def act(self, **url_arguments: Any) -> ModelVersion:
        version = get_object_or_404(ModelVersion, **url_arguments)
        services.version_activate(user=self.user, version=version)
        messages.success(self.request, f"New results will use {version}.")
        return version


class EnableView(ActionView):
    enabled = True

    def act(self, **url_arguments: Any) -> ModelVersion:
        version = get_object_or_404(ModelVersion, **url_arguments)
        services.version_enable(user=self.user, version=version, enabled=self.enabled)
        state = "may now" if self.enabled else "may no longer"
        messages.success(self.request, f"{version} {state} be used for real patients.")
        return version


class FolderView(PageMixin, View):
    role = Role.PHYSICIST

    def get(self, request: HttpRequest, pk: int) -> FileResponse:
        version = get_object_or_404(ModelVersion, pk=pk)
        return services.folder_download(user=self.user, version=version)
