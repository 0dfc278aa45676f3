"""Opening zips and folders, within the limits on an upload."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from rtqa.errors import InputError

MEGABYTE = 1024 * 1024

_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)
_DAMAGED = "the zip is damaged, cut short or has a password. Zip the files again without one."


@dataclass(frozen=True, kw_only=True)
class Limits:
    file_bytes: int
    batch_bytes: int  # once unzipped
    batch_files: int
    zip_bytes: int  # of a zip that is read from disk, and so need not fit in memory
    zip_nesting: int
    advice_when_too_large: str


class Member(NamedTuple):
    name: str
    content: bytes
    refusal: str | None = None


class Unpacker:
    """Yields the files of one batch, one in memory at a time, counted before they are read."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._files = 0
        self._bytes = 0

    def uploads(self, files: Iterable[tuple[str, bytes | IO[bytes]]]) -> Iterator[Member]:
        for name, file in files:
            yield from self._given(name, io.BytesIO(file) if isinstance(file, bytes) else file)

    def paths(self, paths: Iterable[Path]) -> Iterator[Member]:
        for name, path in (file for given in paths for file in _files_at(Path(given))):
            try:
                with path.open("rb") as file:
                    yield from self._given(name, file)
            except OSError as error:
                refusal = f"it could not be opened ({error.strerror}). Check its permissions."
                yield Member(name, b"", refusal)

    def _given(self, name: str, file: IO[bytes]) -> Iterator[Member]:
        size = file.seek(0, os.SEEK_END)
        if _is_zip(file):
            # A zip's members count towards the batch's size, so its own bytes do not.
            refusal = self._admit(0) or self._too_large(size, self._limits.zip_bytes)
        else:
            refusal = self._admit(size)
        yield from [Member(name, b"", refusal)] if refusal else self._opened(name, file)

    def _admit(self, size: int, files: int = 1) -> str | None:
        """Count a file in; return the reason if it alone is too large."""
        self._files += files
        if self._files > self._limits.batch_files:
            raise too_much(f"{self._limits.batch_files:,} files")
        if refusal := self._too_large(size, self._limits.file_bytes):
            return refusal
        self._bytes += size
        if self._bytes > self._limits.batch_bytes:
            raise too_much(f"{self._limits.batch_bytes // MEGABYTE} MB once unzipped")
        return None

    def _too_large(self, size: int, limit: int) -> str | None:
        if size <= limit:
            return None
        return f"it is larger than {limit // MEGABYTE} MB. {self._limits.advice_when_too_large}"

    def _opened(self, name: str, file: IO[bytes], nesting: int = 0) -> Iterator[Member]:
        if not _is_zip(file):
            yield Member(name, file.read())
            return
        try:
            archive = zipfile.ZipFile(file)
        except _ZIP_ERRORS:
            refusal = "it is a zip or workbook that is damaged or cut short. Save it again."
            yield self._whole(name, file, refusal)
            return
        entries = [e for e in archive.infolist() if not (e.is_dir() or _is_litter(e.filename))]
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            yield self._whole(name, file, self._admit(sum(e.file_size for e in entries), files=0))
        elif nesting >= self._limits.zip_nesting:
            yield self._whole(name, file, "it is a zip inside too many other zips. Unzip it first.")
        elif not entries:
            yield self._whole(name, file, "the zip holds no files. Zip them again.")
        else:
            # All are counted first, so that an oversized zip is refused before any is inflated.
            for entry, reason in [(entry, self._admit(entry.file_size)) for entry in entries]:
                member = _extracted(archive, entry, name, reason)
                if member.refusal:
                    yield member
                else:
                    yield from self._opened(member.name, io.BytesIO(member.content), nesting + 1)

    def _whole(self, name: str, file: IO[bytes], refusal: str | None) -> Member:
        """A zip that is not to be opened, with its bytes if there is room for them."""
        size = file.seek(0, os.SEEK_END)
        if too_large := self._too_large(size, self._limits.file_bytes):
            return Member(name, b"", refusal or too_large)
        if refusal:
            self._admit(size, files=0)
        file.seek(0)
        return Member(name, file.read(), refusal)


def _is_zip(file: IO[bytes]) -> bool:
    """Leaves the file at its start."""
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    return start in _ZIP_STARTS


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
