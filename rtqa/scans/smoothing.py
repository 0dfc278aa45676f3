"""Telling a curve from its noise, on unevenly spaced points."""

import numpy as np

from rtqa.arrays import Floats

MAD_TO_SD = 1.4826


def value_at(position_mm: Floats, dose: Floats, at_mm: float, *, within_mm: float) -> float:
    """Dose at one place, from a parabola through the nearby points if there are enough."""
    near = np.abs(position_mm - at_mm) <= within_mm
    if near.sum() < 5:
        return float(np.interp(at_mm, position_mm, dose))
    return float(polynomial((position_mm[near] - at_mm) / within_mm, dose[near], 2)[0])


def polynomial(x: Floats, y: Floats, degree: int) -> Floats:
    """Least-squares coefficients, lowest power first, for an x scaled to about ±1."""
    powers = np.vander(x, degree + 1, increasing=True)
    return np.linalg.solve(powers.T @ powers, powers.T @ y).astype(float)


def running_mean(position_mm: Floats, values: Floats, *, width_mm: float) -> Floats:
    """Mean of the points within half the width of each point."""
    first = np.searchsorted(position_mm, position_mm - width_mm / 2)
    last = np.searchsorted(position_mm, position_mm + width_mm / 2, side="right")
    total = np.concatenate([[0], np.cumsum(values)])
    return (total[last] - total[first]) / (last - first)


def without_spikes(position_mm: Floats, dose: Floats, *, over_pct: float = 3.0) -> Floats:
    """The doses, with each that is this far from its running median replaced by the median.

    A median over about 5 mm leaves any rising or falling stretch exactly as it is.
    """
    half = int(np.clip(2.6 / np.median(np.diff(position_mm)), 1, 12))
    windows = np.arange(dose.size)[:, None] + np.arange(-half, half + 1)
    median = np.sort(dose.take(windows, mode="clip"), axis=1)[:, half]
    spike = np.abs(dose - median) > over_pct / 100 * median.max()
    # The top of a very narrow field stands above its median too.
    if spike.any() and np.ptp(position_mm[median > median.max() / 2].tolist() or [0]) < 25:
        spike &= np.abs(dose - median) > 0.25 * median.max()
    return np.where(spike, median, dose)


def noise_pct(position_mm: Floats, dose: Floats) -> float | None:
    """Standard deviation of a point about the line through its neighbours, in % of local dose."""
    # Finer exports are interpolated, which would hide their noise.
    _, kept = np.unique(np.floor(position_mm / 0.9), return_index=True)
    x, y = position_mm[kept], dose[kept]
    if x.size < 9:
        return None
    share = (x[1:-1] - x[:-2]) / (x[2:] - x[:-2])
    line = (1 - share) * y[:-2] + share * y[2:]
    scatter = (y[1:-1] - line) / np.maximum(line, 1e-3 * y.max())
    scatter /= np.sqrt(1 + share**2 + (1 - share) ** 2)
    return float(100 * MAD_TO_SD * np.median(np.abs(scatter - np.median(scatter))))
