from django_tables2 import Column, DateTimeColumn, Table

from apps.common.tables import ONE_LINE
from apps.dosetraining.models import Cohort


class CohortTable(Table):
    name = Column("Cohort", linkify=True)
    size = Column("Size", orderable=False)
    created_at = DateTimeColumn(attrs=ONE_LINE)

    class Meta:
        model = Cohort
        fields = ["name", "site", "source", "size", "created_at"]

    def render_size(self, record: Cohort, value: int) -> str:
        if record.generated:
            return f"{record.patients} patients, {record.plans} plans each"
        return f"{value} case{'s' * (value != 1)}"
