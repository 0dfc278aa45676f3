from collections.abc import Mapping
from typing import Any

from django import forms

from apps.optimisation import selectors, structures
from apps.optimisation.models import Start
from apps.optimisation.services import DEFAULT_PROTOCOL, LAST_SEED
from apps.patients.models import Case
from apps.viewer.selectors import structure_names
from rtqa.planning.protocols import PROTOCOLS, Protocol

PRIORITIES = {"ptv": "PTV homogeneity", "bladder": "Bladder sparing", "rectum": "Rectum sparing"}


def _described(protocol: Protocol) -> str:
    arcs = len(protocol.collimators_deg)
    course = f"{protocol.prescription_gy:g} Gy in {protocol.fractions} fractions"
    return f"{protocol.name}: {arcs} arc{'s' * (arcs > 1)}, written for {course}"


class PatientForm(forms.Form):
    seed = forms.IntegerField(
        initial=selectors.offered_seed,
        help_text=f"0 to {LAST_SEED}. The same seed gives the same anatomy.",
    )


class OptimisationForm(forms.Form):
    protocol = forms.ChoiceField(
        choices=[(name, _described(each)) for name, each in PROTOCOLS.items()],
        initial=DEFAULT_PROTOCOL,
    )
    prescription_gy = forms.FloatField(label="Prescription (Gy)")
    fractions = forms.IntegerField()
    beam_model = forms.ModelChoiceField(selectors.beam_models())
    start = forms.ChoiceField(
        label="Start from",
        choices=Start,
        required=False,
        help_text="The case's plan keeps its beams and isocentre, in place of the protocol's arcs.",
    )
    outer_contour = forms.TypedChoiceField(coerce=int, required=False, empty_value=None)

    def __init__(self, *, case: Case, **options: Any) -> None:
        super().__init__(**options)
        fields: dict[str, Any] = self.fields
        names, suggested = structure_names(case).items(), structures.suggested(case)
        for name, label in PRIORITIES.items():
            fields[name] = forms.FloatField(label=label, initial=1)
        for role, match in structures.matches(case).items():
            fields[f"structure_{role}"] = forms.TypedChoiceField(
                label=structures.LABELS[role],
                choices=[("", "Choose…"), *names],
                coerce=int,
                initial=suggested.get(role),
                help_text="" if case.is_synthetic else match.doubt or "",
            )
        fields["outer_contour"].choices = [("", "The one of type EXTERNAL"), *names]
        fields["beam_model"].empty_label = "The demo beam model" if case.is_synthetic else "Choose…"
        for name in ("prescription_gy", "fractions", "beam_model"):
            fields[name].required = not case.is_synthetic
        if case.is_synthetic:
            for name in ("prescription_gy", "fractions"):
                fields[name].widget.attrs["placeholder"] = "The protocol's"
        if not case.has("plan"):
            del fields["start"]

    @property
    def priorities(self) -> list[forms.BoundField]:
        return [self[name] for name in PRIORITIES]

    @property
    def structures(self) -> list[forms.BoundField]:
        return [self[f"structure_{role}"] for role in structures.LABELS]

    def chosen(self) -> Mapping[str, Any]:
        """The service's arguments."""
        given = dict(self.cleaned_data)
        grouped = {
            "priorities": {name: given.pop(name) for name in PRIORITIES},
            "structures": {role: given.pop(f"structure_{role}") for role in structures.LABELS},
            "start": given.pop("start", "") or Start.CONFORMAL,
        }
        return given | grouped
