"""A case's originals as a zip, and its curves as CSV."""

import io
import zipfile
from collections.abc import Iterator, Sequence

from django.http import FileResponse, StreamingHttpResponse

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.common.downloads import download
from apps.common.files import read_stored
from apps.patients import curves
from apps.patients.models import Case, Original


def originals_download(*, user: User, case: Case) -> StreamingHttpResponse:
    require_role(user, Role.PLANNER)
    record(user=user, action="case.exported", subject=case, format="zip")
    return StreamingHttpResponse(
        _zipped(list(case.files.defer("header"))),
        content_type="application/zip",
        headers={"Content-Disposition": f'attachment; filename="case-{case.pk}.zip"'},
    )


def curves_download(*, user: User, case: Case) -> FileResponse:
    from rtqa.analysis.dvh_records import curves_csv

    case.dosed_summary()
    record(user=user, action="case.exported", subject=case, format="csv")
    dvhs = list(curves.unpack(case.analysis.curves).values())
    return download(curves_csv(dvhs), filename=f"case-{case.pk}-dvhs.csv")


class _Pipe(io.RawIOBase):
    """Unseekable, so that the zip is written straight through, a file at a time."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:  # type: ignore[override]
        self._pieces.append(piece)
        return len(piece)

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _zipped(files: Sequence[Original]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:  # type: ignore[call-overload]
        for file in files:
            archive.writestr(str(file), read_stored(file.file))
            yield pipe.drain()
        archive.writestr("SHA256SUMS", "".join(f"{file.checksum}  {file}\n" for file in files))
    yield pipe.drain()
