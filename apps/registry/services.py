from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from django.db import IntegrityError, transaction
from django.db.models import Max
from django.http import FileResponse

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.registry.models import Activation, Enabling, ModelVersion
from apps.registry.selectors import is_synthetic
from apps.registry.storage import checksum_of, folder_store, stored_folder, zipped_folder
from rtqa.dose.model_files import TASK as BEAM_MODEL
from rtqa.errors import InputError
from rtqa.store.folders import CARD, STARTERS, ModelFolder


def version_register(*, folder: ModelFolder, user: User | None) -> ModelVersion:
    """Store a model as its task's next version, not yet active. The same one is stored once."""
    checksum = folder_store(folder)
    card = folder.card
    while not (version := ModelVersion.objects.filter(checksum=checksum).first()):
        versions = ModelVersion.objects.filter(task=card.task)
        number = (versions.aggregate(latest=Max("number"))["latest"] or 0) + 1
        try:
            with transaction.atomic():
                version = ModelVersion.objects.create(
                    task=card.task,
                    number=number,
                    method=card.method,
                    trained_on=card.trained_on,
                    starter=card.starter and user is None,  # only a starter activates itself
                    checksum=checksum,
                    created_by=user,
                )
                record(user=user, action="model.registered", subject=version)
        except IntegrityError:
            if not versions.filter(number=number).exists():  # else another process took the number
                raise
    return version


def starters_register() -> None:
    """Register any starter model that came with this release and is not yet known."""
    for card in sorted(STARTERS.glob(f"*/{CARD}")):
        if card.parent.name == BEAM_MODEL:  # approved beam by beam, never active for the whole site
            continue
        folder, checksum = _starter(card.parent, card.stat().st_mtime_ns)
        if not ModelVersion.objects.filter(checksum=checksum).exists():
            version_register(folder=folder, user=None)


def active_version(task: str) -> ModelVersion:
    """The version that a physicist last activated, or else the task's newest starter."""
    starters_register()
    if version := active_version_or_none(task):
        return version
    raise InputError(f"No {task} model is active. A physicist can activate one under Models.")


def active_version_or_none(task: str) -> ModelVersion | None:
    if latest := Activation.objects.filter(version__task=task).select_related("version").first():
        return latest.version
    return ModelVersion.objects.filter(task=task, starter=True).first()


def active_ids() -> set[int]:
    tasks = ModelVersion.objects.order_by().values_list("task", flat=True).distinct()
    return {version.pk for task in tasks if (version := active_version_or_none(task))}


def model_folder(version: ModelVersion) -> ModelFolder:
    """A version's card and weights, cached in this process. Do not change its arrays."""
    return stored_folder(version.checksum)


@transaction.atomic
def version_activate(*, user: User, version: ModelVersion) -> None:
    require_role(user, Role.PHYSICIST)
    before = active_version_or_none(version.task)
    Activation.objects.create(version=version, user=user)
    record(user=user, action="model.activated", subject=version, replaces=str(before or "none"))


@transaction.atomic
def version_enable(*, user: User, version: ModelVersion, enabled: bool) -> None:
    """Let a version that was trained on synthetic patients be used for real ones, or stop that."""
    require_role(user, Role.PHYSICIST)
    if not is_synthetic(version):
        raise InputError(f"{version} was not trained on synthetic patients, so needs no enabling.")
    Enabling.objects.create(version=version, enabled=enabled, user=user)
    action = "model.enabled_for_real_patients" if enabled else "model.disabled_for_real_patients"
    record(user=user, action=action, subject=version)


def folder_download(*, user: User, version: ModelVersion) -> FileResponse:
    """A zip of the folder that a command's `--model` takes."""
    require_role(user, Role.PHYSICIST)
    record(user=user, action="model.exported", subject=version)
    return zipped_folder(version.checksum, name=f"{version.task}-v{version.number}")


@lru_cache(maxsize=8)
def _starter(path: Path, modified_ns: int) -> tuple[ModelFolder, str]:
    shipped = ModelFolder.load(path)
    folder = replace(shipped, card=replace(shipped.card, starter=True))
    return folder, checksum_of(folder.to_files())
