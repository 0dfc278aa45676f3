"""Verdicts, tables and charts on any page: `{% load reports %}`.

These build their HTML directly, because a report draws them hundreds of times.
"""

import json
from collections.abc import Sequence
from html import escape
from typing import Any

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.reports.charts import Chart
from apps.reports.document import Table
from apps.reports.verdicts import WORDS
from rtqa.analysis.verdicts import Verdict

register = template.Library()


@register.simple_tag
def verdict_badge(verdict: str | None) -> str:
    if not verdict:
        return ""
    return format_html('<span class="tag tag-{}">{}</span>', verdict, WORDS[Verdict(verdict)])


@register.simple_tag
def chart(described: Chart | None = None, *, url: str = "", tall: bool = False) -> str:
    """A chart, drawn when it scrolls into view. `url` answers with `Chart.to_json()`."""
    if described is None:
        source = format_html('data-chart-url="{}"', url)
    else:
        source = format_html('data-chart="{}"', json.dumps(described.to_json()))
        tall = described.lower is not None
    return format_html('<figure class="chart{}" {}></figure>', " chart-tall" * tall, source)


@register.simple_tag
def data_table(table: Table | dict[str, Any], links: Sequence[str] = ()) -> str:
    """A table. `links` are addresses for the first cell of each row."""
    described = table.to_json() if isinstance(table, Table) else table
    columns, rows = described["columns"], described["rows"]
    if not rows:
        return ""
    aligns = [
        "number" if any(type(row[place]) in (int, float) for row in rows) else "words"
        for place in range(len(columns))
    ]
    shown = [
        [_cell(cell, column["decimals"]) for cell, column in zip(row, columns, strict=True)]
        for row in rows
    ]
    for row, link in zip(shown, links, strict=False):
        row[0] = format_html('<a href="{}">{}</a>', link, row[0])
    headings = zip(aligns, (column["heading"] for column in columns), strict=True)
    body = "".join(f"<tr>{''.join(map(_cell_html, aligns, row))}</tr>" for row in shown)
    return format_html(
        '<div class="table-responsive"><table class="table table-sm data">{}'
        "<thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>",
        format_html("<caption>{}</caption>", described["title"]) if described["title"] else "",
        format_html_join("", '<th scope="col" class="{}">{}</th>', headings),
        SafeString(body),
    )


@register.simple_tag
def overview_table(document: dict[str, Any]) -> str:
    sections = enumerate(document["sections"], start=1)
    links = [f"#section-{number}" for number, section in sections if section["verdict"]]
    return data_table(document["overview"], links)


def _cell_html(align: str, shown: str) -> str:
    """Django's own escaping takes half the time of a large report's page."""
    return f'<td class="{align}">{shown if isinstance(shown, SafeString) else escape(shown)}</td>'


def _cell(cell: Any, decimals: int | None) -> str:
    if cell is None:
        return "–"
    if isinstance(cell, dict) and "verdict" in cell:
        return verdict_badge(cell["verdict"])
    if isinstance(cell, bool):
        return "Yes" if cell else "No"
    if isinstance(cell, int | float) and decimals is not None:
        return f"{cell:z.{decimals}f}"
    if isinstance(cell, float):
        return f"{cell:.0f}" if abs(cell) >= 1000 else f"{cell:z.4g}"
    if isinstance(cell, list):
        return ", ".join(map(str, cell))
    return str(cell)
