"""Plain tables, from CSV or a sheet: a column of positions, then one or more of doses."""

import re
from functools import partial
from typing import NamedTuple, NoReturn

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.formats import names, shape
from rtqa.scans.formats.curve import Curves, Setup, in_order, scan_from_points
from rtqa.scans.formats.grid import Row, Table
from rtqa.scans.formats.header import Header, mm_per_unit
from rtqa.scans.formats.labels import exported_source, setup_from_labels
from rtqa.scans.formats.numbers import NUMBER, starts_with_number
from rtqa.scans.scan import Scan

NAME = "Plain CSV"
_POSITION = re.compile(
    r"\W*(?:pos|dist|depth(?!.?dose)|prof(?:ond|und)|tiefe|off.?axis|oad|offset|coord"
    r"|(?:[xyzr]|(?:cross|in).?(?:line|plane))(?![a-z\d])|[cm]m\W*$)",
    re.IGNORECASE,
)
_NOT_DOSE = re.compile(
    r"band (?:low|high)|error|uncert|std|sigma|diff|deviation|gamma|time|index|comment|remark",
    re.IGNORECASE,
)
_UNITS_ROW = re.compile(r"(?:[\W_]|[cm]m|c?gy|a\.?u|nc)*", re.IGNORECASE)


class Column(NamedTuple):
    number: int  # from zero
    title: str
    values: Floats


def curves_in_tables(tables: list[Table], name: str, sheet: str = "") -> Curves:
    for table in tables:
        heading, titles = split_heading(table.heading)
        pairs = _pair_columns(columns_of(table, titles))
        for column, cell in table.unreadable.items():
            if starts_with_number(cell) and np.isnan(table.columns[column]).all():
                yield partial(_decline_column, table, column)
        for positions, dose in pairs:
            place = f"column {dose.title or dose.number + 1}" if len(pairs) > 1 else ""
            yield partial(_read, table, heading, positions, dose, place, sheet, name)


def split_heading(rows: list[Row]) -> tuple[list[Row], Row]:
    """The rows above the column titles, and the titles, with any row of units joined to them."""
    if len(rows) > 1 and _UNITS_ROW.fullmatch("".join(rows[-1])):
        rows = [*rows[:-2], [" ".join(both) for both in zip(rows[-2], rows[-1], strict=False)]]
    last = rows[-1] if rows else []
    if len(last) < 2 or not any(last[1:]) or re.search(r"[:=]$", last[0]):
        return rows, []
    if any(last[2:]) or not re.match(r"\W*[^\W\d]", last[0]) or not last[1][:1].isdigit():
        return rows[:-1], last
    # `Depth (cm), 10` is a labelled value, but `Depth (cm), 10x10` titles two columns.
    is_length = re.fullmatch(rf"{NUMBER} ?(?:[cm]m)?", last[1])
    return (rows[:-1], last) if _POSITION.match(last[0]) and not is_length else (rows, [])


def columns_of(table: Table, titles: Row) -> list[Column]:
    if len(titles) == len(table.columns) - 1 and re.search(r"\d", "".join(titles[:1])):
        titles = ["", *titles]  # with spaces between cells, an empty first title leaves no trace
    titles = titles + [""] * len(table.columns)
    return [
        Column(number, titles[number], values)
        for number, values in enumerate(table.columns)
        if not np.isnan(values).all() and not _NOT_DOSE.search(titles[number])
    ]


def _pair_columns(columns: list[Column]) -> list[tuple[list[Column], Column]]:
    """Each dose column with the run of position columns nearest on its left."""
    if len(columns) > 1 and _holds_positions(columns[-1]) and not _may_be_positions(columns[0]):
        columns = [columns[-1], *columns[:-1]]
    if len(columns) == 2:
        return [([columns[0]], columns[1])]
    pairs: list[tuple[list[Column], Column]] = []
    positions = columns[:1]
    for column in columns[1:]:
        if _holds_positions(column):
            follows_dose = bool(pairs) and pairs[-1][0] is positions
            positions = [column] if follows_dose else [*positions, column]
        elif _travel(column) > 0:
            pairs.append((positions, column))
    return pairs


def _may_be_positions(column: Column) -> bool:
    return _runs_one_way(column) or _POSITION.match(column.title) is not None


def _holds_positions(column: Column) -> bool:
    if _POSITION.match(column.title) and not re.search(r"\d", column.title):
        return _runs_one_way(column) or bool(mm_per_unit(column.title)) or not _travel(column)
    # A dose may fall all the way, but does not rise all the way or reach below zero.
    lowest = np.nanmin(column.values)
    return _runs_one_way(column) and bool(lowest <= 0 or column.values[0] == lowest)


def _runs_one_way(column: Column) -> bool:
    steps = np.diff(column.values[~np.isnan(column.values)])
    return bool((steps > 0).all() or (steps < 0).all())


def _travel(column: Column) -> float:
    return float(np.nanmax(column.values) - np.nanmin(column.values))


