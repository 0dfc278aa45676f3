"""Sun Nuclear's tab-delimited export: X crossline, Y inline, cm, dates month first."""

import re

from rtqa.errors import InputError
from rtqa.scans.formats import vocabulary
from rtqa.scans.formats.blocks import curves_between, marker
from rtqa.scans.formats.curve import Curves, pair, scan_from_track
from rtqa.scans.formats.header import Header, mm_per_unit
from rtqa.scans.formats.labels import setup_from_labels
from rtqa.scans.formats.numbers import number_rows
from rtqa.scans.scan import Scan

NAME = "Sun Nuclear snctxt"
SIGNATURE = marker(r"BEGIN SCAN")
_END = marker(r"END SCAN|BEGIN RAW DATA")  # the raw counts come last, and are not read
_DOSE_TABLE = re.compile(
    r"BEGIN DOSE TABLE(?P<steps>.*?)\n\W*X \((?P<unit>\w+)\)\W+Y\b[^\n]*(?P<rows>.*?)\n\W*END DOSE",
    re.IGNORECASE | re.DOTALL,
)
_LABELLED_LINE = re.compile(r"\n\"?(?:Summary )?([a-z][^\t;,\n]*)[\t;,]([^\t;\n]*)", re.IGNORECASE)


def curves(text: str, name: str) -> Curves:
    yield from curves_between(text, SIGNATURE, _END, _read)
    declared = Header(_LABELLED_LINE.findall(text[:2000])).number("File scan count") or 0
    if declared > (found := len(SIGNATURE.findall(text))):
        raise InputError(f"it holds {found} of its {declared:g} scans. Export or copy it again.")


def _read(block: str) -> Scan:
    tables = list(_DOSE_TABLE.finditer(block))
    scale = mm_per_unit(tables[0]["unit"]) if len(tables) == 1 else None
    if not scale:
        raise InputError(
            "it should have one dose table, of X, Y, Z and dose. Export the processed scan again."
        )
    header = Header(_LABELLED_LINE.findall(block))
    setup = setup_from_labels(header, "month first")
    setup.field_mm = pair(header.length_mm("Field size X"), header.length_mm("Field size Y"))
    setup.note_effective_point(header.length_mm("Effective point of measurement"))
    steps = Header(_LABELLED_LINE.findall(tables[0]["steps"]))
    vocabulary.read_processing(setup, [step for _, step in steps.pairs])
    rows = number_rows(tables[0]["rows"].split("\n"), 4)
    x_mm, y_mm, z_mm = (scale * rows[:, :3]).round(4).T
    return scan_from_track(
        crossline_mm=x_mm, inline_mm=y_mm, depth_mm=z_mm, dose=rows[:, 3], setup=setup
    )
