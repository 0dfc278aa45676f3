"""The figures a physicist reads off a curve."""

import numpy as np

from rtqa.arrays import Floats
from rtqa.scans.curves import Curve, Edges, tilt_pct
from rtqa.scans.smoothing import noise_pct, polynomial, running_mean, value_at

LABELS = {
    "dmax_mm": "dmax (mm)",
    "pdd10_pct": "PDD10 (%)",
    "pdd20_pct": "PDD20 (%)",
    "pdd20_10": "PDD20/10",
    "r50_mm": "R50 (mm)",
    "centre_mm": "Centre (mm)",
    "width_mm": "Width (mm)",
    "penumbra_mm": "Penumbra (mm)",
    "penumbra_left_mm": "Left penumbra (mm)",
    "penumbra_right_mm": "Right penumbra (mm)",
    "flatness_pct": "Flatness (%)",
    "unflatness": "Unflatness",
    "symmetry_pct": "Symmetry (%)",
    "tilt_pct": "Tilt (%)",
    "noise_pct": "Noise (%)",
}
_SMOOTHING_MM = 5.0  # keeps single noisy points from setting flatness and symmetry


def parameters(curve: Curve) -> dict[str, float]:
    """Those of LABELS that this curve allows, taken with its spikes removed."""
    found: dict[str, float | None] = {}
    if curve.scan.axis == "depth":
        found = _depth_dose(curve)
    elif curve.edges:
        found = _profile(curve, curve.edges)
    return {name: float(value) for name, value in found.items() if value is not None}


def peak(curve: Curve) -> tuple[float, float] | None:
    """Depth and dose of the maximum, or None if the scan starts or ends before it."""
    depth_mm, dose = curve.position_mm, curve.clean_pct
    rough = running_mean(depth_mm, dose, width_mm=3.0)
    top = int(rough.argmax())
    if top in (0, dose.size - 1) or rough[top] < 1.005 * max(rough[0], rough[-1]):
        return None
    near = (rough > 0.97 * rough[top]) & (depth_mm > 0)
    near[top - 1 : top + 2] = depth_mm[top - 1 : top + 2] > 0
    if near.sum() < 3:
        return float(depth_mm[top]), float(dose[top])
    # The peak is lopsided in depth but nearly a parabola in its logarithm.
    x = np.log(depth_mm[near])
    middle = x.mean()
    fitted = polynomial(x - middle, dose[near], 3 if near.sum() > 6 else 2)
    fine = np.linspace(x[0], x[-1], 400)
    values = np.polynomial.polynomial.polyval(fine - middle, fitted)
    return float(np.exp(fine[values.argmax()])), float(values.max())


def _depth_dose(curve: Curve) -> dict[str, float | None]:
    depth_mm, dose = curve.position_mm, curve.clean_pct
    dmax_mm, top = peak(curve) or (None, None)
    if curve.scan.radiation == "electron":
        beyond = depth_mm >= depth_mm[dose.argmax()]
        r50_mm = _crossing(depth_mm[beyond], dose[beyond], (top or dose.max()) / 2)
        return {"dmax_mm": dmax_mm, "r50_mm": r50_mm}
    d10, d20 = (
        value_at(depth_mm, dose, at_mm, within_mm=15.0) if _measured_at(curve, at_mm) else None
        for at_mm in (100.0, 200.0)
    )
    falling = (depth_mm > 40) & (depth_mm < 200)
    return {
        "dmax_mm": dmax_mm,
        "pdd10_pct": 100 * d10 / top if d10 and top else None,
        "pdd20_pct": 100 * d20 / top if d20 and top else None,
        "pdd20_10": d20 / d10 if d10 and d20 else None,
        "noise_pct": noise_pct(depth_mm[falling], dose[falling]),
    }


def _measured_at(curve: Curve, depth_mm: float) -> bool:
    first_mm, last_mm = curve.hole_mm or (np.inf, np.inf)
    return curve.reaches(depth_mm) and not first_mm - 15 < depth_mm < last_mm + 15


def _profile(curve: Curve, edges: Edges) -> dict[str, float | None]:
    x, dose = curve.position_mm, curve.clean_pct
    sides = [(-x[x <= 0][::-1], dose[x <= 0][::-1]), (x[x >= 0], dose[x >= 0])]
    inflection_pct = [float(np.interp(edges.half_width_mm, *side)) for side in sides]
    fff = curve.scan.fff
    # Half the axis dose marks the edge only of a flat field. If nothing says which, the shape does.
    unflattened = np.mean(inflection_pct) < 44 if fff is None else fff
    by_inflection = unflattened or curve.scan.wedge or curve.scan.axis == "diagonal"
    edge_pct = inflection_pct if by_inflection else [50.0, 50.0]

    def distances_mm(share: float) -> list[float | None]:
        return [_crossing(*side, share * pct) for side, pct in zip(sides, edge_pct, strict=True)]

    left_mm, right_mm = (mm or edges.half_width_mm for mm in distances_mm(1.0))
    penumbras_mm = [
        None if inner is None or outer is None else outer - inner
        for inner, outer in zip(distances_mm(1.6), distances_mm(0.4), strict=True)
    ]
    known_mm = [mm for mm in penumbras_mm if mm is not None]
    found = {
        "centre_mm": edges.centre_mm + (right_mm - left_mm) / 2,
        "width_mm": left_mm + right_mm,
        "penumbra_mm": sum(known_mm) / len(known_mm) if known_mm else None,
        "penumbra_left_mm": penumbras_mm[0],
        "penumbra_right_mm": penumbras_mm[1],
    }
    reach_mm = curve.plateau_mm
    central = np.abs(x) <= reach_mm
    if central.sum() < 4 or curve.scan.wedge:
        return found
    even_mm = np.linspace(-reach_mm, reach_mm, 2 * int(reach_mm) + 3)
    even = running_mean(even_mm, np.interp(even_mm, x, dose), width_mm=_SMOOTHING_MM)
    if unflattened:
        found["unflatness"] = 200 / max(even[0] + even[-1], 1.0)
    else:
        found["flatness_pct"] = 100 * np.ptp(even) / (even.max() + even.min())
    found["symmetry_pct"] = np.abs(even - even[::-1]).max()
    found["tilt_pct"] = tilt_pct(curve)
    smooth = central & (np.abs(x) < edges.half_width_mm - 8)  # the shoulder's bend is not noise
    found["noise_pct"] = noise_pct(x[smooth], dose[smooth])
    return found


def _crossing(distance_mm: Floats, dose: Floats, level: float) -> float | None:
    """Where a falling curve last drops through a level."""
    above = np.flatnonzero(dose >= level)
    if not above.size or above[-1] == dose.size - 1:
        return None
    pair = [above[-1] + 1, above[-1]]
    return float(np.interp(level, dose[pair], distance_mm[pair]))
