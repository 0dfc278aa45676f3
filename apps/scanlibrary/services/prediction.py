"""Starting a prediction, and handing out its curves."""

from collections.abc import Sequence
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.beamdata.models import ScanSet
from apps.beamdata.selectors import scans_of
from apps.common.downloads import download
from apps.common.files import read_stored
from apps.jobs.models import Job
from apps.jobs.services import job_start
from apps.scanlibrary import selectors, tasks
from apps.scanlibrary.models import Method, Prediction
from apps.scanlibrary.wording import field_as_typed, listed
from rtqa.errors import InputError
from rtqa.scans.prediction.ridge import PROFILE_DEPTH_MM
from rtqa.scans.prediction.setups import Setup, why_not_tank_photons
from rtqa.scans.scan import SAD_MM, Energy

MAX_FIELDS = 30
MAX_DEPTHS = 10


def energies_of(scan_set: ScanSet) -> list[Energy]:
    """Those that the set has measured scans of."""
    measured = (scan for scan in scans_of(scan_set) if not why_not_tank_photons(scan))
    return sorted({scan.energy for scan in measured if scan.energy})


def prediction_start(
    *,
    user: User,
    scan_set: ScanSet,
    energy: Energy,
    fields_mm: Sequence[tuple[float, float]],
    depths_mm: Sequence[float] = (),
    ssd_mm: float | None = None,
    method: str = Method.DEFAULT,
    from_reference_only: bool = False,
) -> Job:
    """Depths and SSD are those of the set's 10×10 cm scans unless given."""
    require_role(user, Role.PLANNER)
    if scan_set.confirmed_at is None:
        raise InputError("Confirm the set-up of these scans before predicting from them.")
    if energy not in energies_of(scan_set):
        raise InputError(f"This set has no {energy} scan that was measured in a water tank.")
    if not 0 < len(fields_mm) <= MAX_FIELDS or len(depths_mm) > MAX_DEPTHS:
        raise InputError(f"Ask for 1 to {MAX_FIELDS} fields, and at most {MAX_DEPTHS} depths.")
    for field_mm in fields_mm:
        for depth_mm in depths_mm or [0.0]:
            Setup(
                energy=energy,
                axis="crossline",
                field_mm=field_mm,
                ssd_mm=SAD_MM if ssd_mm is None else ssd_mm,
                depth_mm=depth_mm,
            ).require_in_range()
    if method == Method.RIDGE:
        _require_ridge_covers(energy, fields_mm, depths_mm, ssd_mm)
    return job_start(
        kind=tasks.predict,
        user=user,
        title=f"Predict {energy} from {scan_set}",
        machine=scan_set.machine,
        scan_set_id=scan_set.pk,
        energy=str(energy),
        fields_mm=[list(field_mm) for field_mm in fields_mm],
        depths_mm=list(depths_mm),
        ssd_mm=ssd_mm,
        method=method,
        from_reference_only=from_reference_only,
    )


def _require_ridge_covers(
    energy: Energy,
    fields_mm: Sequence[tuple[float, float]],
    depths_mm: Sequence[float],
    ssd_mm: float | None,
) -> None:
    version, model = selectors.active_ridge()
    known = selectors.ridge_fields_mm(model, energy)
    if unknown := listed(field_as_typed(field) for field in fields_mm if field not in known):
        has = f"{listed(map(field_as_typed, known), most=MAX_FIELDS)} mm" if known else "no field"
        raise InputError(
            f"At {energy}, {version} was trained for {has}, so it cannot predict {unknown} mm. "
            "The default model predicts any field."
        )
    if ssd_mm not in (None, SAD_MM) or set(depths_mm) - {PROFILE_DEPTH_MM}:
        raise InputError(
            f"Ridge predicts only at SSD {SAD_MM:g} mm, and profiles only at "
            f"{PROFILE_DEPTH_MM:g} mm. The default model predicts other set-ups."
        )


def curves_download(*, user: User, prediction: Prediction, extension: str) -> FileResponse:
    """`extension` is `asc` for w2CAD, or `csv`."""
    report = prediction.report
    content = read_stored(prediction.files[extension])
    record(user=user, action="prediction.exported", subject=report, format=extension)
    marked = "SYNTHETIC-PREDICTED" if report.demo else "PREDICTED"
    return download(
        content,
        filename=f"{marked}-{report.machine}-{prediction.energy}-report-{report.pk}.{extension}",
        content_type="text/csv" if extension == "csv" else "text/plain",
    )


def demo_predictions_delete() -> None:
    predictions = Prediction.objects.filter(report__demo=True)
    for prediction in predictions.select_related("report"):
        for name in prediction.files.values():
            transaction.on_commit(partial(default_storage.delete, name))
    predictions.purge()
