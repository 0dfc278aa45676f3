from django.template.loader import render_to_string
from django_tables2 import Column, DateTimeColumn, Table

from apps.common.tables import ONE_LINE, NameColumn
from apps.doseprediction.models import Prediction
from apps.doseprediction.selectors import changes_since


class PredictionTable(Table):
    id = NameColumn("Prediction", attrs=ONE_LINE)
    patient = Column("Patient", "case__patient__display_name", order_by="case__patient__name")
    case = Column("Case", "case__label", linkify=lambda record: record.case.get_absolute_url())
    version = Column("Model", linkify=True)
    outcome = Column(empty_values=(), order_by="report__verdict")
    created_by = Column("By")
    created_at = DateTimeColumn(attrs=ONE_LINE)

    class Meta:
        model = Prediction
        fields = ["id", "patient", "case", "version", "outcome", "created_by", "created_at"]

    def render_id(self, column: NameColumn, record: Prediction) -> str:
        return column.render(str(record), record)

    def render_outcome(self, record: Prediction) -> str:
        context = {"prediction": record, "changes": changes_since(record)}
        return render_to_string("doseprediction/outcome.html", context)
