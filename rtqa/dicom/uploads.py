"""The files of an upload or folder, one at a time: unzipped, checked, summarised."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from pydicom import Dataset

from rtqa.dicom import limits
from rtqa.dicom.doses import read_dose
from rtqa.dicom.files import read_dataset
from rtqa.dicom.headers import Header, read_header
from rtqa.dicom.kinds import Kind, Unwanted
from rtqa.dicom.pixels import stored_shape, stored_values
from rtqa.dicom.plans import read_plan
from rtqa.dicom.pseudonyms import Pseudonyms
from rtqa.dicom.structure_sets import ParsedSet, parse_structure_set
from rtqa.dicom.values import reading
from rtqa.errors import InputError
from rtqa.store.unpack import Member, Unpacker


@dataclass(frozen=True, eq=False)
class DicomFile:
    header: Header
    content: bytes = field(repr=False)  # what to store: the original, or its pseudonymised form
    dataset: Dataset = field(repr=False)
    parsed_set: ParsedSet | None = field(default=None, repr=False)  # if checking it made one


@dataclass(frozen=True)
class Skipped:
    """A file that is not DICOM, or is of no use here, such as an MR image or a localiser."""

    sentence: str  # names the file and says why


def read_uploads(
    files: Iterable[tuple[str, bytes | IO[bytes]]], *, pseudonyms: Pseudonyms | None = None
) -> Iterator[DicomFile | Skipped]:
    """Raises InputError at the first damaged file or passed limit; keep nothing until the end."""
    for member in Unpacker(limits.on_unpacking()).uploads(files):
        file = _read(member, pseudonyms)
        yield _checked(file) if isinstance(file, DicomFile) else file


def read_paths(paths: Iterable[Path]) -> Iterator[DicomFile | Skipped]:
    """As `read_uploads`, but contours, beams and pixels are checked only when they are used."""
    for member in Unpacker(limits.on_unpacking()).paths(paths):
        yield _read(member, None)


def _read(member: Member, pseudonyms: Pseudonyms | None) -> DicomFile | Skipped:
    name, content, refusal = member
    if refusal:
        raise InputError(f"{name}: {refusal}")
    try:
        dataset = read_dataset(name, content)
        header = read_header(dataset, content)
    except Unwanted as reason:
        return Skipped(str(reason))
    if pseudonyms:
        new_name, content = pseudonyms.apply(dataset)
        dataset = read_dataset(new_name, content)
        header = read_header(dataset, content)
        dataset.filename = name  # a refusal must name a file that the user can find
    return DicomFile(header, content, dataset)


def _checked(file: DicomFile) -> DicomFile:
    with reading(file.dataset):
        match file.header.kind:
            case Kind.STRUCTURES:
                return replace(file, parsed_set=parse_structure_set(file.dataset))
            case Kind.PLAN:
                read_plan(file.dataset)
            case Kind.DOSE:
                read_dose(file.dataset)
            case Kind.CT if file.dataset.file_meta.TransferSyntaxUID.is_compressed:
                stored_values(file.dataset, stored_shape(file.dataset, limits.MAX_CT_VOXELS))
    return file
