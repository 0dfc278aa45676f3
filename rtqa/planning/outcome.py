"""An optimised plan as it is handed over: its files, and how it stands against its protocol."""

from dataclasses import asdict, replace
from typing import Any

from rtqa.analysis.dvh_records import goal_record
from rtqa.analysis.goals import Goal, evaluate_goal
from rtqa.analysis.objectives import objective_label, pareto_objectives_pct
from rtqa.dicom.cases import LoadedCase
from rtqa.dicom.plans import write_plan
from rtqa.dicom.writing import to_bytes
from rtqa.dose.calculation import write_plan_dose
from rtqa.dose.complexity import complexity_record, plan_complexity
from rtqa.dose.model import BeamModel
from rtqa.planning.optimiser import Optimised, Optimiser
from rtqa.planning.protocols import TRADED, Role

FIXED_CONSTRAINTS: dict[Role, str] = {
    "ptv": "D93% < 101%",
    "femur_l": "D0.01cc < 65%",
    "femur_r": "D0.01cc < 65%",
}
MOST_UNEVEN_PCT = 10.0  # the PTV's D2 - D98
HOTTEST_PCT = 115.0  # anywhere, since the optimiser watches the dose only at its samples
_LONGEST_MACHINE_NAME = 16  # that an RT Plan has room for


def named(model: BeamModel, machine_name: str) -> BeamModel:
    """With the name that its plans will carry."""
    return replace(model, machine=machine_name[:_LONGEST_MACHINE_NAME].strip())


class Outcome:
    def __init__(self, case: LoadedCase, optimiser: Optimiser, result: Optimised) -> None:
        self._case, self.optimiser, self.result = case, optimiser, result
        prescription_gy = optimiser.protocol.prescription_gy
        self.objectives_pct = pareto_objectives_pct(result.dvhs, {"ptv": prescription_gy}, TRADED)
        self.constraints = [
            evaluate_goal(Goal.parse(role, text), result.dvhs[role], prescription_gy)
            for role, text in FIXED_CONSTRAINTS.items()
        ]
        self.max_pct = 100 * float(result.dose.values_zyx.max()) / prescription_gy
        self.complexity = plan_complexity(result.plan)

    @property
    def labels(self) -> dict[str, str]:
        """Of the objectives, such as "Rectum D25"."""
        return {
            role: f"{dvh.name} {objective_label(role, ['ptv'])}"
            for role, dvh in self.result.dvhs.items()
            if role in self.objectives_pct
        }

    @property
    def cautions(self) -> list[str]:
        """Reasons to doubt the plan or its dose, apart from the fixed constraints."""
        cautions = list(self.complexity.breaches)
        if not self.result.converged:
            cautions.append("The optimiser ran out of iterations before it converged.")
        if (uneven_pct := self.objectives_pct["ptv"]) >= MOST_UNEVEN_PCT:
            cautions.append(
                f"The PTV's dose is uneven: D2 − D98 is {uneven_pct:.1f}% of the prescription, "
                f"and the protocol aims below {MOST_UNEVEN_PCT:g}%. Raise the PTV's priority."
            )
        if self.max_pct > HOTTEST_PCT:
            cautions.append(
                f"The plan has a hot spot of {self.max_pct:.0f}% of the prescription. Look at "
                "where it lies."
            )
        return cautions + [c.sentence for c in self.optimiser.prepared.caveats if c.lowers_verdict]

    @property
    def notes(self) -> list[str]:
        case, prepared = self._case, self.optimiser.prepared
        lesser = [each.sentence for each in prepared.caveats if not each.lowers_verdict]
        return [*lesser, *prepared.notes, *case.structure_set.notes, *case.ct.notes]

    def record(self) -> dict[str, Any]:
        result, protocol = self.result, self.optimiser.protocol
        return {
            "objective": result.objective,
            "history": [[round(seconds, 3), value] for seconds, value in result.history],
            "converged": result.converged,
            "protocol": protocol.name,
            "prescription_gy": protocol.prescription_gy,
            "fractions": protocol.fractions,
            "priorities": asdict(result.priorities),
            "objectives": self.objectives_pct,
            "constraints": [goal_record(each) for each in self.constraints],
            "max_pct": self.max_pct,
            "mu": self.complexity.mu,
            "complexity": complexity_record(self.complexity),
            "notes": [*self.cautions, *self.notes],
        }

    def files(self) -> tuple[bytes, bytes]:
        """The RT Plan and its RT Dose, with new UIDs at each call."""
        case = self._case
        plan = replace(self.result.plan, structure_set_uid=case.structure_set.uid)
        written = write_plan(plan, case.patient)
        plan = replace(plan, uid=written.SOPInstanceUID)
        dose = write_plan_dose(case.patient, plan, self.result.dose, self.optimiser.settings)
        return to_bytes(written), to_bytes(dose)
