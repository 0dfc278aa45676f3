"""Turns a scan's standing into findings."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import median

from rtqa.analysis.verdicts import Verdict, graded
from rtqa.scans.checks.blame import Standing
from rtqa.scans.checks.limits import tilt_explanation
from rtqa.scans.checks.misfit import Misfit
from rtqa.scans.checks.results import Cause, Comparison, Finding
from rtqa.scans.checks.suspects import Suspect, explain, likeliest
from rtqa.scans.checks.tolerances import ScanTolerances
from rtqa.scans.prediction.bands import comparable
from rtqa.scans.scan import Energy, Scan

_HINT = 4.0  # log odds added to a cause that most scans of the other kind have shown
_LEAST_DIFFERENCE_PCT = 1.0  # a smaller one fails nothing, however telling


def predicted_comparison(standing: Standing) -> Comparison:
    misfit = standing.among or standing.alone
    curve, count = misfit.sample.curve, misfit.beam.inputs
    source = f"{count} other scan{'s' * (count > 1)}" if count else "the typical beam"
    return Comparison(
        against=f"Prediction from {source}",
        position_mm=misfit.position_mm,
        measured_pct=curve.dose_pct[comparable(curve)],
        expected_pct=misfit.expected_pct,
        half_band_pct=misfit.half_band_pct,
    )


def predicted_findings(
    standing: Standing, hints: Mapping[Cause, bool], tolerances: ScanTolerances
) -> Iterator[Finding]:
    def finding(check: str, excess: float, cause: Cause | None, why: str) -> Finding:
        warn, fail = tolerances.calibrated_warn, tolerances.calibrated_fail
        verdict = graded(max(excess, 0), warn=warn, fail=fail)
        flagged = verdict != Verdict.PASS
        return Finding(
            check=check,
            verdict=verdict,
            measured=f"{max(excess, 0):.1f} × limit",
            limit=f"{warn:g} × limit",
            causes=(cause,) if flagged and cause else (),
            explanation=why if flagged else "",
        )

    alone, among = standing.alone, standing.among
    sample, scan, edges = alone.sample, alone.sample.curve.scan, alone.sample.curve.edges
    misfits = [each for each in (alone, among) if each]

    excess, suspects = _wrong_setup(standing, hints)
    setup = finding("Set-up and energy", excess, None, "")
    if setup.flagged:
        causes = tuple(each.cause for each in suspects)
        setup = replace(setup, causes=causes, explanation=explain(scan, suspects))
        looks_like = suspects[0].value
        if isinstance(looks_like, Energy) and _may_be_the_maker(scan, looks_like, hints):
            setup = replace(setup, verdict=Verdict.WARN, tentative=True)
        elif (
            isinstance(looks_like, Energy)
            and not edges
            and _may_be_tuned_alike(sample.setup.energy, looks_like)
        ):
            setup = replace(setup, verdict=Verdict.WARN)
        if max(abs(each.worst_point[1]) for each in misfits) < _LEAST_DIFFERENCE_PCT:
            setup = replace(setup, verdict=Verdict.WARN)
    yield setup

    views = [(_shared_band(standing), alone), *([(among.excess["band"], among)] if among else [])]
    excess, misfit = max(views, key=lambda view: view[0])
    position_mm, difference_pct, _ = misfit.worst_point
    shape = finding(
        "Shape",
        min(excess, abs(difference_pct) / _LEAST_DIFFERENCE_PCT),
        Cause.SHAPE,
        f"Unusual shape: at {position_mm:.0f} mm the dose is {abs(difference_pct):.1f}% "
        f"{'above' if difference_pct > 0 else 'below'} its prediction. Scan again with a "
        "reference detector: drift in the output or the water level "
        "does not repeat, a property of the beam or the detector does.",
    )
    # An unusual machine is not a faulty one, so the typical beam alone can only warn of this.
    shape = replace(shape, tentative=True)
    yield replace(shape, verdict=Verdict.WARN) if shape.flagged and misfit is alone else shape

    if standing.rival:
        yield Finding(
            check="Agreement",
            verdict=Verdict.WARN,
            causes=(Cause.SHAPE,),
            explanation=f"This scan and '{standing.rival.curve.scan.label}' disagree, and either "
            "could be the faulty one. A scan of a third field size would tell.",
        )
    if sample.tilt_pct is not None:
        excess = max(each.excess["tilt"] for each in misfits)
        # A level scan among tilted ones is not at fault.
        excess = min(excess, 1.5 * alone.excess["tilt"])
        tilt = finding("Tilt", excess, Cause.TILT, tilt_explanation(scan, sample.tilt_pct))
        yield replace(tilt, measured=f"{sample.tilt_pct:+.2f}%, {tilt.measured}")
    if edges:
        ratio = edges.blur_mm / misfits[-1].beam.edges.blur_mm
        blur = finding(
            "Penumbra",
            min(each.excess["blur"] for each in misfits),
            Cause.BLUR,
            f"Detector blur or a larger focal spot: the penumbra is {100 * (ratio - 1):.0f}% "
            "broader than predicted. Scan again with a diode or a smaller chamber, unsmoothed: "
            "only the detector's share goes away.",
        )
        yield replace(blur, verdict=Verdict.WARN) if blur.flagged else blur


def _may_be_the_maker(scan: Scan, looks_like: Energy, hints: Mapping[Cause, bool]) -> bool:
    """A profile's shape owes as much to the maker's filter as to the energy."""
    return scan.axis != "depth" and looks_like.fff == scan.fff and not hints.get(Cause.ENERGY)


def _may_be_tuned_alike(stated: Energy, looks_like: Energy) -> bool:
    """One maker's 18 MV is near another's 15, and some match FFF depth doses to flattened ones."""
    near = stated.fff == looks_like.fff and 0.72 < stated.mv / looks_like.mv < 1.4
    return near or (stated.fff and not looks_like.fff)


def _wrong_setup(standing: Standing, hints: Mapping[Cause, bool]) -> tuple[float, list[Suspect]]:
    """The stronger of two cases: that this scan is unlike its set, or the whole set is amiss."""

    def case(misfit: Misfit, suspects: list[Suspect]) -> tuple[float, list[Suspect]]:
        if not suspects:
            return 0.0, []
        best = likeliest(
            [replace(s, log_odds=s.log_odds + _HINT * hints.get(s.cause, 0)) for s in suspects]
        )
        return best[0].log_odds / misfit.spread.limits["odds"], best

    alone, among = standing.alone, standing.among
    scan, shared = alone.sample.curve.scan, []
    for place, each in enumerate(alone.suspects):
        odds = [each.log_odds, *(peer.suspects[place].log_odds for peer in standing.company)]
        doubt = _HINT * (
            isinstance(each.value, Energy) and _may_be_the_maker(scan, each.value, hints)
        )
        shared.append(replace(each, log_odds=(median(odds) if among else each.log_odds) - doubt))
    cases = [case(alone, shared), *([case(among, among.suspects)] if among else [])]
    return max(cases, key=lambda found: found[0])


def _shared_band(standing: Standing) -> float:
    own = standing.alone.excess["band"]
    return min(own, median([own, *(peer.excess["band"] for peer in standing.company)]))
