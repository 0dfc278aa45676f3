"""Whole DVHs to and from the database, so that any figure can be read from them later."""

import io
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from rtqa.analysis.dvh import Dvh

_FIGURES = ("name", "number", "volume_cc", "covered_cc", "mean_gy")


def pack(dvhs: Sequence["Dvh"]) -> bytes:
    figures = json.dumps([{name: getattr(dvh, name) for name in _FIGURES} for dvh in dvhs])
    arrays: dict[str, Any] = {str(dvh.number): [dvh.dose_gy, dvh.at_least_cc] for dvh in dvhs}
    file = io.BytesIO()
    np.savez(file, figures=figures, **arrays)
    return file.getvalue()


def unpack(packed: bytes | memoryview) -> dict[int, "Dvh"]:
    """By structure number."""
    from rtqa.analysis.dvh import Dvh

    dvhs = {}
    with np.load(io.BytesIO(packed)) as saved:
        for figures in json.loads(saved["figures"].item()):
            dose_gy, at_least_cc = saved[str(figures["number"])]
            dvhs[figures["number"]] = Dvh(**figures, dose_gy=dose_gy, at_least_cc=at_least_cc)
    return dvhs
