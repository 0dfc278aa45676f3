"""PTW's mcc: mm, with the direction of each axis stated in the header."""

import re

from rtqa.errors import InputError
from rtqa.scans.formats import vocabulary
from rtqa.scans.formats.blocks import curves_between, marker, require_ending
from rtqa.scans.formats.curve import Curves, Setup, pair, scan_from_points
from rtqa.scans.formats.dates import read_date
from rtqa.scans.formats.header import Header
from rtqa.scans.formats.numbers import number_rows
from rtqa.scans.scan import SAD_MM, Scan

NAME = "PTW mcc"
SIGNATURE = marker(r"BEGIN_SCAN")
_START = marker(r"BEGIN_SCAN\b")
_DATA = marker(r"BEGIN_DATA")
_END = marker(r"END_DATA")
_ENDING = marker(r"END_SCAN_DATA")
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
    vocabulary.axis_named(header.text("TASK_NAME"))  # declines a tissue ratio filed as a PDD
    if header.text("FIELD_TYPE").upper() not in ("", "RECTANGULAR"):
        setup.drop_shaped_field()
    setup.note_geometry(header.number("ISOCENTER"), header.number("GANTRY"))
    vocabulary.read_radiation(setup, header.text("MODALITY"))
    vocabulary.read_filter(setup, header.text("FILTER"))
    vocabulary.read_detector(
        setup, header.text("DETECTOR_NAME", "DETECTOR"), header.text("SCAN_DEVICE")
    )
    vocabulary.read_processing(setup, header.text("CORRECTIONS").split(";"))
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
    # The scan line's offset is from the middle of the field, which diverges with depth.
    magnification = ((setup.ssd_mm or SAD_MM) + (setup.depth_mm or 0.0)) / SAD_MM
    crossline_mm, inline_mm = (
        round(centre_mm * magnification + shift_mm, 2)
        for centre_mm, shift_mm in zip(
            setup.field_centre_mm, offset_mm("SCAN_OFFAXIS"), strict=True
        )
    )
    if setup.axis == "depth":
        setup.off_axis_mm = (crossline_mm, inline_mm)
        return -1.0 if header.text("DEPTH_AXIS_DIR").upper() == "DOWN_UP" else 1.0
    diagonal, angle_deg = header.text("SCAN_DIAGONAL").upper(), header.number("SCAN_ANGLE") or 0.0
    if diagonal not in ("", "NOT_DIAGONAL") or setup.axis == "diagonal" or angle_deg % 90:
        setup.axis = "diagonal"
        kind = f"{header.text('SCAN_CURVETYPE')}, {diagonal}, at {angle_deg:g}°"
        setup.notes.append(f"This diagonal keeps the file's own direction ({kind}).")
        return 1.0
    if angle_deg % 360:
        setup.axis = None
        setup.notes.append(f"The scan is turned by {angle_deg:g}°, so its direction is in doubt.")
        return 1.0
    if setup.axis == "inline":
        setup.off_axis_mm = (crossline_mm, 0.0)
        return along
    setup.off_axis_mm = (0.0, inline_mm)
    return across
