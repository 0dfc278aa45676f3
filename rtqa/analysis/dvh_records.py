"""DVHs, indices and goals as plain values, for commands and the API."""

import csv
import io
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from rtqa.analysis.dvh import Dvh
from rtqa.analysis.goals import GoalResult
from rtqa.analysis.indices import Conformity, homogeneity_index

CSV_ROWS = 1000  # at least


def dvh_record(
    dvh: Dvh, *, conformity: Conformity | None = None, curve_points: int = 0
) -> dict[str, Any]:
    """With `curve_points`, it holds a curve of about that many points, to plot."""
    figures = {
        "volume_cc": dvh.volume_cc or None,  # a lone plane has no known thickness
        "uncovered_cc": dvh.uncovered_cc,
        "mean_gy": dvh.mean_gy,
        "min_gy": dvh.min_gy,
        "max_gy": dvh.max_gy,
        **{f"d{pct}_gy": dvh.dose_to_pct(pct) for pct in (99, 98, 95, 50, 5, 2, 1)},
        "d0_03cc_gy": dvh.dose_to_cc(0.03),
        "homogeneity_index": homogeneity_index(dvh),
    }
    record: dict[str, Any] = {"name": dvh.name, "number": dvh.number, **_rounded(figures)}
    record["notes"] = list(dvh.notes)
    if conformity:
        indices = asdict(conformity)
        record["notes"] += indices.pop("notes")
        record["conformity"] = _rounded(indices)
    if curve_points:
        record["curve"] = _curve(dvh, curve_points)
    return record


def goal_record(result: GoalResult) -> dict[str, Any]:
    return {
        "role": result.goal.role,
        "goal": str(result.goal),
        "structure": result.structure,
        "value": result.value,
        "unit": result.goal.unit,
        "verdict": str(result.verdict),
        "reason": result.reason,
    }


def curves_csv(dvhs: Sequence[Dvh]) -> bytes:
    """Cumulative curves in cm³ at round doses, one column for each structure that has a dose."""
    dosed = [dvh for dvh in dvhs if dvh.covered_cc]
    most_gy = max((dvh.dose_gy[-1] for dvh in dosed), default=0) or 1
    step_gy = 10 ** np.floor(np.log10(abs(most_gy) / CSV_ROWS))
    doses_gy = step_gy * np.arange(most_gy // step_gy + 3)
    text = io.StringIO()
    writer = csv.writer(text)
    # No heading starts with the structure's name, which a spreadsheet might run as a formula.
    headings = [
        f"cc of {dvh.name}" + (" (lower bound: partly uncovered)" if dvh.uncovered_cc else "")
        for dvh in dosed
    ]
    writer.writerow(["dose_gy", *headings])
    table = np.column_stack([doses_gy, *(dvh.curve_cc(doses_gy) for dvh in dosed)])
    writer.writerows([f"{value:.6g}" for value in row] for row in table.tolist())
    return text.getvalue().encode("utf-8-sig")


def _curve(dvh: Dvh, points: int) -> dict[str, list[float]]:
    """Points evenly spaced along the plotted curve, so that steep parts keep their shape."""
    if not dvh.covered_cc:
        return {"dose_gy": [], "volume_pct": []}
    dose_gy = np.r_[min(dvh.dose_gy[0], 0), dvh.dose_gy, dvh.dose_gy[-1]]
    volume_pct = 100 * np.r_[dvh.covered_cc, dvh.at_least_cc, 0] / dvh.volume_cc
    along = dose_gy / (np.ptp(dose_gy) or 1) - volume_pct / volume_pct[0]
    spaced = np.searchsorted(along, np.linspace(along[1], along[-2], points))
    kept = np.unique(np.r_[0, 1, spaced, along.size - 2, along.size - 1])
    return {
        "dose_gy": dose_gy[kept].round(4).tolist(),
        "volume_pct": volume_pct[kept].round(4).tolist(),
    }


def _rounded(figures: dict[str, Any]) -> dict[str, float | None]:
    return {name: value and float(f"{value:.6g}") for name, value in figures.items()}
