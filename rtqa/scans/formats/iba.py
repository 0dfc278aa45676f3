"""IBA's text exports: myQA Accept CSV and OmniPro-Accept 6 and 7.

All three give labelled lines, then rows of inline, crossline, depth and dose.
"""

import re
from functools import partial

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.formats.blocks import marker
from rtqa.scans.formats.curve import Curves, Setup, scan_from_track
from rtqa.scans.formats.header import Header, mm_per_unit
from rtqa.scans.formats.labels import setup_from_labels
from rtqa.scans.formats.numbers import CUT_SHORT, NUMBER, last_row_looks_cut, number_rows
from rtqa.scans.formats.vocabulary import read_detector
from rtqa.scans.scan import Scan

SIGNATURE = marker(r"Points ?\[")
_STEADY_REFERENCE = 0.05  # a reference detector outside the beam wanders far more
_NOTABLE_DRIFT_PCT = 0.8
_DATE_LINE = r"\d+[-/.]\d+[-/.]\d+ \d+:\d+"
_STRAY_ROW = re.compile(r"""\n(?:[ \t;"]*[-+]?\d[\d.,]*(?=[ \t;,"\n])){4}""")
_CELL = re.compile(NUMBER)
_CURVE = re.compile(
    r"""(?P<unit>.*)
    (?P<titles>(?:\n[ \t;,"]*(?=\n))*\n[ \t;,"]*(?:inline|crossline).*)?
    (?P<rows>(?:\n(?!"?\d+[-/.]\d+[-/.]\d+[ ]\d+:)[ \t;,"]*(?:[-+.\d].*|(?=\n)))*)""",
    re.IGNORECASE | re.VERBOSE,
)


def name_of(text: str) -> str:
    if re.search(r"Beam Description|CurveType", text[:2000], re.IGNORECASE):
        return "OmniPro 6 text"
    return "IBA CSV" if re.search(r"""\nEnergy:"?[;,]""", text, re.IGNORECASE) else "OmniPro 7 text"


def curves(text: str, name: str) -> Curves:
    heading, *blocks = SIGNATURE.split(text)
    for block in blocks:
        curve = _CURVE.match(block)
        assert curve  # every part of the pattern may be empty
        yield partial(_read, heading, curve)
        heading = block[curve.end() :]
    if re.search(rf"{_DATE_LINE}|Measurement time|Radiation device", heading, re.IGNORECASE):
        raise InputError(CUT_SHORT)


def _read(heading: str, curve: re.Match[str]) -> Scan:
    header = Header.of_lines(re.sub(rf"\n\"?(?={_DATE_LINE})", "\nMeasurement time:", heading))
    # Where Windows writes semicolons and decimal commas, it also writes the day first.
    day_first = re.search(r";|\d,\d+\t", curve["rows"][:200])
    setup = setup_from_labels(header, "day first" if day_first else None)
    if setup.field_mm:
        setup.field_mm = (setup.field_mm[1], setup.field_mm[0])  # IBA writes inline first
    _read_version_6(setup, header)
    scale = mm_per_unit(curve["unit"])
    titles = (curve["unit"] + (curve["titles"] or "")).lower()
    columns = re.findall(r"inline|crossline|depth", titles)[:3]
    if not scale or len(set(columns)) != 3:
        raise InputError(
            "its points lack a unit or the Inline, Crossline and Depth titles. Export it again."
        )
    lines = curve["rows"].lstrip().split("\n")
    has_ratio = "ratio" in titles and "current" in titles
    rows = number_rows(lines, 6 if has_ratio else 4)
    after = curve.string[curve.end() :]
    if _STRAY_ROW.search(after):
        line = after.strip().partition("\n")[0][:60]
        raise InputError(f"its points are interrupted by '{line}'. Export it again.")
    if not after.strip() and len(rows) < (header.number("Number of points") or 0):
        raise InputError(CUT_SHORT)
    if has_ratio and not after and last_row_looks_cut([_CELL.findall(n) for n in lines[-6:]]):
        raise InputError(CUT_SHORT)
    track_mm = dict(zip(columns, (rows[:, :3] * scale).round(4).T, strict=True))
    return scan_from_track(
        crossline_mm=track_mm["crossline"],
        inline_mm=track_mm["inline"],
        depth_mm=track_mm["depth"],
        dose=_dose(rows[:, 3], rows[:, 5], setup) if has_ratio else rows[:, 3],
        setup=setup,
    )


def _dose(field: Floats, ratio: Floats, setup: Setup) -> Floats:
    """The ratio to the reference detector, which takes out the beam's drift, if there was one.

    "Normalized field" is the field detector alone: a dip in dose rate shows in it as a dip in dose.
    """
    inside = field > 0.5 * field.max()
    if np.isfinite(ratio).all() and inside.any() and ratio[inside].min() > 0:
        reference = field[inside] / ratio[inside]
        if np.median(np.abs(reference / np.median(reference) - 1)) < _STEADY_REFERENCE:
            ends = np.array_split(reference, 4)
            drift_pct = (
                100 * abs(np.median(ends[-1]) / np.median(ends[0]) - 1) if ends[-1].size else 0
            )
            if drift_pct > _NOTABLE_DRIFT_PCT:
                setup.notes.append(
                    f"The reference reading drifts by {drift_pct:.1f}% along this scan. If the "
                    "reference detector moved, rather than the output, the curve is tilted by that."
                )
            return ratio
    setup.notes.append("There is no steady reference signal, so the field detector stands alone.")
    return field


def _read_version_6(setup: Setup, header: Header) -> None:
    for label, ssd_at in (("SSD, SAD", 0), ("SAD, SSD", 1)):
        if len(distances_mm := header.lengths_mm(label)) == 2:
            setup.ssd_mm = distances_mm[ssd_at]
            setup.note_geometry(distances_mm[1 - ssd_at], None)
    setup.set_field_edges(
        header.lengths_mm("Field position crossline"), header.lengths_mm("Field position inline")
    )
    name, *rest = re.split("(?i)(?=Offset to P eff|Radius)", header.text("Detector type"))
    if words := name.split():
        half = len(words) // 2  # some versions write the name twice
        read_detector(setup, " ".join(words[:half] if words[:half] == words[half:] else words))
    detector = Header.of_lines("\n".join(rest))
    offset_mm = abs(detector.length_mm("Offset to P eff") or 0.0)
    setup.note_effective_point(offset_mm)
    # The radius is typed in by hand and is often the housing's: the offset bears out a cavity's.
    radius_mm = detector.length_mm("Radius")
    if radius_mm and 0.45 <= offset_mm / radius_mm <= 0.75:
        setup.cavity_radius_mm = radius_mm
