"""Files for the user to save."""

import io
import re

from django.http import FileResponse


def download(content: bytes, *, filename: str, content_type: str | None = None) -> FileResponse:
    """An attachment. `filename` may hold users' text."""
    return FileResponse(
        io.BytesIO(content),
        as_attachment=True,
        filename=re.sub(r"[^\w.-]+", "-", filename).strip("-."),
        content_type=content_type,
    )
