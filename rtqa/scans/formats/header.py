"""The labelled values above a curve's points."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rtqa.scans.formats.numbers import numbers_in

MM_PER_UNIT = {"mm": 1.0, "cm": 10.0}
_PADDING = " \t;,|\"'"
_LABELLED_LINE = re.compile(r"^([^:\t;\n]+)[:\t;](.*)", re.MULTILINE)


class Header:
    """Values by label, looked up without regard to case, punctuation or bracketed units."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.pairs = [(label, value.strip(_PADDING)) for label, value in pairs]
        self._by_key = {key_of(pair[0]): pair for pair in self.pairs if pair[1]}

    @classmethod
    def of_lines(cls, text: str) -> "Header":
        """From lines such as `SSD: 1000 mm`."""
        # A spreadsheet pads each line with empty cells; what lies beyond them is not the value.
        return cls(
            (label, re.split(r"[;\t,]{2}", value.strip(_PADDING))[0])
            for label, value in _LABELLED_LINE.findall(text)
        )

    def _find(self, labels: tuple[str, ...]) -> tuple[str, str]:
        for label in labels:
            if pair := self._by_key.get(key_of(label)):
                return pair
        return "", ""

    def text(self, *labels: str) -> str:
        """The value of the first of these labels that has one, or an empty string."""
        return self._find(labels)[1]

    def with_label(self, *labels: str) -> str:
        """Label and value together, for a unit that may be written in either."""
        return " ".join(self._find(labels)).strip()

    def numbers(self, *labels: str) -> list[float]:
        return numbers_in(self.text(*labels))

    def number(self, *labels: str) -> float | None:
        return next(iter(self.numbers(*labels)), None)

    def lengths_mm(self, *labels: str) -> list[float]:
        """Lengths in the unit written beside them; none if there is no unit."""
        scale = mm_per_unit(self.with_label(*labels))
        return [value * scale for value in self.numbers(*labels)] if scale else []

    def length_mm(self, *labels: str) -> float | None:
        return next(iter(self.lengths_mm(*labels)), None)


@lru_cache(maxsize=1024)
def key_of(label: str) -> str:
    return re.sub(r"[(\[].*?[)\]]|(?<![a-z])[cm]m\W*$|[\W_]", "", label.lower())


def mm_per_unit(text: str) -> float | None:
    unit = re.search(r"(?<![a-z])(mm|cm)(?![a-z])", text.lower())
    return MM_PER_UNIT[unit[1]] if unit else None
