"""The job: optimise a plan, and store it with its dose and report."""

import hashlib
import math
import time
from dataclasses import replace

from apps.beammodels import selectors as beammodels
from apps.beammodels.models import BeamModelVersion, CtCalibrationVersion
from apps.beammodels.services.demo import PLAN_MACHINE_NAME
from apps.common.text import storable
from apps.jobs.runner import Run
from apps.optimisation import selectors
from apps.optimisation.extensions import optimised
from apps.optimisation.models import REPORT_KIND, Optimisation, Result, Start
from apps.optimisation.report import document_of
from apps.patients import curves, storage
from apps.patients.services.locking import lock_cases
from apps.patients.services.reports import case_report_create
from apps.viewer import folders
from apps.viewer.maps import Map, storing
from rtqa import __version__
from rtqa.dicom.cases import LoadedCase
from rtqa.dicom.plans import Plan
from rtqa.dose.calculation import Settings
from rtqa.dose.demo import demo_model
from rtqa.dose.medium import DoseTo
from rtqa.dose.model import BeamModel
from rtqa.errors import InputError
from rtqa.planning.anatomy import Anatomy
from rtqa.planning.optimiser import Optimiser
from rtqa.planning.outcome import Outcome, named
from rtqa.planning.protocols import PROTOCOLS, Priorities

SHOWN_EVERY_S = 0.4
USUAL_ITERATIONS = 150  # only for the progress bar
GONE = "The case has been deleted."


def optimise_and_report(run: Run, optimisation_id: int) -> None:
    row = Optimisation.objects.filter(pk=optimisation_id)
    if not (asked := row.select_related("case__patient", "beam_model__beam__machine").first()):
        raise InputError(GONE)
    row.update(history=[], refusal="")
    try:
        if changes := selectors.changes_since(asked):
            raise InputError(" ".join([*changes, "Start again from the case's page."]))
        loaded = storage.load(asked.case)
        calibration = beammodels.ct_calibration_in_use(scanner=loaded.ct.scanner, kvp=loaded.ct.kvp)
        run.progress(0.05, "Preparing the patient and the arcs")
        optimiser = _optimiser(asked, loaded, calibration)
        result = optimiser.optimise(Priorities(**asked.priorities), progress=_Watch(run, asked))
        run.progress(0.95, "Writing the plan and its report")
        _store(run, asked, Outcome(loaded, optimiser, result), calibration)
    except InputError as refusal:  # it may name a file or a structure: not for the job's row
        if not row.update(refusal=storable(str(refusal))):
            raise InputError(GONE) from None
        raise InputError(f"No plan was made. The cause is at {asked.get_absolute_url()}") from None


def _optimiser(
    asked: Optimisation, loaded: LoadedCase, calibration: CtCalibrationVersion | None
) -> Optimiser:
    names = {each.number: each.name for each in loaded.structure_set.structures}
    anatomy = Anatomy.of(loaded, {role: names[n] for role, n in asked.structures.items()})
    start = loaded.plan if asked.start == Start.CASE_PLAN else None
    model, dose_to = _model(asked.beam_model, start)
    if start:
        beams = tuple(replace(each, machine_name=model.machine) for each in start.beams)
        start = replace(start, beams=beams)
    course: dict = {"prescription_gy": asked.prescription_gy, "fractions": asked.fractions}
    return Optimiser(
        replace(anatomy, synthetic=asked.case.is_synthetic),
        model,
        replace(PROTOCOLS[asked.protocol], **course),
        start=start,
        settings=Settings(
            calibration=beammodels.ct_calibration(calibration),
            outer_contour="" if asked.outer_contour is None else names[asked.outer_contour],
            dose_to=dose_to,
        ),
    )


def _model(version: BeamModelVersion | None, start: Plan | None) -> tuple[BeamModel, DoseTo]:
    """The beam's mapping gives the dose quantity, and the name that the planning system knows."""
    if version is None:
        return named(demo_model(), PLAN_MACHINE_NAME), DoseTo.WATER
    model, mappings = beammodels.beam_model(version), version.beam.mappings.order_by("pk")
    own = mappings.filter(machine_name__in=[b.machine_name for b in start.beams] if start else [])
    if mapping := own.first() or mappings.first():
        return named(model, mapping.machine_name), DoseTo(mapping.dose_to)
    return named(model, version.beam.machine.name), DoseTo.WATER


class _Watch:
    """Keeps the row's history up to date, and stops the optimiser if its job is cancelled."""

    def __init__(self, run: Run, asked: Optimisation) -> None:
        self._run, self._row = run, Optimisation.objects.filter(pk=asked.pk)
        self._history: list[tuple[float, float]] = []
        self._shown_at = -math.inf

    def __call__(self, seconds: float, objective: float) -> None:
        self._history.append((round(seconds, 3), objective))
        done = 0.95 - 0.8 * math.exp(-len(self._history) / USUAL_ITERATIONS)
        self._run.progress(done, f"Optimising: iteration {len(self._history)}")
        if time.monotonic() - self._shown_at >= SHOWN_EVERY_S:
            self._shown_at = time.monotonic()
            if not self._row.update(history=self._history):
                raise InputError(GONE)


def _store(
    run: Run, asked: Optimisation, outcome: Outcome, calibration: CtCalibrationVersion | None
) -> None:
    case, result, document = asked.case, outcome.result, document_of(asked, outcome)
    files = dict(zip((selectors.RT_PLAN, selectors.RT_DOSE), outcome.files(), strict=True))
    dose = Map(
        key="optimised",
        label="Optimised",
        volume=result.dose,
        detail="The optimised plan's dose for the whole course, recalculated by rtqa's engine.",
        prescription_gy=asked.prescription_gy,
    )
    with folders.fresh(case.pk) as folder, storing([dose], case=case) as store_maps:
        for name, content in files.items():
            folders.path(folder, name).write_bytes(content)
        with run.finishing():
            lock_cases()
            row = Optimisation.objects.filter(pk=asked.pk, case__patient=case.patient_id)
            if not row.update(history=document.results["history"]):
                raise InputError("The case was moved to another patient in the meantime.")
            report = case_report_create(
                user=run.user, case=case, kind=REPORT_KIND, document=document, of_anatomy=True
            )
            store_maps(report)
            Result.objects.create(
                optimisation=asked,
                report=report,
                objective=result.objective,
                converged=result.converged,
                objectives_pct=outcome.objectives_pct,
                mu=outcome.complexity.mu,
                curves=curves.pack(list(result.dvhs.values())),
                ct_calibration=calibration,
                folder=folder,
                checksums={name: hashlib.sha256(each).hexdigest() for name, each in files.items()},
                software_version=__version__,
            )
            for hook in optimised:
                hook(run.user, asked)
            run.set_result(url=report.get_absolute_url(), optimisation=asked.pk, report=report.pk)
