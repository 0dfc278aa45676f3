from typing import Any

from django import forms

from apps.doseprediction import suggesting
from apps.doseprediction.options import Options
from apps.optimisation.selectors import beam_models
from apps.optimisation.structures import label_of
from apps.patients.models import Case, Protocol
from apps.viewer.selectors import structure_names
from rtqa.analysis.roles.assignment import NONE
from rtqa.networks.dose.scope import Scope


class PredictionForm(forms.Form):
    """For one model. With `earlier`, it starts from those choices in place of the suggestions."""

    fractions = forms.IntegerField(required=False)
    outer_contour = forms.TypedChoiceField(coerce=int, required=False, empty_value=None)
    protocol: Any = forms.ModelChoiceField(
        None,
        label="Clinical goals",
        required=False,
        empty_label="No protocol",
        help_text="Each plan is judged by this protocol's goals.",
    )
    beam_model: Any = forms.ModelChoiceField(
        None,
        required=False,
        empty_label="None",
        help_text="Only the optimiser needs one, and the fractions too.",
    )
    beyond_range = forms.BooleanField(
        label="Predict even if the patient is outside the model's range",
        required=False,
        help_text="The model's error is then unknown. The page and every export say so.",
    )

    def __init__(
        self, *, case: Case, scope: Scope, earlier: Options | None, **options: Any
    ) -> None:
        super().__init__(**options)
        self.treatment, self._names = scope.treatment, structure_names(case)
        fields: dict[str, Any] = self.fields
        for role, found in suggesting.proposals(case, scope).items():
            number = found.sure.number if found.sure else None
            self._add_role(role, number, [each.number for each in found.candidates])
            if role in self.treatment.targets:
                name = "" if number is None else self._names[number]
                fields[f"gy_{role}"] = forms.FloatField(
                    label="Prescription (Gy)",
                    required=False,
                    initial=suggesting.prescription_gy(case, scope, role, name),
                )
        fields["fractions"].initial = suggesting.fractions(case, scope)
        fields["outer_contour"].choices = [("", "The one of type EXTERNAL"), *self._names.items()]
        newest = Protocol.newest() if case.demo else Protocol.newest().filter(demo=False)
        fields["protocol"].queryset = newest | Protocol.objects.filter(pk=case.protocol_id or 0)
        fields["protocol"].initial = case.protocol_id
        fields["beam_model"].queryset = beam_models()
        if case.is_synthetic or not scope.planned_with:
            del fields["beam_model"]
        if not fields["protocol"].queryset:
            del fields["protocol"]
        if earlier:
            self._start_from(earlier)

    def _add_role(self, role: str, sure: int | None, likely: list[int]) -> None:
        """One that the model trades off cannot be left out."""
        optional = role not in self.treatment.priorities
        absent = NONE if optional and not likely else ""
        doubt = f"It could be {' or '.join(self._names[number] for number in likely)}."
        self.fields[f"structure_{role}"] = forms.ChoiceField(
            label=label_of(role),
            choices=[("", "Choose…"), *[(NONE, "None")] * optional, *self._names.items()],
            initial=absent if sure is None else sure,
            help_text=doubt if likely else "No name suggests one." * (sure is None),
            error_messages={"required": "Choose its structure" + ", or None" * optional + "."},
        )

    def _start_from(self, earlier: Options) -> None:
        self.initial = {
            **{name: getattr(earlier, name) for name in self.base_fields},
            **{f"structure_{r}": NONE if n is None else n for r, n in earlier.structures.items()},
            **{f"gy_{role}": gy for role, gy in earlier.prescriptions_gy.items()},
        }

    @property
    def targets(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"structure_{role}"], self[f"gy_{role}"]) for role in self.treatment.targets]

    @property
    def organs(self) -> list[forms.BoundField]:
        return [self[f"structure_{role}"] for role in self.treatment.organs]

    def clean(self) -> None:
        given = self.cleaned_data
        targets = {role: given.get(f"structure_{role}") for role in self.treatment.targets}
        if set(targets.values()) == {NONE}:
            self.add_error(None, "Choose a structure for at least one target.")
        for role, chosen in targets.items():
            if chosen not in (None, NONE) and given.get(f"gy_{role}", 0) is None:
                self.add_error(f"gy_{role}", "Give the whole course's dose.")

    def chosen(self) -> Options:
        given = self.cleaned_data
        named = {role: given[f"structure_{role}"] for role in self.treatment.roles}
        return Options(
            structures={role: None if each == NONE else int(each) for role, each in named.items()},
            prescriptions_gy={
                role: given[f"gy_{role}"] for role in self.treatment.targets if named[role] != NONE
            },
            fractions=given["fractions"],
            outer_contour=given["outer_contour"],
            beyond_range=given["beyond_range"],
            **{name: given[name].pk for name in ("protocol", "beam_model") if given.get(name)},
        )
