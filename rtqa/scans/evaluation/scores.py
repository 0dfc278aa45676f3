"""The paper's measures of one predicted curve, taken against the unsmoothed scan."""

import numpy as np

from rtqa.analysis.gamma import GammaCriteria, distance_to_agreement_mm, gamma
from rtqa.arrays import Floats
from rtqa.scans.curves import Curve
from rtqa.scans.parameters import parameters
from rtqa.scans.prediction.bands import comparable

BUILD_UP_MM = 20.0
_MEAN_ABSOLUTE_PER_SD = 0.798  # of a normal distribution
HEADINGS = {
    "re_pct": "Mean |%RE|",
    "core_re_pct": "Mean |%RE| beyond 20 mm or in central 80%",
    "noise_floor_pct": "Noise floor (%)",
    "dta_mm": "Median DTA in build-up or penumbra (mm)",
    "gamma_1_pct": "Local gamma 1%/1 mm (%)",
    "gamma_2_pct": "Local gamma 2%/1 mm (%)",
    "gamma_1_above_10_pct": "Local 1%/1 mm above 10% (%)",
    "gamma_1_global_pct": "Global 1%/1 mm (%)",
    "covered_pct": "Inside the 95% band (%)",
}
_GAMMAS = {
    "gamma_1_pct": GammaCriteria(dose_pct=1, distance_mm=1, local=True),
    "gamma_2_pct": GammaCriteria(dose_pct=2, distance_mm=1, local=True),
    "gamma_1_above_10_pct": GammaCriteria(dose_pct=1, distance_mm=1, local=True, cutoff_pct=10),
    "gamma_1_global_pct": GammaCriteria(dose_pct=1, distance_mm=1),
}


def relative_errors(measured: Curve, predicted: tuple[Floats, Floats]) -> dict[str, float]:
    position_mm, dose_pct = _shared_points(measured, predicted[0])
    error_pct = 100 * np.abs(np.interp(position_mm, *predicted) / dose_pct - 1)
    core = position_mm > BUILD_UP_MM
    if measured.edges:
        core = np.isin(position_mm, measured.position_mm[measured.central])
    return {"re_pct": float(error_pct.mean()), "core_re_pct": float(error_pct[core].mean())}


def score(
    measured: Curve, predicted: tuple[Floats, Floats], half_band_pct: Floats | None = None
) -> dict[str, float]:
    """Those of HEADINGS that apply, over the range that the prediction covers."""
    points = position_mm, dose_pct = _shared_points(measured, predicted[0])
    steep = (dose_pct > 20) & (dose_pct < 80)
    if measured.edges:
        steep &= np.abs(np.abs(position_mm) - measured.edges.half_width_mm) < 15
    else:
        steep = (dose_pct < 0.95 * dose_pct.max()) & (position_mm < position_mm[dose_pct.argmax()])
    found = relative_errors(measured, predicted)
    found["noise_floor_pct"] = _MEAN_ABSOLUTE_PER_SD * parameters(measured).get("noise_pct", np.nan)
    if steep.any():
        reference = position_mm[steep], dose_pct[steep]
        apart_mm = distance_to_agreement_mm(reference=reference, evaluated=predicted)
        found["dta_mm"] = float(np.median(apart_mm))
    for name, criteria in _GAMMAS.items():
        found[name] = gamma(reference=points, evaluated=predicted, criteria=criteria).pass_pct or 0
    if half_band_pct is not None:
        apart_pct = np.abs(np.interp(position_mm, *predicted) - dose_pct)
        inside = apart_pct <= np.interp(position_mm, predicted[0], half_band_pct)
        found["covered_pct"] = 100 * float(inside.mean())
    return found


def _shared_points(measured: Curve, predicted_mm: Floats) -> tuple[Floats, Floats]:
    position_mm, dose_pct = measured.points
    inside = (position_mm >= predicted_mm[0]) & (position_mm <= predicted_mm[-1])
    kept = comparable(measured) & inside & (dose_pct > 0)
    return position_mm[kept], dose_pct[kept]
