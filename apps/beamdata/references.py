"""The curves that a set's scans can be compared with."""

from apps.beamdata import selectors
from apps.beamdata.models import ScanSet
from apps.beamdata.selectors import Loaded

BASELINE, MATCHED, PLANNING = REFERENCES = ("baseline", "matched_machine", "planning_system")
NAMES = {name: name.replace("_", " ") for name in REFERENCES}  # as they read after "the"


def references_for(scan_set: ScanSet) -> dict[str, list[Loaded]]:
    """For each of REFERENCES that has any, one curve per set-up.

    A matched machine gives its baseline, and otherwise its newest scan that passed. No measured
    curve of the set itself is among them, even if it was uploaded again in another.
    """
    machine, match = scan_set.machine, scan_set.machine.matched_machine
    own = scan_set.scans.values("checksum")
    measured = {
        BASELINE: [selectors.approved_rows(machine)],
        MATCHED: [selectors.approved_rows(match), selectors.passed_rows(match)] if match else [],
    }
    sources = {name: [r.exclude(checksum__in=own) for r in rows] for name, rows in measured.items()}
    sources[PLANNING] = [selectors.planning_rows(machine)]
    found = {
        name: selectors.first_of_each_setup(e for rows in each for e in selectors.loaded(rows))
        for name, each in sources.items()
    }
    return {name: curves for name, curves in found.items() if curves}


def origin_of(curves: list[Loaded]) -> str:
    """The sets that some curves come from."""
    sets = dict.fromkeys(each.row.scan_set for each in curves)
    return "; ".join(f"{each} ({each.machine}, set {each.pk})" for each in sets)
