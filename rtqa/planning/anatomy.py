"""A patient as the optimiser needs it: images, contours, and which contour plays which part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rtqa.analysis.roles.assignment import SYNTHETIC_PTV, assign_roles, with_synthetic_ptv
from rtqa.dicom.cases import LoadedCase
from rtqa.dose.medium.regions import outer_contour
from rtqa.errors import InputError
from rtqa.geometry.grid import Volume
from rtqa.geometry.structures import Structure
from rtqa.planning.pelvis import synthetic_pelvis
from rtqa.planning.protocols import Role

# Each part, and the standard name that structures are recognised by.
STANDARD_NAMES: dict[Role, str] = {
    "ptv": "PTV",
    "bladder": "Bladder",
    "rectum": "Rectum",
    "femur_l": "Femur_Head_L",
    "femur_r": "Femur_Head_R",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Anatomy:
    ct: Volume  # in HU
    structures: Sequence[Structure]
    roles: Mapping[Role, Structure]
    patient_position: str
    synthetic: bool = False

    def body(self, name: str = "") -> Structure:
        return outer_contour(self.structures, name, [])

    @classmethod
    def of(cls, case: LoadedCase, named: Mapping[str, str]) -> "Anatomy":
        case.require("ct", "slices", "structures")
        structures, synthetic = case.structure_set.structures, case.patient.is_synthetic
        if not case.ct.patient_position:
            raise InputError(
                "The CT does not say how the patient lay. Export it with its position."
            )
        return cls(
            ct=case.ct.volume,
            structures=structures,
            roles=_roles(structures, with_synthetic_ptv(structures, named) if synthetic else named),
            patient_position=case.ct.patient_position,
            synthetic=synthetic,
        )

    @classmethod
    def of_seed(cls, seed: int) -> "Anatomy":
        pelvis = synthetic_pelvis(seed)
        return cls(
            ct=pelvis.ct,
            structures=pelvis.structures,
            roles=_roles(pelvis.structures, {"ptv": SYNTHETIC_PTV}),
            patient_position="HFS",
            synthetic=True,
        )


def _roles(structures: Sequence[Structure], named: Mapping[str, str]) -> dict[Role, Structure]:
    target, *organs = STANDARD_NAMES
    drawn = [each for each in structures if each.planes]
    found = assign_roles(drawn, [target], organs, named, required=STANDARD_NAMES)
    return {role: found[role] for role in STANDARD_NAMES}
