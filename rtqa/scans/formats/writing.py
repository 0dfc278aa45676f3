"""Exports. A predicted curve is marked as such, and stays marked when it is read back."""

import csv
import io
import math
import unicodedata
from collections.abc import Sequence
from datetime import date

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.formats.labels import labels_of
from rtqa.scans.scan import ATTRIBUTE_WORDS, Scan

Band = tuple[Floats, Floats]
_W2CAD_AXES = {"depth": "Z", "crossline": "X", "inline": "Y", "diagonal": "D"}
_ASCII_SIGNS = str.maketrans({"×": "x", "°": " deg", "–": "-", "−": "-", "±": "+/-"})


def write_csv(scans: Sequence[Scan], bands: Sequence[Band | None] | None = None) -> bytes:
    """One block per scan: its set-up, then position, dose and any band's low and high edge."""
    text = io.StringIO()
    writer = csv.writer(text)
    for scan, band in zip(scans, [None] * len(scans) if bands is None else bands, strict=True):
        writer.writerows((f"# {label}", _as_text(value)) for label, value in labels_of(scan))
        titles = [
            "Depth (mm)" if scan.axis == "depth" else "Position (mm)",
            "Predicted dose" if scan.source == "predicted" else "Dose",
        ]
        writer.writerow(titles if band is None else [*titles, "Band low", "Band high"])
        rows = zip(scan.position_mm, scan.dose, *(() if band is None else band), strict=True)
        writer.writerows([f"{value:.8g}" for value in row] for row in rows)
        writer.writerow([])
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to show × and °


def _as_text(value: str) -> str:
    """Keep a spreadsheet from running the value, even one that splits cells at semicolons."""
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(("=", "+", "-", "@")) else part
        for part in value.split(";")
    )


def write_w2cad(scans: Sequence[Scan]) -> bytes:
    """Eclipse's import format. What it has no keyword for goes into comments."""
    lines = [f"$NUMS {len(scans):03d}"]
    for scan in scans:
        lines += ["$STOM", *_w2cad_header(scan), *_w2cad_points(scan), "$ENOM"]
    text = "\r\n".join([*lines, "$ENOF", ""])
    return text.encode("ascii", "ignore")


def _w2cad_header(scan: Scan) -> list[str]:
    if lacking := [name for name in scan.missing if name not in ("energy_mv", "fff")]:
        words = ", ".join(ATTRIBUTE_WORDS[name] for name in lacking)
        raise InputError(f"{scan.label}: w2CAD needs its {words}. Fill that in, or export CSV.")
    if scan.radiation == "electron" or scan.wedge or any(scan.field_centre_mm):
        raise InputError(
            f"{scan.label}: only open, centred photon fields export as w2CAD. Export CSV instead."
        )
    assert scan.axis
    assert scan.field_mm
    comments = [
        unicodedata.normalize("NFKD", f"# {label}: {value.translate(_ASCII_SIGNS)}")
        for label, value in labels_of(scan)
    ]
    kind = {"depth": "OPD", "diagonal": "DPR"}.get(scan.axis, "OPP")
    is_diode = "diode" in (scan.detector or "").lower()
    return [
        *comments,
        "%VERSION 02",
        f"%DATE {scan.measured_on or date.today():%d-%m-%Y}",
        f"%DETY {'DIO' if is_diode else 'CHA'}",
        "%BMTY PHO",
        f"%FLSZ {scan.field_mm[0]:03.0f}*{scan.field_mm[1]:03.0f}",
        f"%TYPE {kind}",
        f"%AXIS {_W2CAD_AXES[scan.axis]}",
        f"%PNTS {scan.dose.size:03d}",
        f"%STEP {10 * np.median(np.diff(scan.position_mm)):03.0f}",  # in tenths of a mm
        f"%SSD  {scan.ssd_mm:04.0f}",
        *([] if scan.axis == "depth" else [f"%DPTH {scan.depth_mm:03.0f}"]),
    ]


def _w2cad_points(scan: Scan) -> list[str]:
    diagonal = math.sqrt(0.5)
    direction = {
        "crossline": (1, 0, 0),
        "inline": (0, 1, 0),
        "depth": (0, 0, 1),
        "diagonal": (diagonal, diagonal, 0),
    }[scan.axis or "depth"]
    track_mm = np.outer(scan.position_mm, direction) + np.array(
        [*scan.off_axis_mm, scan.depth_mm or 0.0]
    )
    # One decimal is all the format has, so a curve on another scale goes out in percent.
    peak = scan.dose.max()
    dose = scan.dose if 50 <= peak < 999 else 100 * scan.dose / peak
    rows = np.column_stack([track_mm, dose]).round(1) + 0.0
    return ["<" + " ".join(f"{value:+06.1f}" for value in row) + ">" for row in rows.tolist()]
