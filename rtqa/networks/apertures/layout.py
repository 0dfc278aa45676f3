"""The angles and pixels that views of the anatomy and images of the apertures share."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError

BAR_ROWS = 3
KEPT_ROWS = BAR_ROWS + 2  # so that a blurred bar stays clear of the field
WIDEST_MM = 480.0
_PIXELS_AT_A_TIME = 16  # a U-Net of five levels halves an image four times


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Stacks are (angles, y, x) in the isocentre plane, about the axis. Leaves travel along x.

    Both axes ascend, so the first rows, which hold the weight bar, are the bottom of a picture.
    """

    angles: int = 160
    pixels: int = 128
    pixel_mm: float = 1.5

    def __post_init__(self) -> None:
        if not (8 <= self.angles <= 360 and 16 <= self.pixels <= 512 and self.pixel_mm >= 0.5):
            raise InputError("Images need 8 to 360 angles, and 16 to 512 pixels of 0.5 mm or more.")
        if (width_mm := self.pixels * self.pixel_mm) > WIDEST_MM:
            raise InputError(
                f"The images would be {width_mm:.0f} mm wide, and the most is {WIDEST_MM:g} mm."
            )

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.angles, self.pixels, self.pixels

    @property
    def gantry_deg(self) -> Floats:
        """Clockwise from 181° to 179°, and unwrapped, as the optimiser's first arc is."""
        return np.linspace(181, 539, self.angles).round(2)

    @property
    def edges_mm(self) -> Floats:
        return (np.arange(self.pixels + 1) - self.pixels / 2) * self.pixel_mm

    @property
    def centres_mm(self) -> Floats:
        return self.edges_mm[1:] - self.pixel_mm / 2

    def holding(self, box_mm: Floats) -> "Layout":
        """With more pixels if a box needs them: its lowest x and y, then its highest."""
        half_mm = max(np.abs(box_mm).max(), KEPT_ROWS * self.pixel_mm - box_mm[0, 1])
        needed = 2 * half_mm / self.pixel_mm
        if needed <= self.pixels:
            return self
        return replace(self, pixels=_PIXELS_AT_A_TIME * math.ceil(needed / _PIXELS_AT_A_TIME))

    def require_room(self, box_mm: Floats, what: str) -> None:
        if (needed := self.holding(box_mm)) != self:
            raise InputError(
                f"{what} needs images of {needed.pixels} pixels, and these have {self.pixels}. "
                "Enlarge them."
            )


LAYOUTS = {"paper": Layout(), "compact": Layout(angles=80, pixels=64, pixel_mm=2.5)}
