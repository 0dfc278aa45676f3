"""A predicted dose in storage: little-endian uint16 in zyx order, as a browser reads it."""

import hashlib
import uuid
from typing import Any

import numpy as np

from apps.doseprediction.models import Plan
from apps.viewer import folders
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume

_MOST_STEPS = 2**16 - 1


def write(folder: str, dose_gy: Volume) -> dict[str, Any]:
    """Returns the fields of its `Plan`."""
    gy_per_step = float(dose_gy.values_zyx.max()) / _MOST_STEPS or 1.0
    content = np.rint(dose_gy.values_zyx / gy_per_step).astype("<u2").tobytes()
    file = f"{folder}/{uuid.uuid4().hex}"
    folders.path(file).write_bytes(content)
    checksum = hashlib.sha256(content).hexdigest()
    return {"file": file, "checksum": checksum, "gy_per_step": gy_per_step}


def read(plan: Plan) -> Volume:
    path = folders.path(plan.file)
    content = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(content).hexdigest() != plan.checksum:
        raise InputError("The predicted dose is missing or altered. Restore it, or predict again.")
    x_mm, y_mm, z_mm = map(np.array, plan.prediction.axes_mm)
    grid = Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm)
    steps = np.frombuffer(content, "<u2").reshape(grid.shape_zyx)
    return Volume(grid, steps * np.float32(plan.gy_per_step))
