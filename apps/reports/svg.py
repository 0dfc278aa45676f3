"""Draws a described chart as static SVG, for print."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from typing import Any

import numpy as np

from rtqa.arrays import Floats

WIDTH, LEFT, RIGHT = 680, 54, 668
PANEL_HEIGHTS, TALL_HEIGHTS = (150, 62), (260, 62)
PANEL_GAP, LINE_HEIGHT, CHARACTER_WIDTH = 12, 14, 5.6
DAY_S = 86400


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    start_px: float
    end_px: float

    def __call__(self, values: Any) -> Any:
        fraction = (values - self.low) / (self.high - self.low)
        return self.start_px + fraction * (self.end_px - self.start_px)

    def ticks(self, most: int, unit: float = 1) -> Floats:
        rough = (self.high - self.low) / most / unit
        decade = 10 ** math.floor(math.log10(rough))
        step = unit * decade * next(n for n in (1, 2, 5, 10) if n * decade >= rough)
        return np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1) * step


def draw(chart: dict[str, Any]) -> str:
    panels, dated = chart["panels"], chart["x_is_date"]
    xs = [[_x_values(series["x"], dated) for series in panel["series"]] for panel in panels]
    least_span = 8 * DAY_S if dated else 0
    x = Scale(*_span([v for panel in xs for v in panel], 0.01, least_span), LEFT, RIGHT)
    x_ticks = x.ticks(6, DAY_S) if dated else x.ticks(9)
    parts, top = _legend([series for panel in panels for series in panel["series"]])
    heights = TALL_HEIGHTS if chart["tall"] else PANEL_HEIGHTS
    for panel, panel_xs, height in zip(panels, xs, heights, strict=False):
        parts += _panel(panel, panel_xs, x=x, x_ticks=x_ticks, top=top, height=height)
        top += height + PANEL_GAP
    for tick in x_ticks:
        label = datetime.fromtimestamp(tick, UTC).strftime("%d %b %Y") if dated else f"{tick:g}"
        parts.append(_text(label, x(tick), top))
    parts.append(_text(chart["x_label"], (LEFT + RIGHT) / 2, top + LINE_HEIGHT))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top + 20}" '
        f'font-family="sans-serif" font-size="9.5">{"".join(parts)}</svg>'
    )


def _panel(
    panel: dict[str, Any], xs: list[Floats], *, x: Scale, x_ticks: Floats, top: int, height: int
) -> list[str]:
    drawn = [s[key] for s in panel["series"] for key in ("y", "low", "high") if key in s]
    low, high = panel["y_range"] or _span([*drawn, panel["limits"]], 0.06)
    y = Scale(low, high, top + height, top)
    y_ticks = y.ticks(6 if height > 100 else 4)
    grid = [f"M{x(tick):.1f} {top}v{height}" for tick in x_ticks]
    grid += [f"M{LEFT} {y(tick):.1f}H{RIGHT}" for tick in y_ticks]
    parts = [_stroke("".join(grid), "#e4e8ec", 0.6)]
    parts.append(_stroke(f"M{LEFT} {top}v{height}H{RIGHT}", "#7b8794", 0.8))
    for limit in panel["limits"]:
        parts.append(_stroke(f"M{LEFT} {y(limit):.1f}H{RIGHT}", "#4d5761", 0.8, dashes="2 2"))
    for series, series_x in zip(panel["series"], xs, strict=True):
        parts += _series(series, x(series_x), y)
    parts += [_text(f"{tick:g}", LEFT - 5, y(tick) + 3, anchor="end") for tick in y_ticks]
    label = _text(panel["y_label"], 0, 0)
    return [*parts, f'<g transform="translate(12 {top + height / 2}) rotate(-90)">{label}</g>']


def _series(series: dict[str, Any], x_px: Floats, y: Scale) -> list[str]:
    def px(key: str) -> Floats:
        return y(np.clip(np.array(series[key], dtype=float), y.low, y.high))

    parts = []
    if "low" in series:
        outline = np.array([np.r_[x_px, x_px[::-1]], np.r_[px("low"), px("high")[::-1]]])
        if band := _path(*outline[:, np.isfinite(outline).all(axis=0)]):
            parts.append(f'<path d="{band}Z" fill="{series["colour"]}" fill-opacity="0.18"/>')
    return parts + _marks(series, x_px, px("y"))


def _marks(series: dict[str, Any], x_px: Floats, y_px: Floats) -> list[str]:
    parts, style = [], series["style"]
    if style != "markers" and (line := _path(x_px, y_px)):
        parts.append(_stroke(line, series["colour"], 1.2, dashes="5 3" * (style == "dashed")))
    if "markers" in style:
        points = [(a, b) for a, b in zip(x_px, y_px, strict=True) if np.isfinite(a + b)]
        dots = "".join(f"M{a - 2.5:.1f} {b:.1f}l2.5 2.5 2.5 -2.5 -2.5 -2.5z" for a, b in points)
        parts.append(f'<path d="{dots}" fill="{series["colour"]}"/>')
    return parts


def _path(x_px: Floats, y_px: Floats) -> str:
    """Leaves out points that print could not show, and lifts the pen at gaps."""
    steps, last = [], None
    for a, b in zip(x_px.tolist(), y_px.tolist(), strict=True):
        if math.isnan(a + b):
            last = None
        elif last is None or abs(a - last[0]) >= 3 or abs(b - last[1]) >= 0.6:
            steps.append(f"{'L' if last else 'M'}{a:.1f} {b:.1f}")
            last = (a, b)
    return "".join(steps)


def _legend(series: list[dict[str, Any]]) -> tuple[list[str], int]:
    parts, left, baseline = [], float(LEFT), 10
    for one in series:
        width = 36 + CHARACTER_WIDTH * len(one["name"])
        if left > LEFT and left + width > RIGHT:
            left, baseline = LEFT, baseline + LINE_HEIGHT
        parts += _marks(one, np.array([left, left + 18]), np.full(2, baseline - 3.0))
        parts.append(_text(one["name"], left + 23, baseline, anchor="start"))
        left += width
    return parts, baseline + 8


def _x_values(values: list[Any], dated: bool) -> Floats:
    if dated:
        values = [datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() for day in values]
    return np.array(values, dtype=float)


def _span(groups: list[Any], margin: float, least: float = 0) -> tuple[float, float]:
    values = np.concatenate([np.empty(0), *(np.array(group, dtype=float) for group in groups)])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if values.size else (0.0, 1.0)
    pad = max(margin * (high - low), (least - (high - low)) / 2) or 1.0
    return low - pad, high + pad


def _stroke(path: str, colour: str, width: float, dashes: str = "") -> str:
    dashed = f' stroke-dasharray="{dashes}"' if dashes else ""
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"{dashed}/>'


def _text(text: str, x: float, y: float, anchor: str = "middle") -> str:
    printable = escape("".join(filter(str.isprintable, text)))
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="#36414c">{printable}</text>'
