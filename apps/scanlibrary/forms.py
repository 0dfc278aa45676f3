import re
from collections.abc import Sequence
from typing import Any

from django import forms

from apps.common.forms import DropZone, MultipleFileField
from apps.scanlibrary import selectors
from apps.scanlibrary.models import Method
from rtqa.errors import InputError
from rtqa.scans.metadata import Given, parse_field_mm
from rtqa.scans.prediction.ridge import ADVISED_SETS
from rtqa.scans.scan import Energy

USUAL_FIELDS_MM = "30, 50, 150, 200, 300"
AXES = ["depth", "crossline", "inline"]


def _parts(text: str) -> list[str]:
    return [part for part in re.split("[,;]", text) if part.strip()]


class FieldsField(forms.CharField):
    """Cleans `50, 100x200` to a list of fields."""

    def clean(self, value: Any) -> list[tuple[float, float]]:
        try:
            return [parse_field_mm(part) for part in _parts(super().clean(value))]
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class DepthsField(forms.CharField):
    def clean(self, value: Any) -> list[float]:
        try:
            return [float(part) for part in _parts(super().clean(value))]
        except ValueError as error:
            raise forms.ValidationError("Write the depths in mm, as 15, 100, 200.") from error


class PredictionForm(forms.Form):
    energy = forms.TypedChoiceField(coerce=Energy.parse, widget=forms.RadioSelect)
    fields_mm = FieldsField(
        label="Fields (mm)",
        initial=USUAL_FIELDS_MM,
        help_text="From 30 to 400 mm at the isocentre, with commas between. Write a rectangle "
        "as 100x200, the crossline side first.",
    )
    depths_mm = DepthsField(
        label="Profile depths (mm)",
        required=False,
        widget=forms.TextInput({"placeholder": "As measured"}),
        help_text="Such as 15, 50, 100, 200. Profiles are predicted if the set has one.",
    )
    ssd_mm = forms.FloatField(
        label="SSD (mm)",
        required=False,
        widget=forms.NumberInput({"placeholder": "As measured"}),
        help_text="900 for 90 cm, 1000 for 100 cm, or any from 750 to 1200.",
    )
    method = forms.ChoiceField(choices=Method, initial=Method.DEFAULT, widget=forms.RadioSelect)
    from_reference_only = forms.BooleanField(
        label="Predict from the 10×10 cm scans only",
        required=False,
        help_text="Shows how close those alone come. Otherwise every sound scan of the set helps.",
    )

    def __init__(self, *, energies: Sequence[Energy], ridge_help: str, **options: Any) -> None:
        super().__init__(**options)
        energy: Any = self.fields["energy"]
        energy.choices = [(str(each), str(each)) for each in energies]
        energy.initial = str(energies[0]) if energies else None
        self.fields["method"].help_text = ridge_help
        if not ridge_help:
            del self.fields["method"]


class OneFileZone(DropZone):
    allow_multiple_selected = False


class ImportForm(forms.Form):
    bundle = forms.FileField(widget=OneFileZone({"accept": ".zip"}))
    institution = forms.CharField(
        max_length=200,
        required=False,
        help_text="Needed only if the bundle does not say whose its machines are.",
    )


class TrainingForm(forms.Form):
    method = forms.ChoiceField(
        choices=[
            (Method.DEFAULT, "Default model: refines the starter, from one machine upwards"),
            (Method.RIDGE, f"Ridge regression: as published; needs about {ADVISED_SETS} sets"),
        ],
        initial=Method.DEFAULT,
        widget=forms.RadioSelect,
    )
    institution = forms.MultipleChoiceField(
        label="Institutions",
        choices=lambda: selectors.choices_of("institution"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none to use all.",
    )
    linac_model = forms.MultipleChoiceField(
        label="Linac models",
        choices=lambda: selectors.choices_of("linac_model"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none to use all.",
    )
    vendor_files = MultipleFileField(label="Scan files", required=False)
    vendor_energy = forms.CharField(label="Energy", required=False, help_text="As 6 or 6FFF")
    vendor_ssd_mm = forms.FloatField(label="SSD (mm)", required=False)
    vendor_field_mm = forms.CharField(label="Field (mm)", required=False)
    vendor_depth_mm = forms.FloatField(label="Profile depth (mm)", required=False)
    vendor_axis = forms.ChoiceField(
        label="Direction",
        required=False,
        choices=[("", "As in the files"), *((axis, axis.capitalize()) for axis in AXES)],
    )

    @property
    def vendor_gaps(self) -> list[forms.BoundField]:
        return [f for f in self if f.name.startswith("vendor_") and f.name != "vendor_files"]


def training_arguments(entered: dict[str, Any]) -> dict[str, Any]:
    """For `training_start`, from the form's or the API's values."""
    energy, field = entered.get("vendor_energy"), entered.get("vendor_field_mm")
    return {
        "method": entered["method"],
        "institutions": entered.get("institution", []),
        "linac_models": entered.get("linac_model", []),
        "vendor_files": [(file.name, file.read()) for file in entered.get("vendor_files", [])],
        "vendor_given": Given(
            energy=Energy.parse(energy) if energy else None,
            ssd_mm=entered.get("vendor_ssd_mm"),
            field_mm=parse_field_mm(field) if field else None,
            depth_mm=entered.get("vendor_depth_mm"),
            axis=entered.get("vendor_axis") or None,
        ),
    }
