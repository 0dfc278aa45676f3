"""The one entry point: normalisation, cut-off and refusals, then a search."""

from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtqa.analysis.gamma.criteria import PLAN_CRITERIA, GammaCriteria
from rtqa.analysis.gamma.curves import Curve, search_curve
from rtqa.analysis.gamma.results import GammaResult, checked_mask
from rtqa.arrays import Floats, Mask
from rtqa.errors import InputError

if TYPE_CHECKING:  # volumes bring Numba with them, and curves must not wait for it
    from rtqa.geometry.grid import Volume

DECIMALS = 4  # so that a point exactly on the tolerance passes, however its doses were stored
EDGE_MM = 0.01  # positions in files are rounded
FINEST_TOLERANCE = 1e-7  # of the reference maximum; finer ones would compare rounding errors
NEGATIVE_NOISE = 0.01  # of a volume's maximum


class CountedPoints(NamedTuple):
    axes_mm: list[Floats]  # of the whole reference
    flat_index: NDArray[np.intp]
    dose: Floats
    dose_unit: Floats
    normalisation: float


def gamma(
    *,
    reference: "Curve | Volume",
    evaluated: "Curve | Volume",
    criteria: GammaCriteria,
    mask: Mask | None = None,
) -> GammaResult:
    """Gamma at each reference point above the cut-off, and inside the mask if there is one.

    Give two curves, or two volumes on any grids; a plane is a volume one point thick. A mask
    changes neither the normalisation nor where the evaluated dose is searched.
    """
    if isinstance(reference, tuple) != isinstance(evaluated, tuple):
        raise InputError("A curve has no place in a volume. Give it as a grid one point wide.")
    axes_mm, flat_index, dose, dose_unit, normalisation = counted_points(reference, criteria, mask)
    evaluated_axes_mm, _, _ = _checked(evaluated, "evaluated")
    reach = {"unit_mm": criteria.distance_mm, "cap": criteria.cap}
    if isinstance(evaluated, tuple):
        values = search_curve(axes_mm[0][flat_index], dose, dose_unit, evaluated, **reach)
    else:
        from rtqa.analysis.gamma.volumes import search_volume

        values = search_volume(axes_mm, flat_index, dose, dose_unit, evaluated, **reach)
    beyond = [
        (axis < other[0] - EDGE_MM) | (axis > other[-1] + EDGE_MM)
        for axis, other in zip(axes_mm, evaluated_axes_mm, strict=True)
    ]
    return GammaResult(
        criteria=criteria,
        normalisation_dose=normalisation,
        shape=tuple(axis.size for axis in axes_mm),
        flat_index=flat_index,
        values=np.where(values < criteria.cap, values.round(DECIMALS), criteria.cap),
        outside=reduce(np.logical_or.outer, beyond).reshape(-1)[flat_index],
    )


def counted_points(
    reference: "Curve | Volume", criteria: GammaCriteria, mask: Mask | None = None
) -> CountedPoints:
    """The reference points that count, and the dose tolerance of each."""
    axes_mm, doses, maximum = _checked(reference, "reference")
    if maximum <= 0:
        raise InputError("The reference dose is nowhere above zero, so gamma has no meaning.")
    normalisation = criteria.normalisation_dose or maximum
    counted = doses > criteria.cutoff_pct / 100 * normalisation
    if mask is not None:
        counted &= checked_mask(mask, doses.shape)
    flat_index = np.flatnonzero(counted)
    if not flat_index.size:
        raise InputError(
            f"No point of the reference dose{'' if mask is None else ' in the structure'} is above "
            f"the cut-off, {criteria.cutoff_pct:g}% of {normalisation:.4g}. Lower the cut-off."
        )
    dose = doses.reshape(-1)[flat_index].astype(float)
    basis = dose if criteria.local else np.full(dose.size, normalisation)
    dose_unit = np.maximum(criteria.dose_pct / 100 * basis, FINEST_TOLERANCE * maximum)
    return CountedPoints(axes_mm, flat_index, dose, dose_unit, normalisation)


def warm() -> None:
    """Compile the search of volumes, or load it from Numba's cache."""
    from rtqa.geometry.grid import Grid, Volume

    axis_mm = np.arange(3.0)
    dose = Volume(Grid(x_mm=axis_mm, y_mm=axis_mm, z_mm=axis_mm), np.ones((3, 3, 3), np.float32))
    gamma(reference=dose, evaluated=dose, criteria=PLAN_CRITERIA)


def _checked(given: "Curve | Volume", name: str) -> tuple[list[Floats], NDArray, float]:
    """The axes, doses and maximum of a curve or volume that is fit to compare."""
    *axes, doses = (
        given if isinstance(given, tuple) else (*given.grid.axes_zyx_mm, given.values_zyx)
    )
    axes_mm = [np.asarray(axis, dtype=float) for axis in axes]
    if not doses.size or doses.shape != tuple(axis.size for axis in axes_mm):
        raise InputError(f"The {name} dose must have one value at each of its positions.")
    if not all(np.isfinite(axis).all() and (np.diff(axis) >= 0).all() for axis in axes_mm):
        raise InputError(f"The positions of the {name} dose must be numbers in ascending order.")
    lowest, maximum = float(doses.min()), float(doses.max())
    if not np.isfinite(maximum - lowest):
        raise InputError(f"The {name} dose holds values that are not numbers. Export it again.")
    # A detector's zero drifts, so a curve may go negative.
    if not isinstance(given, tuple) and lowest < -NEGATIVE_NOISE * maximum:
        raise InputError(
            f"The {name} dose falls to {lowest:.3g} Gy. Give a dose, not a difference of doses."
        )
    return axes_mm, doses, maximum
