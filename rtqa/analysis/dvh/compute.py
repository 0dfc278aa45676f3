"""DVHs of contoured structures."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from rtqa.analysis.dvh.curve import Dvh
from rtqa.arrays import Floats, Mask
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.slabs import SAME_PLANE_MM, Slabs
from rtqa.geometry.structures import Structure, cuboid

LEAST_BINS = 4000
ROWS_ACROSS = 48  # in a cube of the structure's volume
PITCH_LIMITS_MM = (0.1, 3.0)
NEGLIGIBLE_CC, NEGLIGIBLE_SHARE = 0.005, 1e-4  # less outside than both is rounding of coordinates
NOISE_SHARE = 1e-5  # so is this little of any structure, however large
SLIVER_MM = 1e-6
WIDEST_MM = 10_000.0


def compute_dvhs(
    structures: Iterable[Structure], dose: Volume, *, fineness: float = 1.0
) -> list[Dvh]:
    """A DVH for each structure, in order. A `fineness` of 2 halves the size of the cells."""
    return compute_dvhs_of_many(structures, dose.grid, dose.values_zyx[None], fineness=fineness)[0]


def compute_dvhs_of_many(
    structures: Iterable[Structure],
    grid: Grid,
    doses_gy: NDArray[np.float32],
    *,
    fineness: float = 1.0,
) -> list[list[Dvh]]:
    """The DVHs of each of the doses (doses, z, y, x). A structure is cut up once for them all."""
    import numba  # here, so that reading a stored DVH does not load it

    if min(grid.shape_zyx) < 2:
        raise InputError("The dose is a single plane, and a DVH needs a volume. Export it in 3D.")
    edges_gy = _bin_edges_gy(doses_gy)
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        found = list(pool.map(lambda s: _dvhs(s, grid, doses_gy, edges_gy, fineness), structures))
    return [[each[index] for each in found] for index in range(len(doses_gy))]


def compute_dvh(structure: Structure, dose: Volume, *, fineness: float = 1.0) -> Dvh:
    return compute_dvhs([structure], dose, fineness=fineness)[0]


def warm() -> None:
    """Compile every kernel of the DVHs and the geometry, or load them from Numba's cache."""
    from rtqa.geometry.masks import mask, occupancy
    from rtqa.geometry.sections import section

    axis = np.array([0.0, 1.0])
    grid = Grid(x_mm=axis, y_mm=axis, z_mm=axis)
    dose, structure = Volume(grid, np.ones((2, 2, 2), np.float32)), cuboid((0, 0, 0), (1, 1, 1))
    compute_dvh(structure, dose.resampled(grid))
    dose.at((0, 0, 0))
    mask(structure, grid)
    occupancy(structure, grid)
    section(structure, "coronal", 0.5)


def _bin_edges_gy(doses_gy: NDArray[np.float32]) -> Floats:
    """Edges at round doses, so that a goal's dose usually falls on one."""
    least = float(np.fmin.reduce(doses_gy, axis=None, initial=0))
    most = float(np.fmax.reduce(doses_gy, axis=None, initial=0))
    if not np.isfinite(most - least):
        raise InputError("The dose holds infinite values. Export it again.")
    widest = ((most - least) or 1) / LEAST_BINS
    decade = 10 ** np.floor(np.log10(widest))
    width = decade * max(step for step in (1, 2, 5) if step == 1 or step * decade <= widest)
    return width * np.arange(np.floor(least / width) - 1, np.ceil(most / width) + 4)


def _dvhs(
    structure: Structure,
    grid: Grid,
    doses_gy: NDArray[np.float32],
    edges_gy: Floats,
    fineness: float,
) -> list[Dvh]:
    from rtqa.analysis.dvh import kernels

    slabs = structure.slabs
    if not np.abs(slabs.edges_xyxy_mm).max(initial=0) <= WIDEST_MM:
        raise InputError(
            f"{structure.name} has points over {WIDEST_MM / 1000:g} m from the origin. "
            "Correct or remove it, and export the structures again."
        )
    bins = np.zeros((len(doses_gy), edges_gy.size, 2))
    totals = np.tile([0, 0, np.inf, -np.inf], (len(doses_gy), 1))
    if volume_cc := slabs.volume_cc:
        pitch_mm = np.clip(10 * np.cbrt(volume_cc) / ROWS_ACROSS, *PITCH_LIMITS_MM) / fineness
        z_mm, y_mm, x_mm = (np.array(axis, float) for axis in grid.axes_zyx_mm)
        kernels.integrate(
            slabs.edges_xyxy_mm,
            *_layers(slabs, z_mm),
            (doses_gy, z_mm, y_mm, x_mm),
            pitch_mm,
            edges_gy[0],
            edges_gy[1] - edges_gy[0],
            bins,
            totals,
        )
    return [_dvh(structure, grid, edges_gy, *each) for each in zip(bins, totals, strict=True)]