def _moving(positions: list[Column]) -> Column:
    """The one of these columns that is the scan: not a fixed coordinate, nor a row number."""
    if len(positions) > 1:
        farthest = max(map(_travel, positions))
        positions = [column for column in positions if _travel(column) > 0.01 * farthest]
    if len(positions) > 1 and (np.diff(positions[0].values) == 1).all():
        positions = positions[1:]
    if len(positions) != 1:
        raise InputError("it is unclear which column holds the positions. Keep only that one.")
    return positions[0]


def _decline_column(table: Table, column: int) -> NoReturn:
    raise InputError(
        f"'{table.unreadable[column][:40]}' in column {column + 1} is not a number. "
        "Correct it, or save the numbers without thousands separators or units."
    )


def points_of(table: Table, position: Column, dose: Column, setup: Setup) -> tuple[Floats, Floats]:
    """The rows that have both a position and a dose, in order."""
    for column in table.unreadable.keys() & {position.number, dose.number}:
        _decline_column(table, column)
    filled = np.flatnonzero(~(np.isnan(position.values) | np.isnan(dose.values)))
    if filled.size and (gaps := filled[-1] - filled[0] + 1 - filled.size):
        setup.notes.append(f"Rows without a value were left out ({gaps}).")
    setup.notes += table.notes
    positions, doses = in_order(position.values[filled], dose.values[filled], setup)
    low, high = np.sort([doses[:-1], doses[1:]], axis=0)
    if ((low >= 1) & (low < 2) & (high > 500) & (high < 1000)).any():  # 998 beside 1,005
        raise InputError("its doses seem to have thousands separators. Save them without.")
    return positions, doses


def _read(
    table: Table,
    heading: list[Row],
    positions: list[Column],
    doses: Column,
    place: str,
    sheet: str,
    name: str,
) -> Scan:
    header = Header(map(_labelled, heading))
    setup = setup_from_labels(header) if heading else Setup()
    along = _moving(positions)
    position, dose = points_of(table, along, doses, setup)
    position_mm = position * _mm_per_unit(along.title, header, position, dose, setup)
    if exported_source(header):
        return scan_from_points(position_mm, dose, setup)
    lines = " | ".join(" ".join(row) for row in heading if not re.match(r"(?i)\W*wedge", row[0]))
    _read_source(setup, doses.title, f"{lines} {sheet} {name.rpartition('/')[2]}")
    _read_start_point(setup, header)
    if place:
        setup.notes.append(f"Read from {place}.")
    titles = [doses.title, along.title, lines, sheet]
    names.complete(setup, position_mm, dose, titles=titles, file=name)
    is_depth = re.match(r"(?i)\W*(depth|tiefe|prof[ou]nd)", along.title)
    if not setup.axis and is_depth and not shape.is_profile(position_mm, dose):
        setup.axis = "depth"
    return scan_from_points(position_mm, dose, setup)


def _labelled(row: Row) -> tuple[str, str]:
    first, *rest = [cell for cell in row if cell.strip("# ")] or [""]
    label, *value = re.split(r"[:=]", first, maxsplit=1)
    return label, "\t".join(value + rest)


def _mm_per_unit(title: str, header: Header, position: Floats, dose: Floats, setup: Setup) -> float:
    title = re.sub(r"(?i)\d ?[cm]m", "", title)  # the unit in `at 10 cm` is not the column's
    stated = mm_per_unit(title) or mm_per_unit(header.with_label("Start point", "Units", "Unit"))
    span = position[-1] - position[0]
    if stated == 10 and span > 2 * shape.LONGEST_SCAN_CM:
        raise InputError(f"its title says cm, but no scan is {span:g} cm long. Correct the unit.")
    scale = stated or shape.mm_per_position_unit(position, dose)
    if not stated and span <= shape.LONGEST_SCAN_CM:
        unit = "mm" if scale == 1 else "cm"
        setup.notes.append(f"The file gives no unit; the curve's shape fits positions in {unit}.")
    return scale


def _read_source(setup: Setup, title: str, elsewhere: str) -> None:
    """Err towards 'not measured': a curve that was computed must never pass for a scan."""
    for text in (title.lower(), elsewhere.lower()):
        if word := re.search(r"predict|calculated|(?<![a-z])(?:calc|tps)(?![a-z])", text):
            setup.source = "predicted" if "predict" in text else "calculated"
            setup.notes.append(f"Taken as {setup.source}: its title or name says '{word[0]}'.")
        if word or "meas" in text:
            return


def _read_start_point(setup: Setup, header: Header) -> None:
    match header.lengths_mm("Start point"):
        case [crossline_mm, inline_mm, depth_mm] if setup.axis in ("depth", "crossline", "inline"):
            setup.depth_mm = depth_mm
            setup.off_axis_mm = (
                0.0 if setup.axis == "crossline" else crossline_mm,
                0.0 if setup.axis == "inline" else inline_mm,
            )
