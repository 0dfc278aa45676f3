"""Whom a version may be used for."""

from apps.registry.models import ModelVersion
from apps.registry.storage import stored_folder
from rtqa.errors import InputError


def is_synthetic(version: ModelVersion) -> bool:
    """Whether it was trained on synthetic patients."""
    return bool(stored_folder(version.checksum).card.settings.get("synthetic"))


def serves_real_patients(version: ModelVersion) -> bool:
    """One trained on synthetic patients does only while a physicist has enabled it."""
    if not is_synthetic(version):
        return True
    latest = version.enablings.first()
    return latest is not None and latest.enabled


def require_serves_real_patients(version: ModelVersion) -> None:
    if not serves_real_patients(version):
        raise InputError(
            f"{version} was trained on synthetic patients, and this patient is real. "
            "A physicist can enable it for real patients under Models."
        )
