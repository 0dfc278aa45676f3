"""A chart, described once. `static/rtqa/charts.js` draws it on pages and `svg.py` in PDFs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

# Told apart with any colour vision; a dashed style separates them in grey print too.
PALETTE = ("#0b62a4", "#d55e00", "#009e73", "#8a4fa3", "#b8860b", "#56b4e9", "#cc79a7", "#4d5761")


@dataclass(frozen=True, kw_only=True)
class Series:
    name: str
    x: ArrayLike | Sequence[date]
    y: ArrayLike  # NaN leaves a gap
    style: Literal["line", "dashed", "markers", "line+markers"] = "line"
    low: ArrayLike | None = None  # with `high`, a shaded band
    high: ArrayLike | None = None
    colour: int | None = None  # into PALETTE; by default the series' place in its panel


@dataclass(frozen=True, kw_only=True)
class Panel:
    y_label: str
    series: Sequence[Series]
    limits: Sequence[float] = ()  # dotted lines, for tolerances
    y_range: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Chart:
    x_label: str
    main: Panel
    lower: Panel | None = None  # a shorter panel on the same x axis, for a difference or gamma
    title: str = ""
    tall: bool = False  # gives a single panel more height

    def to_json(self) -> dict[str, Any]:
        panels = [panel for panel in (self.main, self.lower) if panel]
        return {
            "title": self.title,
            "tall": self.tall,
            "x_label": self.x_label,
            "x_is_date": any(_are_dates(series.x) for series in self.main.series),
            "panels": [_panel_json(panel) for panel in panels],
        }


def _panel_json(panel: Panel) -> dict[str, Any]:
    return {
        "y_label": panel.y_label,
        "limits": _numbers(panel.limits),
        "y_range": _numbers(panel.y_range) if panel.y_range else None,
        "series": [_series_json(series, place) for place, series in enumerate(panel.series)],
    }


def _series_json(series: Series, place: int) -> dict[str, Any]:
    x: Any = series.x
    described = {
        "name": series.name,
        "style": series.style,
        "colour": PALETTE[(place if series.colour is None else series.colour) % len(PALETTE)],
        "x": [day.isoformat() for day in x] if _are_dates(x) else _numbers(x),
        "y": _numbers(series.y),
    }
    if series.low is not None and series.high is not None:
        described |= {"low": _numbers(series.low), "high": _numbers(series.high)}
    return described


def _are_dates(values: Any) -> bool:
    return len(values) > 0 and isinstance(values[0], date)


def _numbers(values: ArrayLike) -> list[float | None]:
    """Rounded to a hundred-thousandth of the largest, which keeps a stored report small."""
    array = np.asarray(values, dtype=float)
    finite = np.isfinite(array)
    largest = np.abs(array[finite]).max(initial=0.0) or 1.0
    rounded = np.round(array, max(3, 5 - int(np.ceil(np.log10(largest)))))
    numbers = rounded.astype(object)
    numbers[~finite] = None
    return numbers.tolist()
