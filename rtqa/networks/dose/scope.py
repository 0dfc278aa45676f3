"""What a dose model may be asked, read from its card alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from rtqa.analysis.pareto import ROUNDING
from rtqa.analysis.roles.assignment import dose_in_name_gy, propose_roles, with_synthetic_ptv
from rtqa.analysis.roles.targets import Named
from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import Treatment
from rtqa.networks.dose.export import unseen_ratios
from rtqa.networks.dose.ranges import usual_doses_gy
from rtqa.scans.scan import Energy
from rtqa.store.folders import ModelCard

if TYPE_CHECKING:
    from rtqa.dose.model import BeamModel

TASK_PREFIX = "dose-"  # and then the body site, since each has its own active version
MOST_PLANS = 500
STRETCH = 1.25  # how far past its range a ratio is predicted with a warning, as 10 is past 9
# Predicted minus planned, by role and metric: bias_pct, sd_pct (of the highest dose) and patients.
DvhErrors = Mapping[str, Mapping[str, Mapping[str, float]]]
Key = TypeVar("Key")


class BeyondRange(InputError):
    """The patient is too unlike those that the model learnt from."""


class SyntheticOnly(InputError):
    """The patient is real, and the model has seen only synthetic ones."""


@dataclass(frozen=True, kw_only=True)
class Scope:
    treatment: Treatment
    synthetic: bool
    # The protocol, energy, mlc and fractions of rtqa's own plans, which scale to any prescription.
    planned_with: Mapping[str, Any] | None
    priority_range: Mapping[str, tuple[float, float]]  # of each one's ratio to the first
    dvh_errors: DvhErrors
    usual_doses_gy: Mapping[str, float]  # of the targets that had one dose in every plan

    @classmethod
    def of(cls, card: ModelCard) -> Self:
        if not card.task.startswith(TASK_PREFIX):
            raise InputError(f"This is a {card.task} model, which does not predict a plan's dose.")
        try:
            settings = card.settings
            treatment = Treatment(**with_tuples(settings["treatment"]))
            seen = dict.fromkeys(treatment.priorities[:1], (1, 1))
            seen |= settings.get("priority_range", {})
            return cls(
                treatment=treatment,
                synthetic=bool(settings.get("synthetic")),
                planned_with=settings.get("planned_with") or None,
                priority_range={n: (seen[n][0], seen[n][1]) for n in treatment.priorities},
                dvh_errors=settings.get("dvh_errors") or {},
                usual_doses_gy=usual_doses_gy(card.input_range),
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError("The model's card does not describe its plans.") from error

    def priorities(
        self, given: Mapping[str, float] | None = None, *, slack: float = 1 + ROUNDING
    ) -> dict[str, float]:
        """All of them, in the model's order. One left out is 1."""
        names = self.treatment.priorities
        if not set(given or {}) <= set(names):
            raise InputError(f"The model takes these priorities: {', '.join(names) or 'none'}.")
        found = {name: float((given or {}).get(name, 1)) for name in names}
        if not all(math.isfinite(each) and each > 0 for each in found.values()):
            raise InputError("Each priority must be a number above zero.")
        if unseen := unseen_ratios(found, self.priority_range, slack):
            raise InputError(f"{unseen[0]}: choose one in that range.")
        return found

    def priority_sets(self, count: int | None = None) -> list[dict[str, float]]:
        """Spread evenly over the range in the logarithm, with the middle one first.

        Without a count, each ratio takes five steps: 25 sets for three priorities.
        """
        if count is not None and not 1 <= count <= MOST_PLANS:
            raise InputError(f"Ask for 1 to {MOST_PLANS} plans.")
        ends = np.log(list(self.priority_range.values())).reshape(-1, 2)
        varied = np.flatnonzero(ends[:, 1] > ends[:, 0])
        places = _spread(len(varied), count or min(5 ** len(varied), 125))
        logs = np.tile(ends[:, 0], (len(places), 1))
        logs[:, varied] += places * np.diff(ends[varied]).T
        return [
            {
                name: float(f"{ratio:.6g}")
                for name, ratio in zip(self.priority_range, row, strict=True)
            }
            for row in np.exp(logs.round(9))
        ]

    def named_for(
        self, structures: Sequence[Named], named: Mapping[str, str], *, synthetic: bool
    ) -> dict[str, str]:
        """What the user named, and what goes without saying for a synthetic patient."""
        if synthetic and "ptv" in self.treatment.targets:
            return with_synthetic_ptv(structures, named)
        return dict(named)

    def require_patient(self, *, synthetic: bool, enabled: bool) -> None:
        if self.synthetic and not (synthetic or enabled):
            raise SyntheticOnly(
                "The model was trained on synthetic patients only, and this patient is real. "
                "Its accuracy for real patients is unknown."
            )

    def require_trade_offs(self) -> None:
        if not self.treatment.priorities:
            raise InputError(
                "The model learnt from one plan for each patient, so it has no priorities and no "
                "Pareto surface. Predict its one dose instead."
            )

    def require_beam(self, models: Sequence["BeamModel"]) -> None:
        """One of them must be the beam of the model's plans, where the card names that."""
        if not (self.planned_with and models):
            return
        energy, mlc = Energy.parse(str(self.planned_with["energy"])), self.planned_with["mlc"]
        if not any(each.energy == energy and each.head.mlc.name == mlc for each in models):
            given = "; ".join(f"{each.energy} with the {each.head.mlc.name} MLC" for each in models)
            raise InputError(
                f"The dose model predicts plans of {energy} with the {mlc} MLC, and no beam model "
                f"given has that energy, fluence mode and MLC (given: {given}). Use a dose model "
                "trained on this beam's plans."
            )


