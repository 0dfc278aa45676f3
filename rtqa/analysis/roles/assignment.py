"""The structures that the optimiser or a dose model works on. A doubt is a question.

Their roles are lower case, such as `parotid_l`. Only names and types are read, and no contours.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

from rtqa.analysis.roles.matching import alias_key, suggest_role
from rtqa.analysis.roles.targets import Some, targets
from rtqa.errors import InputError

NONE = "none"  # in place of a name, for a role that the patient lacks
SYNTHETIC_PTV = "PTV2"
_STANDARD_NAMES = {"femur_l": "femur_head_l", "femur_r": "femur_head_r"}
_WITH_DOSE = re.compile(r"([a-z]tv)[\s_-]*([1-9][0-9](?:[0-9]{2}|\.[0-9]+)?)[\s_]*(?:c?gy)?")


@dataclass(frozen=True)
class Proposal(Generic[Some]):
    sure: Some | None
    candidates: tuple[Some, ...] = ()  # to choose from, if none is sure


def propose_roles(
    structures: Sequence[Some],
    target_roles: Sequence[str],
    organ_roles: Sequence[str],
    named: Mapping[str, str] | None = None,
) -> dict[str, Proposal[Some]]:
    """`named` is the user's word. Any other role goes to the only structure with its spelling."""
    roles, named = (*target_roles, *organ_roles), named or {}
    if unknown := [role for role in named if role not in roles]:
        raise InputError(f"{', '.join(unknown)}: the roles are {', '.join(roles)}.")
    found = {role: Proposal(_called(name, structures)) for role, name in named.items()}
    taken = [each.sure for each in found.values() if each.sure]
    if len(set(map(id, taken))) < len(taken):
        raise InputError("One structure is given two roles. Name another for each.")
    free = [each for each in structures if each not in taken]
    likely = {role: [s for s in free if _may_be(s, role)] for role in roles if role not in named}
    claimed = [each for some in likely.values() for each in some]
    for role, some in likely.items():
        alone = len(some) == 1 and claimed.count(some[0]) == 1
        if alone and (role in target_roles or not _is_doubtful(some[0], role)):
            found[role] = Proposal(some[0])
    spare = spare_targets(structures, [each.sure for each in found.values() if each.sure])
    for role, some in likely.items():
        found.setdefault(role, Proposal(None, tuple(some or spare * (role in target_roles))))
    return {role: found[role] for role in roles}


def assign_roles(
    structures: Sequence[Some],
    target_roles: Sequence[str],
    organ_roles: Sequence[str],
    named: Mapping[str, str] | None = None,
    *,
    required: Collection[str] = (),
) -> dict[str, Some]:
    """At least one target, every `required` role, and the other roles that the patient has."""
    proposals = propose_roles(structures, target_roles, organ_roles, named)
    found = {role: each.sure for role, each in proposals.items() if each.sure}
    questions = [
        f"{role} could be {_names(each.candidates, ' or ')}"
        if each.candidates
        else f"{role} has no contour"
        for role, each in proposals.items()
        if each.candidates or (role in required and not each.sure)
    ]
    if not questions and found.keys().isdisjoint(target_roles):
        questions.append(f"none is a target ({', '.join(target_roles)})")
    if questions:
        optional = f", or ROLE={NONE} if there is none" * (len(required) < len(proposals))
        raise InputError(
            f"Say which structure plays which role, as in ROLE=NAME{optional}: "
            f"{'; '.join(questions)}. The case has {_names(structures)}."
        )
    return found


def with_synthetic_ptv(structures: Sequence[Some], named: Mapping[str, str]) -> dict[str, str]:
    """Of a synthetic pelvis's two PTVs, the outer one is meant unless another is named."""
    drawn = any(each.name == SYNTHETIC_PTV for each in structures)
    return {"ptv": SYNTHETIC_PTV, **named} if drawn else dict(named)


def spare_targets(structures: Sequence[Some], taken: Collection[Some]) -> list[Some]:
    return [each for each in targets(structures) if each not in taken]


def dose_in_name_gy(name: str) -> float | None:
    """70 for PTV70, PTV_7000 and PTV 70Gy."""
    if not (match := _WITH_DOSE.fullmatch(name.strip().lower())):
        return None
    return float(match[2]) / (100 if float(match[2]) >= 1000 else 1)


def _called(name: str, structures: Sequence[Some]) -> Some | None:
    found = [each for each in structures if each.name == name]
    if not found and name.lower() == NONE:
        return None
    found = found or [each for each in structures if alias_key(each.name) == alias_key(name)]
    if len(found) != 1:
        raise InputError(
            f"“{name}” must name exactly one contoured structure. "
            f"The case has {_names(structures)}."
        )
    return found[0]


def _may_be(structure: Some, role: str) -> bool:
    if _letters(structure.name) == _letters(role):
        return True
    if dose_gy := dose_in_name_gy(role):
        return (
            _letters(structure.name)[:3] == role[:3] and dose_in_name_gy(structure.name) == dose_gy
        )
    guess = suggest_role(structure.name, structure.kind)
    return guess is not None and alias_key(guess.role) == _STANDARD_NAMES.get(role, role)


def _is_doubtful(structure: Some, role: str) -> bool:
    guess = suggest_role(structure.name, structure.kind)
    return _letters(structure.name) != _letters(role) and bool(guess and guess.doubt)


def _letters(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold())


def _names(structures: Sequence[Some], between: str = ", ") -> str:
    return between.join(each.name for each in structures) or "no contours"
