"""Finding the tables in rows of cells, whether from a text file or a sheet."""

import csv
import math
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.formats.limits import MAX_TABLE_CELLS
from rtqa.scans.formats.numbers import last_row_looks_cut, separator_of, starts_with_number

Row = list[str]
_GAP = re.compile(r"|-+|n/?a|null|none|#[a-z/0]+[!?]?", re.IGNORECASE)
_SPACED_CELL = re.compile(r"\S+(?: [(\[][^)\]]*[)\]])?")
_LONGEST_HEADING = 10_000  # rows; beyond that the file is prose
_FEWEST_ROWS = 3  # fewer are numbers in a heading, not a table


@dataclass
class Table:
    """A run of rows of numbers, and the rows of text above it."""

    heading: list[Row] = field(default_factory=list)
    rows: list[list[float]] = field(default_factory=list)
    unreadable: dict[int, str] = field(default_factory=dict)  # a cell, by its column
    notes: list[str] = field(default_factory=list)

    @cached_property
    def columns(self) -> Floats:
        """Column by row, with NaN for an empty cell."""
        require_size(len(self.rows) * max(map(len, self.rows)))
        return np.array(list(zip_longest(*self.rows, fillvalue=math.nan)))


def require_size(cells: int) -> None:
    if cells > MAX_TABLE_CELLS:
        raise InputError(f"its table has over {MAX_TABLE_CELLS:,} cells. Split it into parts.")


def tables_in_text(text: str) -> list[Table]:
    require_size(sum(map(text.count, "\n\t;")))
    lines = text.split("\n")
    numeric = [line for line in lines[:: 1 + len(lines) // 40] if starts_with_number(line)]
    separator = separator_of(numeric)
    require_size(text.count(separator) if separator == "," else 0)
    if separator == " ":
        rows = [_SPACED_CELL.findall(line) for line in lines]
    else:
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            return []
    cut = last_row_looks_cut(rows)
    tables = tables_in_rows(rows[:-1] if cut else rows)
    if cut and tables:
        tables[-1].notes.append("The last row looks cut short and was left out: check the file.")
    if separator == "," and not re.search(r'[."]', "".join(numeric)):
        for table in tables:
            _require_whole_numbers(table)
    return tables


def _require_whole_numbers(table: Table) -> None:
    """`1,5,98,2` may be four whole numbers or two with decimal commas; only titles can tell."""
    titles = len(table.heading[-1]) if table.heading else 2
    if max(map(len, table.rows)) > titles:
        raise InputError(
            "commas seem to mark both its columns and its decimals. "
            "Save it with semicolons between the columns."
        )


def tables_in_rows(rows: list[Row]) -> list[Table]:
    tables = [table := Table()]
    for row in rows:
        try:
            numbers = list(map(float, row))
        except ValueError:
            filled = [cell for cell in map(str.strip, row) if cell]
            if not filled:
                continue
            if not _is_point(filled, after_points=bool(table.rows)):
                if len(table.rows) >= _FEWEST_ROWS:
                    tables.append(table := Table())
                if len(table.heading) > _LONGEST_HEADING:
                    break
                table.rows.clear()
                table.unreadable.clear()
                table.heading.append([cell.strip() for cell in row])
                continue
            numbers = [_cell(cell, column, table) for column, cell in enumerate(row)]
        if len(numbers) > 1 or (numbers and table.rows):
            table.rows.append(numbers)
    return _joined([table for table in tables if len(table.rows) >= _FEWEST_ROWS])


def _is_point(cells: Row, after_points: bool) -> bool:
    """Whether a row that is not all plain numbers is still meant as a point."""
    first, *rest = cells
    if _number(first) is None:
        mistyped = _GAP.fullmatch(first) or re.search(r"^[^:=]*\d[.,]\d[^:=]*$", first)
        return bool(mistyped and rest) and None not in map(_number, rest)
    # A title such as `6 MV depth doses` starts with a number too, where spaces separate the cells.
    return after_points or not rest or bool(_GAP.fullmatch(rest[0]) or re.search(r"\d", rest[0]))


def _number(cell: str) -> float | None:
    try:
        return float(unicodedata.normalize("NFKC", cell).replace(",", ".").rstrip("% "))
    except ValueError:
        return None


def _cell(cell: str, column: int, table: Table) -> float:
    number = _number(cell)
    if number is None and not _GAP.fullmatch(cell.strip()):
        table.unreadable.setdefault(column, cell.strip())
    return math.nan if number is None else number


def _joined(tables: list[Table]) -> list[Table]:
    """Mend a curve that a remark or a repeated heading has split in two."""
    whole = tables[:1]
    for table in tables[1:]:
        (before, last), first = (row[0] for row in whole[-1].rows[-2:]), table.rows[0][0]
        if last != before and 0 < (first - last) / (last - before) < 5:
            whole[-1].rows += table.rows
            whole[-1].unreadable |= table.unreadable
            whole[-1].notes.append("Rows of text among the points were passed over.")
        else:
            whole.append(table)
    return whole
