"""Doses and maps for the viewer. docs/viewer.md shows how a feature stores its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from apps.common.text import storable
from apps.patients.models import Case
from apps.patients.selectors import case_version
from apps.reports.models import Report
from apps.viewer import folders
from apps.viewer.models import DoseMap, Kind

if TYPE_CHECKING:
    from rtqa.geometry.grid import Volume

MOST_VOXELS = 64_000_000  # that are shown: a browser holds each map whole


@dataclass(frozen=True, kw_only=True, eq=False)
class Map:
    key: str
    label: str  # short enough for a button
    volume: "Volume"  # NaN where there is no value
    kind: Kind = Kind.DOSE
    detail: str = ""  # a sentence, such as the dose's basis
    is_course: bool = True  # if not, isodoses are of its maximum, not of the prescription
    prescription_gy: float | None = None  # its own, if it is not of the case's plan
    scale: float | None = None  # the difference that is given the strongest colour

    def write(self, path: Path) -> None:
        self.volume.values_zyx.astype("<f4", copy=False).tofile(path)

    def describe(self) -> dict[str, Any]:
        lowest, highest = _extremes(self.volume)
        return {
            "key": self.key,
            "label": storable(self.label),
            "detail": storable(self.detail),
            "kind": self.kind.value,
            "is_course": self.is_course,
            "prescription_gy": self.prescription_gy,
            "scale": self.scale,
            "axes_mm": [axis.round(6).tolist() for axis in reversed(self.volume.grid.axes_zyx_mm)],
            "lowest": lowest,
            "highest": highest,
            "peak_mm": peak_xyz_mm(self.volume),
        }


def peak_xyz_mm(volume: "Volume") -> list[float] | None:
    """Where the value is furthest from zero: the middle voxel of those that tie."""
    peak = max(_extremes(volume), key=abs)
    if not peak:
        return None
    ties = np.flatnonzero(volume.values_zyx == peak)
    index = np.unravel_index(ties[ties.size // 2], volume.grid.shape_zyx)
    return [float(axis[n]) for axis, n in zip(volume.grid.axes_zyx_mm, index, strict=True)][::-1]


def _extremes(volume: "Volume") -> list[float]:
    """The lowest and highest value, or zero. NaN is passed over."""
    return [float(pick.reduce(volume.values_zyx, None, initial=0)) for pick in (np.fmin, np.fmax)]


@contextmanager
def storing(
    maps: Sequence[Map], *, case: Case
) -> Iterator[Callable[[Report | None], list[DoseMap]]]:
    """Write the files, and give a function that makes their rows, to call as a job finishes.

    The files are deleted again if the block does not end well.
    """
    with ExitStack() as stack:
        rows = []
        for each in maps:
            folder = stack.enter_context(folders.fresh(case.pk))
            each.write(folders.path(folder, folders.VALUES))
            rows.append({"kind": each.kind, "described": each.describe(), "folder": folder})
        shared = {"case": case, "case_version": case_version(case)}
        yield lambda report: [
            DoseMap.objects.create(report=report, **shared, **row) for row in rows
        ]
