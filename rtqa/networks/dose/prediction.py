"""One patient, prepared once, and then the predicted plan for any priorities."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod, sqrt

import numpy as np
from numpy.typing import NDArray

from rtqa.analysis.dvh import Dvh, compute_dvhs, compute_dvhs_of_many
from rtqa.analysis.objectives import pareto_objectives_pct
from rtqa.analysis.pareto import ParetoSurface
from rtqa.errors import InputError
from rtqa.geometry.grid import Volume
from rtqa.geometry.structures import Structure
from rtqa.networks.dose.admission import admit
from rtqa.networks.dose.inputs import Choices, PatientParts
from rtqa.networks.dose.model import DoseModel, Predictor
from rtqa.networks.dose.placing import Placing
from rtqa.networks.dose.scope import MOST_PLANS, STRETCH, Scope
from rtqa.planning.objective import COVERED_PCT

_PLANS_AT_ONCE = 25
_MOST_NORMALISED = 0.05  # the network learnt from normalised plans, so should need next to none


@dataclass(frozen=True, kw_only=True, eq=False)
class PredictedPlan:
    """Its dose and DVHs are worked out when they are first asked for."""

    priorities: dict[str, float]
    objectives_pct: dict[str, float]
    normalised_by: float  # the factor on the network's dose
    _points_gy: NDArray[np.float32]
    _placing: Placing
    _roles: Mapping[str, Structure]
    _known: Mapping[str, Dvh]

    @cached_property
    def dose(self) -> Volume:
        """Gy, for the whole course."""
        (values,) = self._placing.values(self._points_gy[None] * np.float32(self.normalised_by))
        return Volume(self._placing.grid, values)

    @cached_property
    def dvhs(self) -> dict[str, Dvh]:
        rest = [role for role in self._roles if role not in self._known]
        found = compute_dvhs((self._roles[role] for role in rest), self.dose)
        dvhs = {**self._known, **dict(zip(rest, found, strict=True))}
        return {role: dvhs[role] for role in self._roles}


class CasePredictor:
    """Raises InputError with what must be stated, or why the model is not for this patient."""

    def __init__(self, model: DoseModel, patient: PatientParts, choices: Choices) -> None:
        self.card, self.scope = model.card, Scope.of(model.card)
        admitted = admit(model.card, patient, choices)
        self.roles, self.body, self.basis = admitted.roles, admitted.body, admitted.basis
        self.anatomy, self.grid = admitted.anatomy, admitted.anatomy.grid
        self.planned_gy = patient.planned_gy
        self._predictor = Predictor(model.network, self.anatomy)
        self._placing = Placing.of(self.anatomy, self._predictor.where)
        if self.scope.planned_with:
            self._doubt_a_missed_prescription()

    def plan(self, priorities: Mapping[str, float] | None = None) -> PredictedPlan:
        return next(self.plans([priorities or {}]))

    def plans(self, sets: Sequence[Mapping[str, float]]) -> Iterator[PredictedPlan]:
        """A few at a time, so that only those which the caller keeps take up memory."""
        if not 1 <= len(sets) <= MOST_PLANS:
            raise InputError(f"Ask for 1 to {MOST_PLANS} plans.")
        checked = [self.scope.priorities(each, slack=STRETCH) for each in sets]
        for first in range(0, len(checked), _PLANS_AT_ONCE):
            some = checked[first : first + _PLANS_AT_ONCE]
            points_gy = self._predictor.points_gy([list(each.values()) for each in some])
            if not np.isfinite(points_gy.max()):
                raise InputError("The model gives no finite dose for this patient. Use another.")
            yield from map(self._plan, some, points_gy, self._traded_dvhs(points_gy))

    def surface(self, sets: Sequence[Mapping[str, float]] | None = None) -> ParetoSurface:
        self.scope.require_trade_offs()
        plans = self.plans(self.scope.priority_sets() if sets is None else sets)
        wishes, found = zip(*((p.priorities, p.objectives_pct) for p in plans), strict=True)
        return ParetoSurface(priorities=wishes, objectives_pct=found)

    def _doubt_a_missed_prescription(self) -> None:
        """Normalising would hide the one error of the network's that can be seen."""
        middle = {name: sqrt(prod(ends)) for name, ends in self.scope.priority_range.items()}
        if abs(missed := 1 / self.plan(middle).normalised_by - 1) > _MOST_NORMALISED:
            doubt = (
                f"The network's own D95 misses the prescription by {missed:+.0%}, and the dose is "
                "scaled to meet it. The patient may be unlike any that the model has seen, and "
                "its error is unknown."
            )
            self.basis = replace(
                self.basis,
                warnings=[doubt, *self.basis.warnings],
                errors_doubt=self.basis.errors_doubt or doubt,
            )

    def _traded_dvhs(self, points_gy: NDArray[np.float32]) -> list[dict[str, Dvh]]:
        """For each plan, those that its objectives and its normalisation are read from."""
        roles = list(dict.fromkeys([self.basis.highest_target, *self.scope.treatment.priorities]))
        structures = [self.roles[role] for role in roles]
        near = self._placing.around(structures)
        found = compute_dvhs_of_many(structures, near.grid, near.values(points_gy))
        return [dict(zip(roles, each, strict=True)) for each in found]

    def _plan(
        self, priorities: dict[str, float], points_gy: NDArray[np.float32], dvhs: dict[str, Dvh]
    ) -> PredictedPlan:
        factor, target = 1.0, dvhs[self.basis.highest_target]
        if self.scope.planned_with:  # as the optimiser normalised the plans that it learnt from
            if not (covered_gy := target.dose_to_pct(COVERED_PCT)):
                raise InputError(f"The model leaves part of {target.name} without a dose.")
            factor = self.basis.highest_gy / covered_gy
        dvhs = {role: each.scaled(factor) for role, each in dvhs.items()}
        return PredictedPlan(
            priorities=priorities,
            objectives_pct=pareto_objectives_pct(dvhs, self.basis.prescriptions_gy, priorities),
            normalised_by=factor,
            _points_gy=points_gy,
            _placing=self._placing,
            _roles=self.roles,
            _known=dvhs,
        )
