"""A cohort's structure names across all its cases, and the roles that they suggest."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import median

from apps.dosetraining.mapping import OUTER, is_outer
from apps.dosetraining.roles import ROLE
from apps.dosetraining.survey import Survey
from apps.patients.models import StructureAlias
from rtqa.analysis.roles import alias_key, suggest_role
from rtqa.analysis.roles.assignment import dose_in_name_gy, spare_targets
from rtqa.analysis.roles.names import TARGETS

_COMMON = 0.25  # the share of cases from which a structure is offered a role


@dataclass(kw_only=True)
class Name:
    key: str
    name: str
    answer: str | None  # a role, "" for not used, or None if nobody has said
    cases: int = 0
    plays: set[str] = field(default_factory=set)
    could_be: set[str] = field(default_factory=set)
    doses_gy: list[float] = field(default_factory=list)

    @property
    def d95_gy(self) -> float | None:
        return median(self.doses_gy) if self.doses_gy else None


def names_of(survey: Survey) -> list[Name]:
    """Questions first, then those with a role, and within each the commonest first."""
    found: dict[str, Name] = {}
    for row in survey.rows:
        cells = [*row.mapped.cells.items(), (OUTER, row.mapped.outer)]
        for each in row.facts.structures:
            key = alias_key(each.name)
            if key not in found:
                found[key] = Name(key=key, name=each.name, answer=survey.cohort.names.get(key))
            name = found[key]
            name.cases += 1
            name.doses_gy += [each.d95_gy] if each.d95_gy is not None else []
            name.plays |= {role for role, cell in cells if cell.structure is each}
            name.plays |= {OUTER} if is_outer(each) and not row.mapped.outer.structure else set()
            name.could_be |= {role for role, cell in cells if each in cell.candidates}
            name.could_be |= {"a target"} if each in row.mapped.spare_targets else set()
    return sorted(found.values(), key=lambda n: (not n.could_be, not n.plays, -n.cases, n.key))


def suggested_roles(survey: Survey) -> tuple[dict[str, float | None], list[str]]:
    """Targets, with any dose that their names state, and organs: a first draft of the form."""
    aliases = dict(StructureAlias.objects.values_list("key", "role"))
    cases = [each.structures for each in survey.facts.values() if each.structures]
    targets, organs, several = Counter[str](), Counter[str](), 0
    for structures in cases:
        aimed = spare_targets(structures, [])
        several += len(aimed) > 1
        targets.update({_as_target(each.name) for each in aimed})
        hints = ((each, suggest_role(each.name, each.kind)) for each in structures)
        known = (aliases.get(alias_key(s.name), hint.role if hint else "") for s, hint in hints)
        organs.update({alias_key(role) for role in known if role[:3] not in (*TARGETS, "")})

    def common(counts: Counter[str]) -> list[str]:
        roles = (role for role, count in counts.items() if count >= _COMMON * len(cases))
        return sorted(role for role in roles if ROLE.fullmatch(role) and role != OUTER)

    named = common(targets) if several > _COMMON * len(cases) else []
    named.sort(key=lambda role: -(dose_in_name_gy(role) or 0))
    return {role: dose_in_name_gy(role) for role in named or ["ptv"]}, common(organs)


def _as_target(name: str) -> str:
    dose_gy = dose_in_name_gy(name)
    return f"{alias_key(name)[:3]}{dose_gy:g}" if dose_gy else alias_key(name)
