from django_tables2 import BooleanColumn, ManyToManyColumn, Table

from apps.common.tables import NameColumn
from apps.machines.models import Machine


class MachineTable(Table):
    name = NameColumn()
    beams = ManyToManyColumn(verbose_name="Beams", transform=lambda beam: str(beam.energy))
    retired = BooleanColumn(verbose_name="Status", yesno="Retired,In use")

    class Meta:
        model = Machine
        fields = ["name", "institution", "linac_model", "beams", "retired"]
