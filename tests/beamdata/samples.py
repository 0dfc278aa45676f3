"""Small synthetic uploads."""

from dataclasses import replace
from datetime import date
from functools import cache

from django.core.files.uploadedfile import SimpleUploadedFile

from rtqa.scans.demo import synthetic_set
from rtqa.scans.formats import write_csv, write_w2cad
from rtqa.scans.scan import Energy

PDD = "6 MV depth dose 10×10 cm"


@cache
def healthy(year=2020, mv=6, harder_pct=0.0):
    """A 10×10 cm depth dose and two profiles, not marked as synthetic. Each year's differ."""
    scans = synthetic_set(Energy(mv), seed=year + mv, harder_pct=harder_pct)[3:6]
    return tuple(replace(scan, notes=(), measured_on=date(year, 5, 20)) for scan in scans)


def too_deep(year=2020, mv=6):
    pdd, *profiles = healthy(year, mv)
    return [replace(pdd, position_mm=pdd.position_mm + 4), *profiles]


def file_of(content, name="scans.csv"):
    return SimpleUploadedFile(name, content)


def complete_file(scans=None, name="scans.csv"):
    """It states everything."""
    return file_of(write_csv(scans or healthy()), name)


def silent_file(scans=None, name="scans.asc"):
    """w2CAD, which states neither energy nor filter."""
    lines = write_w2cad(scans or healthy()).splitlines(keepends=True)
    return file_of(b"".join(line for line in lines if not line.startswith(b"#")), name)


def bare_file(scan, name):
    """Two columns of numbers."""
    rows = (f"{x:.2f},{dose:.3f}\n" for x, dose in zip(scan.position_mm, scan.dose, strict=True))
    return file_of("".join(rows).encode(), name)