def fitting_task(
    scopes: Mapping[Key, Scope], structures: Sequence[Named], named: Mapping[str, object]
) -> Key:
    """The one model that has the `named` roles, or else that the structures belong to."""
    able = [key for key, each in scopes.items() if set(named) <= set(each.treatment.roles)]
    if named and len(able) == 1:
        return able[0]
    organs = {key: _organs_drawn(scopes[key].treatment, structures) for key in able}
    fitting = [key for key in able if organs[key] >= min(3, _half(scopes[key].treatment.organs))]
    if not fitting and not any(organs.values()):
        fitting = [key for key in able if _has_dose_level(scopes[key].treatment, structures)]
    if len(fitting) != 1:
        roles = (f"{key} takes {', '.join(each.treatment.roles)}" for key, each in scopes.items())
        names = ", ".join(each.name for each in structures) or "no contours"
        raise InputError(
            f"It is not clear that any one model is for this patient: {'; '.join(roles)}. "
            f"The case has {names}."
        )
    return fitting[0]


def with_tuples(record: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(each) if isinstance(each, list) else each for name, each in record.items()}


def _organs_drawn(treatment: Treatment, structures: Sequence[Named]) -> int:
    found = propose_roles(structures, (), treatment.organs).values()
    return sum(bool(each.sure or each.candidates) for each in found)


def _half(organs: Sequence[str]) -> float:
    return max(len(organs) / 2, 1)


def _has_dose_level(treatment: Treatment, structures: Sequence[Named]) -> bool:
    levels = [role for role in treatment.targets if dose_in_name_gy(role)]
    return any(each.sure for each in propose_roles(structures, levels, ()).values())


def _spread(dimensions: int, count: int) -> np.ndarray:
    """Points of the unit cube, each furthest from those before, sorted from the middle out."""
    steps = 2 ** max(10 // max(dimensions, 1), 1)
    lattice = np.array([*product(np.linspace(0, 1, steps + 1), repeat=dimensions)])
    from_middle = np.linalg.norm(lattice - 0.5, axis=1)
    chosen, apart = [from_middle.argmin()], from_middle
    while len(chosen) < min(count, len(lattice)):
        chosen.append(apart.argmax())
        apart = np.minimum(apart, np.linalg.norm(lattice - lattice[chosen[-1]], axis=1))
    return lattice[sorted(chosen, key=lambda index: (from_middle[index], index))]
