"""Plain tables, from CSV or a spreadsheet: a column of positions and columns of doses."""

import csv
from dataclasses import replace
from functools import partial

import numpy as np

from rtqa.arrays import Floats
from rtqa.scans.formats import filenames, shape
from rtqa.scans.formats.curve import Curves, scan_from_points
from rtqa.scans.formats.header import Header
from rtqa.scans.formats.labels import setup_from_labels
from rtqa.scans.formats.numbers import separator_of, starts_with_number
from rtqa.scans.scan import Scan

NAME = "Plain CSV"
Row = list[str]


def curves(text: str, name: str) -> Curves:
    yield from curves_in_rows(rows_of(text), name)


def rows_of(text: str) -> list[Row]:
    lines = text.split("\n")
    separator = separator_of([line for line in lines[-60:] if starts_with_number(line)])
    if separator == " ":
        return [line.split() for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def curves_in_rows(rows: list[Row], name: str, sheet: str = "") -> Curves:
    numbers = [[float(c) for c in row[:2]] for row in rows if row]
    yield partial(_read, np.array(numbers), name)


def _read(numbers: Floats, name: str) -> Scan:
    setup = setup_from_labels(Header([]))
    scan = scan_from_points(numbers[:, 0], numbers[:, 1], setup)
    scale = shape.mm_per_position_unit(scan.position_mm, scan.dose)
    scan = replace(scan, position_mm=scan.position_mm * scale)
    return filenames.completed(scan, filenames.stem_of(name), is_filename=True)
