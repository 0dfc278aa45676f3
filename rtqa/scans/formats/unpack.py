"""Opening zips and folders, within the limits on an upload."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from rtqa.errors import InputError
from rtqa.scans.formats import limits

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)
_DAMAGED = "the zip is damaged, cut short or has a password. Zip the files again without one."


class Member(NamedTuple):
    name: str
    content: bytes
    refusal: str | None = None


class Unpacker:
    """Yields the files of one batch, counting them against its limits before they are read."""

    def __init__(self) -> None:
        self._files = 0
        self._bytes = 0

    def uploads(self, files: Iterable[tuple[str, bytes]]) -> Iterator[Member]:
        for name, content in files:
            if refusal := self._admit(len(content)):
                yield Member(name, content, refusal)
            else:
                yield from self._opened(name, content)

    def paths(self, paths: Iterable[Path]) -> Iterator[Member]:
        for name, path in (file for given in paths for file in _files_at(Path(given))):
            try:
                refusal = self._admit(path.stat().st_size)
                content = b"" if refusal else path.read_bytes()
            except OSError as error:
                refusal = f"it could not be opened ({error.strerror}). Check its permissions."
            yield from [Member(name, b"", refusal)] if refusal else self._opened(name, content)

    def _admit(self, size: int, files: int = 1) -> str | None:
        """Count a file in; return the reason if it alone is too large."""
        self._files += files
        if self._files > limits.MAX_BATCH_FILES:
            raise too_much(f"{limits.MAX_BATCH_FILES:,} files")
        if size > limits.MAX_FILE_BYTES:
            return (
                f"it is larger than {limits.MAX_FILE_BYTES // limits.MEGABYTE} MB. "
                "Export fewer scans per file."
            )
        self._bytes += size
        if self._bytes > limits.MAX_BATCH_BYTES:
            raise too_much(f"{limits.MAX_BATCH_BYTES // limits.MEGABYTE} MB once unzipped")
        return None

    def _opened(self, name: str, content: bytes, nesting: int = 0) -> Iterator[Member]:
        if not content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield Member(name, content)
            return
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
        except _ZIP_ERRORS:
            yield Member(
                name,
                content,
                "it is a zip or workbook that is damaged or cut short. Save it again.",
            )
            return
        entries = [e for e in archive.infolist() if not (e.is_dir() or _is_litter(e.filename))]
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            yield Member(name, content, self._admit(sum(e.file_size for e in entries), files=0))
        elif nesting >= limits.MAX_ZIP_NESTING:
            yield Member(name, content, "it is a zip inside too many other zips. Unzip it first.")
        elif not entries:
            yield Member(name, content, "the zip holds no files. Zip the scans again.")
        else:
            # All are counted first, so that an oversized zip is refused before any is inflated.
            for entry, refusal in [(entry, self._admit(entry.file_size)) for entry in entries]:
                member = _extracted(archive, entry, name, refusal)
                yield from [member] if member.refusal else self._opened(*member[:2], nesting + 1)


def _extracted(
    archive: zipfile.ZipFile, entry: zipfile.ZipInfo, zip_name: str, refusal: str | None
) -> Member:
    name = f"{zip_name}/{entry.filename}".replace("\\", "/")
    if refusal:
        return Member(name, b"", refusal)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return Member(name, b"", "its compression is unusual. Zip it again with default settings.")
    try:
        with archive.open(entry) as file:
            return Member(name, file.read(entry.file_size + 1))
    except _ZIP_ERRORS:
        return Member(name, b"", _DAMAGED)


def too_much(limit: str) -> InputError:
    return InputError(f"This upload holds more than {limit}. Send it in smaller parts.")


def _is_litter(path: str) -> bool:
    """What operating systems and Excel leave beside a user's files."""
    parts = [part for part in path.replace("\\", "/").split("/") if part.strip(".")]
    return any(part.lower() in _LITTER or part.startswith((".", "~$")) for part in parts)


def _files_at(path: Path) -> Iterator[tuple[str, Path]]:
    """Each file with its name from the given folder down, which says nothing of the computer."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        yield path.name, path
        return
    for file in sorted(path.rglob("*")):
        inside = file.relative_to(path).as_posix()
        if file.is_file() and not _is_litter(inside):
            yield f"{os.path.basename(os.path.abspath(path))}/{inside}", file
