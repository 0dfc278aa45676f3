from django_filters import CharFilter, FilterSet

from apps.machines.models import Beam, Machine


class MachineFilter(FilterSet):
    name = CharFilter(lookup_expr="icontains", label="Name")
    institution = CharFilter(lookup_expr="icontains", label="Institution")
    linac_model = CharFilter(lookup_expr="icontains", label="Linac model")

    class Meta:
        model = Machine
        fields = ["name", "institution", "linac_model"]


class BeamFilter(FilterSet):
    class Meta:
        model = Beam
        fields = ["machine", "energy_mv", "fff"]
