"""Whose a file is."""

from dataclasses import dataclass
from typing import Self

from pydicom import Dataset

from rtqa.dicom.values import text


@dataclass(frozen=True, order=True, repr=False)
class Identity:
    id: str
    name: str  # as in DICOM: Family^Given
    birth_date: str  # YYYYMMDD

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        name = text(dataset, "PatientName").rstrip("^= ")
        return cls(text(dataset, "PatientID"), name, text(dataset, "PatientBirthDate"))

    @property
    def name_words(self) -> tuple[str, ...]:
        """The name without its case and punctuation, which systems change as they pass it on."""
        written = next(filter(None, self.name.split("=")), "").casefold()
        return tuple("".join(c if c.isalnum() else " " for c in written).split())

    def differences(self, other: "Identity") -> tuple[str, ...]:
        """What shows the two to be different people. A blank name or date shows nothing."""
        names, dates = (self.name_words, other.name_words), (self.birth_date, other.birth_date)
        differs = {
            "ID": self.id != other.id,
            "name": all(names) and names[0] != names[1],
            "birth date": all(dates) and dates[0] != dates[1],
        }
        return tuple(detail for detail, different in differs.items() if different)
