"""How thick each contoured plane is, and where a structure breaks into islands along z."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rtqa.arrays import Floats, Mask

SAME_PLANE_MM = 0.06  # contours and slices are often rounded differently, to 0.1 mm at worst
THICKEST_SLICE_MM = 10.0
LEAST_RHYTHM = 3  # fewer even steps across empty slices are gaps between islands
VOID_RATIO = 2.5  # a step this many times those beside it is a gap, not a thicker slice


@dataclass(frozen=True, kw_only=True, eq=False)
class Slabs:
    """Plane `k` fills `low_mm[k]` to `high_mm[k]`, and has `edges[starts[k]:starts[k + 1]]`."""

    edges_xyxy_mm: Floats  # (edges, 4): the start and end of every side of every outline
    starts: NDArray[np.int64]
    z_mm: Floats
    low_mm: Floats
    high_mm: Floats  # equal to low_mm if nothing gives the thickness
    joined: Mask  # whether each plane runs on into the next
    skips_slices: bool  # whether planes are joined across slices that hold no contour

    @cached_property
    def areas_mm2(self) -> Floats:
        from rtqa.geometry.scanlines import areas_mm2

        return areas_mm2(self.edges_xyxy_mm, self.starts)

    @property
    def volume_cc(self) -> float:
        return float(self.areas_mm2 @ (self.high_mm - self.low_mm)) / 1000

    def edges_of(self, plane: int) -> Floats:
        return self.edges_xyxy_mm[self.starts[plane] : self.starts[plane + 1]]


def stack(outlines_by_z: Mapping[float, Sequence[Floats]], slices_z_mm: Floats) -> Slabs:
    planes = {z: kept for z, every in outlines_by_z.items() if (kept := [*filter(len, every)])}
    outlines = [outline for plane in planes.values() for outline in plane]
    points = np.concatenate([np.empty((0, 2)), *outlines])
    sizes = np.array([len(outline) for outline in outlines], np.int64)
    ends = np.cumsum(sizes)
    edges = np.empty((len(points), 4))
    edges[:, :2], edges[:-1, 2:] = points, points[1:]
    edges[ends - 1, 2:] = points[ends - sizes]

    z_mm, slices_mm = np.array(list(planes), float), np.asarray(slices_z_mm, float)
    joined, skips = _joins(z_mm, slices_mm)
    below, above = np.zeros(z_mm.size), np.zeros(z_mm.size)
    below[1:] = above[:-1] = np.diff(z_mm) * joined[:-1]
    inward_of_bottom, inward_of_top = above.copy(), below.copy()
    for k in np.flatnonzero(inward_of_top == 0):
        below[k] = _step_past_end(-z_mm[k], inward_of_bottom[k], -slices_mm[::-1])
    for k in np.flatnonzero(inward_of_bottom == 0):
        above[k] = _step_past_end(z_mm[k], inward_of_top[k], slices_mm)
    low, high = z_mm - below / 2, z_mm + above / 2
    middles = (z_mm[:-1] + z_mm[1:]) / 2
    touching = joined[:-1] | (high[:-1] > low[1:])
    high[:-1][touching] = low[1:][touching] = middles[touching]
    return Slabs(
        edges_xyxy_mm=edges,
        starts=np.cumsum([0, *(sum(map(len, plane)) for plane in planes.values())]),
        z_mm=z_mm,
        low_mm=low,
        high_mm=high,
        joined=joined,
        skips_slices=skips,
    )


def _joins(z_mm: Floats, slices_mm: Floats) -> tuple[Mask, bool]:
    joined, steps = np.zeros(z_mm.size, bool), np.diff(z_mm)
    if not steps.size:
        return joined, False
    before, through = np.searchsorted(slices_mm, [z_mm - SAME_PLANE_MM, z_mm + SAME_PLANE_MM])
    skipped, on_slices = before[1:] > through[:-1], (through > before).all()
    # The structure's own rhythm counts too: it may be drawn on every other slice, or between them.
    usual = np.sort(steps)[(steps.size - 1) // 2]
    regular = (steps <= 1.25 * usual) & (usual <= THICKEST_SLICE_MM + SAME_PLANE_MM)
    if on_slices and regular.sum() < LEAST_RHYTHM:
        regular &= ~skipped
    lattice = np.union1d(z_mm, slices_mm)
    lattice = lattice[np.diff(lattice, prepend=-np.inf) > SAME_PLANE_MM]
    void = np.append(_voids(np.diff(lattice)), False)
    void = void[np.searchsorted(lattice, (z_mm[:-1] + z_mm[1:]) / 2) - 1]
    joined[:-1] = regular | ~(skipped | void)
    return joined, bool(on_slices and (skipped & regular).any())


def _voids(steps_mm: Floats) -> Mask:
    """Steps that cross a stretch where nothing was contoured, so that no slice is known."""
    if steps_mm.size < 2:
        return np.zeros(steps_mm.size, bool)
    padded = np.pad(steps_mm, 1)
    beside = np.maximum(padded[:-2], padded[2:])
    too_thick = max(THICKEST_SLICE_MM + SAME_PLANE_MM, 1.5 * steps_mm.min())
    return (steps_mm > VOID_RATIO * beside) | (steps_mm > too_thick)


def _step_past_end(z_mm: float, inward_mm: float, slices_mm: Floats) -> float:
    """The spacing above a top plane, given that below it (zero for a lone plane)."""
    first = np.searchsorted(slices_mm, z_mm + SAME_PLANE_MM)
    beyond = slices_mm[first : first + 2] - z_mm
    # The next z may be another structure's, anywhere. It is a slice if its step repeats.
    repeats = beyond.size == 2 and abs(beyond[1] - 2 * beyond[0]) < 2 * SAME_PLANE_MM
    on_slice = first > 0 and z_mm - slices_mm[first - 1] < SAME_PLANE_MM
    if repeats and on_slice and beyond[0] <= THICKEST_SLICE_MM:
        behind = first > 1 and z_mm - slices_mm[first - 2]
        if not inward_mm or not behind or abs(behind - inward_mm) < 2 * SAME_PLANE_MM:
            return float(beyond[0])
    if inward_mm or slices_mm.size < 2:
        return inward_mm
    steps = np.diff(slices_mm)
    distance = np.abs(slices_mm[:-1] + steps / 2 - z_mm)
    return float(steps[np.argmin(np.where(_voids(steps), np.inf, distance))])
