"""A predicted curve beside the measurement of the same set-up, where the set has one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rtqa.arrays import Floats
from rtqa.scans.curves import NORMALISATION_DEPTH_MM, Curve, process
from rtqa.scans.evaluation.scores import score
from rtqa.scans.model import ScanModel
from rtqa.scans.predict import PredictedCurve, Prediction
from rtqa.scans.prediction.setups import why_not_tank_photons
from rtqa.scans.scan import Scan


@dataclass(frozen=True, kw_only=True, eq=False)
class Agreement:
    measured: Curve
    measured_pct: Floats  # on the predicted curve's scale
    scores: dict[str, float]
    caveat: str  # why the agreement says less than it seems to


def agreements(
    prediction: Prediction, scans: Sequence[Scan], model: ScanModel | None
) -> dict[PredictedCurve, Agreement]:
    """`model` is None for ridge, which keeps no record of the scans it was trained on."""
    used = [check.curve.scan for check in prediction.inputs]
    tank = [scan for scan in scans if not why_not_tank_photons(scan)]
    # Of repeated measurements, one that passed its check is shown.
    by_setup = {scan.setup_key: scan for scan in (*tank, *used)}
    left_out = {scan for scan, _ in prediction.left_out}
    found = {}
    for curve in prediction.curves:
        scan = by_setup.get(curve.scan.setup_key)
        measured = process(scan) if scan else None
        is_pdd = curve.scan.kind == "pdd"
        at_mm = NORMALISATION_DEPTH_MM if is_pdd else 0.0
        if not (scan and measured and measured.reaches(at_mm) and (is_pdd or measured.edges)):
            continue
        alike = {each.setup_key for each in used if each.kind == scan.kind}
        caveat = ""
        if scan in left_out:
            caveat = "This measurement was left out of the inputs: see why below."
        elif alike == {scan.setup_key}:
            caveat = "Not independent: predicted from this very scan."
        elif model is None:
            caveat = "Not independent if ridge was trained on this set."
        elif model.without([scan]) is not model:
            caveat = "Not independent: trained on this scan."
        position_mm, dose_pct = curve.scan.position_mm, curve.scan.dose
        scale = float(np.interp(at_mm, position_mm, dose_pct)) / 100 if is_pdd else 1.0
        half_band_pct = curve.high_pct - dose_pct
        found[curve] = Agreement(
            measured=measured,
            measured_pct=scale * measured.dose_pct,
            scores=score(measured, (position_mm, dose_pct / scale), half_band_pct / scale),
            caveat=caveat,
        )
    return found
