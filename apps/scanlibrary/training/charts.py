"""The evaluation's charts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from apps.reports.charts import Chart, Panel, Series
from apps.scanlibrary.training.comparison import ERROR_OF
from apps.scanlibrary.training.outcome import KIND_WORDS
from rtqa.scans.evaluation.scores import HEADINGS
from rtqa.scans.evaluation.trials import AVERAGE, DEFAULT, RIDGE
from rtqa.scans.metadata import parse_field_mm

Rows = Sequence[dict[str, Any]]
_METHODS = (DEFAULT, RIDGE, AVERAGE)  # each keeps its colour from chart to chart
_Y_LABELS = {"pdd": "Mean |%RE|", "profile": "Mean |%RE| in the central 80%"}


def by_field_charts(rows: Rows) -> Iterator[Chart]:
    """Of the square fields; the table has the rest."""
    points = defaultdict(list)
    for row in rows:
        crossline_mm, inline_mm = parse_field_mm(row["Field (mm)"])
        if crossline_mm == inline_mm:
            points[row["Scan"], row["Method"]].append((crossline_mm, row))
    for kind, scan in KIND_WORDS.items():
        series = [
            Series(
                name=method,
                x=[side_mm for side_mm, _ in own],
                y=[row[HEADINGS[ERROR_OF[kind]]] for _, row in own],
                style="line+markers",
                colour=colour,
            )
            for colour, method in enumerate(_METHODS)
            if (own := points[scan, method])
        ]
        if series:
            yield _chart(kind, "Side of the field (mm)", series)


def learning_charts(rows: Rows) -> Iterator[Chart]:
    for kind in KIND_WORDS:
        series = [
            Series(
                name=method,
                x=[row["machines"] for row in own],
                y=[row["mean_re_pct"] for row in own],
                style="line+markers",
                colour=colour,
            )
            for colour, method in enumerate(_METHODS)
            if len(own := [r for r in rows if (r["kind"], r["method"]) == (kind, method)]) > 1
        ]
        if series:
            yield _chart(kind, "Library machines trained on", series)


def _chart(kind: str, x_label: str, series: Sequence[Series]) -> Chart:
    panel = Panel(y_label=_Y_LABELS[kind], series=series)
    return Chart(title=f"{KIND_WORDS[kind]}s", x_label=x_label, main=panel)
