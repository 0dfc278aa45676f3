"""Scans as charts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from apps.reports.charts import Chart, Panel, Series
from rtqa.arrays import Floats
from rtqa.scans.scan import Scan

if TYPE_CHECKING:
    from rtqa.scans.checks.results import ScanCheck

_GAMMA_AXIS_TOP = 2.0
_MOST_POINTS = 2000


def curve_axes(scan: Scan) -> tuple[str, str]:
    """The x and y labels of a processed or predicted curve."""
    if scan.axis == "depth":
        return "Depth (mm)", "Dose (% of that at 100 mm)"
    return "Distance from the field's centre (mm)", "Dose (% of that at the centre)"


def preview_charts(groups: Sequence[tuple[str, Sequence[Scan]]]) -> list[Chart]:
    """Named groups of curves where the detector was, each on the scale of its own maximum."""
    x_labels = {"pdd": "Depth (mm)", "profile": "Off-axis position (mm)", None: "Position (mm)"}
    charts = []
    for kind, x_label in x_labels.items():
        series = []
        for name, scans in groups:
            if curves := [_drawn(scan) for scan in scans if scan.kind == kind]:
                x, y = np.concatenate(curves, axis=1)
                series.append(Series(name=name, x=x, y=y))
        if series:
            panel = Panel(y_label="Dose (% of maximum)", series=series)
            charts.append(Chart(x_label=x_label, main=panel))
    return charts


def _drawn(scan: Scan) -> Floats:
    """Its points, thinned if there are more than a screen shows, and then a gap."""
    step = 1 + scan.dose.size // _MOST_POINTS
    points = np.array([scan.position_mm, 100 * scan.dose / scan.dose.max()])[:, ::step]
    return np.append(points, [[np.nan], [np.nan]], axis=1)


def check_chart(check: "ScanCheck") -> Chart:
    """A scan, what it was compared with, and below, gamma with the sign of the difference."""
    curve = check.curve
    curves = [Series(name="Measured", x=curve.position_mm, y=curve.dose_pct)]
    gammas = []
    for colour, each in enumerate(check.comparisons, start=1):
        band = each.half_band_pct
        gamma = np.minimum(each.gammas[0].gamma, _GAMMA_AXIS_TOP)
        curves.append(
            Series(
                name=each.against if band is None else f"{each.against}, with 95% band",
                x=each.position_mm,
                y=each.expected_pct,
                low=None if band is None else each.expected_pct - band,
                high=None if band is None else each.expected_pct + band,
                style="dashed",
            )
        )
        gammas.append(
            Series(
                name=f"γ, {each.against.split(' from ')[0].split(' of ')[0].lower()}",
                x=each.position_mm,
                y=np.copysign(gamma, each.measured_pct - each.expected_pct),
                colour=colour,
            )
        )
    x_label, y_label = curve_axes(curve.scan)
    reach = 1.05 * _GAMMA_AXIS_TOP
    lower = Panel(y_label="±γ 1%/1 mm", series=gammas, limits=[-1, 1], y_range=(-reach, reach))
    return Chart(
        x_label=x_label, main=Panel(y_label=y_label, series=curves), lower=lower if gammas else None
    )
