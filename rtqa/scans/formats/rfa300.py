"""The RFA300 (BDS) dump: X inline towards the target, Y crossline, mm, dates month first."""

import re

from rtqa.scans.formats import vocabulary
from rtqa.scans.formats.blocks import curves_between, marker, require_ending
from rtqa.scans.formats.curve import Curves, Setup, scan_from_track
from rtqa.scans.formats.dates import read_date
from rtqa.scans.formats.header import Header
from rtqa.scans.formats.numbers import number_rows
from rtqa.scans.scan import Scan

NAME = "RFA300"
SIGNATURE = marker(r"%VNR")
_END = marker(r":EOM")
_ENDING = marker(r":EOF")
_KEYWORD = re.compile(r"\n[ \t]*%(\w+)([^#\n]*)")
_POINT = re.compile(r"\n[ \t]*=(.*)")
_DETECTORS = {"ION": "Ionisation chamber", "SEM": "Diode"}
_SHAPED_FIELDS = (0, 2)  # circular, irregular
_WEDGED_MEASUREMENTS = (4, 5, 6)


def curves(text: str, name: str) -> Curves:
    yield from curves_between(text, SIGNATURE, _END, _read)
    require_ending(text, _ENDING)


def _read(block: str) -> Scan:
    header = Header(_KEYWORD.findall(block))
    setup = Setup(
        axis=vocabulary.axis_named(header.text("SCN")),
        ssd_mm=header.number("SSD"),
        wedge=f"wedge {number:g}" if (number := header.number("WEG")) else None,
        detector=_DETECTORS.get(header.text("FLD").upper()),
    )
    vocabulary.read_energy(setup, header.text("BMT"))
    read_date(setup, header.text("DAT"), "month first")
    if len(sides_mm := header.numbers("FSZ")) == 2:
        setup.field_mm = (sides_mm[1], sides_mm[0])
    if header.number("FSH") in _SHAPED_FIELDS:
        setup.drop_shaped_field()
    if header.number("MEA") in _WEDGED_MEASUREMENTS:
        setup.wedge = setup.wedge or "wedge"
    setup.note_geometry(None, header.number("GPO"))
    x_mm, y_mm, z_mm, dose = number_rows(_POINT.findall(block), 4).T
    return scan_from_track(
        crossline_mm=y_mm, inline_mm=-x_mm, depth_mm=z_mm, dose=dose, setup=setup
    )
