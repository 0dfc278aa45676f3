"""Direct-aperture VMAT optimisation. docs/optimiser.md has the method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

from rtqa.analysis.dvh import Dvh, compute_dvh
from rtqa.arrays import Floats
from rtqa.dicom.plans import Beam, Plan, Prescription
from rtqa.dose.calculation import CaseParts, Settings
from rtqa.dose.calculation.prepared import Prepared
from rtqa.dose.medium.grids import grid_around
from rtqa.dose.medium.regions import bounds_mm
from rtqa.dose.model import BeamModel
from rtqa.geometry.grid import Grid, Volume
from rtqa.planning.anatomy import Anatomy
from rtqa.planning.arcs import conformal_arcs, reach_z_mm, restarted
from rtqa.planning.descent import descend
from rtqa.planning.objective import COVERED_PCT, Objective
from rtqa.planning.problem import Problem, Recalculation
from rtqa.planning.protocols import VOXEL_MM, Priorities, Protocol, Role
from rtqa.planning.samples import sample

ROUGH_GAIN, LEAST_GAIN = 0.05, 0.01


@dataclass(frozen=True, kw_only=True, eq=False)
class Optimised:
    plan: Plan
    dose: Volume  # the engine's, for the whole course
    priorities: Priorities
    objective: float  # of that dose
    history: list[tuple[float, float]]  # seconds and objective; all but the last are estimates
    converged: bool
    dvhs: dict[Role, Dvh]


class Optimiser:
    """Prepares one patient once, for any number of plans."""

    def __init__(
        self,
        anatomy: Anatomy,
        model: BeamModel,
        protocol: Protocol,
        *,
        start: Plan | None = None,
        settings: Settings | None = None,
    ) -> None:
        started = perf_counter()
        self.anatomy, self.protocol, self.settings = anatomy, protocol, settings or Settings()
        body = anatomy.body(self.settings.outer_contour)
        if start:
            beams = restarted(start, protocol)
        else:
            beams = conformal_arcs(anatomy.roles["ptv"], protocol, model, anatomy.patient_position)
        samples = sample(body, anatomy.roles, reach_z_mm(beams) if start else np.empty(0))
        case = CaseParts(
            plan=self._plan(beams),
            structures=anatomy.structures,
            ct=anatomy.ct,
            ct_position=anatomy.patient_position,
            synthetic=anatomy.synthetic,
        )
        axis_mm = VOXEL_MM * np.arange(2.0)
        grid = grid_around(bounds_mm(body), Grid(x_mm=axis_mm, y_mm=axis_mm, z_mm=axis_mm))
        self.prepared = Prepared(case, [model], self.settings, grid)
        with threadpool_limits(1):
            self.problem = Problem(
                self.prepared, model, samples, protocol.prescription_gy / protocol.fractions
            )
        self._preparation_s, self._is_cold = perf_counter() - started, start is None
        self._first_plans: dict[Priorities, tuple[Recalculation, bool]] = {}

    def optimise(
        self,
        priorities: Priorities,
        *,
        progress: Callable[[float, float], None] = lambda seconds, objective: None,
    ) -> Optimised:
        """The preparation is on the first plan's clock. No plan depends on those made before."""
        started = perf_counter() - (0.0 if self._first_plans else self._preparation_s)
        problem, protocol, history = self.problem, self.protocol, []
        objective = Objective(protocol, priorities, problem.samples)

        def watch(value: float) -> None:
            history.append((perf_counter() - started, value))
            progress(*history[-1])

        def improved(
            aim: Priorities, start: Floats, correction: Floats, gain: float
        ) -> tuple[Recalculation, bool]:
            def seen(variables: Floats, value: float) -> None:
                if not aim.is_like(priorities):
                    value = problem.value(variables, objective, correction)
                watch(value)

            with threadpool_limits(1):
                followed = Objective(protocol, aim, problem.samples)
                variables, converged = descend(
                    problem, followed, start, correction, least_gain=gain, watch=seen
                )
                return problem.recalculate(variables), converged

        def refined(aim: Priorities, last: Recalculation) -> tuple[Recalculation, bool]:
            return improved(aim, last.variables, last.correction_gy_per_mu, LEAST_GAIN)

        # Cold starts all pass through the balanced plan, so that near priorities give near plans.
        first = Priorities() if self._is_cold else priorities
        if first not in self._first_plans:
            uncorrected = np.zeros(len(problem.samples.xyz_mm))
            rough, _ = improved(first, problem.start, uncorrected, ROUGH_GAIN)
            self._first_plans[first] = refined(first, rough)
        last, converged = self._first_plans[first]
        if not priorities.is_like(first):
            last, converged = refined(priorities, last)
        value = objective(last.at_samples_gy)[0] + problem.motion_cost(last.variables)

        roles = self.anatomy.roles
        d95_gy = compute_dvh(roles["ptv"], last.fraction_gy).dose_to_pct(COVERED_PCT) or np.nan
        course = protocol.prescription_gy / d95_gy
        dose = Volume(last.fraction_gy.grid, last.fraction_gy.values_zyx * np.float32(course))
        beams = tuple(_with_mu(beam, course / protocol.fractions) for beam in last.beams)
        watch(value)
        return Optimised(
            plan=self._plan(beams),
            dose=dose,
            priorities=priorities,
            objective=value,
            history=history,
            converged=converged,
            dvhs={role: compute_dvh(each, dose) for role, each in roles.items()},
        )

    def _plan(self, beams: tuple[Beam, ...]) -> Plan:
        ptv = self.anatomy.roles["ptv"]
        prescription = Prescription(
            number=1,
            dose_gy=self.protocol.prescription_gy,
            description=ptv.name,
            roi_number=ptv.number,
        )
        return Plan(
            label="rtqa optimised",
            description="Optimised by rtqa as input for a planning system. Not for treatment.",
            approval="UNAPPROVED",
            beams=beams,
            fraction_groups=(beams[0].deliveries[0].group,),
            prescriptions=(prescription,),
        )


def _with_mu(beam: Beam, factor: float) -> Beam:
    (delivery,) = beam.deliveries
    return replace(beam, deliveries=(replace(delivery, mu=round(factor * (beam.mu or 0), 3)),))
