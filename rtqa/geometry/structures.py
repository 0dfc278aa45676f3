"""A contoured organ or target."""

from dataclasses import dataclass
from functools import cached_property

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
