from typing import Any

from django_tables2 import Column, DateTimeColumn, Table

from apps.audit.models import Event
from apps.common.tables import ONE_LINE


class EventTable(Table):
    time = DateTimeColumn("j M Y, H:i:s", attrs=ONE_LINE)
    details = Column(orderable=False, empty_values=({},))

    class Meta:
        model = Event
        fields = ["time", "user", "action", "subject", "details"]

    def render_details(self, value: dict[str, Any]) -> str:
        return "; ".join(f"{name.replace('_', ' ')}: {detail}" for name, detail in value.items())
