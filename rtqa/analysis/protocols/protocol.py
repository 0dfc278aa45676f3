"""A protocol, its JSON form, and its verdicts on a case."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from rtqa.analysis.dvh import Dvh
from rtqa.analysis.goals import Goal, GoalResult, evaluate_goal
from rtqa.analysis.verdicts import Verdict
from rtqa.errors import InputError

MOST_GOALS = 500
_SHAPE = '{"name": "Lung", "goals": [{"role": "Lungs", "goal": "V20Gy < 30%"}]}'


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str
    goals: tuple[Goal, ...]
    description: str = ""
    fractions: int | None = None  # the schedule that the limits are for, if they depend on one

    @property
    def roles(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(goal.role for goal in self.goals))

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": self.description,
            "fractions": self.fractions,
            "goals": [{"role": goal.role, "goal": str(goal)} for goal in self.goals],
        }

    @classmethod
    def from_dict(cls, data: Any) -> "Protocol":
        match data:
            case {"name": str(name), "goals": list(listed), **rest} if name.strip():
                description, fractions = rest.pop("description", ""), rest.pop("fractions", None)
            case _:
                raise InputError(f"A protocol needs a name and a list of goals, as in {_SHAPE}.")
        if rest:
            raise InputError(f"A protocol has no field “{next(iter(rest))}”. Remove it.")
        if not isinstance(description, str):
            raise InputError("A protocol's description must be text.")
        if fractions is not None and (type(fractions) is not int or fractions < 1):
            raise InputError("A protocol's fractions must be a whole number, 1 or more.")
        if not 0 < len(listed) <= MOST_GOALS:
            raise InputError(f"A protocol needs between 1 and {MOST_GOALS} goals.")
        goals = tuple(map(_goal, listed))
        return cls(name=name, goals=goals, description=description, fractions=fractions)


def example_protocols() -> dict[str, Protocol]:
    """Starting points to edit, by short name. Their limits are illustrative."""
    paths = sorted((files(__package__) / "examples").iterdir(), key=lambda path: path.name)
    return {
        path.name.removesuffix(".json"): Protocol.from_dict(json.loads(path.read_bytes()))
        for path in paths
    }


def evaluate_protocol(
    protocol: Protocol,
    dvhs_by_role: Mapping[str, Dvh],
    *,
    prescription_gy: float | None = None,
    fractions: int | None = None,
    why_not: str | None = None,
) -> list[GoalResult]:
    """Judge the whole course's DVHs. `why_not` is a reason to leave every goal unchecked."""
    if fractions and protocol.fractions and fractions != protocol.fractions:
        why_not = f"The protocol is for {protocol.fractions} fractions; the plan has {fractions}."
    if why_not:
        unchecked = Verdict.NOT_CHECKED
        return [GoalResult(goal=goal, verdict=unchecked, reason=why_not) for goal in protocol.goals]
    return [
        evaluate_goal(goal, dvhs_by_role.get(goal.role), prescription_gy) for goal in protocol.goals
    ]


def _goal(data: Any) -> Goal:
    match data:
        case {"role": str(role), "goal": str(text), **rest} if role.strip() and not rest:
            return Goal.parse(role.strip(), text)
    raise InputError(f"Each goal needs a role and a goal, and nothing else, as in {_SHAPE}.")
