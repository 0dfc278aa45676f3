from django.template.loader import render_to_string
from django.utils.functional import cached_property
from django_tables2 import Column, DateTimeColumn, Table

from apps.common.tables import ONE_LINE
from apps.registry import services
from apps.registry.models import ModelVersion


class ModelVersionTable(Table):
    number = Column("Model", linkify=True, order_by=("task", "number"), attrs=ONE_LINE)
    created_at = DateTimeColumn(attrs=ONE_LINE)
    status = Column(empty_values=(), orderable=False)

    class Meta:
        model = ModelVersion
        fields = ["number", "status", "method", "trained_on", "created_at"]

    @cached_property
    def active_ids(self) -> set[int]:
        return services.active_ids()

    def render_number(self, record: ModelVersion) -> str:
        return str(record)

    def render_status(self, record: ModelVersion) -> str:
        return render_to_string("registry/status.html", {"active": record.pk in self.active_ids})