def _dvh(structure: Structure, grid: Grid, edges_gy: Floats, bins: Floats, totals: Floats) -> Dvh:
    from rtqa.analysis.dvh import kernels

    volume_cc = structure.slabs.volume_cc
    covered_mm3, gy_mm3, least_gy, most_gy = (totals.round(12) + 0.0).tolist()  # no -0.0
    covered_cc = covered_mm3 / 1000
    negligible_cc = max(min(NEGLIGIBLE_CC, NEGLIGIBLE_SHARE * volume_cc), NOISE_SHARE * volume_cc)
    if volume_cc - covered_cc < negligible_cc:
        covered_cc = volume_cc
    dose_gy = at_least_cc = np.empty(0)
    if covered_cc:
        in_bin = np.maximum(bins[:, 0] + np.cumsum(bins[:, 1]), 0)
        at_least = np.cumsum(in_bin[::-1])[::-1]
        at_least *= covered_cc / at_least[0]
        inner = (edges_gy > least_gy) & (edges_gy < most_gy)
        # A plateau at the maximum is a step in the curve, which a slope over one bin would hide.
        last_bin = int((most_gy - edges_gy[0]) / (edges_gy[1] - edges_gy[0]) + kernels.ON_EDGE)
        dose_gy = np.concatenate([[least_gy], edges_gy[inner], [most_gy]])
        at_least_cc = np.concatenate([[covered_cc], at_least[inner], [at_least[last_bin]]])
    return Dvh(
        name=structure.name,
        number=structure.number,
        volume_cc=volume_cc,
        covered_cc=covered_cc,
        mean_gy=min(max(gy_mm3 / covered_mm3, least_gy), most_gy) if covered_cc else None,
        dose_gy=dose_gy,
        at_least_cc=np.minimum(at_least_cc, covered_cc),
        notes=_notes(structure, covered_cc, grid.z_mm),
    )


def _layers(slabs: Slabs, frames_z_mm: Floats) -> tuple[NDArray[np.int64], Floats, Floats]:
    """The stretches between joined planes, and the straight ends past the others."""
    joins, tops = np.flatnonzero(slabs.joined), np.flatnonzero(~slabs.joined)
    bottoms = np.concatenate([[0], tops[:-1] + 1])
    lower, upper = np.r_[joins, bottoms, tops], np.r_[joins + 1, bottoms, tops]
    z0 = np.r_[slabs.z_mm[joins], slabs.low_mm[bottoms], slabs.z_mm[tops]]
    z1 = np.r_[slabs.z_mm[joins + 1], slabs.z_mm[bottoms], slabs.high_mm[tops]]
    volumes_mm3 = (slabs.areas_mm2[lower] + slabs.areas_mm2[upper]) / 2 * (z1 - z0)
    # Dose grids often stop at the last CT slice. A contour there keeps its whole slab.
    on_grid = _on_grid(slabs, frames_z_mm)
    kept, (first, last) = on_grid[lower] & on_grid[upper], frames_z_mm[[0, -1]]
    z0[kept] = np.clip(z0[kept], first, last - SLIVER_MM)
    z1[kept] = np.clip(z1[kept], first + SLIVER_MM, last)
    return (
        slabs.starts[np.column_stack([lower, lower + 1, upper, upper + 1])],
        np.column_stack([z0, z1]),
        volumes_mm3,
    )


def _on_grid(slabs: Slabs, frames_z_mm: Floats) -> Mask:
    return np.abs(slabs.z_mm - np.clip(slabs.z_mm, *frames_z_mm[[0, -1]])) <= SAME_PLANE_MM


def _notes(structure: Structure, covered_cc: float, frames_z_mm: Floats) -> tuple[str, ...]:
    name, slabs, notes = structure.name, structure.slabs, []
    volume_cc = slabs.volume_cc
    if not volume_cc:
        if slabs.areas_mm2.any():
            return (f"{name} is one plane, and no other slice gives its thickness. Add the CT.",)
        return (f"{name} has no closed contours, so it has no volume.",)
    if not covered_cc:
        notes.append(f"{name} is wholly outside the dose grid, so its dose is unknown.")
    elif outside_cc := volume_cc - covered_cc:
        notes.append(
            f"{100 * outside_cc / volume_cc:.3g}% of {name} ({outside_cc:,.2f} cm³) is uncovered: "
            "outside the dose grid. Its mean and minimum are those of the covered part; its "
            "maximum, Dx and Vx are lower bounds."
        )
    overhangs_mm = np.maximum(frames_z_mm[0] - slabs.low_mm, slabs.high_mm - frames_z_mm[-1])
    ends = _on_grid(slabs, frames_z_mm)[[0, -1]]
    if covered_cc and (overhang_mm := overhangs_mm[[0, -1]][ends].max(initial=0)) > SAME_PLANE_MM:
        notes.append(
            f"{name} ends on the dose grid's last plane, whose dose is taken for the "
            f"{overhang_mm:.2g} mm that its slab reaches past it."
        )
    if slabs.skips_slices:
        notes.append(f"{name} regularly skips slices. It was filled in between its contours.")
    return tuple(notes)
