from typing import TYPE_CHECKING, Any

from django import forms

from apps.common.forms import MultipleFileField
from apps.patients.models import Case, Protocol
from rtqa.errors import InputError

if TYPE_CHECKING:
    from rtqa.analysis.roles import RoleMatch

ROLE_INPUT = forms.TextInput({"list": "roles", "autocomplete": "off"})


class ImportForm(forms.Form):
    files = MultipleFileField(label="DICOM files")  # type: ignore[assignment]
    pseudonymise = forms.BooleanField(
        required=False,
        label="Pseudonymise before anything is stored",
        help_text="Names, IDs, dates and UIDs are replaced, the same way in every upload, so tick "
        "this for every part of a case or for none. Exports will then not attach to the clinical "
        "patient. Pixels and structure names are kept.",
    )


class SearchForm(forms.Form):
    text = forms.CharField(max_length=200, required=False)


class PrescriptionForm(forms.Form):
    prescription_gy = forms.FloatField(required=False)


class LinkForm(forms.Form):
    source_uid = forms.CharField()
    target_uid = forms.CharField()
    across_patients = forms.BooleanField(required=False)
    across_frames = forms.BooleanField(required=False)


class ChooseProtocolForm(forms.Form):
    protocol = forms.ModelChoiceField(Protocol.objects.all(), required=False)


class RolesForm(forms.Form):
    """A structure for each role, starting from the confirmed or the only likely one."""

    def __init__(self, *, case: Case, matches: dict[str, "RoleMatch"], **options: Any) -> None:
        super().__init__(**options)
        self.matches = list(matches.values())
        drawn = sorted(case.summary()["structures"], key=lambda each: each["name"].casefold())
        choices = [(e["number"], f"{e['name']} ({e['volume_cc']:,.1f} cm³)") for e in drawn]
        for match in self.matches:
            likely = match.confirmed or (len(match.candidates) == 1 and match.candidates[0])
            self.fields[f"role-{match.role}"] = forms.TypedChoiceField(
                choices=[("", "No structure"), *choices],
                coerce=int,
                empty_value=None,
                required=False,
                initial=likely and likely.number,
                widget=forms.Select({"aria-label": f"Structure for {match.role}"}),
            )
            self.fields[f"remember-{match.role}"] = forms.BooleanField(
                required=False,
                initial=bool(match.candidates and not match.doubt),
                widget=forms.CheckboxInput({"aria-label": f"Remember for {match.role}"}),
            )

    def rows(self) -> list[tuple["RoleMatch", forms.BoundField, forms.BoundField]]:
        return [(m, self[f"role-{m.role}"], self[f"remember-{m.role}"]) for m in self.matches]

    def answers(self) -> dict[str, Any]:
        given, roles = self.cleaned_data, [match.role for match in self.matches]
        return {
            "roles": {role: given[f"role-{role}"] for role in roles},
            "remember": [role for role in roles if given[f"remember-{role}"]],
        }


class GoalForm(forms.Form):
    """A row left blank is dropped."""

    role = forms.CharField(max_length=100, required=False, widget=ROLE_INPUT)
    goal = forms.CharField(max_length=100, required=False)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, field in self.fields.items():
            field.widget.attrs["aria-label"] = name.capitalize()

    def clean(self) -> None:
        from rtqa.analysis.goals import Goal

        role, goal = self.cleaned_data.get("role"), self.cleaned_data.get("goal")
        if goal and not role:
            self.add_error("role", "Say which structure this goal is for.")
        elif role:
            try:
                Goal.parse(role, goal or "")
            except InputError as error:
                self.add_error("goal", str(error))


GoalFormSet = forms.formset_factory(GoalForm, extra=1)


class ProtocolForm(forms.Form):
    name = forms.CharField(max_length=100)
    description = forms.CharField(required=False, widget=forms.Textarea({"rows": 2}))
    fractions = forms.IntegerField(
        min_value=1,
        max_value=1000,
        required=False,
        help_text="If the limits depend on the schedule. A plan with another is then not checked.",
    )


class AliasForm(forms.Form):
    name = forms.CharField(label="Structure name", max_length=200)
    role = forms.CharField(
        max_length=100,
        required=False,
        widget=ROLE_INPUT,
        help_text="Leave it blank for a name that should never be suggested for a role.",
    )


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """For a small form within a page, whose mistakes are shown as a message."""
    if not form.is_valid():
        raise InputError(" ".join(str(each) for errors in form.errors.values() for each in errors))
    return form.cleaned_data
