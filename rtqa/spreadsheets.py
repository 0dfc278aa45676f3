"""Tables for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """CSV that Excel opens as UTF-8, in which no text is taken for a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    if isinstance(cell, str) and re.match(r"[\t\r\n]|\s*[=+\-@]", cell):
        return f"'{cell}"
    return cell
