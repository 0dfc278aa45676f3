"""IEC 61217 coordinates of a C-arm or ring linac, and their link to DICOM patient coordinates.

Every IEC system here has its origin at the isocentre. Seen from the foot of the couch, the fixed
system has X to the right, Y towards the gantry and Z up. The gantry system turns with the gantry,
so that Z points at the source; the collimator (beam limiting device) system turns about that Z.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rtqa.arrays import Floats
from rtqa.errors import InputError

System = Literal["fixed", "gantry", "collimator"]

_LEFT, _POSTERIOR, _SUPERIOR = np.eye(3)
# Which way in the patient the table top's Y (towards the gantry) and Z (up) point.
_LEADING = {"HF": _SUPERIOR, "FF": -_SUPERIOR}
_UPWARDS = {"S": -_POSTERIOR, "P": _POSTERIOR, "DL": -_LEFT, "DR": _LEFT}
_PATIENT_TO_TABLE = {
    end + side: np.array([np.cross(y, z), y, z])
    for end, y in _LEADING.items()
    for side, z in _UPWARDS.items()
}
PATIENT_POSITIONS = tuple(_PATIENT_TO_TABLE)


def _turn(axis: Literal["x", "y", "z"], angle_deg: float) -> Floats:
    """Takes coordinates into a system turned by a right-handed angle, as all IEC angles are."""
    first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    matrix = np.eye(3)
    matrix[first, first] = matrix[second, second] = cos
    matrix[first, second], matrix[second, first] = sin, -sin
    return matrix


@dataclass(frozen=True, kw_only=True)
class BeamFrame:
    """The machine and the patient at one moment. Points are arrays (..., 3) in mm."""

    isocentre_xyz_mm: tuple[float, float, float]  # in patient coordinates
    patient_position: str
    sad_mm: float
    gantry_deg: float = 0.0
    collimator_deg: float = 0.0
    couch_deg: float = 0.0
    eccentric_deg: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0

    def __post_init__(self) -> None:
        if self.patient_position not in PATIENT_POSITIONS:
            raise InputError(
                f"The patient position {self.patient_position} is not one of "
                f"{', '.join(PATIENT_POSITIONS)}."
            )

    @cached_property
    def _rotations(self) -> dict[System, Floats]:
        fixed_to_table = (
            _turn("y", self.roll_deg)
            @ _turn("x", self.pitch_deg)
            @ _turn("z", self.couch_deg + self.eccentric_deg)
        )
        fixed = fixed_to_table.T @ _PATIENT_TO_TABLE[self.patient_position]
        gantry = _turn("y", self.gantry_deg) @ fixed
        collimator = _turn("z", self.collimator_deg) @ gantry
        return {"fixed": fixed, "gantry": gantry, "collimator": collimator}

    def rotation(self, system: System = "collimator") -> Floats:
        """The 3 × 3 matrix whose rows are the system's X, Y and Z in patient coordinates."""
        return self._rotations[system].copy()

    def from_patient(self, points_xyz_mm: ArrayLike, system: System = "collimator") -> Floats:
        return (np.asarray(points_xyz_mm) - self.isocentre_xyz_mm) @ self._rotations[system].T

    def to_patient(self, points_xyz_mm: ArrayLike, system: System = "collimator") -> Floats:
        return np.asarray(points_xyz_mm) @ self._rotations[system] + self.isocentre_xyz_mm

    @property
    def source_xyz_mm(self) -> Floats:
        """In patient coordinates."""
        return self.to_patient((0, 0, self.sad_mm))

    def project(
        self, points_xyz_mm: ArrayLike, system: Literal["gantry", "collimator"] = "collimator"
    ) -> Floats:
        """Where rays through patient points cross the isocentre plane, as (..., 2).

        Seen from the source, X runs right and Y up. A point not in front of the source is NaN.
        """
        points = self.from_patient(points_xyz_mm, system)
        distance_mm = self.sad_mm - points[..., 2:]
        return points[..., :2] * (self.sad_mm / np.where(distance_mm > 0, distance_mm, np.nan))
