"""Suggest roles from names. Only an alias that someone confirmed gives a structure its role.

The whole name must be a known spelling, so any extra word (opt, PRV, ring, wall) rules it out.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from rtqa.analysis.roles.names import ROLE_BY_SPELLING, TARGETS
from rtqa.geometry.structures import Structure

_TARGET = f"({'|'.join(TARGETS).lower()})"
_ONE_OF_SEVERAL = re.compile(
    _TARGET
    + r"(?:[ _.]|[1-9][0-9]*+(?:\.[0-9]++)?+|-(?=total|all|primary|[2-9][0-9])|c?gy|total|all|sum"
    r"|primary|boost|nodes?|nodal|ln|p|n|prostate|breast|lung|brain|pelvis)+"
)
_USUAL_MARGINS_MM = "35"


@dataclass(frozen=True)
class Suggestion:
    role: str
    doubt: str | None = None  # what to look at before confirming


@dataclass(frozen=True, kw_only=True, eq=False)
class RoleMatch:
    role: str
    confirmed: Structure | None
    candidates: tuple[Structure, ...] = ()  # to offer while none is confirmed, likeliest first
    doubt: str | None = None


def alias_key(name: str) -> str:
    """Names that differ only in case, spaces and underscores between words are one alias."""
    return re.sub(r"[\s_]+", "_", name.strip().casefold())


@lru_cache(maxsize=4096)  # a cohort asks about the same names in hundreds of cases
def suggest_role(name: str, kind: str = "") -> Suggestion | None:
    """`kind` is the structure's DICOM type."""
    text = name.strip().lower()
    text = re.sub(rf"\s*(?:-|minus)[\s_]*{_TARGET}(?:'?s)?$", r"minus\1", text)
    if text[:1] in "_-" or kind in ("SUPPORT", "BOLUS", "FIXATION", "MARKER", "ISOCENTER"):
        return None
    letters = re.sub(r"[\s_.,()-]", "", text)
    if role := ROLE_BY_SPELLING.get(letters):
        one_side = role.startswith("Lungs") and re.match("lung($|minus)", letters)
        return Suggestion(role, "Check that it holds both lungs." if one_side else None)
    if match := _ONE_OF_SEVERAL.fullmatch(text):
        return Suggestion(match[1].upper(), "Check that the prescription is for this target.")
    numbered = re.search(r"[a-z][1-9]$", text) and text[-1] not in _USUAL_MARGINS_MM
    if numbered and (role := ROLE_BY_SPELLING.get(letters[:-1])):
        return Suggestion(role, "Check that the number in its name is not a margin.")
    return Suggestion("Body") if kind == "EXTERNAL" else None


def match_roles(
    structures: Iterable[Structure], roles: Iterable[str], aliases: Mapping[str, str | None]
) -> dict[str, RoleMatch]:
    """`aliases` are the confirmed roles by structure name; None confirms that a name has none."""
    known = {alias_key(name): role for name, role in aliases.items()}
    drawn = [structure for structure in structures if structure.planes]
    suggested = [
        (structure, suggestion)
        for structure in drawn
        if alias_key(structure.name) not in known
        and (suggestion := suggest_role(structure.name, structure.kind))
    ]
    suggested.sort(key=lambda pair: pair[1].doubt is not None)
    matches = {}
    for role in roles:
        sure = tuple(each for each in drawn if known.get(alias_key(each.name)) == role)
        if len(sure) == 1:
            matches[role] = RoleMatch(role=role, confirmed=sure[0])
            continue
        likely = {each: hint.doubt for each, hint in suggested if hint.role == role}
        candidates, doubt = sure or tuple(likely), next(iter(likely.values()), None)
        if len(candidates) > 1:
            doubt = f"Several structures could be {role}. Choose one."
        matches[role] = RoleMatch(role=role, confirmed=None, candidates=candidates, doubt=doubt)
    return matches
