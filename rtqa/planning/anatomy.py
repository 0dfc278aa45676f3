"""A patient as the optimiser needs it: images, contours, and which contour plays which part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rtqa.analysis.roles import suggest_role
from rtqa.dicom.cases import LoadedCase
from rtqa.dose.medium.regions import outer_contour
from rtqa.errors import InputError
from rtqa.geometry.grid import Volume
from rtqa.geometry.structures import Structure
from rtqa.planning.pelvis import synthetic_pelvis
from rtqa.planning.protocols import Role

SYNTHETIC_PTV = "PTV2"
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
        """Of a synthetic pelvis's two PTVs, the outer one is planned on unless another is named."""
        case.require("ct", "slices", "structures")
        structures, synthetic = case.structure_set.structures, case.patient.is_synthetic
        if synthetic and any(each.name == SYNTHETIC_PTV for each in structures):
            named = {"ptv": SYNTHETIC_PTV, **named}
        if not case.ct.patient_position:
            raise InputError(
                "The CT does not say how the patient lay. Export it with its position."
            )
        return cls(
            ct=case.ct.volume,
            structures=structures,
            roles=assign_roles(structures, named),
            patient_position=case.ct.patient_position,
            synthetic=synthetic,
        )

    @classmethod
    def of_seed(cls, seed: int) -> "Anatomy":
        pelvis = synthetic_pelvis(seed)
        return cls(
            ct=pelvis.ct,
            structures=pelvis.structures,
            roles=assign_roles(pelvis.structures, {"ptv": SYNTHETIC_PTV}),
            patient_position="HFS",
            synthetic=True,
        )


def assign_roles(
    structures: Sequence[Structure], named: Mapping[str, str]
) -> dict[Role, Structure]:
    """By the name that the user gave, or else the only structure with a known spelling."""
    solid = [each for each in structures if each.planes]
    roles, lacking = {}, []
    for role, standard in STANDARD_NAMES.items():
        if role in named:
            found = [each for each in solid if each.name == named[role]]
            found = found or [each for each in solid if each.name.lower() == named[role].lower()]
        else:
            suggested = ((each, suggest_role(each.name, each.kind)) for each in solid)
            found = [each for each, guess in suggested if guess and guess.role == standard]
        if len(found) == 1:
            roles[role] = found[0]
        elif found:
            lacking.append(f"{role} could be {' or '.join(each.name for each in found)}")
        else:
            lacking.append(f"{role} has no contour" + f" named {named.get(role)}" * (role in named))
    if lacking:
        raise InputError(
            f"Say which structures to plan on, as in ptv=NAME,bladder=NAME: {'; '.join(lacking)}. "
            f"The case has {', '.join(each.name for each in solid) or 'no contours'}."
        )
    if len(set(roles.values())) < len(roles):
        raise InputError("One structure is given two parts. Name another for each.")
    return roles
