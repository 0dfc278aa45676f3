"""The public tank scans as sets, with what their files leave out."""

import re
from dataclasses import replace

from reference_data import reference_data

from rtqa.scans.formats import read_paths
from rtqa.scans.library import ScanSet
from rtqa.scans.metadata import Given
from rtqa.scans.scan import Energy, Scan

CREDIT = (
    "Starter model, fitted on public tank scans of five linacs: a Varian Clinac 23EX, a Varian "
    "Unique and two Elektas (roymlapera/RoyQA, MIT), and a Varian Edge "
    "(UToledoVLinac/Virtual_Linac, Apache-2.0)."
)
# The platform's 2024 scans are also in a CSV export, which is left out as a repeat.
_SETS = [
    ("clinac-23ex", "2021", "*.asc"),
    ("unique", "2019", "*2019.asc"),
    ("unique", "2020", "*2020.asc"),
    ("unique", "2021", "*2021.asc"),
    ("synergy", "2023", "*mv-*2023.asc"),
    ("synergy", "2024", "*2024.csv"),
    ("platform", "2023", "*2023.asc"),
    ("platform", "2024", "*2024.asc"),
    ("edge", "commissioning", "*/*.csv"),
]
# The Edge's small fields have a far sharper penumbra: they were taken with another detector.
_EDGE_SMALL_FIELDS_MM = {"6 MV": 60, "10 MV": 70, "6 FFF": 70, "10 FFF": 60, "18 MV": 0}


def public_sets() -> list[ScanSet]:
    return [
        ScanSet(machine=machine, name=name, scans=_read(machine, pattern))
        for machine, name, pattern in _SETS
    ]


def for_fitting(sets: list[ScanSet]) -> list[ScanSet]:
    """With what is known of the detectors. Left-out scans are scored without this help."""

    def labelled(scan: Scan) -> Scan:
        small = scan.field_mm and scan.field_mm[0] <= _EDGE_SMALL_FIELDS_MM[str(scan.energy)]
        return replace(scan, detector="small" if small else None)

    return [
        replace(each, scans=[labelled(scan) for scan in each.scans])
        if each.machine == "edge"
        else each
        for each in sets
    ]


def _read(machine: str, pattern: str) -> list[Scan]:
    scans = {}
    for path in sorted((reference_data() / "scans" / machine).glob(pattern)):
        named = re.match(r"\d+(mv|fff)", path.name, re.IGNORECASE)
        field = re.search(r"(\d+)x(\d+)", path.name)
        for scan in read_paths([path])[0].scans:
            given = Given(
                energy=Energy.parse(named[0]) if named else Energy(scan.energy_mv or 0),
                field_mm=(float(field[1]), float(field[2])) if field else None,
                ssd_mm=1000,
            )
            scans[scan.checksum] = given.complete(scan)
    return list(scans.values())
