"""A set's files as the user reviews them: what each states, and what is asked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from apps.beamdata import setup
from apps.beamdata.models import OriginalFile, ScanSet
from apps.beamdata.repeats import copies_within
from apps.beamdata.selectors import Loaded, loaded
from apps.beamdata.wording import counted, first_few

_NOT_CHECKED = {
    "array": "Detector array: not checked.",
    "predicted": "Predicted, not measured: not checked.",
    "calculated": "Calculated: kept as a planning-system reference.",
}


@dataclass(frozen=True)
class FilePreview:
    file: OriginalFile
    scans: Sequence[Loaded]
    copies: dict[int, str]  # see `copies_within`

    @cached_property
    def asked(self) -> list[str]:
        names = {name for each in self.scans for name in setup.asked(each.stated)}
        return [name for name in setup.ATTRIBUTES if name in names]

    @cached_property
    def missing(self) -> list[str]:
        """What the file leaves out and a check needs."""
        missing = {name for each in self.scans for name in each.stated.missing}
        return [name for name in self.asked if name in missing]

    @cached_property
    def from_name(self) -> dict[str, Any]:
        """Values read from the file's name, which confirming the set accepts."""
        named = {name for each in self.scans for name in each.stated.from_filename}
        values = {name: {getattr(each.stated, name) for each in self.scans} for name in named}
        return {n: values[n].pop() for n in self.asked if len(values.get(n, ())) == 1}

    @cached_property
    def suggested(self) -> dict[str, Any]:
        """The beam that the file's name hints at, which counts only once it is given."""
        photons = [each.stated for each in self.scans if setup.needs_setup(each.stated)]
        one_beam = len({scan.energy_mv for scan in photons}) == 1
        return setup.hinted(photons[0]) if one_beam else {}

    @property
    def remarks(self) -> list[str]:
        """What sets some of its curves apart."""
        remarks = [
            "Electrons: not checked."
            if each.scan.radiation == "electron"
            else _NOT_CHECKED.get(each.scan.source, "")
            for each in self.scans
        ]
        rows = [each.row for each in self.scans]
        if copied := [self.copies[row.pk] for row in rows if row.pk in self.copies]:
            remarks.append(f"Repeats {len(copied)} of the curves in {first_few(copied, most=2)}.")
        if left_out := sum(row.left_out for row in rows):
            remarks.append(f"{counted(left_out, 'curve')} left out.")
        if answered := sum(bool(row.given) for row in rows):
            remarks.append(f"{counted(answered, 'curve')} with separate entries.")
        return list(filter(None, dict.fromkeys(remarks)))


def file_previews(scan_set: ScanSet, **only: Any) -> list[FilePreview]:
    """`only` filters the set's files."""
    files = scan_set.files.filter(**only)
    scans = defaultdict(list)
    for each in loaded(scan_set.scans.filter(file__in=files)):
        scans[each.row.file_id].append(each)
    copies = copies_within(scan_set)
    return [FilePreview(file, scans[file.pk], copies) for file in files]
