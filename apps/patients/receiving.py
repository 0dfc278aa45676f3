"""Reads an upload into memory. Django would write it to disk before it could be pseudonymised."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http import HttpRequest

from rtqa.errors import InputError

MOST_BYTES = 2**30
TOO_LARGE = "This upload is larger than 1 GB. Zip the files, or send them in parts."
TOO_MANY = (
    f"This upload has more than {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files. "
    "Zip them, or send them in parts."
)


class _InMemory(MemoryFileUploadHandler):
    def handle_raw_input(self, data: Any, meta: Any, length: int, *rest: Any, **named: Any) -> None:  # type: ignore[override]
        if length > MOST_BYTES:
            raise InputError(TOO_LARGE)
        self.activated = True


def keep_in_memory(request: HttpRequest) -> None:
    """Call before anything reads the request's body, as the CSRF check does."""
    request.upload_handlers = [_InMemory(request)]


@contextmanager
def counting_files() -> Iterator[None]:
    try:
        yield
    except TooManyFilesSent:
        raise InputError(TOO_MANY) from None
