"""PTW's mcc: mm, with the direction of each axis stated in the header."""

import re

from rtqa.errors import InputError
from rtqa.scans.formats import vocabulary
from rtqa.scans.formats.blocks import curves_between, marker, require_ending
from rtqa.scans.formats.curve import Curves, Setup, pair, scan_from_points
from rtqa.scans.formats.dates import read_date
from rtqa.scans.formats.header import Header
from rtqa.scans.formats.numbers import number_rows
from rtqa.scans.scan import Scan

NAME = "PTW mcc"
SIGNATURE = marker(r"BEGIN_SCAN")
_START = re.compile(r"BEGIN_SCAN\b|begin_scan\b")
_END = re.compile(r"END_DATA|end_data")
_DATA = re.compile(r"BEGIN_DATA|begin_data")
_ENDING = re.compile(r"END_SCAN_DATA|end_scan_data")
_KEYWORD = re.compile(r"\n[ \t]*(\w+) *=(.*)")


def curves(text: str, name: str) -> Curves:
    yield from curves_between(text, _START, _END, _read)
    require_ending(text, _ENDING)


def _read(block: str) -> Scan:
    keywords, *data = _DATA.split(block, maxsplit=1)
    header = Header(_KEYWORD.findall(keywords))
    setup = _setup(header)
    # The third column, where there is one, is the reference chamber or a detector's number.
    position_mm, dose = number_rows(data, 2).T
    return scan_from_points(position_mm * _place(setup, header), dose, setup)


def _setup(header: Header) -> Setup:
    vocabulary.require_water(header.text("MEAS_MEDIUM"))
    kind = header.text("SCAN_CURVETYPE")
    setup = Setup(
        axis=vocabulary.axis_named(kind),
        energy_mv=header.number("ENERGY"),
        field_mm=pair(header.number("FIELD_CROSSPLANE"), header.number("FIELD_INPLANE")),
        ssd_mm=header.number("SSD"),
        depth_mm=header.number("SCAN_DEPTH"),
        wedge=vocabulary.wedge_named(header.text("WEDGE"), header.number("WEDGE_ANGLE")),
        cavity_radius_mm=header.number("DETECTOR_RADIUS"),
        machine=vocabulary.stated(header.text("LINAC")),
    )
    if kind and not setup.axis:
        raise InputError(f"its type, {kind}, is not a depth dose or a profile. Upload those.")
    vocabulary.read_radiation(setup, header.text("MODALITY"))
    vocabulary.read_filter(setup, header.text("FILTER"))
    vocabulary.read_detector(
        setup, header.text("DETECTOR_NAME", "DETECTOR"), header.text("SCAN_DEVICE")
    )
    vocabulary.read_processing(setup, header.text("CORRECTIONS"))
    read_date(setup, header.text("MEAS_DATE"))
    return setup


def _place(setup: Setup, header: Header) -> float:
    """Put field and scan line on the common axes; return the sign that does so for positions."""
    across = -1.0 if header.text("CROSSPLANE_AXIS_DIR").upper() == "RIGHT_LEFT" else 1.0
    along = -1.0 if header.text("INPLANE_AXIS_DIR").upper() == "GUN_TARGET" else 1.0

    def offset_mm(keyword: str) -> tuple[float, float]:
        return (
            across * (header.number(f"{keyword}_CROSSPLANE") or 0.0) + 0.0,
            along * (header.number(f"{keyword}_INPLANE") or 0.0) + 0.0,
        )

    setup.field_centre_mm = offset_mm("COLL_OFFSET")
    crossline_mm, inline_mm = offset_mm("SCAN_OFFAXIS")
    if setup.axis == "depth":
        setup.off_axis_mm = (crossline_mm, inline_mm)
        return -1.0 if header.text("DEPTH_AXIS_DIR").upper() == "DOWN_UP" else 1.0
    if header.text("SCAN_DIAGONAL").upper() not in ("", "NOT_DIAGONAL"):
        setup.axis = "diagonal"
        return 1.0
    if setup.axis == "inline":
        setup.off_axis_mm = (crossline_mm, 0.0)
        return along
    setup.off_axis_mm = (0.0, inline_mm)
    return across
