"""What a set of jaws and leaves lets through."""

from dataclasses import dataclass

import numpy as np

from rtqa.arrays import Floats, Mask

_TOUCHING_MM = 1e-9


@dataclass(frozen=True, eq=False)
class Aperture:
    """Open rectangles that do not overlap, in collimator coordinates at the isocentre plane."""

    rectangles_mm: Floats  # (rectangles, 4): x1, x2, y1, y2

    def __and__(self, other: "Aperture") -> "Aperture":
        """What passes through both."""
        ours, theirs = self.rectangles_mm[:, None], other.rectangles_mm[None]
        shared = np.minimum(ours, theirs)
        shared[..., ::2] = np.maximum(ours[..., ::2], theirs[..., ::2])
        is_open = (shared[..., 1::2] - shared[..., ::2] > _TOUCHING_MM).all(axis=-1)
        return Aperture(shared[is_open])

    @property
    def area_mm2(self) -> float:
        x1, x2, y1, y2 = self.rectangles_mm.T
        return float(((x2 - x1) * (y2 - y1)).sum())

    @property
    def bounds_mm(self) -> tuple[float, float, float, float] | None:
        """(x1, x2, y1, y2) around all that is open, or None if nothing is."""
        if not len(self.rectangles_mm):
            return None
        low, high = self.rectangles_mm.min(axis=0), self.rectangles_mm.max(axis=0)
        return float(low[0]), float(high[1]), float(low[2]), float(high[3])

    def contains(self, points_xy_mm: Floats) -> Mask:
        """Whether each of some points (..., 2) lies in the opening or on its edge."""
        x, y = points_xy_mm[..., 0], points_xy_mm[..., 1]
        inside = np.zeros(x.shape, dtype=bool)
        for x1, x2, y1, y2 in self.rectangles_mm:
            inside |= (x1 <= x) & (x <= x2) & (y1 <= y) & (y <= y2)
        return inside
