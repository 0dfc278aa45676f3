"""Completing a scan with what its file leaves out."""

import re
from dataclasses import dataclass, replace
from typing import Any

from rtqa.errors import InputError
from rtqa.scans.scan import ATTRIBUTE_WORDS, Axis, Energy, Scan

EFFECTIVE_POINT_SHARE = 0.6
MAX_CAVITY_RADIUS_MM = 6.0


@dataclass(frozen=True, kw_only=True)
class Given:
    """What the user says of some scans. It fills gaps, and never overrules a file's content."""

    energy: Energy | None = None
    ssd_mm: float | None = None
    field_mm: tuple[float, float] | None = None
    depth_mm: float | None = None
    axis: Axis | None = None

    def __post_init__(self) -> None:
        if self.ssd_mm is not None and not 300 <= self.ssd_mm <= 5000:
            raise InputError(f"An SSD of {self.ssd_mm:g} mm is not plausible. 100 cm is 1000 mm.")
        if self.field_mm is not None and not all(0 < side <= 600 for side in self.field_mm):
            raise InputError("A field size must be above 0 and at most 600 mm.")
        if self.depth_mm is not None and not 0 <= self.depth_mm <= 600:
            raise InputError("A profile's depth must be from 0 to 600 mm.")

    def contradicts(self, scan: Scan) -> bool:
        """True if the scan is of another beam than the given one."""
        if self.energy is None or scan.radiation == "electron":
            return False
        return scan.energy_mv not in (None, self.energy.mv) or scan.fff not in (
            None,
            self.energy.fff,
        )

    def complete(self, scan: Scan) -> Scan:
        offered: dict[str, Any] = {
            "ssd_mm": self.ssd_mm,
            "field_mm": self.field_mm,
            "axis": self.axis,
            "depth_mm": None if (scan.axis or self.axis) == "depth" else self.depth_mm,
        }
        if self.energy and scan.radiation != "electron" and not self.contradicts(scan):
            offered |= {"energy_mv": self.energy.mv, "fff": self.energy.fff, "radiation": "photon"}
        filled = {
            name: value
            for name, value in offered.items()
            if value is not None and getattr(scan, name) is None
        }
        words = ", ".join(ATTRIBUTE_WORDS[name] for name in filled if name in ATTRIBUTE_WORDS)
        notes: tuple[str, ...] = (f"Given by the user, not the file: {words}.",) if words else ()
        notes += tuple(
            f"The {ATTRIBUTE_WORDS[name]} comes from the file's name, not from the value given."
            for name in scan.from_filename
            if name in ATTRIBUTE_WORDS and offered.get(name) not in (None, getattr(scan, name))
        )
        return replace(scan, **filled, notes=scan.notes + notes)


def parse_field_mm(text: str) -> tuple[float, float]:
    """Read `100`, or `100x200` with the crossline side first."""
    side = r"(\d+(?:\.\d+)?)"
    match = re.fullmatch(rf"{side}(?:\s*[x×*]\s*{side})?\s*(?:mm)?", text.strip().lower())
    if not match:
        raise InputError(f"'{text}' is not a field size. Write it in mm, as 100 or 100x200.")
    return float(match[1]), float(match[2] or match[1])


def shifted_to_effective_point(scan: Scan, cavity_radius_mm: float) -> Scan:
    """Move a photon depth dose, taken with the chamber's centre as its depth, to the surface."""
    if not 0 < cavity_radius_mm <= MAX_CAVITY_RADIUS_MM:
        raise InputError(f"A cavity radius is above 0 and at most {MAX_CAVITY_RADIUS_MM:g} mm.")
    if scan.axis != "depth" or scan.source != "tank" or scan.radiation == "electron":
        return scan
    shift_mm = EFFECTIVE_POINT_SHARE * cavity_radius_mm
    note = (
        f"Shifted {shift_mm:.2f} mm towards the surface: "
        f"{EFFECTIVE_POINT_SHARE} of the {cavity_radius_mm:g} mm cavity radius."
    )
    return replace(
        scan,
        position_mm=scan.position_mm - shift_mm,
        cavity_radius_mm=cavity_radius_mm,
        notes=(*scan.notes, note),
    )
