"""Trains on the library, evaluates, and registers the version with its report."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from apps.beamdata.selectors import active_model
from apps.beamdata.wording import counted
from apps.common.files import read_stored
from apps.jobs.runner import Run
from apps.registry.services import active_version_or_none, model_folder, version_register
from apps.reports.services import report_create
from apps.scanlibrary import selectors
from apps.scanlibrary.models import Method, Training
from apps.scanlibrary.training.comparison import scored_curves
from apps.scanlibrary.training.report import Findings, evaluation_document
from apps.scanlibrary.training.screening import screened
from apps.scanlibrary.vendor import vendor_scans
from apps.scanlibrary.wording import listed
from rtqa.errors import InputError
from rtqa.scans.evaluation.run import evaluate
from rtqa.scans.evaluation.trials import DEFAULT, RIDGE
from rtqa.scans.library import ScanSet
from rtqa.scans.metadata import Given
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction import ridge
from rtqa.scans.scan import Energy
from rtqa.scans.training import left_out_models, train


def train_and_evaluate(
    run: Run,
    *,
    method: str,
    institutions: list[str],
    linac_models: list[str],
    vendor_files: list[list[str]],
    vendor_given: dict[str, Any],
) -> None:
    def stage(start: float, end: float, step: str) -> Callable[[float], None]:
        run.progress(start, step)
        return lambda share: run.progress(start + share * (end - start))

    is_ridge, starter = method == Method.RIDGE, ScanModel.starter()
    in_use_version, in_use = active_model()
    members = selectors.counted_members(institutions=institutions, linac_models=linac_models)
    checked = screened(members, in_use, stage(0, 0.15, "Checking each set"))
    sets = [each.kept for each in checked if each.kept.scans]
    failed = sum(len(each.left_out) for each in checked)
    run.log(f"Checked {counted(len(checked), 'set')}, and left out {counted(failed, 'scan')}.")
    if not sets:
        raise InputError("No scan is left to train on: the sets are gone, or fail their checks.")
    files = [(name, read_stored(stored)) for name, stored in vendor_files]
    vendor = vendor_scans(files, _given(**vendor_given))

    trained_on, fitting = _trained_on(sets), stage(0.15, 0.25, "Training")
    if is_ridge:
        folder = ridge.RidgeModel.train(sets, trained_on=trained_on, progress=fitting).to_folder()
    else:
        trained_on += f" It refines this model: {starter.card.trained_on}"
        folder = train(sets, base=starter, trained_on=trained_on, progress=fitting).to_folder()
    refitting = stage(0.25, 0.5, "Training again without each machine")
    models = left_out_models(sets, base=starter, progress=refitting)
    comparing = stage(0.5, 0.7, "Comparing with the version in use")
    curves = scored_curves(sets, models=models, in_use=in_use, vendor=vendor, progress=comparing)
    if not curves:
        raise InputError(
            "A new version could not be tested, because no set has both a 10×10 cm scan and "
            "another field's that pass their checks. Add such a set. Meanwhile the version in use "
            "predicts from 10×10 cm scans alone."
        )
    scoring = stage(0.7, 0.95, "Scoring, the learning curve and the sensitivity tests")
    evaluation = evaluate(sets, base=starter, models=models, vendor=vendor, progress=scoring)

    rows, own = (evaluation.methods, RIDGE) if is_ridge else (evaluation.accuracy, DEFAULT)
    accuracy = [row for row in rows if row["Method"] == own]
    folder = replace(folder, card=replace(folder.card, accuracy=accuracy))
    earlier = active_version_or_none(ridge.TASK) if is_ridge else None
    findings = Findings(
        is_ridge=is_ridge,
        checked=checked,
        curves=curves,
        evaluation=evaluation,
        in_use=str(in_use_version),
        earlier_ridge=(str(earlier), model_folder(earlier).card) if earlier else None,
        vendor_files=[name for name, _ in vendor_files],
        filters=listed([*institutions, *linac_models], most=50),
    )
    run.progress(0.97, "Writing the report")
    with run.finishing():
        version = version_register(folder=folder, user=run.user)
        report = report_create(
            user=run.user,
            kind="Model evaluation",
            topic=version.task,
            document=evaluation_document(findings, version=str(version)),
            model_version=version,
        )
        training = Training.objects.create(
            report=report,
            version=version,
            compared_with=in_use_version,
            method=method,
            machines=len(models),
            sets=len(sets),
        )
        run.set_result(
            url=report.get_absolute_url(), report=report.pk, model=version.pk, training=training.pk
        )


def _given(*, energy: dict[str, Any] | None, field_mm: list[float] | None, **rest: Any) -> Given:
    return Given(
        energy=Energy(**energy) if energy else None,
        field_mm=(field_mm[0], field_mm[1]) if field_mm else None,
        **rest,
    )


def _trained_on(sets: Sequence[ScanSet]) -> str:
    machines = len({each.machine_key for each in sets})
    linac_models = listed(each.linac_model for each in sets)
    institutions = listed(each.institution for each in sets)
    return (
        f"Trained at this site on {counted(len(sets), 'set')} of tank scans from "
        f"{counted(machines, 'machine')}"
        + (f" ({linac_models})" if linac_models else "")
        + (f" at {institutions}." if institutions else ".")
    )
