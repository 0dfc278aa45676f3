from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.functional import cached_property
from django.views.generic import View

from apps.accounts.models import Role
from apps.beamdata.models import ScanSet
from apps.beamdata.selectors import confirmed_sets
from apps.common.extensions import Link
from apps.common.views import ActionView, PageMixin, ServiceFormView, TableView
from apps.registry.services import folder_download
from apps.scanlibrary import filtersets, forms, selectors, tables
from apps.scanlibrary.models import LibrarySet, Prediction, Training
from apps.scanlibrary.services import library, prediction, training
from apps.scanlibrary.wording import field_as_typed, listed
from rtqa.errors import InputError
from rtqa.scans.scan import Energy


class PredictionListView(TableView):
    title = "Predictions"
    lead = "Depth doses and profiles of any field, predicted from the scans a machine already has."
    template_name = "scanlibrary/list.html"
    queryset = Prediction.objects.select_related("report__machine", "scan_set")
    table_class = tables.PredictionTable
    filterset_class = filtersets.PredictionPageFilter
    actions = (Link(label="Predict scans", url_name="scanlibrary:choose", role=Role.PLANNER),)
    empty_title = "No predictions yet"
    empty_text = (
        "One machine's 10×10 cm scans are enough to predict any field from 3 to 40 cm, with a 95% "
        "band. Nothing needs training first."
    )


class ChooseSetView(TableView):
    role = Role.PLANNER
    title = "Predict scans"
    lead = "Choose the scans to predict from."
    table_class = tables.SourceSetTable
    filterset_class = filtersets.SourceSetFilter
    template_name = "scanlibrary/choose.html"
    empty_title = "No scans to predict from yet"
    empty_text = "Upload a machine's 10×10 cm depth dose and profiles, and confirm their set-up."

    def get_queryset(self) -> QuerySet[ScanSet]:
        return confirmed_sets().filter(planning_system=False)


class PredictView(ServiceFormView):
    role = Role.PLANNER
    title = "Predict scans"
    submit_label = "Predict"
    form_class = forms.PredictionForm
    template_name = "scanlibrary/predict.html"

    @cached_property
    def scan_set(self) -> ScanSet:
        try:
            return get_object_or_404(confirmed_sets(), pk=self.request.GET.get("scan_set", ""))
        except ValueError:
            raise Http404 from None

    @cached_property
    def energies(self) -> list[Energy]:
        return prediction.energies_of(self.scan_set)

    def get_form_kwargs(self) -> dict[str, Any]:
        extra = {"energies": self.energies, "ridge_help": self._ridge_help()}
        return super().get_form_kwargs() | extra

    def _ridge_help(self) -> str:
        """Empty unless a ridge version is active and knows one of the set's energies."""
        try:
            version, model = selectors.active_ridge()
        except InputError:
            return ""
        known = "; ".join(
            f"{listed(map(field_as_typed, fields_mm), most=20)} mm at {energy}"
            for energy in self.energies
            if (fields_mm := selectors.ridge_fields_mm(model, energy))
        )
        return known and f"Ridge (version {version.number}) predicts only these fields: {known}."

    def submit(self, form: forms.PredictionForm) -> str:
        entered = form.cleaned_data
        job = prediction.prediction_start(user=self.user, scan_set=self.scan_set, **entered)
        return job.follow_url


class CurvesView(PageMixin, View):
    def get(self, request: HttpRequest, pk: int, extension: str) -> FileResponse:
        row = get_object_or_404(Prediction, pk=pk)
        return prediction.curves_download(user=self.user, prediction=row, extension=extension)


def _filters(request: HttpRequest) -> dict[str, list[str]]:
    """The library page's filters, which its export and training follow."""
    names = ("institution", "linac_model")
    return {f"{name}s": list(filter(None, request.GET.getlist(name))) for name in names}


class LibraryView(TableView):
    title = "Library"
    lead = "The measured scan sets that models are trained on: this site's, and imported ones."
    template_name = "scanlibrary/library.html"
    table_class = tables.LibrarySetTable
    filterset_class = filtersets.LibraryPageFilter
    actions = (Link(label="Import a bundle", url_name="scanlibrary:import", role=Role.PHYSICIST),)
    empty_title = "The library is empty"
    empty_text = (
        "Each scan set that you confirm joins it, unless it is demo data. Other clinics' sets "
        "come in a bundle, which they export from this page."
    )

    def get_queryset(self) -> QuerySet[LibrarySet]:
        return selectors.library_sets()

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        members = selectors.counted_members(**_filters(self.request))
        return super().get_context_data(coverage=selectors.coverage(members), **context)


class ImportView(ServiceFormView):
    title = "Import a bundle"
    lead = "A zip that another clinic exported from its library. Sets you have already are skipped."
    submit_label = "Import"
    form_class = forms.ImportForm
    template_name = "scanlibrary/form.html"

    def submit(self, form: forms.ImportForm) -> str:
        file, institution = form.cleaned_data["bundle"], form.cleaned_data["institution"]
        imported = library.bundle_import(
            user=self.user, name=file.name, content=file.read(), institution=institution
        )
        (messages.success if imported.added else messages.info)(self.request, str(imported))
        return "scanlibrary:library"


class ExportView(PageMixin, View):
    role = Role.PHYSICIST

    def get(self, request: HttpRequest) -> FileResponse:
        return library.bundle_export(user=self.user, **_filters(request))


class ExcludeView(ActionView):
    excluded = True

    def act(self, **url_arguments: Any) -> str:
        row = get_object_or_404(LibrarySet, **url_arguments)
        library.set_exclude(user=self.user, row=row, excluded=self.excluded)
        return self.previous_page


class RemoveView(ActionView):
    def act(self, **url_arguments: Any) -> str:
        row = get_object_or_404(LibrarySet, **url_arguments)
        library.set_remove(user=self.user, row=row)
        messages.success(self.request, f"{row} was removed.")
        return "scanlibrary:library"


class TrainingListView(TableView):
    title = "Training"
    lead = "Models trained on the library, each tested on machines it had not seen."
    template_name = "scanlibrary/list.html"
    queryset = Training.objects.select_related("report", "version")
    table_class = tables.TrainingTable
    filterset_class = filtersets.TrainingFilter
    actions = (Link(label="Train a model", url_name="scanlibrary:train", role=Role.PHYSICIST),)
    empty_title = "The starter model is in use"
    empty_text = (
        "It needs no training. As the library grows, a physicist can train a version on it, see "
        "whether that is better, and then activate it."
    )


class TrainView(ServiceFormView):
    title = "Train a model"
    lead = "The new version is tested and compared first. It is used only once you activate it."
    submit_label = "Train and evaluate"
    form_class = forms.TrainingForm
    template_name = "scanlibrary/train.html"

    def get_initial(self) -> dict[str, Any]:
        return {name.removesuffix("s"): chosen for name, chosen in _filters(self.request).items()}

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        coverage = selectors.coverage(selectors.counted_members())
        return super().get_context_data(coverage=coverage, **context)

    def submit(self, form: forms.TrainingForm) -> str:
        arguments = forms.training_arguments(form.cleaned_data)
        return training.training_start(user=self.user, **arguments).follow_url


class FolderView(PageMixin, View):
    role = Role.PHYSICIST

    def get(self, request: HttpRequest, pk: int) -> FileResponse:
        version = get_object_or_404(Training, pk=pk).version
        return folder_download(user=self.user, version=version)
