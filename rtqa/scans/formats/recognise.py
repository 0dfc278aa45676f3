"""Which format a file is in, from its content alone."""

from charset_normalizer import from_bytes

from rtqa.errors import InputError
from rtqa.scans.formats import iba, mcc, rfa300, table, w2cad
from rtqa.scans.formats.curve import Curves

FORMATS = "w2CAD, RFA300, IBA CSV, OmniPro text, PTW mcc, snctxt, Eclipse text, CSV or Excel"
_HEAD = 20_000  # every format shows itself within this many characters
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]


def recognise(name: str, content: bytes) -> tuple[str, Curves]:
    """The format's name and the file's curves, as yet unread."""
    text = _text_of(content)
    head = text[:_HEAD]
    for reader in (mcc, w2cad, rfa300):
        if reader.SIGNATURE.search(head):
            return reader.NAME, reader.curves(text, name)
    if iba.SIGNATURE.search(head):
        return iba.name_of(head), iba.curves(text, name)
    return table.NAME, table.curves(text, name)


def _text_of(content: bytes) -> str:
    """The text with a newline before every line, the first included."""
    text = from_bytes(content, cp_isolation=_ENCODINGS, steps=1, chunk_size=128).best()
    if text is None:
        raise InputError(f"it is not a text file or a workbook. Export the scans as {FORMATS}.")
    return "\n" + str(text).replace("\r\n", "\n").replace("\r", "\n")
