"""Scans and results as plain values, for the commands and the API."""

from typing import Any

from rtqa.arrays import Floats
from rtqa.scans.checks.results import ScanCheck
from rtqa.scans.curves import process
from rtqa.scans.parameters import parameters
from rtqa.scans.predict import PredictedCurve, Prediction
from rtqa.scans.scan import Scan

Record = dict[str, Any]


def scan_record(scan: Scan, found: dict[str, float] | None = None) -> Record:
    """`found` are the scan's parameters, if they are at hand."""
    found = parameters(process(scan)) if found is None else found
    return {
        "file": scan.file or None,
        "label": scan.label,
        "kind": scan.kind,
        "axis": scan.axis,
        "radiation": scan.radiation,
        "energy_mv": scan.energy_mv,
        "fff": scan.fff,
        "field_mm": scan.field_mm and list(scan.field_mm),
        "field_centre_mm": list(scan.field_centre_mm),
        "ssd_mm": scan.ssd_mm,
        "depth_mm": scan.depth_mm,
        "wedge": scan.wedge,
        "source": scan.source,
        "detector": scan.detector,
        "machine": scan.machine,
        "measured_on": scan.measured_on and scan.measured_on.isoformat(),
        "points": scan.dose.size,
        "parameters": {name: round(value, 4) for name, value in found.items()},
        "missing": list(scan.missing),
        "from_filename": list(scan.from_filename),
        "notes": list(scan.notes),
    }


def check_record(check: ScanCheck) -> Record:
    return scan_record(check.curve.scan, check.parameters) | {
        "verdict": check.verdict.value,
        "likely_cause": check.likely_cause,
        "causes": [cause.value for cause in check.causes],
        "reason": check.reason,
        "findings": [
            {
                "check": finding.check,
                "verdict": finding.verdict.value,
                "measured": finding.measured or None,
                "limit": finding.limit or None,
                "explanation": finding.explanation or None,
            }
            for finding in check.findings
        ],
        "comparisons": [
            {
                "against": comparison.against,
                "gamma_pass_pct": {
                    str(each.criteria): each.pass_pct and round(each.pass_pct, 1)
                    for each in comparison.gammas
                },
            }
            for comparison in check.comparisons
        ],
    }


def prediction_record(prediction: Prediction) -> Record:
    return {
        "curves": [_curve_record(curve) for curve in prediction.curves],
        "inputs": [check_record(check) for check in prediction.inputs],
        "left_out": [left_out_record(*each) for each in prediction.left_out],
        "notes": prediction.notes,
    }


def left_out_record(scan: Scan, reason: str) -> Record:
    return {"file": scan.file or None, "label": scan.label, "reason": reason}


def _curve_record(curve: PredictedCurve) -> Record:
    def listed(values: Floats) -> list[float]:
        return values.round(4).tolist()

    return scan_record(curve.scan) | {
        "validated": curve.validated,
        "position_mm": listed(curve.scan.position_mm),
        "dose_pct": listed(curve.scan.dose),
        "low_pct": listed(curve.low_pct),
        "high_pct": listed(curve.high_pct),
    }
