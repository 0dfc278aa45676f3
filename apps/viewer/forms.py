from typing import Any

from django import forms

from apps.patients.models import Case
from apps.patients.selectors import doses_of
from apps.viewer.selectors import comparable_doses, share_a_frame, structure_names
from rtqa.analysis.gamma.criteria import PLAN_CRITERIA


class ComparisonForm(forms.Form):
    reference_dose = forms.ChoiceField(
        label="A: reference dose", help_text="Its points are judged, in this case's structures."
    )
    evaluated = forms.ChoiceField(
        label="B: evaluated dose",
        help_text="Any dose of this patient. It is searched for agreement.",
    )
    across_frames = forms.BooleanField(
        label="Compare coordinates as they stand if B has another frame of reference",
        help_text="No registration is applied. The report says so, and is at best a warning.",
        required=False,
    )
    dose_pct = forms.FloatField(label="Dose (%)", initial=PLAN_CRITERIA.dose_pct)
    distance_mm = forms.FloatField(label="Distance (mm)", initial=PLAN_CRITERIA.distance_mm)
    cutoff_pct = forms.FloatField(label="Cut-off (%)", initial=PLAN_CRITERIA.cutoff_pct)
    local = forms.TypedChoiceField(
        label="Dose criterion",
        choices=[(0, "Global: % of the maximum of A"), (1, "Local: % of each point's dose")],
        coerce=lambda value: value == "1",
    )
    within = forms.TypedChoiceField(
        label="Points counted", coerce=int, empty_value=None, required=False
    )

    def __init__(self, *args: Any, case: Case, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.case = case
        fields: dict[str, Any] = self.fields
        self._doses = {f"{c.pk}:{dose.key}": (c, dose) for c, dose in comparable_doses(case)}
        fields["reference_dose"].choices = [(dose.key, dose.label) for dose in doses_of(case)]
        fields["evaluated"].choices = [
            (value, f"{self._called(each)}: {dose.label}")
            for value, (each, dose) in self._doses.items()
        ]
        # The likeliest partner is the same dose of another case, and the least likely is itself.
        first, *others = [*self._doses] or [""]
        alike = [value for value in others if value.partition(":")[2] == first.partition(":")[2]]
        fields["evaluated"].initial = [*alike, *others, first][0]
        names = structure_names(case).items()
        fields["within"].choices = [("", "Everywhere"), *((n, f"In {name}") for n, name in names)]
        if all(share_a_frame(case, each) for each, _ in self._doses.values()):
            del fields["across_frames"]

    @property
    def is_lonely(self) -> bool:
        return len(self._doses) == 1

    def arguments(self) -> dict[str, Any]:
        """For `comparison_start`."""
        entered = dict(self.cleaned_data)
        other, dose = self._doses[entered.pop("evaluated")]
        cases = {"reference_case": self.case, "evaluated_case": other}
        return entered | cases | {"evaluated_dose": dose.key}

    def _called(self, case: Case) -> str:
        if case == self.case:
            return "This case"
        frame = "" if share_a_frame(self.case, case) else ", another frame of reference"
        return f"{case.label} (case {case.pk}{frame})"
