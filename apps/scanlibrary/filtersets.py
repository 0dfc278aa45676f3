from django_filters import BooleanFilter, CharFilter, ChoiceFilter, FilterSet, ModelChoiceFilter

from apps.beamdata.models import ScanSet
from apps.machines.models import Machine
from apps.scanlibrary import selectors
from apps.scanlibrary.models import LibrarySet, Prediction, Training


class LibraryPageFilter(FilterSet):
    institution = ChoiceFilter(
        label="Institution", choices=lambda: selectors.choices_of("institution"), empty_label="All"
    )
    linac_model = ChoiceFilter(
        label="Linac model", choices=lambda: selectors.choices_of("linac_model"), empty_label="All"
    )

    class Meta:
        model = LibrarySet
        fields = ["institution", "linac_model"]


class LibrarySetFilter(FilterSet):
    machine = CharFilter(lookup_expr="icontains")
    imported = BooleanFilter("scan_set", "isnull")

    class Meta:
        model = LibrarySet
        fields = ["institution", "linac_model", "machine", "excluded", "scan_set", "bundle"]


class SourceSetFilter(FilterSet):
    machine = ModelChoiceFilter(queryset=Machine.objects.all(), empty_label="All")

    class Meta:
        model = ScanSet
        fields = ["machine"]


class PredictionPageFilter(FilterSet):
    machine = ModelChoiceFilter(
        "report__machine", label="Machine", queryset=Machine.objects.all(), empty_label="All"
    )

    class Meta:
        model = Prediction
        fields = ["machine"]


class PredictionFilter(PredictionPageFilter):
    class Meta:
        model = Prediction
        fields = ["machine", "scan_set", "energy", "method"]


class TrainingFilter(FilterSet):
    class Meta:
        model = Training
        fields = ["method"]
