"""Checks the scans of one machine."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rtqa.analysis.verdicts import Verdict
from rtqa.errors import InputError
from rtqa.scans.checks.blame import standings
from rtqa.scans.checks.expectation import predicted_comparison, predicted_findings
from rtqa.scans.checks.limits import limit_findings
from rtqa.scans.checks.references import Reference
from rtqa.scans.checks.results import Cause, Comparison, Finding, ScanCheck
from rtqa.scans.checks.tolerances import ScanTolerances
from rtqa.scans.checks.widths import width_findings
from rtqa.scans.curves import NORMALISATION_DEPTH_MM, Curve, process
from rtqa.scans.model import ScanModel
from rtqa.scans.parameters import parameters
from rtqa.scans.prediction.samples import Sample, sample_of, usable_samples
from rtqa.scans.prediction.setups import why_not_tank_photons
from rtqa.scans.scan import Energy, Scan

_SPOILS_SHAPE = {Cause.SSD, Cause.FIELD_SIZE, Cause.PROFILE_DEPTH, Cause.NOISE}
# The mistakes that each kind of scan shows best, and the setting that each lies in.
_SHOWN_BY = {
    "pdd": {Cause.ENERGY: "energy"},
    "profile": {Cause.SSD: "ssd_mm", Cause.FIELD_SIZE: "field_mm"},
}


@dataclass(eq=False)
class _Entry:
    curve: Curve
    parameters: dict[str, float]
    sample: Sample | None = None
    findings: list[Finding] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)

    @property
    def causes(self) -> set[Cause]:
        return {each.causes[0] for each in self.findings if each.flagged}

    def skip(self, check: str, why: str) -> None:
        self.findings.append(Finding(check=check, verdict=Verdict.NOT_CHECKED, explanation=why))


def check_scans(
    scans: Sequence[Scan],
    *,
    model: ScanModel | None = None,
    tolerances: ScanTolerances | None = None,
    references: Sequence[Reference] = (),
    approved: Sequence[Scan] = (),
    progress: Callable[[float], None] = lambda share: None,
) -> list[ScanCheck]:
    """One result per scan, in order.

    `approved` are earlier scans of this machine that a physicist has accepted. They tell the
    model what this machine is like; pass them as a reference too, to compare curve with curve.
    """
    model, tolerances = model or ScanModel.starter(), tolerances or ScanTolerances()
    entries = [_Entry(curve, parameters(curve)) for curve in map(process, scans)]
    beams: dict[Energy, list[_Entry]] = defaultdict(list)
    for entry in entries:
        if why := why_not_tank_photons(entry.curve.scan):
            entry.skip("All checks", why)
        elif energy := entry.curve.scan.energy:
            beams[energy].append(entry)
    for done, (energy, members) in enumerate(beams.items()):
        progress(done / len(beams))
        _against_limits(members, tolerances)
        known = usable_samples(scan for scan in approved if scan.energy == energy)
        # A profile of another field than it says would mislead, approved or not.
        known = [each for each in known if abs(each.width_error_mm) <= tolerances.width_fail_mm]
        _against_predictions(members, known, model, tolerances)
        for entry in members:
            for reference in references:
                finding, comparison = reference.compare(entry.curve, tolerances)
                entry.findings.append(finding)
                entry.comparisons += [comparison] if comparison else []
    return [
        ScanCheck(
            curve=entry.curve,
            parameters=entry.parameters,
            findings=tuple(entry.findings),
            comparisons=tuple(entry.comparisons),
        )
        for entry in entries
    ]


def _against_limits(entries: Sequence[_Entry], tolerances: ScanTolerances) -> None:
    across = [
        e
        for e in entries
        if "width_mm" in e.parameters and e.curve.scan.axis != "diagonal" and not e.curve.hole_mm
    ]
    widths = [(entry.curve.scan, entry.parameters["width_mm"]) for entry in across]
    for entry, finding in zip(across, width_findings(widths, tolerances), strict=True):
        entry.findings.append(finding)
    for entry in entries:
        entry.findings += limit_findings(entry.curve, entry.parameters, tolerances)


def _against_predictions(
    entries: Sequence[_Entry], approved: list[Sample], model: ScanModel, tolerances: ScanTolerances
) -> None:
    for entry in entries:
        try:
            sample = sample_of(entry.curve)
            model.population_without(entry.curve.scan).at(sample.setup.energy)
            if sample.setup.kind == "pdd" and not entry.curve.reaches(NORMALISATION_DEPTH_MM):
                raise InputError("A depth dose is normalised at 100 mm, which this one misses.")
            entry.sample = sample
        except InputError as error:
            entry.skip("Prediction", str(error))
    accepted = Reference("approved scan", [sample.curve.scan for sample in approved])
    # Depth doses come first, so that the profiles can take a hint from them.
    for kind, other_kind in (("pdd", "profile"), ("profile", "pdd")):
        members = [(e, e.sample) for e in entries if e.sample and e.sample.setup.kind == kind]
        others = [entry for entry in entries if entry.curve.scan.kind == other_kind]
        samples = [sample for _, sample in members]
        sound = np.array([not entry.causes & _SPOILS_SHAPE for entry, _ in members])
        populations = [model.population_without(sample.curve.scan) for sample in samples]
        hints = _hints([sample.curve.scan for sample in samples], others, _SHOWN_BY[other_kind])
        for population in {id(each): each for each in populations}.values():
            found = standings(
                samples,
                sound=sound,
                approved=[sample for sample in approved if sample.setup.kind == kind],
                population=population,
                spreads=model.spreads[kind],
                widening=model.widening,
                warn=tolerances.calibrated_warn,
            )
            for (entry, _), standing, own, hint in zip(
                members, found, populations, hints, strict=True
            ):
                if own is population:
                    findings = list(predicted_findings(standing, hint, tolerances))
                    entry.findings += _unless_approved(findings, entry.curve, accepted, tolerances)
                    entry.comparisons.append(predicted_comparison(standing))


def _unless_approved(
    findings: list[Finding], curve: Curve, approved: Reference, tolerances: ScanTolerances
) -> list[Finding]:
    """A beam that is unlike other machines' is no fault once a physicist has accepted it."""
    # A tilt that matters can still fit within the tolerance about the approved scan.
    unusual = [each for each in findings if each.flagged and each.causes[0] != Cause.TILT]
    if not unusual or approved.compare(curve, tolerances)[0].verdict != Verdict.PASS:
        return findings
    why = "Unlike the prediction, but as in the approved scan."
    return [
        replace(each, verdict=Verdict.PASS, causes=(), explanation=why) if each in unusual else each
        for each in findings
    ]


def _hints(
    scans: Sequence[Scan], others: Sequence[_Entry], settings: dict[Cause, str]
) -> list[dict[Cause, bool]]:
    """For each scan, the mistakes shown by most scans of the other kind that share the setting."""
    votes: Counter[tuple[Cause, object]] = Counter()
    for entry in others:
        for cause, setting in settings.items():
            votes[cause, getattr(entry.curve.scan, setting)] += 1 if cause in entry.causes else -1
    return [
        {cause: votes[cause, getattr(scan, setting)] > 0 for cause, setting in settings.items()}
        for scan in scans
    ]
