"""Which structures make up the medium, and which wins where they overlap."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rtqa.analysis.roles import alias_key, suggest_role
from rtqa.arrays import Floats
from rtqa.dicom.plans import Beam
from rtqa.dose.medium.calibration import DENSEST
from rtqa.dose.medium.findings import NotCalculable
from rtqa.errors import InputError
from rtqa.geometry.structures import Structure

Role = Literal["body", "override", "bolus", "support"]

_COUCH = re.compile(r"(?i)couch|(?<![a-z])table|tabletop")
_STRAY_MM = 5.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Region:
    structure: Structure
    role: Role
    density: float | None  # None takes the CT's
    origin: Literal["stated", "entered", "assumed"] = "stated"

    @property
    def confined(self) -> bool:
        """Whether it counts only inside the outer contour, as in the planning system."""
        return self.role == "override" and self.origin == "stated"


def bounds_mm(*structures: Structure) -> Floats:
    """The lowest corner and the highest, as (2, 3) in xyz."""
    x_mm, y_mm = np.concatenate([each.slabs.edges_xyxy_mm[:, :2] for each in structures]).T
    low_mm = min(each.slabs.low_mm[0] for each in structures)
    high_mm = max(each.slabs.high_mm[-1] for each in structures)
    return np.array([[x_mm.min(), y_mm.min(), low_mm], [x_mm.max(), y_mm.max(), high_mm]])


def is_couch(structure: Structure) -> bool:
    return structure.kind == "SUPPORT" or bool(_COUCH.search(structure.name))


def outer_contours(structures: Sequence[Structure]) -> list[Structure]:
    """Those that could be the outer contour."""
    typed = [each for each in structures if each.kind == "EXTERNAL" and _is_solid(each)]
    # Some systems give the couch this type too, so that their engine sees it.
    typed = [each for each in typed if not is_couch(each)] or typed
    return typed or [each for each in structures if _is_named_body(each) and _is_solid(each)]


def outer_contour(structures: Sequence[Structure], name: str, notes: list[str]) -> Structure:
    """`name` is the user's choice, or empty."""
    if name:
        return _named(structures, name)
    if not (found := outer_contours(structures)):
        raise NotCalculable(
            "The structure set has no outer contour (type EXTERNAL). Export it with one, or "
            "name the structure to use as the outer contour."
        )
    body = max(found, key=lambda each: each.slabs.volume_cc)
    names = ", ".join(each.name for each in found)
    if np.abs(bounds_mm(*found) - bounds_mm(body)).max() > _STRAY_MM:
        raise NotCalculable(
            f"Several structures could be the outer contour ({names}), and none holds the "
            "others. Name the one to use."
        )
    if len(found) > 1:
        notes.append(f"Of several outer contours ({names}), the largest is used: {body.name}.")
    elif body.kind != "EXTERNAL":
        notes.append(f"No structure has the type EXTERNAL: {body.name} is the outer contour.")
    return body


def boluses_of(beam: Beam, structures: Sequence[Structure]) -> frozenset[Structure]:
    by_number: dict[int | None, Structure] = {each.number: each for each in structures}
    for bolus in beam.boluses:
        found = by_number.get(bolus.roi_number)
        if found is None or not _is_solid(found):
            raise NotCalculable(
                f"Beam {beam.number} has a bolus ({bolus.name or 'unnamed'}) without contours. "
                "Export the structure set with its bolus."
            )
        named = "bolus" in found.name.lower() or found.name == bolus.name
        if found.kind not in ("BOLUS", "") and not named:
            raise NotCalculable(
                f"Beam {beam.number} takes structure {found.number} as its bolus, but that is "
                f"{found.name}, of type {found.kind}. Export the plan's own structure set."
            )
    return frozenset(by_number[bolus.roi_number] for bolus in beam.boluses)


def regions_of(
    structures: Sequence[Structure],
    body: Structure,
    boluses: frozenset[Structure],
    entered: Mapping[str, float],
    *,
    water: bool,
) -> list[Region]:
    """Smallest first, since the first to hold a point decides it, and then the outer contour.

    `boluses` are those of any beam: a medium takes only its own beam's.
    """
    own = {_named(structures, name): density for name, density in entered.items()}

    def region(structure: Structure, role: Role) -> Region:
        density = own.get(structure, structure.relative_electron_density)
        if density is not None and not 0 <= density <= DENSEST:
            raise NotCalculable(
                f"The structure set gives {structure.name} a relative electron density of "
                f"{density:g}. Enter one from 0 to {DENSEST:g}."
            )
        if density is None and (role == "bolus" or (role == "body" and water)):
            return Region(structure=structure, role=role, density=1.0, origin="assumed")
        if structure in own:
            return Region(structure=structure, role=role, density=density, origin="entered")
        return Region(structure=structure, role=role, density=density)

    roles: dict[Structure, Role] = {}
    for each in structures:
        dense = each in own or each.relative_electron_density is not None
        if each in boluses:
            roles[each] = "bolus"
        elif each.kind in ("SUPPORT", "FIXATION") or (dense and is_couch(each)):
            roles[each] = "support"
        elif each in own or (dense and each.kind != "BOLUS"):
            roles[each] = "override"
    found = [
        region(each, role) for each, role in roles.items() if each is not body and _is_solid(each)
    ]
    found.sort(key=lambda each: (each.density is None, each.structure.slabs.volume_cc))
    # A support without a density takes the CT's, and so must not displace the patient.
    unstated = [each for each in found if each.density is None]
    return [*found[: len(found) - len(unstated)], region(body, "body"), *unstated]


def _is_solid(structure: Structure) -> bool:
    return bool(structure.planes) and structure.slabs.volume_cc > 0


def _is_named_body(structure: Structure) -> bool:
    suggestion = suggest_role(structure.name, structure.kind)
    return suggestion is not None and suggestion.role == "Body"


def _named(structures: Sequence[Structure], name: str) -> Structure:
    drawn = [each for each in structures if each.planes]
    found = [each for each in drawn if each.name == name]
    found = found or [each for each in drawn if alias_key(each.name) == alias_key(name)]
    if len(found) > 1:
        raise InputError(f"Several structures are named {name}. Rename one and export again.")
    if not found or not _is_solid(found[0]):
        names = ", ".join(each.name for each in drawn[:40])
        raise InputError(f"No structure with a volume is named {name}. Choose from: {names}.")
    return found[0]
