"""What the library's index holds of each set, so that listing it reads no points."""

from collections.abc import Iterable
from typing import Any

from apps.beamdata.selectors import confirmed_sets, scans_of
from apps.scanlibrary.models import LibrarySet
from rtqa.errors import InputError
from rtqa.scans.prediction.setups import Setup, why_not_tank_photons
from rtqa.scans.scan import Scan


def mark(scan: Scan) -> str:
    return scan.checksum[:16]


def indexed(scans: Iterable[Scan]) -> dict[str, Any]:
    """The fields of a `LibrarySet`. Only photon beams measured in a tank belong in the library."""
    measured = [scan for scan in scans if not (why_not_tank_photons(scan) or scan.is_synthetic)]
    by_mark = {mark(scan): [str(scan.energy), _ridge_field(scan)] for scan in measured}
    dates = [scan.measured_on for scan in measured if scan.measured_on]
    return {"scans": by_mark, "scan_count": len(by_mark), "measured_on": max(dates, default=None)}


def _ridge_field(scan: Scan) -> str:
    from rtqa.scans.prediction.ridge import in_ridge_range

    try:
        setup = Setup.of(scan)
    except InputError:
        return ""
    return "{:g}x{:g}".format(*setup.field_mm) if in_ridge_range(setup) else ""


def index_refresh() -> None:
    """Take in the site's newly confirmed or corrected sets, and its machines' new names."""
    rows = {row.scan_set_id: row for row in LibrarySet.objects.filter(bundle=None).defer("scans")}
    for scan_set in confirmed_sets().filter(machine__demo=False).order_by("id"):
        row = rows.get(scan_set.pk)
        fields: dict[str, Any] = {
            "machine": scan_set.machine.name,
            "institution": scan_set.machine.institution,
            "linac_model": scan_set.machine.linac_model,
            "name": scan_set.name,
            "revision": scan_set.revision,
        }
        if row and all(getattr(row, name) == value for name, value in fields.items()):
            continue
        if row is None or row.revision != scan_set.revision:
            fields |= indexed(scans_of(scan_set))
        LibrarySet.objects.update_or_create(fields, scan_set=scan_set)
