from django.core.files.base import ContentFile
from django.core.files.storage import default_storage


def store_once(name: str, content: bytes) -> None:
    """Store a file whose name holds its checksum. Storing it again changes nothing."""
    if default_storage.exists(name):
        if default_storage.size(name) == len(content):
            return
        default_storage.delete(name)  # left half-written by a process that was killed
    default_storage.save(name, ContentFile(content))


def read_stored(name: str) -> bytes:
    with default_storage.open(name) as file:
        return file.read()
