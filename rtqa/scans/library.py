"""Sets of scans from many machines, and the bundle in which clinics exchange them."""

import io
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass

from rtqa.errors import InputError
from rtqa.scans.formats import read_files, write_csv
from rtqa.scans.scan import Scan

FORMAT_VERSION = 1
_INDEX = "library.json"
_LABELS = ("machine", "institution", "linac_model", "name")
_LONGEST_LABEL = 200


@dataclass(frozen=True, kw_only=True, eq=False)
class ScanSet:
    """One machine's scans from one commissioning or annual QA."""

    machine: str
    institution: str = ""
    linac_model: str = ""
    name: str = ""
    scans: Sequence[Scan]

    @property
    def machine_key(self) -> str:
        """Tells apart machines of the same name at different institutions."""
        return f"{self.machine} ({self.institution})" if self.institution else self.machine


def write_bundle(sets: Sequence[ScanSet]) -> bytes:
    """A zip of one CSV export per set, and an index that says whose each is."""
    content, index = io.BytesIO(), []
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, each in enumerate(sets, start=1):
            file = f"set-{number:04d}.csv"
            archive.writestr(file, write_csv(each.scans))
            index.append({"file": file} | {label: getattr(each, label) for label in _LABELS})
        listing = {"format_version": FORMAT_VERSION, "sets": index}
        archive.writestr(_INDEX, json.dumps(listing, indent=1, ensure_ascii=False))
    return content.getvalue()


def read_bundle(content: bytes) -> list[ScanSet]:
    """All of a bundle or nothing: a library with silent gaps would train a different model."""
    files = {file.name.rpartition("/")[2]: file for file in read_files([("bundle", content)])}
    try:
        listing = json.loads(files[_INDEX].content)
        newer = listing["format_version"] > FORMAT_VERSION
        entries = [] if newer else [(row, files[row["file"]]) for row in listing["sets"]]
        labels = [{label: row[label].strip() for label in _LABELS} for row, _ in entries]
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise InputError(
            "This is not a whole library bundle. Export it from rtqa again."
        ) from error
    if newer:
        raise InputError("This bundle was made by a newer rtqa. Upgrade to open it.")
    if problems := [problem for _, file in entries for problem in file.problems]:
        raise InputError(f"The bundle is damaged. {problems[0]}")
    if any(not own["machine"] or max(map(len, own.values())) > _LONGEST_LABEL for own in labels):
        raise InputError(
            f"Each set needs a machine, and names of at most {_LONGEST_LABEL} letters."
        )
    return [
        ScanSet(**own, scans=file.scans) for own, (_, file) in zip(labels, entries, strict=True)
    ]
