"""Goals as physicists write them, such as `V20Gy < 30% (35%)`. `str` gives the text back."""

import re
from dataclasses import dataclass

import numpy as np

from rtqa.errors import InputError

DOSE_UNITS = ("Gy", "cGy", "%")  # percent of the prescription
VOLUME_UNITS = ("cc", "%")  # percent of the structure
LONGEST_GOAL = 100
_UNITS = {"gy": "Gy", "cgy": "cGy", "%": "%", "cc": "cc", "cm3": "cc", "cm³": "cc", "ml": "cc"}
_WORDS = {
    **dict.fromkeys(("mean", "dmean", "meandose"), "Mean"),
    **dict.fromkeys(("max", "dmax", "maxdose", "maximum"), "Max"),
    **dict.fromkeys(("min", "dmin", "mindose", "minimum"), "Min"),
    "volume": "Volume",
}
_NUMBER, _UNIT = r"([0-9]+\.?[0-9]*|\.[0-9]+)", f"({'|'.join(_UNITS)})"
_METRIC = re.compile(f"(d|v|cv){_NUMBER}{_UNIT}?")
_GOAL = re.compile(
    rf"([^<>\[]+)(?:\[{_UNIT}\])?([<>]=?){_NUMBER}{_UNIT}?"
    rf"(?:\((?:acceptable)?(?:variation)?:?([<>]=?)?{_NUMBER}{_UNIT}?\))?"
)
_EXAMPLES = "D95% >= 95%, V20Gy < 30%, D0.03cc <= 45 Gy or Mean < 26 Gy (30 Gy)"


@dataclass(frozen=True)
class Metric:
    kind: str  # D, V, CV (the volume that receives less), Mean, Min, Max or Volume
    at: float | None = None
    at_unit: str = ""

    @classmethod
    def parse(cls, text: str) -> "Metric":
        squeezed = _squeezed(text)
        if squeezed in _WORDS:
            return cls(_WORDS[squeezed])
        if not (match := _METRIC.fullmatch(squeezed)):
            raise InputError(f"“{text}” is not a DVH figure. Write it as in {_EXAMPLES}.")
        kind, at, unit = match[1].upper(), float(match[2]), _UNITS.get(match[3], "")
        allowed = VOLUME_UNITS if kind == "D" else DOSE_UNITS
        if unit not in allowed:
            choices = " or ".join(f"{kind}{match[2]}{each}" for each in allowed)
            raise InputError(f"“{text}” needs its unit. Write {choices}.")
        if kind == "D" and unit == "%" and at > 100:
            raise InputError(f"“{text}” asks for more than the whole structure. Use 100% or less.")
        return cls(kind, at, unit)

    @property
    def is_dose(self) -> bool:
        return self.kind in ("D", "Mean", "Min", "Max")

    def __str__(self) -> str:
        return self.kind if self.at is None else f"{self.kind}{_digits(self.at)}{self.at_unit}"


@dataclass(frozen=True, kw_only=True)
class Goal:
    role: str
    metric: Metric
    comparison: str  # <, <=, > or >=
    limit: float
    unit: str
    variation: float | None = None  # a looser limit; between the two, the verdict is `warn`

    @classmethod
    def parse(cls, role: str, text: str) -> "Goal":
        if not (match := _GOAL.fullmatch(_squeezed(text))):
            raise InputError(f"“{text}” is not a goal. Write it as in {_EXAMPLES}.")
        _, bracketed, comparison, limit, written, looser_comparison, looser, looser_unit = (
            match.groups()
        )
        metric = Metric.parse(re.split(r"[<>≤≥\[]", text)[0].strip())
        units = {_UNITS[each] for each in (bracketed, written, looser_unit) if each}
        allowed: tuple[str, ...] = DOSE_UNITS if metric.is_dose else VOLUME_UNITS
        allowed = ("cc",) if metric.kind == "Volume" else allowed
        if len(units) != 1 or not units <= set(allowed):
            raise InputError(f"“{text}” needs one unit for its limits: {' or '.join(allowed)}.")
        goal = cls(
            role=role,
            metric=metric,
            comparison=comparison,
            limit=float(limit),
            unit=units.pop(),
            variation=float(looser) if looser else None,
        )
        if goal.variation is not None and (
            looser_comparison not in (None, comparison)
            or goal.variation == goal.limit
            or (goal.variation > goal.limit) != comparison.startswith("<")
        ):
            raise InputError(f"In “{text}”, the acceptable variation must be a looser limit.")
        if not metric.is_dose and goal.unit == "%" and max(goal.limit, goal.variation or 0) > 100:
            raise InputError(f"“{text}” has a limit above the whole structure. Use 100% or less.")
        return goal

    @property
    def needs_prescription(self) -> bool:
        return (self.unit if self.metric.is_dose else self.metric.at_unit) == "%"

    def with_unit(self, digits: str) -> str:
        return f"{digits}%" if self.unit == "%" else f"{digits} {self.unit}"

    def __str__(self) -> str:
        text = f"{self.metric} {self.comparison} {self.with_unit(_digits(self.limit))}"
        if self.variation is None:
            return text
        return f"{text} ({self.with_unit(_digits(self.variation))})"


def _squeezed(text: str) -> str:
    if len(text) > LONGEST_GOAL:
        raise InputError(f"A goal is longer than {LONGEST_GOAL} characters. Give one at a time.")
    if re.search(r"[0-9.]\s+[0-9.]", text):
        raise InputError(f"“{text}” has a space within a number. Remove it.")
    return "".join(text.lower().replace("≤", "<=").replace("≥", ">=").split())


def _digits(value: float) -> str:
    return np.format_float_positional(value, trim="-")
