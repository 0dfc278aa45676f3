from typing import Any

from django import forms

from apps.machines.models import Machine
from rtqa.errors import InputError
from rtqa.scans.scan import Energy


class EnergiesField(forms.CharField):
    """Cleans `6, 10, 6FFF` to a list of energies."""

    def clean(self, value: Any) -> list[Energy]:
        parts = super().clean(value).replace(";", ",").split(",")
        try:
            return [Energy.parse(part) for part in parts if part.strip()]
        except InputError as error:
            raise forms.ValidationError(str(error)) from error


class MachineForm(forms.ModelForm):
    class Meta:
        model = Machine
        fields = ["name", "institution", "linac_model", "matched_machine", "retired"]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        match: Any = self.fields["matched_machine"]
        match.queryset = match.queryset.filter(demo=self.instance.demo).exclude(pk=self.instance.pk)
        match.empty_label = "None"


class NewMachineForm(MachineForm):
    energies = EnergiesField(
        label="Photon beams",
        required=False,
        help_text="Such as 6, 10, 6FFF. You can add more later.",
    )

    class Meta(MachineForm.Meta):
        fields = ["name", "institution", "linac_model", "energies", "matched_machine"]


class BeamsForm(forms.Form):
    energies = EnergiesField(label="Photon beams", help_text="Such as 6, 10, 6FFF.")
