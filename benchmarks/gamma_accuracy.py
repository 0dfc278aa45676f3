"""Gamma values against a brute-force search."""

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_interp_spline

from rtqa.analysis.gamma import GammaCriteria
from rtqa.arrays import Floats
from rtqa.geometry.grid import Volume


def brute_force_gamma(
    reference: Volume,
    evaluated: Volume,
    criteria: GammaCriteria,
    flat_index: NDArray[np.intp],
    steps: int = 100,
) -> Floats:
    """Gamma at some reference points, with no pruning and no code shared with the real search.

    The dose is a broken line along any axis, so this takes the exact distance to each of a dense
    bundle of such lines, along each axis in turn. It can only be at or above the true minimum.
    """
    normalisation = criteria.normalisation_dose or float(reference.values_zyx.max())
    found = []
    for index in zip(*np.unravel_index(flat_index, reference.grid.shape_zyx), strict=True):
        dose = float(reference.values_zyx[index])
        unit = criteria.dose_pct / 100 * (dose if criteria.local else normalisation)
        axes = zip(evaluated.grid.axes_zyx_mm, reference.grid.axes_zyx_mm, index, strict=True)
        knots = [(axis_mm - own_mm[i]) / criteria.distance_mm for axis_mm, own_mm, i in axes]
        near = [
            slice(
                max(np.searchsorted(k, -criteria.cap) - 1, 0), np.searchsorted(k, criteria.cap) + 1
            )
            for k in knots
        ]
        knots = [k[part] for k, part in zip(knots, near, strict=True)]
        apart = (evaluated.values_zyx[tuple(near)].astype(float) - dose) / unit
        best = criteria.cap
        for turn in (0, 1, 2, 0, 1, 2):  # the second round is finer, as it need not reach so far
            order = np.roll([0, 1, 2], turn)
            across = [knots[axis] for axis in order]
            best = min(best, _nearest_line(across, apart.transpose(order), best, steps))
        found.append(best)
    return np.array(found)


def _nearest_line(knots: list[Floats], apart: Floats, reach: float, steps: int) -> float:
    samples = []
    for axis, k in enumerate(knots[:2]):
        samples.append(np.union1d(k, np.linspace(-reach, reach, steps + 1).clip(k[0], k[-1])))
        if k.size > 1:
            apart = make_interp_spline(k, apart, k=1, axis=axis)(samples[-1])
    along, length = knots[2], np.diff(knots[2], append=knots[2][-1])
    rise = np.diff(apart, append=apart[..., -1:])
    share = np.clip(-(along * length + apart * rise) / (length**2 + rise**2 + 1e-300), 0, 1)
    squares = ((along + share * length) ** 2 + (apart + share * rise) ** 2).min(axis=2)
    return float(np.sqrt((squares + samples[0][:, None] ** 2 + samples[1] ** 2).min()))
