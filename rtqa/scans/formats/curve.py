"""From a reader's raw points and set-up to a `Scan`, or to the reason there is none."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.formats.limits import MAX_CURVE_POINTS, MIN_CURVE_POINTS
from rtqa.scans.scan import ATTRIBUTE_WORDS, SAD_MM, Axis, Radiation, Scan, Source

# A reader hands over each curve unread, so that one that fails does not lose those after it.
Curves = Iterator[Callable[[], Scan]]

_PLAUSIBLE = {
    "energy_mv": (1, 50),
    "field_mm": (1, 1000),
    "ssd_mm": (300, 6000),
    "depth_mm": (-20, 700),
}
_FARTHEST_MM = 2000
_WOBBLE_MM = 2.0  # a drive that stands still reports positions within this range


@dataclass(kw_only=True)
class Setup:
    """The attributes of a `Scan` other than its points, filled in as a header is read."""

    axis: Axis | None = None
    radiation: Radiation | None = None
    energy_mv: float | None = None
    fff: bool | None = None
    field_mm: tuple[float, float] | None = None
    ssd_mm: float | None = None
    depth_mm: float | None = None
    field_centre_mm: tuple[float, float] = (0.0, 0.0)
    off_axis_mm: tuple[float, float] = (0.0, 0.0)
    wedge: str | None = None
    source: Source = "tank"
    detector: str | None = None
    cavity_radius_mm: float | None = None
    machine: str | None = None
    measured_on: date | None = None
    from_filename: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def set_field_edges(self, crossline_mm: list[float], inline_mm: list[float]) -> None:
        """Size and centre from each direction's two edges."""
        if len(crossline_mm) == len(inline_mm) == 2:
            (left, right), (target, gun) = sorted(crossline_mm), sorted(inline_mm)
            self.field_mm = (right - left, gun - target)
            self.field_centre_mm = ((left + right) / 2, (target + gun) / 2)

    def note_effective_point(self, offset_mm: float | None) -> None:
        if offset_mm:
            self.notes.append(
                f"The file gives an offset of {abs(offset_mm):g} mm to the effective point of "
                "measurement, which scanning software normally applies itself."
            )

    def note_geometry(self, sad_mm: float | None, gantry_deg: float | None) -> None:
        """Say where the linac was not as a `Scan` takes it to be."""
        if sad_mm and abs(sad_mm - SAD_MM) > 1:
            self.notes.append(f"The file puts the isocentre {sad_mm:g} mm from the source.")
        if gantry_deg and gantry_deg % 360:
            self.notes.append(f"The file gives a gantry angle of {gantry_deg:g}°.")

    def drop_shaped_field(self) -> None:
        self.field_mm = None
        self.notes.append("The file says the field is not a rectangle, so its size was left out.")


def pair(crossline: float | None, inline: float | None) -> tuple[float, float] | None:
    return None if crossline is None or inline is None else (crossline, inline)


def check_points(position_mm: Floats, dose: Floats) -> None:
    if not MIN_CURVE_POINTS <= dose.size <= MAX_CURVE_POINTS:
        raise InputError(
            f"too few points to be a scan (at least {MIN_CURVE_POINTS} are needed). "
            "Export the whole scan."
            if dose.size < MIN_CURVE_POINTS
            else f"more than {MAX_CURVE_POINTS:,} points. Export it with a larger step."
        )
    if not (np.isfinite(dose).all() and np.isfinite(position_mm).all()):
        raise InputError("some positions or doses are not numbers. Export the scan again.")
    if dose.max() <= 0 or -dose.min() > dose.max():
        raise InputError(
            "the doses are zero or negative. Check the detector's polarity and the export."
        )
    if np.abs(position_mm).max() > _FARTHEST_MM:
        raise InputError("the positions lie far outside any tank. Export them in mm.")


def in_order(position: Floats, dose: Floats, setup: Setup) -> tuple[Floats, Floats]:
    """The points by ascending position, with repeated positions averaged."""
    check_points(position, dose)
    steps = position[1:] - position[:-1]
    if steps.min() > 0:
        return position, dose
    if steps.max() < 0:
        return position[::-1], dose[::-1]
    # Sorting leaves one curve as smooth as it was, but turns two into a zigzag.
    zigzag = np.abs(np.diff(dose[np.argsort(position, kind="stable")])).sum()
    if zigzag > 2 * np.abs(np.diff(dose)).sum():
        raise InputError(
            "the same positions recur with other doses, as if it held several curves. "
            "Give each curve its own column or file."
        )
    distinct, group, counts = np.unique(position, return_inverse=True, return_counts=True)
    if repeats := int((counts > 1).sum()):
        setup.notes.append(f"Repeated readings were averaged at {repeats} of the positions.")
    dose = np.bincount(group, weights=dose) / counts
    check_points(distinct, dose)
    return distinct, dose


