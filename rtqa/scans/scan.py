"""One curve and the set-up it was taken in."""

import hashlib
import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError

Axis = Literal["depth", "crossline", "inline", "diagonal"]
Radiation = Literal["photon", "electron"]
Source = Literal["tank", "array", "calculated", "predicted"]

SAD_MM = 1000.0
_RECENTRED_MM = 0.5  # an export may centre a profile. Moved further, it could hide a fault.
SYNTHETIC_NOTE = "Synthetic scan, made for demonstration."  # exports carry it
ATTRIBUTE_WORDS = {
    "axis": "scan direction",
    "energy_mv": "energy",
    "fff": "filter (flattened or FFF)",
    "field_mm": "field size",
    "ssd_mm": "SSD",
    "depth_mm": "depth",
}


@dataclass(frozen=True, order=True)
class Energy:
    """A photon beam's nominal energy and whether it is unflattened."""

    mv: float
    fff: bool = False

    @classmethod
    def parse(cls, text: str) -> "Energy":
        """Read `6`, `6 MV`, `6X` or `6FFF`."""
        match = re.fullmatch(r"(\d{1,2}(?:[.,]\d+)?)\s*(?:MV|X)?[\s-]*(FFF)?", text.strip().upper())
        mv = float(match[1].replace(",", ".")) if match else 0.0
        if not match or not 1 <= mv <= 50:
            raise InputError(f"'{text}' is not a photon energy. Write it as 6 or 6FFF.")
        return cls(mv, bool(match[2]))

    def __str__(self) -> str:
        return f"{self.mv:g} {'FFF' if self.fff else 'MV'}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Scan:
    """A curve as its file gives it. None means that the file is silent.

    Pairs are (crossline, inline). Field sizes and centres are at the isocentre, 100 cm from the
    source; positions are where the detector was. A diagonal's position is its signed distance
    from the beam axis.
    """

    position_mm: Floats  # strictly ascending
    dose: Floats  # on any scale
    axis: Axis | None
    radiation: Radiation | None = None
    energy_mv: float | None = None  # MeV for electrons
    fff: bool | None = None
    field_mm: tuple[float, float] | None = None
    ssd_mm: float | None = None
    depth_mm: float | None = None  # None for a depth dose
    field_centre_mm: tuple[float, float] = (0.0, 0.0)
    off_axis_mm: tuple[float, float] = (0.0, 0.0)  # of the scan line; zero along the scan itself
    wedge: str | None = None  # None for an open field
    source: Source = "tank"
    detector: str | None = None
    cavity_radius_mm: float | None = None
    machine: str | None = None
    measured_on: date | None = None
    file: str = ""
    from_filename: tuple[str, ...] = ()  # attributes taken from the file's name: confirm them
    notes: tuple[str, ...] = ()  # sentences for the report: what was converted, merged or doubted

    @property
    def kind(self) -> Literal["pdd", "profile"] | None:
        if self.axis is None:
            return None
        return "pdd" if self.axis == "depth" else "profile"

    @property
    def energy(self) -> Energy | None:
        if self.radiation == "electron" or self.energy_mv is None or self.fff is None:
            return None
        return Energy(self.energy_mv, self.fff)

    @property
    def is_synthetic(self) -> bool:
        return SYNTHETIC_NOTE in self.notes

    @property
    def missing(self) -> tuple[str, ...]:
        """Attributes to ask for before the scan can be checked."""
        needed = ["axis", "energy_mv", "field_mm", "ssd_mm"]
        if self.radiation != "electron":
            needed.append("fff")
        if self.axis != "depth":
            needed.append("depth_mm")
        return tuple(name for name in needed if getattr(self, name) is None)

    @property
    def missing_in_words(self) -> str:
        return ", ".join(ATTRIBUTE_WORDS[name] for name in self.missing)

    @property
    def geometry_mm(self) -> tuple[tuple[float, float], float, float]:
        """Field, SSD and depth (zero for a depth dose), or InputError if the set-up lacks any."""
        if self.missing or self.field_mm is None or self.ssd_mm is None:
            raise InputError(f"The set-up is incomplete: give the {self.missing_in_words}.")
        return self.field_mm, self.ssd_mm, self.depth_mm or 0.0

    @property
    def label(self) -> str:
        """For example `Crossline 10×10 cm at 100 mm`."""
        words = ["Depth dose" if self.axis == "depth" else (self.axis or "curve").capitalize()]
        if self.field_mm:
            words.append(f"{self.field_mm[0] / 10:g}×{self.field_mm[1] / 10:g} cm")
        if self.depth_mm is not None:
            words.append(f"at {self.depth_mm:g} mm")
        return " ".join(words)

    @property
    def beam_label(self) -> str:
        """For example `6 FFF`, `12 MeV electrons` or `6 MV, filter unknown`."""
        if self.radiation == "electron":
            return f"{self.energy_mv:g} MeV electrons" if self.energy_mv else "Electrons"
        if self.energy_mv is None:
            return "Energy unknown"
        return str(self.energy or f"{self.energy_mv:g} MV, filter unknown")

    @property
    def setup_key(self) -> tuple[object, ...]:
        """Equal for scans that should give the same curve."""
        lengths_mm = [*(self.field_mm or (None, None)), self.ssd_mm, self.depth_mm]
        offsets = [round(mm / 6) for mm in self.field_centre_mm + self.off_axis_mm]
        rounded = [None if mm is None else round(mm) for mm in lengths_mm]
        return self.energy, self.axis, self.wedge, *rounded, *offsets

    def repeats(self, other: "Scan") -> bool:
        """True for one measurement exported twice: two differ by more than rounding."""
        # Smooth curves of two days or set-ups can agree to within rounding too.
        for name in ("measured_on", "source", "axis", "depth_mm", "field_mm"):
            if len({getattr(self, name), getattr(other, name)} - {None}) > 1:
                return False
        if self.dose.size != other.dose.size:
            return False
        apart_mm = self.position_mm - other.position_mm
        return bool(
            abs(apart_mm.mean()) <= _RECENTRED_MM
            and np.abs(apart_mm - apart_mm.mean()).max() < 0.11
            and np.abs(self.dose / self.dose.max() - other.dose / other.dose.max()).max() < 0.0025
        )

    @cached_property
    def checksum(self) -> str:
        """Identifies the points, whatever file they came in."""
        points = np.round([self.position_mm, 100 * self.dose / self.dose.max()], 3) + 0.0
        return hashlib.sha256(points.astype("<f8").tobytes()).hexdigest()
