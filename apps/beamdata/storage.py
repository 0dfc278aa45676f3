"""A set's folder in storage: its original files and its points, each written once."""

import hashlib
import io
import zipfile
from collections.abc import Sequence

import numpy as np
import safetensors.numpy
from django.core.files.storage import default_storage

from apps.beamdata.models import OriginalFile, ScanSet
from apps.common.files import read_stored, store_once
from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.scan import Scan

_ORIGINALS, _POINTS = "originals.zip", "points.safetensors"


def checksum_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def store(scan_set: ScanSet, originals: Sequence[bytes], scans: Sequence[Scan]) -> None:
    """Both are numbered from 1, in the order given."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, content in enumerate(originals, start=1):
            archive.writestr(str(number), content)
    store_once(_name(scan_set, _ORIGINALS), packed.getvalue())
    points = {
        str(number): np.array([scan.position_mm, scan.dose], dtype=float)
        for number, scan in enumerate(scans, start=1)
    }
    store_once(_name(scan_set, _POINTS), safetensors.numpy.save(points))


def points_of(scan_set: ScanSet) -> dict[int, Floats]:
    """Positions and doses, as two rows, by the scan's number."""
    stored = safetensors.numpy.load(read_stored(_name(scan_set, _POINTS)))
    return {int(number): points for number, points in stored.items()}


def original_of(file: OriginalFile) -> bytes:
    with (
        default_storage.open(_name(file.scan_set, _ORIGINALS)) as stored,
        zipfile.ZipFile(stored) as archive,
    ):
        content = archive.read(str(file.number))
    if checksum_of(content) != file.checksum:
        raise InputError(f"The stored copy of {file} has been altered. Restore it from a backup.")
    return content


def delete(scan_set: ScanSet) -> None:
    for part in (_ORIGINALS, _POINTS):
        default_storage.delete(_name(scan_set, part))


def _name(scan_set: ScanSet, part: str) -> str:
    return f"scans/{scan_set.folder.hex}/{part}"
