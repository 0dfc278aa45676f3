import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.text import slugify

from apps.dosetraining.effort import Length
from apps.dosetraining.mapping import OUTER
from apps.dosetraining.models import Cohort, Source, Study, StudyKind
from apps.dosetraining.names import Name
from apps.dosetraining.roles import MOST_TARGETS
from apps.dosetraining.survey import Row
from rtqa.analysis.roles import alias_key

NOT_USED = "-"
OWN_SETTINGS = {
    StudyKind.TRAINING: ["held_out_pct"],
    StudyKind.CROSS_VALIDATION: ["folds", "repeats"],
    StudyKind.SIZE_SWEEP: ["cycles"],
}


class NameForm(forms.ModelForm):
    class Meta:
        model = Cohort
        fields = ["name", "site"]

    def clean_site(self) -> str:
        site = self.cleaned_data["site"]
        return slugify(site.replace("&", " and ").replace("_", " ")) or site


class CohortForm(NameForm):
    source = forms.ChoiceField(
        label="Patients",
        choices=[each for each in Source.choices if each[0] != Source.GENERATED],
        initial=Source.CLINIC,
        widget=forms.RadioSelect,
        help_text="Real and synthetic patients never share a cohort.",
    )


class GeneratedForm(forms.ModelForm):
    class Meta:
        model = Cohort
        fields = ["name", "patients", "plans", "first_seed"]


class RolesForm(forms.ModelForm):
    organs = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="With commas between. End a pair's names with _l and _r.",
    )
    gantry_deg = forms.CharField(
        label="Gantry angles (°)",
        required=False,
        help_text="For fixed beams, with commas between, as for a patient head first and supine.",
    )

    class Meta:
        model = Cohort
        fields = ["organs", "beams", "gantry_deg", "symmetric", "voxel_mm"]

    def __init__(self, *, targets: dict[str, float | None], organs: list[str], **options: Any):
        super().__init__(**options)
        angles = ", ".join(f"{each:g}" for each in self.instance.gantry_deg)
        self.initial.update(organs=", ".join(organs), gantry_deg=angles)
        filled = [*targets.items(), *[("", None)] * MOST_TARGETS][:MOST_TARGETS]
        for place, (role, dose_gy) in enumerate(filled, start=1):
            self.fields[f"target_{place}"] = forms.CharField(
                label=f"Target {place}", initial=role, required=place == 1
            )
            self.fields[f"dose_{place}"] = forms.FloatField(
                label=f"Prescription {place} (Gy)", initial=dose_gy, required=False
            )

    @property
    def target_fields(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"target_{n}"], self[f"dose_{n}"]) for n in range(1, MOST_TARGETS + 1)]

    def clean_organs(self) -> list[str]:
        return [alias_key(e) for e in re.split(r"[,\n]", self.cleaned_data["organs"]) if e.strip()]

    def clean_gantry_deg(self) -> list[float]:
        angles = re.findall(r"[^,\s°]+", self.cleaned_data["gantry_deg"])
        return [forms.FloatField().clean(each) for each in angles]

    @property
    def changes(self) -> dict[str, Any]:
        entered = self.cleaned_data
        targets = [
            {"role": alias_key(entered[role.name]), "prescription_gy": entered[dose.name]}
            for role, dose in self.target_fields
            if entered[role.name] or entered[dose.name]
        ]
        return {"targets": targets, **{name: entered[name] for name in self.Meta.fields}}


class NamesForm(forms.Form):
    """A field for each name, called after it so that it cannot slip if cases are added."""

    rest_unused = forms.BooleanField(
        label="The doubtful names that I leave unanswered are not used", required=False
    )

    def __init__(self, *, cohort: Cohort, names: Sequence[Name], **options: Any) -> None:
        super().__init__(**options)
        self.names = {f"name-{each.key.encode().hex()}": each for each in names}
        roles = [(role, role) for role in cohort.roles]
        for field, name in self.names.items():
            unsaid = f"By its name: {', '.join(sorted(name.plays))}" if name.plays else "Not said"
            self.fields[field] = forms.ChoiceField(
                choices=[
                    ("", unsaid if name.answer is None else "Not said"),
                    *roles,
                    (OUTER, "The outer contour"),
                    (NOT_USED, "Not used"),
                ],
                initial=NOT_USED if name.answer == "" else name.answer,
                required=False,
                widget=forms.Select({"aria-label": f"Role of {name.name}"}),
            )

    @property
    def rows(self) -> list[tuple[Name, forms.BoundField]]:
        return [(name, self[field]) for field, name in self.names.items()]

    @property
    def answers(self) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for field, name in self.names.items():
            if field in self.data:
                dismissed = self.cleaned_data["rest_unused"] and name.could_be and not name.plays
                answer = self.cleaned_data[field] or (NOT_USED if dismissed else None)
                found[name.key] = "" if answer == NOT_USED else answer
        return found


class MemberForm(forms.Form):
    def __init__(self, *, row: Row, **options: Any) -> None:
        super().__init__(**options)
        member, self.cohort = row.member, row.member.cohort
        names = [(f"={each.name}", each.name) for each in row.facts.structures]
        for role, cell in [*row.mapped.cells.items(), (OUTER, row.mapped.outer)]:
            said, now = member.structures.get(role), cell.structure
            usual = "As for the cohort" + (f": {now.name}" if now and said is None else "")
            lacking = [("=", "The case has none")] * (role != OUTER)
            self.fields[f"structure-{role}"] = forms.ChoiceField(
                label="Outer contour" if role == OUTER else role,
                choices=[("", usual), *lacking, *names],
                initial="" if said is None else f"={said}",
                required=False,
            )
            if role in self.cohort.prescriptions_gy:
                self.fields[f"dose-{role}"] = forms.FloatField(
                    label=f"Prescription of {role} (Gy)",
                    initial=member.prescriptions_gy.get(role),
                    required=False,
                    help_text="Only if it is not the cohort's.",
                )

    @property
    def answers(self) -> dict[str, Any]:
        given = [(*name.split("-", 1), value) for name, value in self.cleaned_data.items()]
        return {
            "structures": {role: v[1:] for kind, role, v in given if kind == "structure" and v},
            "prescriptions_gy": {
                role: gy for kind, role, gy in given if kind == "dose" and gy is not None
            },
        }


class StudyForm(forms.ModelForm):
    length = forms.ChoiceField(choices=Length, initial=Length.STANDARD, widget=forms.RadioSelect)
    steps = forms.IntegerField(
        label="Or a number of steps", min_value=1, max_value=200_000, required=False
    )
    field_order = ["method", "paper_size", "length", "steps"]

    class Meta:
        model = Study
        fields = ["method", "paper_size", "held_out_pct", "folds", "repeats", "cycles", "seed"]
        labels = {"paper_size": "Size, for the paper's model"}

    def __init__(self, *, kind: StudyKind, **options: Any) -> None:
        super().__init__(**options)
        for name in (name for other, own in OWN_SETTINGS.items() if other != kind for name in own):
            del self.fields[name]
        if kind != StudyKind.TRAINING:
            self.initial["length"] = Length.QUICK
