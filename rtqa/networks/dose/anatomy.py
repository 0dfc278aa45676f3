"""What a dose model is told: the kind of treatment, and one patient as arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rtqa.arrays import Floats, Mask
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid

if TYPE_CHECKING:
    from torch import Tensor

# One patient's doses as (plans, voxels within reach), from priorities as (plans, priorities).
Plans = Callable[["Tensor"], "Tensor"]

AROUND_DEG = tuple((180 + 11.25 * (step + 0.5)) % 360 for step in range(32))  # stands for arcs
HIGHEST_GY = 200.0
REACH_MM = 80.0  # past the targets' ends, beyond which the dose is taken as nothing


@dataclass(frozen=True, kw_only=True)
class Treatment:
    """What the plans of a cohort have in common. Roles are lower case, such as `parotid_l`."""

    targets: tuple[str, ...]
    organs: tuple[str, ...]
    gantry_deg: tuple[float, ...] = AROUND_DEG  # coplanar, as for a patient head first and supine
    symmetric: bool = False  # whether a mirrored patient would get the mirrored plan
    priorities: tuple[str, ...] = ()  # what differs between the plans of one patient
    patient_position: str = "HFS"
    voxel_zyx_mm: tuple[float, float, float] = (2.5, 4.0, 4.0)  # about which contours are filled

    def __post_init__(self) -> None:
        if not (self.targets and self.gantry_deg) or len(set(self.roles)) < len(self.roles):
            raise InputError("A treatment needs a target, a beam, and each role only once.")
        angles = {angle % 360 for angle in self.gantry_deg}
        mirrored = {-angle % 360 for angle in angles}, {other_side(each) for each in self.roles}
        if self.symmetric and mirrored != (angles, set(self.roles)):
            raise InputError("A symmetric treatment needs each beam and structure on both sides.")

    @property
    def roles(self) -> tuple[str, ...]:
        return *self.targets, *self.organs

    @property
    def is_arcs(self) -> bool:
        return self.gantry_deg == AROUND_DEG


def other_side(role: str) -> str:
    return role[:-2] + {"_l": "_r", "_r": "_l"}.get(role[-2:], role[-2:])


@dataclass(frozen=True, kw_only=True, eq=False)
class PatientAnatomy:
    """Arrays are in zyx order on an evenly spaced grid of any voxel size."""

    grid: Grid
    body: Mask
    masks: Mapping[str, Mask]  # by role; only what was contoured
    prescriptions_gy: Mapping[str, float]  # for each target among the masks
    ct_hu: NDArray[np.float32] | None = None
    shares: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)  # of each voxel, inside

    def __post_init__(self) -> None:
        if not self.prescriptions_gy:
            raise InputError("A dose cannot be predicted without a target and its dose.")
        for role, dose_gy in self.prescriptions_gy.items():
            if not 0 < dose_gy <= HIGHEST_GY:
                raise InputError(f"The dose of {role} is {dose_gy:g}. Give the course's, in Gy.")
            if role not in self.masks or not (self.masks[role] & self.body).any():
                raise InputError(f"The target {role} has no voxel inside the outer contour.")

    @property
    def voxel_zyx_mm(self) -> Floats:
        return np.array([np.diff(each).mean() for each in self.grid.edges_zyx_mm])

    @property
    def highest_gy(self) -> float:
        """Networks work in shares of this."""
        return max(self.prescriptions_gy.values())

    @property
    def within_reach(self) -> Mask:
        """The voxels whose dose is predicted."""
        z_mm, slices = self.grid.z_mm, self.slices_with_a_target
        near = (z_mm >= z_mm[slices][0] - REACH_MM) & (z_mm <= z_mm[slices][-1] + REACH_MM)
        return self.body & near[:, None, None]

    @property
    def slices_with_a_target(self) -> Mask:
        return np.any([self.masks[role].any(axis=(1, 2)) for role in self.prescriptions_gy], axis=0)

    @property
    def slices_with_a_structure(self) -> Mask:
        return np.any([mask.any(axis=(1, 2)) for mask in self.masks.values()], axis=0)

    def share(self, role: str) -> NDArray[np.float32]:
        """Of whole voxels, where only a mask is known."""
        return self.shares[role] if role in self.shares else self.masks[role].astype(np.float32)

    def volume_cc(self, role: str) -> float:
        return float(self.masks[role].sum() * self.voxel_zyx_mm.prod() / 1000)


@dataclass(frozen=True, kw_only=True, eq=False)
class PlannedPatient:
    anatomy: PatientAnatomy
    doses_gy: NDArray[np.float32]  # (plans, z, y, x)
    # (plans, the treatment's priorities), above zero; only their ratios count
    priorities: Floats = field(default_factory=lambda: np.zeros((1, 0)))

    def __post_init__(self) -> None:
        if self.doses_gy.shape != (len(self.priorities), *self.anatomy.grid.shape_zyx):
            raise ValueError("Each plan needs a dose on the anatomy's grid, and its priorities.")
        if not np.isfinite(self.doses_gy).all():
            raise InputError("A plan's dose does not cover the patient's grid.")
