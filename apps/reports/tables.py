from django_tables2 import Column, Table

from apps.common.tables import NameColumn
from apps.reports.models import Report
from apps.reports.templatetags.reports import verdict_badge


class VerdictColumn(Column):
    def render(self, record: object) -> str:
        return verdict_badge(getattr(record, self.accessor or "verdict"))


class ReportTable(Table):
    title = NameColumn("Report")
    verdict = VerdictColumn()
    machine = Column(linkify=True)

    class Meta:
        model = Report
        fields = ["title", "verdict", "machine", "kind", "created_by", "created_at"]
