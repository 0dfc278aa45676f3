"""A report as a file."""

import base64
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from django.core.files.storage import default_storage
from django.http import FileResponse
from django.template.loader import render_to_string

from apps.accounts.models import User
from apps.audit.services import record
from apps.common.downloads import download
from apps.common.files import read_stored, store_once
from apps.reports import svg
from apps.reports.models import Report
from rtqa.errors import InputError
from rtqa.spreadsheets import csv_bytes

# In a process of its own, so that the site neither keeps its memory nor waits for its CPU.
WEASYPRINT = [sys.executable, "-P", "-m", "weasyprint", "--encoding=utf-8"]
WEASYPRINT += ["--allowed-protocols=data", "-", "-"]
NO_PANGO = (
    "PDF export needs the Pango library, which this server lacks. Install it (Debian and Ubuntu: "
    "apt install libpango-1.0-0 libpangoft2-1.0-0; macOS: brew install pango), or export CSV."
)


def report_download(*, user: User, report: Report, extension: str) -> FileResponse:
    content = FORMATS[extension](report)
    record(user=user, action="report.exported", subject=report, format=extension)
    return download(content, filename=f"report-{report.pk}-{report.title[:80]}.{extension}")


def report_pdf(report: Report) -> bytes:
    """Made on the first request and kept, so that every copy is the same."""
    if default_storage.exists(report.pdf_file):
        kept = read_stored(report.pdf_file)
        if kept.rstrip().endswith(b"%%EOF"):
            return kept
    charts = iter(report.charts(report.chart_numbers))
    sections = [
        {**section, "charts": [_picture(next(charts)) for _ in section["charts"]]}
        for section in report.document["sections"]
    ]
    made = pdf_of("reports/pdf.html", {"report": report, "sections": sections})
    store_once(report.pdf_file, made)
    return made


def pdf_of(template: str, context: dict[str, Any]) -> bytes:
    page = render_to_string(template, context)
    made = subprocess.run(WEASYPRINT, input=page.encode(), capture_output=True, timeout=600)
    if made.returncode:
        complaint = made.stderr.decode(errors="replace")
        if "cannot load library" in complaint:
            raise InputError(NO_PANGO)
        raise RuntimeError(f"WeasyPrint failed on {template}: {complaint}")
    return made.stdout


def _picture(chart: dict[str, Any]) -> dict[str, str]:
    return {"title": chart["title"], "svg": base64.b64encode(svg.draw(chart).encode()).decode()}


def report_csv(report: Report) -> bytes:
    return csv_bytes(_csv_rows(report))


def _csv_rows(report: Report) -> Iterator[list[Any]]:
    document = report.document
    yield ["Report", report.title]
    yield ["Number", report.pk]
    yield ["Verdict", report.verdict]
    yield ["Summary", report.summary]
    yield ["Created", report.created_at.isoformat(timespec="seconds")]
    yield ["Created by", str(report.created_by)]
    yield from (["Notice", notice] for notice in document["notices"])
    yield from map(list, document["facts"].items())
    yield from _table_rows(document["overview"])
    for section in document["sections"]:
        yield []
        yield ["Section", section["title"], section["verdict"], section["summary"]]
        yield from (["Note", paragraph] for paragraph in section["text"])
        for table in section["tables"]:
            yield from _table_rows(table)


def _table_rows(table: dict[str, Any]) -> Iterator[list[Any]]:
    if table["rows"]:
        yield ["Table", table["title"]] if table["title"] else []
        yield [column["heading"] for column in table["columns"]]
        for row in table["rows"]:
            yield [cell["verdict"] if isinstance(cell, dict) else cell for cell in row]


FORMATS = {"pdf": report_pdf, "csv": report_csv}
