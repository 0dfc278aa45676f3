"""Dates of measurement, in whatever order the scanning computer wrote them."""

import re
from contextlib import suppress
from datetime import date
from typing import Literal

from rtqa.scans.formats.curve import Setup

DateOrder = Literal["day first", "month first"]
# How each month begins in English, Spanish, Portuguese, French, Italian, German and Dutch.
_MONTHS = [
    "jan|ene|gen",
    "f[eé][bv]",
    "m[aä]r|mrz|maa|mrt",
    "a[pbv]r",
    "ma[yig]|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ago|ao[uû]",
    "se[pt]",
    "o[cktu]t",
    "nov",
    "d[eié][cz]",
]
_DAY_OR_YEAR_FIRST = re.compile(r"(\d{1,4})(?: de |[-/. ]+)(\d{1,2}|[^\W\d]+)(?: de |[-/. ]+)(\d+)")
_MONTH_NAME_FIRST = re.compile(r"([a-z]{3,}) (\d{1,2}),? (\d{4})")


def read_date(setup: Setup, text: str, order: DateOrder | None = None) -> None:
    """Set the date if it can be read one way only, or if the format fixes the order."""
    if not text:
        return
    readings = _readings(text.lower())
    if len(set(readings)) == 1 or (readings and order):
        setup.measured_on = readings[-1 if order == "month first" else 0]
    elif readings:
        setup.notes.append(
            f"The date '{text}' could be day first or month first, so it was left out."
        )
    else:
        setup.notes.append(f"The date '{text}' could not be read, so it was left out.")


def _readings(text: str) -> list[date]:
    """Each date the text can mean, day first before month first."""
    match = _DAY_OR_YEAR_FIRST.search(_MONTH_NAME_FIRST.sub(r"\2 \1 \3", text))
    if not match:
        return []
    first, last = int(match[1]), int(match[3])
    named = (month for month, start in enumerate(_MONTHS, 1) if re.match(start, match[2]))
    middle = int(match[2]) if match[2].isdigit() else next(named, 0)
    if len(match[1]) == 4:
        orders = [(first, middle, last)]
    elif len(match[3]) == 4:
        orders = [(last, middle, first)] + [(last, first, middle)] * match[2].isdigit()
    else:
        return []
    readings = []
    for year, month, day in orders:
        with suppress(ValueError):
            readings.append(date(year, month, day))
    return readings
