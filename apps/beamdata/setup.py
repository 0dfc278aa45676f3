"""A stored scan as the core's `Scan`: what its file states, completed with what the user gave.

A file's or a scan's `given` maps names in ATTRIBUTES to values. It fills what the file leaves out
and replaces what was read from the file's name. It never overrules the file's content.
A cavity radius is the user's word that the depth doses are not yet at the effective point.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from datetime import date
from typing import Any

from apps.beamdata.models import ScanSet, StoredScan
from apps.common.text import storable
from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.formats import curve, names
from rtqa.scans.metadata import Given, shifted_to_effective_point
from rtqa.scans.scan import SAD_MM, Energy, Scan

ATTRIBUTES = ("energy_mv", "fff", "axis", "field_mm", "ssd_mm", "depth_mm", "cavity_radius_mm")
_STATED = [each.name for each in fields(Scan) if each.name not in ("position_mm", "dose", "file")]


def stated_by(scan: Scan) -> dict[str, Any]:
    """Everything but the points and the file's name, as JSON."""
    return {name: _as_json(getattr(scan, name)) for name in _STATED}


def as_stated(row: StoredScan, points: Floats) -> Scan:
    stated = _with_tuples(row.stated)
    stated["measured_on"] = stated["measured_on"] and date.fromisoformat(stated["measured_on"])
    return Scan(position_mm=points[0], dose=points[1], file=row.file.name, **stated)


def completed(scan: Scan, given: Mapping[str, Any], scan_set: ScanSet) -> Scan:
    given = _with_tuples(given)
    radius_mm = given.pop("cavity_radius_mm", None)
    corrected = [n for n in scan.from_filename if n in given and given[n] != getattr(scan, n)]
    if corrected:
        kept = tuple(name for name in scan.from_filename if name not in corrected)
        blanks: dict[str, Any] = dict.fromkeys(corrected)
        scan = replace(scan, **blanks, from_filename=kept)
    mv = given.pop("energy_mv", None)
    fff = given.pop("fff", None)
    mv, fff = scan.energy_mv or mv, fff if scan.fff is None else scan.fff
    energy = None if mv is None or fff is None else Energy(float(mv), fff)
    scan = Given(energy=energy, **given).complete(scan)
    if scan.axis == "depth" and scan.depth_mm is not None:  # its direction was corrected
        scan = replace(scan, depth_mm=None)
    if scan_set.date_given and not scan.measured_on:
        scan = replace(scan, measured_on=scan_set.date_given)
    if scan_set.planning_system and scan.source == "tank":
        note = "Marked by the user as calculated by the planning system."
        scan = replace(scan, source="calculated", notes=(*scan.notes, note))
    return scan if radius_mm is None else shifted_to_effective_point(scan, radius_mm)


def gaps(stated: Scan) -> set[str]:
    """The ATTRIBUTES of which the file says nothing."""
    if not needs_setup(stated):
        return set()
    may_need_shift = stated.source == "tank" and stated.axis in (None, "depth")
    return {*stated.missing, *["cavity_radius_mm"] * may_need_shift}


def asked(stated: Scan) -> set[str]:
    """The ATTRIBUTES that the user may give: the gaps, and what only the file's name says."""
    if not needs_setup(stated):
        return set()
    named = set(stated.from_filename).intersection(ATTRIBUTES)
    may_be_profile = "axis" in named and stated.depth_mm is None
    return gaps(stated) | named | {*["depth_mm"] * may_be_profile}


def hinted(stated: Scan) -> dict[str, Any]:
    """The beam that the name of a vendor's file suggests. It counts only once it is given."""
    said = curve.Setup(energy_mv=stated.energy_mv, radiation=stated.radiation)
    with suppress(InputError):
        names.complete(said, stated.position_mm, stated.dose, titles=[], file=stated.file)
    hints = {"energy_mv": said.energy_mv, "fff": said.fff} if said.radiation == "photon" else {}
    return {name: hint for name, hint in hints.items() if name in gaps(stated) and hint is not None}


def is_measured(scan: Scan) -> bool:
    """A photon tank scan: the kind that is checked, and that can be a baseline."""
    return scan.source == "tank" and scan.radiation != "electron"


def needs_setup(scan: Scan) -> bool:
    """Nothing is asked about curves that can be neither checked nor checked against."""
    return scan.source in ("tank", "calculated") and scan.radiation != "electron"


def setup_in_words(scan: Scan) -> str:
    """Tells apart every two scans that should not give the same curve. SSD 100 cm is not said."""
    words = [f"{scan.beam_label} {scan.label[0].lower()}{scan.label[1:]}"]
    if scan.ssd_mm and round(scan.ssd_mm) != SAD_MM:
        words.append(f"SSD {scan.ssd_mm / 10:.4g} cm")
    if scan.wedge:
        words.append(f"wedge {scan.wedge}")
    for name, offset_mm in (("field centre", scan.field_centre_mm), ("off axis", scan.off_axis_mm)):
        if max(map(abs, offset_mm)) > 3:  # as in `Scan.setup_key`, less is set-up, not intent
            words.append(f"{name} ({offset_mm[0]:z.0f}, {offset_mm[1]:z.0f}) mm")
    return ", ".join(words)


def setup_digest(scan: Scan) -> str:
    """`Scan.setup_key` as a short text, for the database and addresses."""
    return hashlib.sha256("|".join(map(str, scan.setup_key)).encode()).hexdigest()[:16]


def _with_tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    return storable(value) if isinstance(value, str) else value
