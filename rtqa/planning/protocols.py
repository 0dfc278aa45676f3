"""What a plan should achieve, and with which arcs. Doses are in percent of the prescription."""

import math
from dataclasses import astuple, dataclass, fields
from typing import Literal

from rtqa.errors import InputError
from rtqa.options import named_numbers

Role = Literal["ptv", "bladder", "rectum", "femur_l", "femur_r", "near", "far"]
TRADED: tuple[Role, ...] = ("ptv", "bladder", "rectum")
MOST_UNEQUAL = 1000
VOXEL_MM = 3.0  # of a plan's dose


@dataclass(frozen=True)
class Priorities:
    """Only their ratios count."""

    ptv: float = 1.0
    bladder: float = 1.0
    rectum: float = 1.0

    def __post_init__(self) -> None:
        values = astuple(self)
        if not all(math.isfinite(each) and each > 0 for each in values):
            raise InputError("Each priority must be a number above zero.")
        if max(values) > MOST_UNEQUAL * min(values):
            raise InputError(f"No priority may be more than {MOST_UNEQUAL} times another.")

    @classmethod
    def parse(cls, text: str) -> "Priorities":
        """Read `ptv=1,bladder=2,rectum=0.5`. One left out is 1."""
        return cls(**named_numbers(text, [field.name for field in fields(cls)]))

    def is_like(self, other: "Priorities") -> bool:
        return all(math.isclose(self.share(f.name), other.share(f.name)) for f in fields(self))

    def share(self, name: str) -> float:
        """1 for each when they are equal."""
        return 3 / sum(each / getattr(self, name) for each in astuple(self))


# Bladder and rectum each against the PTV. The balanced set is first.
PRIORITY_SETS = tuple(
    Priorities(1.0, 3.0**bladder, 3.0**rectum)
    for bladder, rectum in sorted(
        ((b, r) for b in range(-2, 3) for r in range(-2, 3)), key=lambda at: math.hypot(*at)
    )
)


@dataclass(frozen=True)
class Term:
    """A dose-volume objective: the mean square by which the DVH is on the wrong side of a dose.

    "max" lets the hottest `spared_pct` of the volume off, and "min" the coldest.
    """

    role: Role
    kind: Literal["min", "max"]
    dose_pct: float
    weight: float
    spared_pct: float = 0.0
    priority: str | None = None  # which one multiplies the weight
    falloff_mm: float | None = None  # the dose falls from 100% to `dose_pct` with this length


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str
    prescription_gy: float
    fractions: int
    collimators_deg: tuple[float, ...]  # one arc of 358° each
    control_points: int
    terms: tuple[Term, ...]

    def __post_init__(self) -> None:
        require_course(self.prescription_gy, self.fractions)


def require_course(dose_gy: float, fractions: int) -> None:
    if not (1 <= fractions <= 60 and 1 <= dose_gy / fractions <= 25):
        raise InputError(
            f"{dose_gy:g} Gy in {fractions} fractions cannot be planned. "
            "Give the whole course in Gy: 1 to 60 fractions of 1 to 25 Gy."
        )


_PROSTATE = (
    Term("ptv", "min", 100.5, 6.0, priority="ptv"),
    Term("ptv", "max", 102.0, 3.0, priority="ptv"),
    Term("bladder", "max", 0.0, 0.04, spared_pct=25, priority="bladder"),
    Term("rectum", "max", 0.0, 0.04, spared_pct=25, priority="rectum"),
    Term("ptv", "max", 101.0, 3.0, spared_pct=93),
    Term("ptv", "min", 96.0, 3.0),
    Term("ptv", "max", 106.0, 15.0),
    Term("near", "max", 103.0, 15.0),
    Term("bladder", "max", 30.0, 0.002),
    Term("rectum", "max", 30.0, 0.002),
    Term("femur_l", "max", 55.0, 1.0),
    Term("femur_r", "max", 55.0, 1.0),
    Term("near", "max", 35.0, 0.1, falloff_mm=15.0),
    Term("far", "max", 35.0, 0.3, falloff_mm=15.0),
)
PROTOCOLS = {
    each.name: each
    for each in (
        Protocol(
            name="prostate-70",
            prescription_gy=70.0,
            fractions=29,
            collimators_deg=(15.0, 345.0),
            control_points=90,
            terms=_PROSTATE,
        ),
        Protocol(
            name="prostate-60",
            prescription_gy=60.0,
            fractions=20,
            collimators_deg=(5.0,),
            control_points=160,
            terms=_PROSTATE,
        ),
    )
}
