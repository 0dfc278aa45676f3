"""The curves that a set's scans can be compared with."""

from apps.beamdata import selectors
from apps.beamdata.models import ScanSet
from apps.beamdata.selectors import Loaded
from apps.machines.models import Machine

BASELINE, MATCHED, PLANNING = REFERENCES = ("baseline", "matched_machine", "planning_system")
NAMES = {name: name.replace("_", " ") for name in REFERENCES}  # as they read after "the"


def references_for(scan_set: ScanSet) -> dict[str, list[Loaded]]:
    """For each of REFERENCES that has any, one curve per set-up.

    A matched machine gives its baseline, and otherwise its newest scan that passed. No measured
    curve of the set itself is among them, even if it was uploaded again in another, and no
    synthetic one unless the machine is the demo's.
    """
    machine, match = scan_set.machine, scan_set.machine.matched_machine
    own = scan_set.scans.filter(stated__source="tank").values("measurement")
    sources = {
        BASELINE: [selectors.approved_rows(machine)],
        MATCHED: [selectors.approved_rows(match), selectors.passed_rows(match)] if match else [],
        PLANNING: [selectors.planning_rows(machine)],
    }
    found = {
        name: selectors.first_of_each_setup(
            each
            for rows in source
            for each in selectors.loaded(rows.exclude(measurement__in=own))
            if machine.demo or not each.scan.is_synthetic
        )
        for name, source in sources.items()
    }
    return {name: curves for name, curves in found.items() if curves}


def why_none(name: str, machine: Machine) -> str | None:
    """Why a reference gave no curves, if the user would expect some."""
    if name == BASELINE:
        if selectors.approved_rows(machine).exists():
            return "These scans are themselves the baseline, so they were not compared with one."
        return "There was no approved baseline to compare with, so a small drift would not show."
    if name == MATCHED and (match := machine.matched_machine):
        return f"The matched machine, {match}, had no other scan to compare with."
    if name == PLANNING and selectors.planning_rows(machine).exists():
        return "The planning system had no other curve to compare with."
    return None


def origin_of(curves: list[Loaded]) -> str:
    """The sets that some curves come from."""
    sets = dict.fromkeys(each.row.scan_set for each in curves)
    return "; ".join(f"{each} ({each.machine}, set {each.pk})" for each in sets)
