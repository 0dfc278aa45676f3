"""Scans that stand in for a clinic's, and ways to get them into the site."""

import io
from dataclasses import replace

from django.core.files.base import ContentFile

from apps.beamdata.services.confirmation import setup_confirm
from apps.beamdata.services.uploads import scan_set_upload
from apps.scanlibrary.services.library import bundle_import
from rtqa.scans.demo import synthetic_set
from rtqa.scans.formats import write_csv
from rtqa.scans.library import ScanSet, write_bundle
from rtqa.scans.scan import Energy


def measured(seed=0, *, energy="6", sides_mm=(100, 200), harder_pct=0.0):
    """A depth dose and two profiles per field, without the note that marks them synthetic."""
    scans = synthetic_set(Energy.parse(energy), seed=seed, harder_pct=harder_pct)
    return [replace(scan, notes=()) for scan in scans if scan.field_mm[0] in sides_mm]


def with_wrong_field(scans):
    """The 20×20 cm crossline profile, said to be of 25×25 cm."""
    wrong = "Crossline 20×20 cm at 100 mm"
    return [replace(s, field_mm=(250.0, 250.0)) if s.label == wrong else s for s in scans]


def uploaded(user, machine, scans, name="Annual QA"):
    file = ContentFile(write_csv(scans), name="scans.csv")
    upload = scan_set_upload(user=user, machine=machine, files=[file], name=name, demo=machine.demo)
    return upload.scan_set


def confirmed(user, machine, scans, name="Annual QA", **answers):
    return setup_confirm(user=user, scan_set=uploaded(user, machine, scans, name), **answers)


def other_set(seed, **labels):
    labels = {"machine": f"Linac {seed}", "institution": "Clinic B", "name": "2024"} | labels
    return ScanSet(**{"scans": measured(seed, harder_pct=0.2 * (seed % 5))} | labels)


def imported(user, *sets, **options):
    return bundle_import(user=user, name="pool.zip", content=write_bundle(sets), **options)


def named_file(content, name):
    file = io.BytesIO(content)
    file.name = name
    return file
