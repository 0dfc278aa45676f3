"""Predicts a machine's other fields from the scans it has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rtqa.analysis.verdicts import Verdict
from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.checks.results import Cause, ScanCheck
from rtqa.scans.checks.run import check_scans
from rtqa.scans.checks.tolerances import ScanTolerances
from rtqa.scans.formats import write_csv, write_w2cad
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction.beam import OwnScans
from rtqa.scans.prediction.ridge import ADVISED_SETS, PROFILE_DEPTH_MM, RidgeModel
from rtqa.scans.prediction.samples import Sample, sample_of
from rtqa.scans.prediction.setups import AXES, MAX_DEPTH_MM, REFERENCE_FIELD_MM, Setup
from rtqa.scans.scan import SAD_MM, Energy, Scan

MAX_CURVES = 2000
_USUAL_DEPTH_MM = 300.0
_TAIL_MM = 50.0
_HARMLESS = {Cause.OFF_CENTRE}  # profiles are centred before use
_MOST_DOUBTS = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class PredictedCurve:
    """A depth dose is 100 at its maximum, a profile 100 on the axis.

    The band is for a measurement scaled to agree at 10 cm depth, or on the axis.
    """

    scan: Scan
    low_pct: Floats
    high_pct: Floats
    validated: bool


@dataclass(frozen=True, kw_only=True)
class Prediction:
    curves: list[PredictedCurve]
    inputs: list[ScanCheck]
    left_out: list[tuple[Scan, str]]  # each with the reason
    notes: list[str]

    def as_csv(self) -> bytes:
        bands = [(curve.low_pct, curve.high_pct) for curve in self.curves]
        return write_csv([curve.scan for curve in self.curves], bands)

    def as_w2cad(self) -> bytes:
        return write_w2cad([curve.scan for curve in self.curves])


def predict_scans(
    scans: Sequence[Scan],
    *,
    fields_mm: Sequence[tuple[float, float]],
    depths_mm: Sequence[float] = (),
    ssd_mm: float | None = None,
    model: ScanModel | None = None,
    ridge: RidgeModel | None = None,
    tolerances: ScanTolerances | None = None,
    approved: Sequence[Scan] = (),
) -> Prediction:
    """For each field, the kinds of curve among the scans, which are of one machine and energy.

    Depths and SSD are those of the 10×10 cm scans unless given. Scans that fail their own check
    are left out, so that a fault is not passed on. With `ridge`, `model` only does that check.
    """
    model = model or ScanModel.starter()
    energy = _only_energy(scans)
    inputs, samples, left_out = [], [], []
    for check in check_scans(scans, model=model, tolerances=tolerances, approved=approved):
        try:
            samples.append(_usable(check, model))
            inputs.append(check)
        except InputError as error:
            left_out.append((check.curve.scan, str(error)))
    if energy is None or not samples:
        reasons = " ".join(list(dict.fromkeys(reason for _, reason in left_out))[:3])
        raise InputError(f"There is no scan to predict from. {reasons}".strip())
    notes = model.notes(scans)
    if ridge:
        notes = [f"{ridge.card.method}. {ridge.card.trained_on}"]
        depths_mm = depths_mm or [PROFILE_DEPTH_MM] * any(s.curve.edges for s in samples)
    doubted = [check for check in inputs if check.causes and check.causes[0] not in _HARMLESS]
    notes += [
        f"In doubt, as it is predicted from {check.curve.scan.label}. {check.likely_cause}"
        for check in doubted[:_MOST_DOUBTS]
    ]
    own = {
        kind: OwnScans([s for s in samples if s.setup.kind == kind], model.population)
        for kind in {sample.setup.kind for sample in samples}
    }
    curves = [
        _by_ridge(setup, samples, ridge, notes)
        if ridge
        else _by_default(setup, own[setup.kind], model, notes)
        for setup in _setups(samples, energy, fields_mm, depths_mm, ssd_mm)
    ]
    unsure = {check.curve.scan.axis for check in doubted}
    curves = [replace(c, validated=False) if c.scan.axis in unsure else c for c in curves]
    return Prediction(curves=curves, inputs=inputs, left_out=left_out, notes=notes)


def _only_energy(scans: Sequence[Scan]) -> Energy | None:
    energies = sorted({scan.energy for scan in scans if scan.energy})
    if len(energies) > 1:
        raise InputError(f"The scans are of {' and '.join(map(str, energies))}. Choose one energy.")
    return energies[0] if energies else None


def _usable(check: ScanCheck, model: ScanModel) -> Sample:
    sample = sample_of(check.curve)
    model.population.at(sample.setup.energy)
    if sample.setup.kind == "pdd" and not (check.comparisons and "dmax_mm" in check.parameters):
        raise InputError(f"{check.curve.scan.label} must run from before dmax to 100 mm or more.")
    for finding in check.findings:
        if finding.verdict == Verdict.FAIL and finding.causes[0] not in _HARMLESS:
            raise InputError(f"{check.curve.scan.label} fails its check. {check.likely_cause}")
    return sample


def _setups(
    samples: Sequence[Sample],
    energy: Energy,
    fields_mm: Sequence[tuple[float, float]],
    depths_mm: Sequence[float],
    ssd_mm: float | None,
) -> list[Setup]:
    measured = [sample.setup for sample in samples]
    reference = [setup for setup in measured if setup.field_mm == REFERENCE_FIELD_MM] or measured
    if ssd_mm is None:
        ssd_mm = min((setup.ssd_mm for setup in reference), key=lambda mm: abs(mm - SAD_MM))
    if depths_mm and all(setup.kind == "pdd" for setup in measured):
        raise InputError("A profile is predicted from a measured one, and there is none to use.")
    lines = []
    for axis in AXES:
        along = [s for s in reference if s.axis == axis] or [s for s in measured if s.axis == axis]
        if along:
            wanted_mm = depths_mm if depths_mm and axis != "depth" else [s.depth_mm for s in along]
            lines += [(axis, depth_mm) for depth_mm in sorted(set(wanted_mm))]
    if not 0 < len(fields_mm) * len(lines) <= MAX_CURVES:
        raise InputError(f"Ask for at least one field, and at most {MAX_CURVES} curves at a time.")
    setups = [
        Setup(energy=energy, axis=axis, field_mm=field_mm, ssd_mm=ssd_mm, depth_mm=depth_mm)
        for field_mm in dict.fromkeys(fields_mm)
        for axis, depth_mm in lines
    ]
    for setup in setups:
        setup.require_in_range()
    return setups


def _by_ridge(
    setup: Setup, samples: Sequence[Sample], ridge: RidgeModel, notes: Sequence[str]
) -> PredictedCurve:
    pair, dose_pct, half_pct = ridge.predict(setup, samples)
    validated = min(ridge.card.settings["sets"], pair.examples) >= ADVISED_SETS
    return _curve(setup, pair.output_mm, dose_pct, half_pct, notes=notes, validated=validated)


def _by_default(
    setup: Setup, own: OwnScans, model: ScanModel, notes: Sequence[str]
) -> PredictedCurve:
    # Comparing a prediction with the measurement of the same set-up must mean something.
    others = np.array([sample.setup != setup for sample in own.samples], dtype=float)
    beam = own.expect(setup, others if others.any() else 1.0)
    if setup.kind == "pdd":
        deepest_mm = max((s.curve.position_mm[-1] for s in own.samples), default=0.0)
        position_mm = np.arange(np.clip(deepest_mm, _USUAL_DEPTH_MM, MAX_DEPTH_MM) // 1 + 1)
    else:
        reach_mm = round(beam.edges.half_width_mm + _TAIL_MM)
        position_mm = np.arange(-reach_mm, reach_mm + 1, dtype=float)
    dose_pct = beam.dose_pct(position_mm)
    caveat = model.range_caveat(setup)
    return _curve(
        setup,
        position_mm,
        dose_pct,
        model.half_band_pct(beam, position_mm, dose_pct),
        notes=[*notes, *filter(None, [caveat])],
        validated=model.is_validated(setup.energy) and caveat is None,
    )


def _curve(
    setup: Setup,
    position_mm: Floats,
    dose_pct: Floats,
    half_pct: Floats,
    *,
    notes: Sequence[str],
    validated: bool,
) -> PredictedCurve:
    scale = 100 / dose_pct.max() if setup.kind == "pdd" else 1.0
    scan = setup.scan(position_mm, scale * dose_pct, source="predicted", notes=notes)
    return PredictedCurve(
        scan=scan,
        low_pct=scale * np.maximum(dose_pct - half_pct, 0),
        high_pct=scale * (dose_pct + half_pct),
        validated=validated,
    )
