"""The viewer's files in storage, all under the case that they show."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.core.files.storage import default_storage
from django.db import transaction

MANIFEST, CT, BEAMS, SHAPES, VALUES = "scene.json", "ct", "beams", "shapes", "values"


def dose(index: int) -> str:
    return f"dose-{index}"


def of_case(case_id: int) -> str:
    return f"viewer/{case_id}"


def path(folder: str, name: str = "") -> Path:
    return Path(default_storage.path(folder), name)


@contextmanager
def fresh(case_id: int) -> Iterator[str]:
    """A new folder, which is deleted again unless the block ends well."""
    folder = f"{of_case(case_id)}/{uuid.uuid4().hex}"
    path(folder).mkdir(parents=True)
    try:
        yield folder
    except BaseException:
        _delete(folder)
        raise


def delete_on_commit(folder: str) -> None:
    transaction.on_commit(partial(_delete, folder))


def _delete(folder: str) -> None:
    shutil.rmtree(path(folder), ignore_errors=True)
