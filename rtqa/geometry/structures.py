"""A contoured organ or target."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rtqa.arrays import Floats
from rtqa.geometry.slabs import Slabs, stack


@dataclass(frozen=True, eq=False)
class ContourPlane:
    """The closed outlines at one z. A point is inside if an odd number of them surround it."""

    z_mm: float
    outlines_xy_mm: tuple[Floats, ...]  # each (points, 2), its first point not repeated


@dataclass(frozen=True, kw_only=True, eq=False)
class Structure:
    number: int
    name: str
    planes: tuple[ContourPlane, ...]  # in ascending z; none for a point or an empty structure
    # The z of every slice that could have been contoured, ascending: the CT's if known, else all
    # those in the structure set. It gives each plane's thickness, and shows gaps between islands.
    slices_z_mm: Floats
    kind: str = ""  # RT ROI Interpreted Type: PTV, ORGAN, EXTERNAL, SUPPORT, BOLUS and so on
    colour_rgb: tuple[int, int, int] | None = None
    points_xyz_mm: tuple[tuple[float, float, float], ...] = ()  # of a marker or isocentre
    relative_electron_density: float | None = None  # an override

    @cached_property
    def slabs(self) -> Slabs:
        """The planes with their thicknesses, packed for the kernels."""
        return stack({plane.z_mm: plane.outlines_xy_mm for plane in self.planes}, self.slices_z_mm)


def cuboid(low_xyz_mm: Sequence[float], high_xyz_mm: Sequence[float]) -> Structure:
    """The box between two corners."""
    (x0, y0, z0), (x1, y1, z1) = low_xyz_mm, high_xyz_mm
    outline = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)
    z_mm = np.linspace(z0, z1, 2 * int((z1 - z0) / 5) + 5)[1::2]
    planes = tuple(ContourPlane(z, (outline,)) for z in z_mm.tolist())
    return Structure(number=0, name="Box", planes=planes, slices_z_mm=z_mm)
