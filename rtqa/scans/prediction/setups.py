"""The set-ups that can be predicted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.curves import magnification
from rtqa.scans.scan import Energy, Scan, Source

Line = Literal["depth", "crossline", "inline"]
AXES: tuple[Line, ...] = ("depth", "crossline", "inline")
FIELD_RANGE_MM = (30.0, 400.0)
SSD_RANGE_MM = (750.0, 1200.0)
MAX_DEPTH_MM = 400.0
REFERENCE_FIELD_MM = (100.0, 100.0)
_OFF_AXIS_MM = 3.0  # inline scans are often moved half a leaf, to miss the gap between leaves


@dataclass(frozen=True, kw_only=True)
class Setup:
    """An open, centred photon field and the line scanned through it."""

    energy: Energy
    axis: Line
    field_mm: tuple[float, float]
    ssd_mm: float = 1000.0
    depth_mm: float = 0.0  # of a profile

    @classmethod
    def of(cls, scan: Scan) -> "Setup":
        """The scan's set-up, or InputError with the reason that it cannot be predicted."""
        if reason := why_not_tank_photons(scan):
            raise InputError(reason)
        assert scan.energy
        assert scan.axis
        if scan.wedge:
            raise InputError("Wedged fields are not predicted.")
        if scan.axis == "diagonal":
            raise InputError("Diagonal profiles are not predicted.")
        if not is_on_axis(scan):
            raise InputError("Fields and scans away from the beam axis are not predicted.")
        field_mm, ssd_mm, depth_mm = scan.geometry_mm
        setup = cls(
            energy=scan.energy, axis=scan.axis, field_mm=field_mm, ssd_mm=ssd_mm, depth_mm=depth_mm
        )
        setup.require_in_range()
        return setup

    def scan(
        self, position_mm: Floats, dose: Floats, *, source: Source, notes: Sequence[str]
    ) -> Scan:
        return Scan(
            position_mm=position_mm,
            dose=dose,
            axis=self.axis,
            radiation="photon",
            energy_mv=self.energy.mv,
            fff=self.energy.fff,
            field_mm=self.field_mm,
            ssd_mm=self.ssd_mm,
            depth_mm=None if self.kind == "pdd" else self.depth_mm,
            source=source,
            notes=tuple(notes),
        )

    def require_in_range(self) -> None:
        if not all(FIELD_RANGE_MM[0] <= side <= FIELD_RANGE_MM[1] for side in self.field_mm):
            raise InputError("Only fields from 30 to 400 mm (3 to 40 cm) are predicted.")
        if not SSD_RANGE_MM[0] <= self.ssd_mm <= SSD_RANGE_MM[1]:
            raise InputError("Only SSDs from 750 to 1200 mm are predicted.")
        if not 0 <= self.depth_mm <= MAX_DEPTH_MM:
            raise InputError(f"Only depths from 0 to {MAX_DEPTH_MM:g} mm are predicted.")

    @property
    def kind(self) -> Literal["pdd", "profile"]:
        return "pdd" if self.axis == "depth" else "profile"

    @property
    def square_mm(self) -> float:
        """Side of the equivalent square: four times the area over the perimeter."""
        return 2 * self.field_mm[0] * self.field_mm[1] / sum(self.field_mm)

    @property
    def magnification(self) -> float:
        return magnification(self.ssd_mm, self.depth_mm)

    @property
    def side_mm(self) -> float:
        """The field's size along a profile, at the isocentre; for a depth dose, its square's."""
        if self.axis == "depth":
            return self.square_mm
        return self.field_mm[self.axis == "inline"]


def is_on_axis(scan: Scan) -> bool:
    return max(map(abs, scan.field_centre_mm + scan.off_axis_mm)) <= _OFF_AXIS_MM


def why_not_tank_photons(scan: Scan) -> str | None:
    """Why the scan cannot be judged as a measured photon beam, if there is a reason."""
    if scan.radiation == "electron":
        return "This is an electron scan; only photon beams are checked."
    if scan.source != "tank":
        return {
            "array": "This comes from a detector array, not a water tank.",
            "calculated": "This curve was calculated by a planning system, not measured.",
            "predicted": "This curve was predicted, not measured.",
        }[scan.source]
    if scan.missing:
        return f"The set-up is incomplete: give the {scan.missing_in_words}."
    return None
