"""The grid of set-up inputs on the confirmation page, and reading it back.

An upload may hold thousands of files, so these inputs are plain data, not a form each.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from apps.beamdata import setup
from apps.beamdata.preview import FilePreview
from apps.beamdata.selectors import Loaded
from apps.beamdata.wording import first_few
from rtqa.errors import InputError
from rtqa.scans.metadata import parse_field_mm
from rtqa.scans.scan import Axis

_NUMBER = forms.FloatField()


def _number(text: str) -> float:
    try:
        return _NUMBER.clean(text)
    except ValidationError:
        raise InputError(f"'{text}' is not a number.") from None


@dataclass(frozen=True)
class Question:
    name: str  # of `setup.ATTRIBUTES`
    heading: str
    parse: Callable[[str], Any] = _number
    choices: Mapping[str, Any] = field(default_factory=dict)  # by the text shown

    def read(self, text: str) -> Any:
        if not text.strip():
            return None
        if self.choices and text not in self.choices:
            raise InputError(f"'{text}' is not one of {', '.join(self.choices)}.")
        return self.choices[text] if self.choices else self.parse(text)

    def text(self, value: Any) -> str:
        if value is None:
            return ""
        if self.choices:
            return next(text for text, choice in self.choices.items() if choice == value)
        sides = dict.fromkeys(value if isinstance(value, list | tuple) else [value])
        return "×".join(f"{side:.10g}" for side in sides)  # a square field as its side


QUESTIONS = (
    Question("energy_mv", "Energy (MV)"),
    Question("fff", "Filter", choices={"Flattened": False, "FFF": True}),
    Question("axis", "Direction", choices={axis.capitalize(): axis for axis in get_args(Axis)}),
    Question("field_mm", "Field (mm)", lambda text: list(parse_field_mm(text))),
    Question("ssd_mm", "SSD (mm)"),
    Question("depth_mm", "Depth (mm)"),
    Question("cavity_radius_mm", "Cavity radius (mm)"),
)


@dataclass(frozen=True)
class Cell:
    question: Question
    text: str
    input_name: str = ""  # empty where the file's content settles it
    needed: bool = False
    from_name: bool = False


def file_cells(preview: FilePreview, *, editable: bool) -> list[Cell]:
    cells = []
    offered = preview.from_name if editable else {}
    if editable and not preview.file.scan_set.confirmed_at:
        offered = preview.suggested | offered
    for question in QUESTIONS:
        name = question.name
        if editable and name in preview.asked:
            value = preview.file.given.get(name, offered.get(name))
            cell = Cell(
                question,
                question.text(value),
                input_name=f"file-{preview.file.pk}-{name}",
                needed=name in preview.missing,
                from_name=value is not None and value == offered.get(name),
            )
        else:
            cell = Cell(question, _settled(question, preview.scans))
        cells.append(cell)
    return cells


def scan_cells(each: Loaded, *, editable: bool) -> list[Cell]:
    """An input here overrides its file's."""
    asked = setup.asked(each.stated) if editable else set()
    return [
        Cell(q, q.text(each.row.given.get(q.name)), f"scan-{each.row.pk}-{q.name}")
        if q.name in asked
        else Cell(q, _settled(q, [each]))
        for q in QUESTIONS
    ]


def _settled(question: Question, scans: Sequence[Loaded]) -> str:
    values = sorted({_value(each, question.name) for each in scans} - {None})
    return first_few(map(question.text, values), most=4)


def _value(each: Loaded, name: str) -> Any:
    if name == "cavity_radius_mm":
        return each.shifted_by_radius_mm
    is_electron_beam = each.scan.radiation == "electron" and name in ("energy_mv", "fff")
    return None if is_electron_beam else getattr(each.scan, name)


def entries_in(posted: QueryDict, kind: str, names: Mapping[int, str]) -> list[dict[str, Any]]:
    """The service's entries for the rows of a `kind`, file or scan, that were on the page."""
    entries = []
    shown = set(posted.getlist(kind))
    for pk, name in names.items():
        if str(pk) not in shown:
            continue
        entry: dict[str, Any] = {"id": pk, "left_out": f"{kind}-{pk}-use" not in posted}
        for question in QUESTIONS:
            text = posted.get(f"{kind}-{pk}-{question.name}")
            if question.name == "cavity_radius_mm" and "shift" not in posted:
                text = ""
            try:
                entry |= {} if text is None else {question.name: question.read(text)}
            except InputError as error:
                raise InputError(f"{name}, {question.heading}: {error}") from error
        entries.append(entry)
    return entries
