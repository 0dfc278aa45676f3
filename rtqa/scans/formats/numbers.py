"""Numbers as scanning software and spreadsheets write them."""

import re
from collections import Counter

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError

NUMBER = r"[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(NUMBER)
_ROW_START = re.compile(r"""[\s;,|"']*[-+]?\.?\d""")
CUT_SHORT = "the file ends in the middle of this curve. Export or copy the file again."


def numbers_in(text: str) -> list[float]:
    return [float(found.replace(",", ".")) for found in _NUMBER.findall(text)]


def starts_with_number(line: str) -> bool:
    return _ROW_START.match(line) is not None


def separator_of(rows: list[str]) -> str:
    """What lies between the numbers in these rows; a space stands for any white space."""
    step = max(1, len(rows) // 9)
    votes = Counter(_separator_of_row(row.strip()) for row in rows[::step])
    return votes.most_common(1)[0][0] if votes else ","


def _separator_of_row(row: str) -> str:
    for separator in ";\t|":
        if separator in row:
            return separator
    # In "1,5 98,2" the commas are decimal; in "1.5, 98.2" they are not.
    return " " if re.search(r'\d"? +"?[-+]?\.?\d', row) else ","


def last_row_looks_cut(rows: list[list[str]]) -> bool:
    """Whether a last row with no line end stops before the digits that those above it have."""

    def extent(row: list[str]) -> tuple[int, int]:
        fraction = re.search(r"[.,].*|$", row[-1].strip() if row else "")
        return len(row), len(fraction[0] if fraction else "")

    if len(rows) < 6 or not rows[-1] or not starts_with_number(rows[-1][0]):
        return False
    return extent(rows[-1]) < min(map(extent, rows[-6:-1]))


def number_rows(rows: list[str], columns: int) -> Floats:
    """The first `columns` columns of rows that must all be complete."""
    text = "\n".join(rows)
    if "," in text:
        if separator_of(rows) == ",":
            text = re.sub(r'"([^",]*),([^",]*)"', r"\1.\2", text).replace(",", " ")
        else:
            text = f"{text}\n".replace(",\n", "\n").replace(",", ".")
    for mark in ';|"':
        text = text.replace(mark, " ")
    if not text.strip():
        raise InputError("it has no points. Export the scan again with its data.")
    lines = text.split("\n")
    try:
        return np.loadtxt(lines, usecols=range(columns), ndmin=2, comments=None)
    except ValueError:
        row = next((line for line in lines if not _is_complete(line.split(), columns)), "")
        raise InputError(
            f"the row '{' '.join(row.split())[:60]}' should hold {columns} numbers. "
            "The file is damaged or cut short: export it again."
        ) from None


def _is_complete(cells: list[str], columns: int) -> bool:
    found = [cell for cell in cells[:columns] if _NUMBER.fullmatch(cell)]
    return not cells or len(found) == columns
