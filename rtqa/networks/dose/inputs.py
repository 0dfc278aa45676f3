"""What a prediction starts from: the patient, and what the user states."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from rtqa.errors import InputError
from rtqa.geometry.grid import Volume
from rtqa.geometry.structures import Structure

if TYPE_CHECKING:
    from rtqa.dicom.cases import LoadedCase


@dataclass(frozen=True, kw_only=True, eq=False)
class PatientParts:
    structures: Sequence[Structure]
    ct: Volume | None = None  # in HU
    ct_position: str = ""  # HFS and so on, if the CT or else the plan states it
    synthetic: bool = False
    planned_gy: tuple[float, ...] = ()  # the prescriptions in the case's own plan
    notes: tuple[str, ...] = ()  # from reading the case

    @classmethod
    def of(cls, case: "LoadedCase") -> Self:
        case.require("structures")
        if case.has("ct"):
            case.require("slices")
        ct, planned_gy = case.ct if case.has("ct") else None, []
        positions = [ct.patient_position] if ct else []
        with suppress(InputError):  # a prediction needs no plan
            positions += [beam.patient_position or "" for beam in case.plan.treatment_beams]
            planned_gy = [each.dose_gy for each in case.plan.prescriptions if each.dose_gy]
        return cls(
            structures=case.structure_set.structures,
            ct=ct.volume if ct else None,
            ct_position=next(filter(None, positions), ""),
            synthetic=case.patient.is_synthetic,
            planned_gy=tuple(planned_gy),
            notes=(*case.case.notes, *case.structure_set.notes, *(ct.notes if ct else ())),
        )

    @property
    def contoured(self) -> list[Structure]:
        return [each for each in self.structures if each.planes]


@dataclass(frozen=True, kw_only=True)
class Choices:
    structures: Mapping[str, str] = field(default_factory=dict)  # a name or "none", by role
    prescriptions_gy: Mapping[str, float] = field(default_factory=dict)  # by target
    fractions: int | None = None
    outer_contour: str = ""
    beyond_range: bool = False  # predict for a patient who would be refused
    real_patients: bool = False  # let a model trained on synthetic patients predict for a real one
