"""What every prediction says of itself, and its RT Dose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydicom import Dataset

from rtqa.analysis.pareto import ROUNDING
from rtqa.dicom.values import text
from rtqa.dicom.writing import Patient, write_dose
from rtqa.geometry.grid import Volume

# Kept as the equipment's model, since pseudonymisation blanks comments.
_PREDICTED = "rtqa predicted dose"
_LONGEST_COMMENT = 10_000
SAME_GY = 0.5  # two prescriptions that are this close are one


@dataclass(frozen=True, kw_only=True)
class Basis:
    """What one patient's predictions rest on. It holds plain values, to be stored as JSON."""

    trained_on: str
    structures: Mapping[str, str]  # names, by role
    prescriptions_gy: Mapping[str, float]  # by target
    fractions: int | None = None
    patient_position: str = "HFS"
    priority_range: Mapping[str, Sequence[float]] = field(default_factory=dict)  # the model's
    warnings: Sequence[str] = ()  # reasons to trust them less
    notes: Sequence[str] = ()  # what was assumed
    errors_doubt: str = ""  # why the model's held-out errors do not hold for this patient

    @property
    def highest_gy(self) -> float:
        return max(self.prescriptions_gy.values())

    @property
    def highest_target(self) -> str:
        return max(self.prescriptions_gy, key=self.prescriptions_gy.__getitem__)

    def provenance(self, priorities: Mapping[str, float] | None = None) -> list[str]:
        """The sentences that go with every export."""
        doses = (f"{self.structures[role]} {gy:g} Gy" for role, gy in self.prescriptions_gy.items())
        course = f" in {self.fractions} fractions" if self.fractions else ""
        return [
            f"This is a prediction, not a plan's dose. The model was trained on: {self.trained_on}",
            f"Prescription: {', '.join(doses)}{course}.",
            *([f"Priorities: {priorities_text(priorities)}."] if priorities else []),
            *self.stretched(priorities or {}),
            *self.warnings,
        ]

    def stretched(self, priorities: Mapping[str, float]) -> list[str]:
        """A warning for each priority that is outside the model's range."""
        found = unseen_ratios(priorities, self.priority_range, 1 + ROUNDING)
        return [f"{sentence}, so this plan is extrapolated." for sentence in found]

    def other_prescription(self, planned_gy: Sequence[float]) -> str:
        """Why a plan with these prescriptions cannot be set against the prediction, if so."""
        if planned_gy and all(abs(each - self.highest_gy) > SAME_GY for each in planned_gy):
            return (
                f"The case's plan prescribes {max(planned_gy):g} Gy, but the prediction is for "
                f"{self.highest_gy:g}."
            )
        return ""


def unseen_ratios(
    priorities: Mapping[str, float], seen: Mapping[str, Sequence[float]], slack: float
) -> list[str]:
    """Of the ratios to the first priority, those more than a factor of `slack` past those seen."""
    first = next(iter(priorities), "")
    return [
        f"The priority of {name} is {ratio:.3g} times that of {first}. The model has seen only "
        f"{least:.3g} to {most:.3g} times"
        for name, (least, most) in seen.items()
        if name in priorities
        and not least / slack <= (ratio := priorities[name] / priorities[first]) <= most * slack
    ]


def priorities_text(priorities: Mapping[str, float]) -> str:
    """As `--priorities` takes them."""
    return ",".join(f"{name}={value:.4g}" for name, value in priorities.items())


def write_predicted_dose(
    patient: Patient, dose_gy: Volume, basis: Basis, priorities: Mapping[str, float]
) -> Dataset:
    """The dose check knows the mark, and refuses this file as a reference."""
    dataset = write_dose(
        patient,
        dose_gy,
        plan_uid=None,
        position=basis.patient_position,
        comment="PREDICTED by rtqa: not a plan's dose, not for treatment",
    )
    if priorities:
        dataset.SeriesDescription = f"PREDICTED {priorities_text(priorities)}"[:64]
    dataset.ManufacturerModelName = _PREDICTED
    dataset.ImageComments = " ".join(basis.provenance(priorities))[:_LONGEST_COMMENT]
    return dataset


def is_predicted_dose(dataset: Dataset) -> bool:
    return text(dataset, "ManufacturerModelName") == _PREDICTED
