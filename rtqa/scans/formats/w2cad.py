"""Varian's w2CAD, which Eclipse imports: X crossline, Y inline, mm, dates day first."""

import re

from rtqa.errors import InputError
from rtqa.scans.formats import vocabulary
from rtqa.scans.formats.blocks import curves_between, marker, require_ending
from rtqa.scans.formats.curve import Curves, Setup, scan_from_track
from rtqa.scans.formats.dates import read_date
from rtqa.scans.formats.header import Header
from rtqa.scans.formats.labels import exported_source, setup_from_labels
from rtqa.scans.formats.numbers import number_rows
from rtqa.scans.scan import Scan

NAME = "w2CAD"
SIGNATURE = marker(r"\$STO[MD]")
_END = marker(r"\$ENO[MD]")
_ENDING = marker(r"\$ENOF")
_KEYWORD = re.compile(r"\n[ \t]*%(\w+)([^#\n]*)")
_COMMENT = re.compile(r"\n[ \t]*#([^:\n]*):(.*)")
_POINT = re.compile(r"\n[ \t]*<([^>\n]*)")
_DETECTORS = {"CHA": "Ionisation chamber", "DIO": "Diode", "DIA": "Diamond"}
_WEDGE_TYPES = ("WDD", "WDP", "WLP")
_OPEN_TYPES = ("OPD", "OPP", "DPR", "MEASUREDDEPTHDOSES", "MEASUREDPROFILE")


def curves(text: str, name: str) -> Curves:
    yield from curves_between(text, SIGNATURE, _END, _read)
    require_ending(text, _ENDING)


def _read(block: str) -> Scan:
    header, comments = Header(_KEYWORD.findall(block)), Header(_COMMENT.findall(block))
    setup = setup_from_labels(comments) if exported_source(comments) else _setup(header, comments)
    x_mm, y_mm, z_mm, dose = number_rows(_POINT.findall(block), 4).T
    return scan_from_track(crossline_mm=x_mm, inline_mm=y_mm, depth_mm=z_mm, dose=dose, setup=setup)


def _setup(header: Header, comments: Header) -> Setup:
    kind = header.text("TYPE").upper()
    # Electron curves give the source-to-phantom distance instead of the SSD, in cm.
    distance_cm = header.number("SPD")
    setup = Setup(ssd_mm=header.number("SSD") or (distance_cm and 10 * distance_cm))
    if vocabulary.axis_named(kind) == "diagonal" or header.text("AXIS").upper() == "D":
        setup.axis = "diagonal"
    if kind and not kind.startswith(_OPEN_TYPES + _WEDGE_TYPES):
        raise InputError(
            f"its type, {header.text('TYPE')}, is not an open or wedged field scanned in water. "
            "Upload those scans instead."
        )
    setup.wedge = vocabulary.wedge_named(header.text("WDGL"))
    if kind.startswith(_WEDGE_TYPES):
        setup.wedge = setup.wedge or "wedge"
    vocabulary.read_radiation(setup, header.text("BMTY"))
    vocabulary.read_detector(
        setup, comments.text("Detector") or _DETECTORS.get(header.text("DETY").upper(), "")
    )
    read_date(setup, header.text("DATE"), "day first")
    if len(sides_mm := header.numbers("FLSZ")) == 2:
        setup.field_mm = (sides_mm[0], sides_mm[1])
    return setup
