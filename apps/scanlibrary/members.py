"""Which sets repeat others, and which are of the same machine.

Both guard the leave-one-machine-out figures: a machine under two names, or a scan counted twice,
would be predicted from itself.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from apps.scanlibrary.models import LibrarySet
from rtqa.scans.library import ScanSet


@dataclass(frozen=True, kw_only=True, eq=False)
class Member:
    """A set as it counts in the library."""

    row: LibrarySet
    machine: ScanSet  # without scans: the names that all sets of this machine go by
    marks: frozenset[str]  # of the scans that no earlier set has
    repeat_of: LibrarySet | None

    @property
    def counts(self) -> bool:
        return not (self.row.excluded or self.repeat_of)


def members_of(rows: Iterable[LibrarySet]) -> list[Member]:
    """In order of precedence: the site's own sets, then imported ones, each as they came."""
    # A set that was excluded gives way to its corrected upload, but not to an imported copy.
    ordered = sorted(rows, key=lambda row: (row.imported, row.excluded and not row.imported))
    holders: dict[str, LibrarySet] = {}
    found = []
    for row in ordered:
        known = [holders[mark] for mark in row.scans if mark in holders]
        marks = frozenset(mark for mark in row.scans if mark not in holders)
        # A bundle rounds the points, which changes the mark of a scan here and there.
        is_repeat = bool(known) and (len(known) >= len(marks) if row.imported else not marks)
        found.append((row, marks, known[0] if is_repeat else None))
        holders |= dict.fromkeys(marks, row)
    machines = _machines(ordered, holders)
    return [
        Member(row=row, machine=machines[machine_label(row)], marks=marks, repeat_of=original)
        for row, marks, original in found
    ]


def machine_label(row: LibrarySet) -> Hashable:
    """Equal for the sets that say they are of one machine."""
    if row.scan_set:
        return row.scan_set.machine_id
    return _folded(row.machine), _folded(row.institution), _folded(row.linac_model)


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _machines(
    rows: Sequence[LibrarySet], holders: dict[str, LibrarySet]
) -> dict[Hashable, ScanSet]:
    """An imported machine is a known one if they share a scan, or a name and an institution."""
    groups = {machine_label(row): {machine_label(row)} for row in rows}
    namesakes: dict[tuple[str, str], list[LibrarySet]] = defaultdict(list)
    for row in rows:
        earlier = namesakes[_folded(row.machine), _folded(row.institution)]
        if row.imported:
            same = [holders[mark] for mark in (*row.scans, *row.sibling_marks) if mark in holders]
            # A replaced linac often keeps its room's name.
            same += [other for other in earlier if not _models_differ(row, other)]
            labels = {machine_label(other) for other in {id(r): r for r in (row, *same)}.values()}
            group = set[Hashable]().union(*(groups[label] for label in labels))
            groups |= dict.fromkeys(group, group)
        earlier.append(row)
    machines: dict[Hashable, ScanSet] = {}
    for row in rows:
        if machine_label(row) not in machines:
            named = _named(row, taken={each.machine_key for each in machines.values()})
            machines |= dict.fromkeys(groups[machine_label(row)], named)
    return machines


def _models_differ(one: LibrarySet, other: LibrarySet) -> bool:
    return len({_folded(one.linac_model), _folded(other.linac_model)} - {""}) > 1


def _named(row: LibrarySet, *, taken: set[str]) -> ScanSet:
    named = ScanSet(
        machine=row.machine, institution=row.institution, linac_model=row.linac_model, scans=()
    )
    number = 1
    while named.machine_key in taken:
        number += 1
        named = replace(named, machine=f"{row.machine[:190]} #{number}")
    return named
