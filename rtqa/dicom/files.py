"""From bytes to a dataset that is known to be whole."""

import io
import zlib
from pathlib import Path

import pydicom
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement

from rtqa.dicom import limits
from rtqa.dicom.kinds import Unwanted, kind_of
from rtqa.dicom.values import EXPORT_AGAIN, PARSING_ERRORS, text
from rtqa.errors import InputError

# pydicom would log every value that breaks a formatting rule, names and dates included.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE

_PREAMBLE_BYTES = 132
_UNDEFINED_LENGTH = 0xFFFFFFFF
_SEQUENCE_ENDS = {True: b"\xfe\xff\xdd\xe0\0\0\0\0", False: b"\xff\xfe\xe0\xdd\0\0\0\0"}
_FIRST_GROUPS = (b"\0\0", b"\2\0", b"\x08\0", b"\0\x08")
_SYNTAXES: dict[tuple[bool | None, bool | None], uid.UID] = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


class NotDicom(Unwanted):
    """The file is something else, as opposed to a DICOM file that is damaged."""


def read_file(path: Path | str) -> Dataset:
    path = Path(path)
    try:
        if path.stat().st_size > limits.MAX_FILE_BYTES:
            raise _too_large(path.name)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} could not be opened ({error.strerror}). Check it.") from None
    return read_dataset(path.name, content)


def read_dataset(name: str, content: bytes) -> Dataset:
    """Parse a file, with or without preamble and transfer syntax. `.filename` keeps the name."""
    if len(content) > limits.MAX_FILE_BYTES:
        raise _too_large(name)
    has_preamble = content[128:_PREAMBLE_BYTES] == b"DICM"
    not_dicom = NotDicom(f"{name}: it is not a DICOM file. Export it as DICOM.")
    if not has_preamble and not (content.startswith(_FIRST_GROUPS) and any(content[:16])):
        raise not_dicom
    damaged = InputError(f"{name}: it is cut short or damaged. Copy or export it again.")
    try:
        parsed = _inflated(name, content) if has_preamble else content
        dataset = pydicom.dcmread(io.BytesIO(content), force=True)
        whole = _is_whole(dataset, parsed)
        sop_class = text(dataset, "SOPClassUID") or text(
            dataset.file_meta, "MediaStorageSOPClassUID"
        )
        identified = bool(sop_class or text(dataset, "Modality"))
    except InputError:
        raise
    except (*PARSING_ERRORS, zlib.error):
        raise (
            damaged if has_preamble or b"1.2.840.10008" in content[:1024] else not_dicom
        ) from None
    if not (identified or has_preamble):
        raise not_dicom
    # What has no use here need not be whole. A UID after the class shows that the class is.
    if not whole and (kind_of(dataset) or "SOPInstanceUID" not in dataset or not sop_class):
        raise damaged
    if not identified:
        raise InputError(f"{name}: it does not say what kind of object it is. {EXPORT_AGAIN}")
    if not dataset.file_meta.get("TransferSyntaxUID"):
        dataset.file_meta.TransferSyntaxUID = _SYNTAXES[dataset.original_encoding]
    dataset.filename = name
    dataset.buffer = None  # or the file would stay in memory beside its values
    return dataset


def body_of(content: bytes) -> memoryview:
    """A file without its preamble and file meta, which each sender writes afresh."""
    has_meta = content[128:136] == b"DICM\2\0\0\0"
    meta_end = _PREAMBLE_BYTES + 12 + int.from_bytes(content[140:144], "little")
    return memoryview(content)[meta_end if has_meta and meta_end < len(content) else 0 :]


def _inflated(name: str, content: bytes) -> bytes:
    """The bytes that pydicom will parse. It would inflate a deflated file without limit."""
    if uid.DeflatedExplicitVRLittleEndian.encode() not in content[_PREAMBLE_BYTES:1024]:
        return content
    inflated = zlib.decompressobj(-zlib.MAX_WBITS).decompress(
        body_of(content), limits.MAX_FILE_BYTES + 1
    )
    if len(inflated) > limits.MAX_FILE_BYTES:
        raise _too_large(name)
    return inflated


def _is_whole(dataset: Dataset, content: bytes) -> bool:
    """Whether the last element ends where the file does. pydicom accepts a short one silently."""
    pixels = dataset.get_item("PixelData", keep_deferred=True)
    if isinstance(pixels, RawDataElement) and pixels.length != _UNDEFINED_LENGTH:
        return len(pixels.value or b"") == pixels.length  # nothing that matters comes after
    # Group 0 is padding, or a network command that pydicom moves to the end.
    elements = [element for element in dataset.values() if element.tag >> 16]
    if not elements:
        return False
    last = elements[-1]
    if isinstance(last, RawDataElement) and last.length != _UNDEFINED_LENGTH:
        end = last.value_tell + last.length
        return end <= len(content) and not content[end:].strip(b"\0")
    little_endian = bool(dataset.original_encoding[1])
    end = content.rfind(_SEQUENCE_ENDS[little_endian]) + 8
    return end >= 8 and not content[end:].strip(b"\0")


def _too_large(name: str) -> InputError:
    megabytes = limits.MAX_FILE_BYTES // limits.MEGABYTE
    return InputError(f"{name}: it is larger than {megabytes} MB. {limits.ADVICE_WHEN_TOO_LARGE}")
