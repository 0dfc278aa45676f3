"""Goals and single figures, read from a case's stored DVHs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from apps.patients import curves
from apps.patients.models import Case, Protocol, StructureAlias
from rtqa.analysis import protocols
from rtqa.analysis.dvh_records import goal_record
from rtqa.analysis.goals import Goal, GoalResult, Metric, evaluate_goal
from rtqa.analysis.roles import RoleMatch, match_roles
from rtqa.analysis.verdicts import Verdict, overall
from rtqa.errors import InputError
from rtqa.geometry.structures import ContourPlane, Structure

DOUBTFUL = "The dose may not be the whole course, or the prescription may be wrong."


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    protocol: Protocol
    matches: dict[str, RoleMatch]
    results: list[GoalResult]
    verdict: Verdict
    summary: str

    @property
    def suggested(self) -> dict[str, list[int]]:
        """For each role that is not confirmed, the numbers of likely structures."""
        open_matches = (match for match in self.matches.values() if not match.confirmed)
        return {match.role: [each.number for each in match.candidates] for match in open_matches}

    @property
    def goals(self) -> list[dict[str, Any]]:
        return [goal_record(result) for result in self.results]


def evaluate(case: Case, protocol: Protocol) -> Evaluation:
    summary, dvhs = case.dosed_summary(), curves.unpack(case.analysis.curves)
    goals, matches = goals_of(protocol), role_matches(case, protocol)
    results = protocols.evaluate_protocol(
        goals,
        {role: dvhs[each.confirmed.number] for role, each in matches.items() if each.confirmed},
        prescription_gy=summary["prescription_gy"],
        fractions=summary["dose"]["fractions"],
    )
    if summary["dose"]["doubtful"]:  # too low a dose would meet every organ's goal
        results = [replace(r, verdict=Verdict.NOT_CHECKED, reason=DOUBTFUL) for r in results]
    verdicts = [result.verdict for result in results]
    words = {
        Verdict.PASS: "met",
        Verdict.WARN: "within acceptable variation",
        Verdict.FAIL: "not met",
        Verdict.NOT_CHECKED: "not checked",
    }
    counts = [f"{verdicts.count(each)} {word}" for each, word in words.items() if each in verdicts]
    text = f"{len(results)} goal{'s' * (len(results) > 1)}: {', '.join(counts)}."
    # Lesser doubts let the goals be judged, but not plainly passed.
    doubts = [DOUBTFUL] if summary["dose"]["doubtful"] else list(summary["doubts"])
    if goals.fractions and not summary["dose"]["fractions"]:
        doubts.append(f"The protocol is for {goals.fractions} fractions; the case's are unknown.")
    verdict = overall(verdicts)
    return Evaluation(
        protocol=protocol,
        matches=matches,
        results=results,
        verdict=Verdict.WARN if doubts and verdict == Verdict.PASS else verdict,
        summary=" ".join([text, *doubts]),
    )


def role_matches(case: Case, protocol: Protocol) -> dict[str, RoleMatch]:
    return matches_of_roles(case, goals_of(protocol).roles)


def matches_of_roles(case: Case, roles: Iterable[str]) -> dict[str, RoleMatch]:
    """By the site's aliases, unless the case has a choice of its own."""
    drawn = {each["number"]: _stand_in(each) for each in case.summary()["structures"]}
    aliases = {name: r or None for name, r in StructureAlias.objects.values_list("name", "role")}
    matches = match_roles(drawn.values(), roles, aliases)
    for role in matches.keys() & case.roles.keys():
        matches[role] = RoleMatch(role=role, confirmed=drawn.get(case.roles[role]))
    return matches


def figures(case: Case, text: str) -> dict[str, Any]:
    """One Dx, Vx or the like for every structure, in absolute and relative terms."""
    prescription_gy, metric = case.dosed_summary()["prescription_gy"], Metric.parse(text)
    if not (metric.is_dose or prescription_gy) and metric.at_unit == "%":
        raise InputError(f"{metric} is relative to the prescription. Give the prescription first.")
    unit = "Gy" if metric.is_dose else "cc"
    rows = []
    for dvh in curves.unpack(case.analysis.curves).values():
        # Asked as a goal, which gives no value where an uncovered part could change it.
        absolute, relative = (
            evaluate_goal(
                Goal(role="", metric=metric, comparison=">=", limit=0, unit=each),
                dvh,
                prescription_gy,
            )
            for each in (unit, "%")
        )
        values = {"value": absolute.value, "value_pct": relative.value, "reason": absolute.reason}
        rows.append({"number": dvh.number, "name": dvh.name, **values})
    return {"metric": str(metric), "unit": unit, "structures": rows}


def goals_of(protocol: Protocol) -> protocols.Protocol:
    described = {"name": protocol.name, "fractions": protocol.fractions, "goals": protocol.goals}
    return protocols.Protocol.from_dict(described)


def _stand_in(described: dict[str, Any]) -> Structure:
    """Matching needs only a name, a type, and that something is drawn."""
    return Structure(
        number=described["number"],
        name=described["name"],
        kind=described["kind"],
        planes=(ContourPlane(0, ()),),
        slices_z_mm=np.empty(0),
    )
