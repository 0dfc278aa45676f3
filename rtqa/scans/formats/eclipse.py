"""Eclipse's dose along a line: calculated, positions in cm, one column per field.

The patient's name and ID at the top are never read.
"""

from functools import partial

import numpy as np

from rtqa.arrays import Floats, Mask
from rtqa.errors import InputError
from rtqa.scans.formats import names, shape
from rtqa.scans.formats.blocks import marker
from rtqa.scans.formats.curve import Curves, Setup, check_points, scan_from_points
from rtqa.scans.formats.dates import read_date
from rtqa.scans.formats.grid import Table, tables_in_text
from rtqa.scans.formats.header import Header
from rtqa.scans.formats.numbers import CUT_SHORT, numbers_in
from rtqa.scans.formats.table import Column, columns_of, points_of
from rtqa.scans.scan import Scan

NAME = "Eclipse text"
# The lines `Start: (x, y, z)` and `End: (x, y, z)`, in any language.
_END_POINT = r"""[^\W\d]+:[ \t;,"]*\(([-\d.,; \t"]+)\).*"""
SIGNATURE = marker(rf"""{_END_POINT}\n[\s;,"]*{_END_POINT}""")
_DOSE_GRID_MM = 3.0  # dose may begin this far below the surface, where the grid's first voxel is
_AT_END_MM = 0.5


def curves(text: str, name: str) -> Curves:
    ends = SIGNATURE.search(text)
    assert ends
    start_cm, end_cm = numbers_in(ends[1]), numbers_in(ends[2])
    if not len(start_cm) == len(end_cm) == 3:
        raise InputError("its Start and End should each be three coordinates. Export it again.")
    line_mm = 10 * np.array([start_cm, end_cm])
    exported_on = Header.of_lines(text[: ends.start()]).text("Date")
    for table in tables_in_text(text[ends.end() :]):
        position, *doses = columns_of(table, table.heading[-1] if table.heading else [])
        for dose in doses:
            yield partial(_read, table, position, dose, line_mm, exported_on, name)


def _read(
    table: Table, along: Column, doses: Column, line_mm: Floats, exported_on: str, name: str
) -> Scan:
    setup = Setup(source="calculated")
    read_date(setup, exported_on)
    position_cm, dose = points_of(table, along, doses, setup)
    position_mm = 10 * position_cm
    travel_mm = line_mm[1] - line_mm[0]
    if np.ptp(position_mm) < np.linalg.norm(travel_mm) - np.diff(position_mm).max() - _AT_END_MM:
        raise InputError(CUT_SHORT)
    from_start = abs(position_mm[0]) < 0.01

    # Eclipse writes zero outside the body and the calculation volume.
    first, last = np.flatnonzero(dose > 0)[[0, -1]]
    position_mm, dose = position_mm[first : last + 1], dose[first : last + 1]
    check_points(position_mm, dose)

    moves = np.abs(travel_mm) > 0.02 * np.abs(travel_mm).max()
    if from_start and moves.sum() == 1 and shape.is_depth_dose(position_mm, dose):
        setup.axis = "depth"
        _require_start_at_surface(position_mm)
        setup.notes.append("Depths count from the start of the line, taken to be the surface.")
    else:
        if from_start:
            direction = travel_mm / np.linalg.norm(travel_mm)
            position_mm = (line_mm[0] @ direction + position_mm) * np.sign(direction[moves][0])
        _read_profile_axis(setup, moves, position_mm, dose)
    names.complete(setup, *_ascending(position_mm, dose), titles=[doses.title], file=name)
    return scan_from_points(position_mm, dose, setup)


def _ascending(position_mm: Floats, dose: Floats) -> tuple[Floats, Floats]:
    order = np.argsort(position_mm)
    return position_mm[order], dose[order]


def _require_start_at_surface(position_mm: Floats) -> None:
    if position_mm[0] > _DOSE_GRID_MM:
        raise InputError(
            f"its dose begins {position_mm[0]:.0f} mm along the line, so the surface is in doubt. "
            "Export a line that starts on the surface."
        )


def _read_profile_axis(setup: Setup, moves: Mask, position_mm: Floats, dose: Floats) -> None:
    """X is crossline in every Eclipse set-up; whether Y or Z points down depends on the clinic."""
    centred_mm, dose = _ascending(position_mm - position_mm.mean(), dose)
    has_edges = shape.is_profile(centred_mm, dose) and dose[dose.size // 2] > 0.75 * dose.max()
    if moves.tolist() == [True, False, False]:
        setup.axis = "crossline"
    elif has_edges and not moves[1:].all():
        setup.axis = "diagonal" if moves[0] else "inline"
    else:
        raise InputError(
            "its line is neither a whole profile nor a photon depth dose from the surface down. "
            "Export one of those."
        )
    setup.notes.append("Positions are the plan's coordinates, taken to be zero on the beam axis.")