def scan_from_points(position_mm: Floats, dose: Floats, setup: Setup) -> Scan:
    """Put the points in order, and drop any set-up value that cannot be right."""
    position_mm, dose = in_order(position_mm, dose, setup)
    notes = list(setup.notes)
    if setup.axis == "depth" and position_mm[position_mm.size // 2] < 0:
        raise InputError(
            "most of its depths are negative. Export it with depth increasing into the water."
        )
    attributes: dict[str, Any] = vars(setup) | {"from_filename": tuple(setup.from_filename)}
    if setup.axis == "depth":
        attributes["depth_mm"] = None
    for name, (lowest, highest) in _PLAUSIBLE.items():
        value = attributes[name]
        parts = () if value is None else value if isinstance(value, tuple) else (value,)
        if not all(lowest <= part <= highest for part in parts):
            attributes[name] = None
            attributes["from_filename"] = tuple(n for n in attributes["from_filename"] if n != name)
            written = " × ".join(f"{part:g}" for part in parts)
            notes.append(f"The {ATTRIBUTE_WORDS[name]} given, {written}, cannot be right.")
    attributes["notes"] = tuple(dict.fromkeys(notes))
    # Adding zero copies each column out of its table, and turns -0 into 0.
    return Scan(position_mm=position_mm + 0.0, dose=dose + 0.0, **attributes)


def scan_from_track(
    *, crossline_mm: Floats, inline_mm: Floats, depth_mm: Floats, dose: Floats, setup: Setup
) -> Scan:
    """A scan whose direction, depth and offset come from where the detector went."""
    track_mm = np.array([crossline_mm, inline_mm, depth_mm])
    check_points(track_mm, dose)
    travel_mm = track_mm.max(axis=1) - track_mm.min(axis=1)
    across, along, down = travel_mm > max(_WOBBLE_MM, 0.02 * travel_mm.max())
    middle_mm = np.sort(track_mm, axis=1)[:, dose.size // 2]
    crossline_at, inline_at, depth_at = (round(at, 1) + 0.0 for at in middle_mm.tolist())
    if down == (across or along):
        raise InputError(
            "the detector moves both down and sideways, as in a fan line or a plane. "
            "Export depth doses and profiles as separate straight scans."
            if down
            else "the detector does not move. Export a depth dose or a profile."
        )
    stated = setup.axis
    setup.depth_mm = depth_at
    if down:
        setup.axis, position_mm = "depth", depth_mm
        setup.off_axis_mm = (crossline_at, inline_at)
    elif across and along:
        setup.axis, position_mm = "diagonal", _along_diagonal(crossline_mm, inline_mm, setup)
    elif stated == "diagonal":  # some exports give the distance along the diagonal in one column
        position_mm = crossline_mm if across else inline_mm
    elif across:
        setup.axis, position_mm, setup.off_axis_mm = "crossline", crossline_mm, (0.0, inline_at)
    else:
        setup.axis, position_mm, setup.off_axis_mm = "inline", inline_mm, (crossline_at, 0.0)
    if stated not in (None, setup.axis):
        setup.notes.append(f"The header calls this scan {stated}, but its points run {setup.axis}.")
    return scan_from_points(position_mm, dose, setup)


def _along_diagonal(crossline_mm: Floats, inline_mm: Floats, setup: Setup) -> Floats:
    """Signed distance from the beam axis, positive on the side of positive crossline."""
    slope, intercept_mm = np.polyfit(crossline_mm, inline_mm, 1)
    angle = math.atan(slope)
    cos, sin = math.cos(angle), math.sin(angle)
    if np.ptp(inline_mm * cos - crossline_mm * sin) > 2 * _WOBBLE_MM:
        raise InputError("the points are not on one line. Export each scan as its own curve.")
    miss_mm = float(intercept_mm) * cos
    setup.off_axis_mm = (round(-miss_mm * sin, 1) + 0.0, round(miss_mm * cos, 1) + 0.0)
    setup.notes.append(f"This diagonal runs at {math.degrees(angle):.0f}° to crossline.")
    return np.round(crossline_mm * cos + inline_mm * sin, 3)
