"""A vendor's average beam data, which an evaluation compares the models with."""

from collections.abc import Sequence

from apps.scanlibrary.wording import listed
from rtqa.errors import InputError
from rtqa.scans.formats import read_files
from rtqa.scans.metadata import Given
from rtqa.scans.scan import Scan


def vendor_scans(files: Sequence[tuple[str, bytes]], given: Given) -> list[Scan]:
    """Every photon curve of the files, or InputError with what they leave out."""
    read = read_files(files)
    if problems := [problem for file in read for problem in file.problems]:
        raise InputError(f"The vendor average could not be read. {problems[0]}")
    scans = [given.complete(s) for file in read for s in file.scans if s.radiation != "electron"]
    if files and not scans:
        raise InputError("The vendor average has no photon curve.")
    if predicted := listed(scan.file for scan in scans if scan.source == "predicted"):
        raise InputError(f"{predicted} holds predicted curves, which are not a vendor's average.")
    if lacking := next((scan for scan in scans if scan.missing), None):
        raise InputError(
            f"{lacking.file} does not give the {lacking.missing_in_words}. Give what the vendor's "
            "files leave out, and send them again."
        )
    return scans
