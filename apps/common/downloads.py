"""Files for the user to save."""

import csv
import io
import re
from collections.abc import Iterable

from django.http import FileResponse


def download(content: bytes, *, filename: str, content_type: str | None = None) -> FileResponse:
    """An attachment. `filename` may hold users' text."""
    return FileResponse(
        io.BytesIO(content),
        as_attachment=True,
        filename=re.sub(r"[^\w.-]+", "-", filename).strip("-."),
        content_type=content_type,
    )


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """CSV that Excel opens as UTF-8, in which no text is taken for a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    if isinstance(cell, str) and re.match(r"[\t\r\n]|\s*[=+\-@]", cell):
        return f"'{cell}"
    return cell
