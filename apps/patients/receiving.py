"""Reads an upload into memory. Django would write it to disk before it could be pseudonymised."""

import io
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest

from rtqa.errors import InputError

MOST_BYTES = 2**30
TOO_LARGE = "This upload is larger than 1 GB. Zip the files, or send them in parts."
TOO_MANY = (
    f"This upload has more than {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files. "
    "Zip them, or send them in parts."
)


class _Window(io.RawIOBase):
    """One file of the request."""

    def __init__(self, view: memoryview) -> None:
        self._view, self._at = view, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(offset + (0, self._at, len(self._view))[whence], 0)
        return self._at

    def read(self, size: int = -1) -> bytes:
        piece = bytes(self._view[self._at : None if size < 0 else self._at + size])
        self._at += len(piece)
        return piece

    def close(self) -> None:
        self._view.release()
        super().close()


class _InMemory(FileUploadHandler):
    """All in one mapping, which the system gets back. Each thread's heap would keep its share."""

    chunk_size = 2**18

    def handle_raw_input(self, data: Any, meta: Any, length: int, *rest: Any, **named: Any) -> None:  # type: ignore[override]
        if length > MOST_BYTES:
            raise InputError(TOO_LARGE)
        self._memory = mmap.mmap(-1, length)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._memory.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        end = self._memory.tell()
        window: Any = _Window(memoryview(self._memory)[end - file_size : end])
        return UploadedFile(window, self.file_name, size=file_size)

    def upload_complete(self) -> None:
        del self._memory


def keep_in_memory(request: HttpRequest) -> None:
    """Call before anything reads the request's body, as the CSRF check does."""
    request.upload_handlers = [_InMemory()]


@contextmanager
def counting_files() -> Iterator[None]:
    try:
        yield
    except TooManyFilesSent:
        raise InputError(TOO_MANY) from None
