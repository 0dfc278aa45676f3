"""Which of a case's structures plays each of its cohort's roles. A doubt is a question."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from apps.dosetraining.facts import Drawn
from apps.dosetraining.models import MOST_CASES, Cohort, Member
from rtqa.analysis.roles import alias_key, suggest_role
from rtqa.analysis.roles.assignment import propose_roles, spare_targets

OUTER = "body"  # the role of the outer contour, which is usually known by its type
_proposals = lru_cache(maxsize=2 * MOST_CASES)(propose_roles)


@dataclass(frozen=True)
class Cell:
    structure: Drawn | None = None
    candidates: tuple[Drawn, ...] = ()
    confirmed: bool = False  # by a person, as against known by its spelling


@dataclass(frozen=True, kw_only=True)
class Mapped:
    cells: Mapping[str, Cell]  # for each of the cohort's roles
    outer: Cell  # empty where the worker can find it
    has_outer: bool
    spare_targets: Sequence[Drawn]  # which look like targets, and have no role


def mapped(
    member: Member, cohort: Cohort, structures: Sequence[Drawn], aliases: Mapping[str, str]
) -> Mapped:
    """`aliases` are the site's roles by alias key."""
    said: dict[str, Cell] = {}
    for role, named in _statements(member, cohort, structures, aliases):
        free = [each for each in named if all(each is not c.structure for c in said.values())]
        if role not in said and (free or not named):
            one = len(free) == 1
            said[role] = Cell(free[0] if one else None, () if one else tuple(free), confirmed=True)
    spoken = {each for cell in said.values() for each in (cell.structure, *cell.candidates)}
    unused = {key for key, role in aliases.items() if not role} | cohort.names.keys()
    free = [
        each for each in structures if each not in spoken and alias_key(each.name) not in unused
    ]
    # Judged among all the structures, or a CTV would pass for a target once the PTV had its role.
    target_like = spare_targets(structures, [])
    proposals = _proposals(
        tuple(free),
        tuple(role for role in cohort.prescriptions_gy if role not in said),
        tuple(role for role in cohort.organs if role not in said),
    )
    lesser = set(spare_targets(free, [])) - set(target_like)
    proposed = {
        role: Cell(each.sure, tuple(one for one in each.candidates if one not in lesser))
        for role, each in proposals.items()
    }
    cells = {role: said.get(role) or proposed[role] for role in cohort.roles}
    taken = [s for cell in cells.values() for s in (cell.structure, *cell.candidates) if s]
    settled = member.structures.keys() >= cohort.prescriptions_gy.keys()
    spare = [each for each in target_like if each in free and each not in taken]
    outer = said.get(OUTER, Cell())
    return Mapped(
        cells=cells,
        outer=outer,
        has_outer=bool(outer.structure) or any(map(is_outer, structures)) or member.case.has("ct"),
        spare_targets=[] if settled else spare,
    )


def _statements(
    member: Member, cohort: Cohort, structures: Sequence[Drawn], aliases: Mapping[str, str]
) -> Iterator[tuple[str, list[Drawn]]]:
    """What people have said, weightiest first. No structure means that the case has none."""
    roles = [*cohort.roles, OUTER]
    for role, name in member.structures.items():
        named = [each for each in structures if each.name == name]
        if role in roles and (named or not name):
            yield role, named
    unnamed = [each for each in structures if alias_key(each.name) not in cohort.names]
    yield from _by_name(structures, cohort.names, roles)
    for role, number in member.case.roles.items():
        named = [each for each in unnamed if each.number == number]
        if alias_key(role) in cohort.roles and (named or number is None):
            yield alias_key(role), named
    yield from _by_name(unnamed, aliases, cohort.roles)


def _by_name(
    structures: Sequence[Drawn], meanings: Mapping[str, str], roles: Sequence[str]
) -> Iterator[tuple[str, list[Drawn]]]:
    found: dict[str, list[Drawn]] = {}
    for each in structures:
        if (role := meanings.get(alias_key(each.name), "")) in roles:
            found.setdefault(role, []).append(each)
    yield from found.items()


def is_outer(structure: Drawn) -> bool:
    suggestion = suggest_role(structure.name, structure.kind)
    return structure.kind == "EXTERNAL" or (suggestion is not None and suggestion.role == "Body")
