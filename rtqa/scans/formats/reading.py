"""Reading a batch of files, so that no bad file or curve loses the others."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from rtqa.errors import InputError
from rtqa.scans.formats import limits
from rtqa.scans.formats.names import with_fields_from_profiles
from rtqa.scans.formats.recognise import FORMATS, NO_CURVE, recognise
from rtqa.scans.scan import Scan
from rtqa.store.unpack import Member, Unpacker, too_much

logger = logging.getLogger(__name__)
_WHOLE_FILE = 0  # in place of a curve's number


@dataclass(frozen=True, kw_only=True)
class ScanFile:
    """One file and what came of it. A declined file has no scans and at least one problem."""

    name: str
    content: bytes = field(repr=False)  # the original; empty if it could not be unpacked
    format: str | None
    scans: tuple[Scan, ...]
    problems: tuple[str, ...]


def read_files(files: Iterable[tuple[str, bytes]]) -> list[ScanFile]:
    """Read named contents, opening zips. Raises InputError only if the batch is too large."""
    return _read_batch(Unpacker(limits.on_unpacking()).uploads(files))


def read_paths(paths: Iterable[Path]) -> list[ScanFile]:
    """Read files, zips and whole folders. A missing path is an InputError too."""
    return _read_batch(Unpacker(limits.on_unpacking()).paths(paths))


def _read_batch(members: Iterable[Member]) -> list[ScanFile]:
    files = []
    room = limits.MAX_BATCH_CURVES
    for member in list(members):  # the limits on size are met before any time goes on reading
        file, curves = _read_file(member, room)
        room -= curves
        if room < 0:
            raise too_much(f"{limits.MAX_BATCH_CURVES:,} curves")
        files.append(file)
    scans = iter(with_fields_from_profiles([scan for file in files for scan in file.scans]))
    return [replace(file, scans=tuple(next(scans) for _ in file.scans)) for file in files]


def _read_file(member: Member, room: int) -> tuple[ScanFile, int]:
    """The file and how many curves it holds, giving up one curve beyond `room`."""
    name, content, refusal = member
    format_name, scans, count = None, [], 0
    causes: dict[str, list[int]] = {}
    with _declining(causes, _WHOLE_FILE):
        if refusal or not content.strip():
            raise InputError(refusal or "it is empty. Export the scans again.")
        format_name, curves = recognise(name, content)
        for count, read in enumerate(curves, start=1):
            if count > room:
                break
            with _declining(causes, count):
                scans.append(replace(read(), file=name))
        if not count:
            raise InputError(NO_CURVE)
    problems = tuple(
        f"{name}{_which(numbers) if count > 1 else ''}: {cause}"
        for cause, numbers in causes.items()
    )
    file = ScanFile(
        name=name, content=content, format=format_name, scans=tuple(scans), problems=problems
    )
    return file, count


@contextmanager
def _declining(causes: dict[str, list[int]], curve: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        causes.setdefault(str(error), []).append(curve)
    except Exception:
        # A layout that no reader foresaw must not cost the user the rest of the upload.
        logger.exception("A scan file's layout was not understood")
        cause = f"its layout was not understood. Export it afresh as {FORMATS}."
        causes.setdefault(cause, []).append(curve)


def _which(numbers: list[int]) -> str:
    listed = [str(number) for number in numbers if number != _WHOLE_FILE]
    if len(listed) > 20:
        listed[20:] = [f"and {len(listed) - 20} more"]
    return f", curve{'s' * (len(listed) > 1)} {', '.join(listed)}" if listed else ""
