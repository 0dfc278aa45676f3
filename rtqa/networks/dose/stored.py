"""Cohorts larger than memory: patients read one at a time, and lessons kept on disk."""

import mmap
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

import numpy as np

from rtqa.geometry.grid import Grid
from rtqa.networks.dose.anatomy import PatientAnatomy, PlannedPatient
from rtqa.store.files import written_whole

Item = TypeVar("Item")

_DOSE_STEPS = 2**16 - 1
_ALIGNMENT = 64


class Lazy(Sequence[Item]):
    """`read(key)` for each key, every time that it is asked for."""

    def __init__(self, keys: Sequence[Any], read: Callable[[Any], Item]) -> None:
        self._keys, self._read = keys, read

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Item]:
        return map(self._read, self._keys)

    def __getitem__(self, place: Any) -> Any:
        keys = self._keys[place]
        return Lazy(keys, self._read) if isinstance(place, slice) else self._read(keys)


def on_disk(items: Iterable[Item], folder: Path) -> list[Item]:
    """The same objects, with their arrays mapped from a nameless file that ends with them.

    Pickling only parts an object from its arrays. No pickle is written or read from a file.
    """
    shells = []
    with TemporaryFile(dir=folder) as file:
        file.write(bytes(_ALIGNMENT))  # an empty file cannot be mapped
        for item in items:
            buffers: list[pickle.PickleBuffer] = []
            shell = pickle.dumps(item, protocol=5, buffer_callback=buffers.append)
            shells.append((shell, [_appended(file, each.raw()) for each in buffers]))
        file.flush()
        mapped = memoryview(mmap.mmap(file.fileno(), 0))
    return [pickle.loads(shell, buffers=[mapped[at] for at in spans]) for shell, spans in shells]


def save_patient(patient: PlannedPatient, path: Path) -> None:
    """Doses are kept inside the body, to a 65,535th of the highest."""
    anatomy, grid = patient.anatomy, patient.anatomy.grid
    doses_gy = patient.doses_gy[:, anatomy.body].clip(0)
    step_gy = float(doses_gy.max()) / _DOSE_STEPS or 1.0
    arrays: dict[str, Any] = {
        "x_mm": grid.x_mm,
        "y_mm": grid.y_mm,
        "z_mm": grid.z_mm,
        "body": anatomy.body,
        "roles": list(anatomy.masks),
        "masks": list(anatomy.masks.values()),
        "shares": np.array([anatomy.share(role) for role in anatomy.masks], np.float16),
        "targets": list(anatomy.prescriptions_gy),
        "prescriptions_gy": list(anatomy.prescriptions_gy.values()),
        "priorities": patient.priorities,
        "step_gy": step_gy,
        "dose_steps": np.round(doses_gy / step_gy).astype(np.uint16),
    }
    if anatomy.ct_hu is not None:
        arrays["ct_hu"] = anatomy.ct_hu
    with written_whole(path) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def read_patient(path: Path) -> PlannedPatient:
    with np.load(path) as file:
        kept = dict(file)
    anatomy = PatientAnatomy(
        grid=Grid(x_mm=kept["x_mm"], y_mm=kept["y_mm"], z_mm=kept["z_mm"]),
        body=kept["body"],
        masks=dict(zip(kept["roles"].tolist(), kept["masks"], strict=True)),
        prescriptions_gy=dict(
            zip(kept["targets"].tolist(), kept["prescriptions_gy"].tolist(), strict=True)
        ),
        ct_hu=kept.get("ct_hu"),
        shares=dict(zip(kept["roles"].tolist(), kept["shares"].astype(np.float32), strict=True)),
    )
    doses_gy = np.zeros((len(kept["priorities"]), *anatomy.body.shape), np.float32)
    for dose_gy, steps in zip(doses_gy, kept["dose_steps"], strict=True):
        dose_gy[anatomy.body] = steps * kept["step_gy"]
    return PlannedPatient(anatomy=anatomy, doses_gy=doses_gy, priorities=kept["priorities"])


def _appended(file: IO[bytes], content: memoryview) -> slice:
    file.write(bytes(-file.tell() % _ALIGNMENT))
    start = file.tell()
    return slice(start, start + file.write(content))
