"""What a planner states for a prediction."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from apps.optimisation.structures import name_of
from apps.patients.models import Case
from rtqa.analysis.roles.assignment import NONE
from rtqa.networks.dose.inputs import Choices


@dataclass(frozen=True, kw_only=True)
class Options:
    """Everything goes by number, since these stay in a job's row and a name may be a patient's."""

    structures: Mapping[str, int | None] = field(default_factory=dict)  # None: the patient has none
    prescriptions_gy: Mapping[str, float] = field(default_factory=dict)
    fractions: int | None = None
    outer_contour: int | None = None
    beyond_range: bool = False
    protocol: int | None = None
    beam_model: int | None = None  # for the optimiser

    def choices(self, case: Case) -> Choices:
        named = {r: NONE if n is None else name_of(case, n) for r, n in self.structures.items()}
        return Choices(
            structures=named,
            prescriptions_gy=self.prescriptions_gy,
            fractions=self.fractions,
            outer_contour="" if self.outer_contour is None else name_of(case, self.outer_contour),
            beyond_range=self.beyond_range,
            real_patients=True,  # `selectors.require_usable` asks the registry each time
        )
