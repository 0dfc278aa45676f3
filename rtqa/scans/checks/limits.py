"""Tests of a scan as it was measured, which need no model and so cannot be hidden by one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rtqa.analysis.verdicts import Verdict, graded
from rtqa.scans.checks.results import Cause, Finding
from rtqa.scans.checks.tolerances import ScanTolerances
from rtqa.scans.curves import Curve, magnification
from rtqa.scans.prediction.setups import REFERENCE_FIELD_MM, is_on_axis
from rtqa.scans.scan import SAD_MM, Scan
from rtqa.scans.smoothing import without_spikes

_LEAST_FLAT_FIELD_MM = 100.0  # in smaller fields the central 80% reaches into the penumbra
_LEAST_SYMMETRIC_FIELD_MM = 40.0


def limit_findings(
    curve: Curve, parameters: dict[str, float], tolerances: ScanTolerances
) -> list[Finding]:
    """For a measured photon scan whose set-up is complete. Widths are judged apart."""
    if curve.hole_mm:
        span = "{:.0f} to {:.0f} mm".format(*curve.hole_mm)
        hole = _truncated(f"nothing from {span}", "no gap", f"there is no reading from {span}")
        return [replace(hole, verdict=Verdict.FAIL)]
    own = _depth_dose if curve.scan.axis == "depth" else _profile
    return [*own(curve, parameters, tolerances), *_quality(curve, parameters, tolerances)]


def tilt_explanation(scan: Scan, tilt_pct: float) -> str:
    return (
        f"Tilted scan or beam steering: the dose {'rises' if tilt_pct > 0 else 'falls'} by "
        f"{abs(tilt_pct):.1f}% across the central 80% of the {scan.axis} profile. Level the "
        "scanning arm, turn the tank by 180° and scan again: a tilted arm turns with the tank, "
        "a steering error stays with the machine."
    )


def off_centre_explanation(off_mm: float, origin: str) -> str:
    return (
        f"Off-centre scan or a misplaced jaw: the field's centre lies {off_mm:+.1f} mm from "
        f"{origin}. Turn the collimator by 180° and scan again: a jaw error changes sides, a "
        "tank offset does not."
    )


def _limited(
    check: str, value: float, unit: str, levels: tuple[float, float], cause: Cause, why: str
) -> Finding:
    finding = Finding(
        check=check,
        verdict=graded(value, warn=levels[0], fail=levels[1]),
        measured=f"{value:z.2f}{unit}",
        limit=f"{levels[0]:g}{unit}",
    )
    return replace(finding, causes=(cause,), explanation=why) if finding.flagged else finding


def _truncated(measured: str, limit: str, what: str) -> Finding:
    return Finding(
        check="Range",
        verdict=Verdict.WARN,
        measured=measured,
        limit=limit,
        causes=(Cause.TRUNCATED,),
        explanation=f"Truncated scan: {what}. Check the export, or scan again over a longer range.",
    )


def _depth_dose(
    curve: Curve, parameters: dict[str, float], tolerances: ScanTolerances
) -> Iterator[Finding]:
    scan, (first_mm, last_mm) = curve.scan, curve.position_mm[[0, -1]]
    span = f"{first_mm:.0f} to {last_mm:.0f} mm"
    needed = f"before dmax to {tolerances.least_depth_mm:g} mm"
    # A shift to the effective point takes a little off the end.
    if last_mm < tolerances.least_depth_mm - 4:
        yield _truncated(span, needed, f"the depth dose ends at {last_mm:.0f} mm")
    elif "dmax_mm" not in parameters:
        yield _truncated(span, needed, "the depth dose shows no build-up or maximum")
    nominal_pct = tolerances.nominal_pdd10_pct.get(str(scan.energy))
    reference = scan.field_mm == REFERENCE_FIELD_MM and not scan.wedge and is_on_axis(scan)
    if not (nominal_pct and reference and scan.ssd_mm and "pdd10_pct" in parameters):
        return
    dmax_mm = parameters["dmax_mm"]
    mayneord = (
        (scan.ssd_mm + dmax_mm) / (scan.ssd_mm + 100) * (SAD_MM + 100) / (SAD_MM + dmax_mm)
    ) ** 2
    # Some makers tune an FFF beam to the flattened beam's depth dose.
    flattened_pct = tolerances.nominal_pdd10_pct.get(f"{scan.energy_mv:g} MV", nominal_pct)
    nominals_pct = (mayneord * nominal_pct, mayneord * flattened_pct)
    nominal_pct = min(nominals_pct, key=lambda pct: abs(pct - parameters["pdd10_pct"]))
    error_pct = parameters["pdd10_pct"] - nominal_pct
    finding = _limited(
        "PDD10",
        error_pct,
        "",
        (tolerances.pdd10_warn_pct, tolerances.pdd10_fail_pct),
        Cause.BEAM_QUALITY,
        f"Wrong energy or changed beam quality: PDD10 is {parameters['pdd10_pct']:.1f}%, where "
        f"{nominal_pct:.1f}% is nominal for {scan.energy}. Measure PDD20/10 with a chamber. If "
        "this machine is specified otherwise, enter its nominal PDD10 in the tolerances.",
    )
    limit = f"{nominal_pct:.1f} ± {tolerances.pdd10_warn_pct:g}%"
    yield replace(finding, measured=f"{parameters['pdd10_pct']:.1f}%", limit=limit)


def _profile(
    curve: Curve, parameters: dict[str, float], tolerances: ScanTolerances
) -> Iterator[Finding]:
    scan = curve.scan
    field_mm, ssd_mm, depth_mm = scan.geometry_mm
    span = f"{scan.position_mm[0]:.0f} to {scan.position_mm[-1]:.0f} mm"
    if curve.edges is None:
        yield _truncated(span, "both edges", "the profile does not cross both edges of the field")
        return
    if not {"penumbra_left_mm", "penumbra_right_mm"} <= parameters.keys():
        yield _truncated(span, "both penumbras", "the profile ends within a penumbra")
    if scan.axis == "diagonal" and not is_on_axis(scan):
        return
    scale = magnification(ssd_mm, depth_mm)
    set_mm = 0.0 if scan.axis == "diagonal" else scan.field_centre_mm[scan.axis == "inline"]
    off_mm = parameters["centre_mm"] - set_mm * scale
    yield _limited(
        "Centre",
        off_mm,
        " mm",
        (tolerances.centre_warn_mm, tolerances.centre_fail_mm),
        Cause.OFF_CENTRE,
        off_centre_explanation(off_mm, "where it was set"),
    )
    if abs(set_mm) > 3 or "symmetry_pct" not in parameters:
        return
    side_mm = min(field_mm)
    if side_mm >= _LEAST_SYMMETRIC_FIELD_MM:
        symmetry_pct, tilt_pct = parameters["symmetry_pct"], parameters["tilt_pct"]
        sloping = abs(tilt_pct) > symmetry_pct / 2
        yield _limited(
            "Symmetry",
            symmetry_pct,
            "%",
            (tolerances.symmetry_warn_pct, tolerances.symmetry_fail_pct),
            Cause.TILT if sloping else Cause.SHAPE,
            tilt_explanation(scan, tilt_pct)
            if sloping
            else f"Uneven profile: its two sides differ by {symmetry_pct:.1f}% in places. Scan "
            "again with a reference detector: unsteady output does not repeat, a beam fault does.",
        )
    flat_here = side_mm >= _LEAST_FLAT_FIELD_MM and abs(depth_mm - 100) <= 10
    if flat_here and "flatness_pct" in parameters and scan.axis != "diagonal":
        yield _limited(
            "Flatness",
            parameters["flatness_pct"],
            "%",
            (tolerances.flatness_warn_pct, tolerances.flatness_fail_pct),
            Cause.FLATNESS,
            f"Flatness of {parameters['flatness_pct']:.1f}%: a changed energy, a misplaced "
            "flattening filter or an FFF beam. A 10×10 cm depth dose shows if the energy moved.",
        )


def _quality(
    curve: Curve, parameters: dict[str, float], tolerances: ScanTolerances
) -> Iterator[Finding]:
    advice = (
        "Use a reference detector, check the cables, let the water settle and scan more slowly."
    )
    if "noise_pct" in parameters:
        yield _limited(
            "Noise",
            parameters["noise_pct"],
            "%",
            (tolerances.noise_warn_pct, tolerances.noise_fail_pct),
            Cause.NOISE,
            f"Noise: points scatter by {parameters['noise_pct']:.1f}%. {advice}",
        )
    position_mm, dose = curve.scan.position_mm, curve.scan.dose
    spikes = dose != without_spikes(position_mm, dose, over_pct=tolerances.spike_pct)
    if curve.scan.axis == "depth":
        spikes &= position_mm > 3  # the meniscus makes readings jump at the surface
    # A noisy scan has stray points anyway.
    if spikes.any() and parameters.get("noise_pct", 0) <= tolerances.spike_pct / 4:
        places = ", ".join(f"{mm:.0f}" for mm in np.unique(position_mm[spikes].round())[:5])
        yield Finding(
            check="Spikes",
            verdict=Verdict.WARN,
            measured=f"{spikes.sum()} of {dose.size} points",
            limit="none",
            causes=(Cause.SPIKES,),
            explanation=f"Spikes or drop-outs at {places} mm. {advice}",
        )
