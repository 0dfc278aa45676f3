"""The bytes of a slice and of a shape, as `static/viewer` reads them. All are little-endian.

Both open with two int32: a number, and how many outlines follow. Then come an owner and a count
of points for each outline (int32), and then every point (two float32, in mm).

A slice's number is its CT plane, or -1, and its owners are places in the scene's structures. The
CT plane follows as int16. A shape's number is how many slabs it has, and its owners are slabs.
Each slab's low and high z follow as float32.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from apps.viewer import bricks, folders
from rtqa.arrays import Floats

if TYPE_CHECKING:
    from rtqa.geometry.sections import View

VIEWS: tuple["View", ...] = ("axial", "coronal", "sagittal")  # across z, y and x


def packed(number: int, outlines: Sequence[tuple[int, Floats]]) -> bytes:
    heads = [(number, len(outlines)), *((owner, len(points)) for owner, points in outlines)]
    points = np.concatenate([np.empty((0, 2)), *(points for _, points in outlines)])
    return np.array(heads, "<i4").tobytes() + points.astype("<f4").tobytes()


def write_records(path: Path, records: Iterable[bytes]) -> None:
    with path.open("wb") as file:
        ends = np.cumsum([0, *map(file.write, records)], dtype="<i8")
    ends.tofile(path.with_suffix(".ends"))


def read_record(path: Path, index: int) -> bytes:
    """Raises IndexError past the last."""
    ends = np.fromfile(path.with_suffix(".ends"), "<i8").tolist()
    start, end = ends[index], ends[index + 1]
    with path.open("rb") as file:
        file.seek(start)
        return file.read(end - start)


def read_slice(folder: str, view: str, index: int) -> bytes:
    record = read_record(folders.path(folder, view), index)
    ct_index = int.from_bytes(record[:4], "little", signed=True)
    if ct_index < 0:
        return record
    plane = bricks.read_plane(folders.path(folder, folders.CT), VIEWS.index(view), ct_index)
    return record + plane.tobytes()
