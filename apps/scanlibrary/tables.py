from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.functional import cached_property
from django_tables2 import Column, DateColumn, DateTimeColumn, Table, TemplateColumn

from apps.beamdata.models import ScanSet
from apps.common.tables import ONE_LINE, NameColumn
from apps.registry.services import active_ids
from apps.scanlibrary.members import Member
from apps.scanlibrary.models import LibrarySet, Prediction, Training
from apps.scanlibrary.selectors import members_by_id
from rtqa.scans.scan import Energy

_NUMBER = {"th": {"class": "number"}, "td": {"class": "number"}}


class PredictionTable(Table):
    report = NameColumn("Prediction", order_by="id")
    machine = Column("Machine", accessor="report__machine", linkify=True)
    scan_set = Column("Predicted from")
    curves = Column(attrs=_NUMBER)
    created = DateTimeColumn(verbose_name="Made", accessor="report__created_at", attrs=ONE_LINE)

    class Meta:
        model = Prediction
        fields = ["report", "machine", "scan_set", "method", "curves", "created"]


class SourceSetTable(Table):
    name = Column(
        "Scan set", linkify=lambda record: f"{reverse('scanlibrary:predict')}?scan_set={record.pk}"
    )
    machine = TemplateColumn(
        '{% include "common/name.html" with name=value %}', verbose_name="Machine"
    )
    measured_on = DateColumn(verbose_name="Measured")

    class Meta:
        model = ScanSet
        fields = ["name", "machine", "measured_on"]


def _own_set_url(record: LibrarySet) -> str | None:
    return record.scan_set.get_absolute_url() if record.scan_set else None


class LibrarySetTable(Table):
    name = Column("Set", linkify=_own_set_url)
    measured_on = DateColumn(verbose_name="Measured", attrs=ONE_LINE)
    energies = Column(orderable=False)
    scan_count = Column("Scans", attrs=_NUMBER)
    status = Column("Source", empty_values=(), orderable=False)
    buttons = TemplateColumn(
        template_name="scanlibrary/set_buttons.html",
        verbose_name="",
        orderable=False,
        attrs=ONE_LINE,
    )

    class Meta:
        model = LibrarySet
        fields = ["machine", "institution", "linac_model", "name", "measured_on", "energies"]

    @cached_property
    def members(self) -> dict[int, Member]:
        return members_by_id()

    def render_energies(self, value: list[Energy]) -> str:
        return ", ".join(str(energy).replace(" ", "\N{NO-BREAK SPACE}") for energy in value)

    def render_status(self, record: LibrarySet) -> str:
        context = {"row": record, "member": self.members.get(record.pk)}
        return render_to_string("scanlibrary/set_status.html", context)


class TrainingTable(Table):
    report = NameColumn("Evaluation", order_by="id", attrs=ONE_LINE)
    outcome = Column("Finding", accessor="report__summary", orderable=False)
    machines = Column(attrs=_NUMBER)
    sets = Column(attrs=_NUMBER)
    version = TemplateColumn(
        template_name="scanlibrary/version.html", verbose_name="Model", attrs=ONE_LINE
    )
    created = DateTimeColumn(verbose_name="Trained", accessor="report__created_at", attrs=ONE_LINE)

    class Meta:
        model = Training
        fields = ["report", "outcome", "machines", "sets", "version", "created"]

    @cached_property
    def active_ids(self) -> set[int]:
        return active_ids()

    def render_outcome(self, value: str) -> str:
        return value.partition(". ")[0].removesuffix(".")
