"""A case's files in storage: its originals, and its CT as an array to memory-map."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction

from apps.common.files import read_stored
from apps.common.text import storable
from apps.patients import handover
from apps.patients.models import Case, CaseLink
from apps.reports.document import plain

if TYPE_CHECKING:
    from pydicom import Dataset

    from rtqa.dicom.cases import Link, LoadedCase
    from rtqa.dicom.structure_sets import ParsedSet
    from rtqa.geometry.grid import Volume


def as_link(row: CaseLink) -> "Link":
    from rtqa.dicom.cases import Link

    return Link(row.source_uid, row.target_uid, row.across_patients, row.across_frames)


def load(case: Case) -> "LoadedCase":
    """The core's view of a case. Each part is read from the originals when first used."""
    from rtqa.dicom.cases import LoadedCase, group
    from rtqa.dicom.files import read_dataset
    from rtqa.dicom.headers import Header

    rows = list(case.files.values_list("header", "file"))
    stored_at = {header["uid"]: file for header, file in rows}
    found = group((Header.from_json(header) for header, _ in rows), map(as_link, case.links.all()))

    def dataset_of(header: Header) -> "Dataset":
        file = stored_at[header.uid]
        kept = handover.take(file)
        return kept.dataset if kept else read_dataset(header.name, read_stored(file))

    def parsed_set_of(header: Header) -> "ParsedSet | None":
        kept = handover.take(stored_at[header.uid])
        return kept.parsed_set if kept else None

    return LoadedCase(
        max(found.cases, key=lambda each: len(each.headers)),
        dataset_of,
        holds_one_fraction=case.holds_one_fraction,
        parsed_set_of=parsed_set_of,
    )


def ct_names(key: str) -> tuple[str, str]:
    return f"cases/ct/{key}.npy", f"cases/ct/{key}.npz"


def ct_save(key: str, ct: "Volume") -> None:
    values, axes = (Path(default_storage.path(name)) for name in ct_names(key))
    values.parent.mkdir(parents=True, exist_ok=True)
    np.savez(axes, *ct.grid.axes_zyx_mm)
    # Moved into place whole, since other processes may be reading it.
    with tempfile.TemporaryDirectory(dir=values.parent) as folder:
        np.save(Path(folder, values.name), ct.values_zyx)
        os.replace(Path(folder, values.name), values)


def ct_is_saved(key: str) -> bool:
    return default_storage.exists(ct_names(key)[0])


def ct_open(key: str) -> "Volume":
    from rtqa.geometry.grid import Grid, Volume

    values, axes = map(default_storage.path, ct_names(key))
    with np.load(axes) as saved:
        z_mm, y_mm, x_mm = saved.values()
    # Copy-on-write, because Numba would compile its kernels again for a read-only array.
    return Volume(Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm), np.asarray(np.load(values, mmap_mode="c")))


def storable_json(value: Any) -> Any:
    """Plain values whose text, which came from files, any database accepts."""
    if isinstance(value, dict):
        return {key: storable_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(item) for item in value]
    return storable(value) if isinstance(value, str) else plain(value)


def delete_on_commit(names: Iterable[str]) -> None:
    transaction.on_commit(partial(_delete, list(names)))


def delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        _delete([*(f"{folder}/{name}" for name in default_storage.listdir(folder)[1]), folder])


def _delete(names: Iterable[str]) -> None:
    for name in names:
        default_storage.delete(name)
