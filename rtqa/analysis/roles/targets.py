"""The structures that a plan is aimed at."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from rtqa.analysis.roles.matching import suggest_role
from rtqa.analysis.roles.names import TARGETS


class Named(Protocol):
    """A structure, with or without its contours."""

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str: ...


Some = TypeVar("Some", bound=Named)


def targets(structures: Sequence[Some]) -> list[Some]:
    """The PTVs, or else the other targets, by name or DICOM type."""
    kinds = [(each, _kind(each)) for each in structures]
    for wanted in (("PTV",), TARGETS):
        found = [each for each, kind in kinds if kind in wanted]
        # Rings and other planning aids are often typed as targets too, but not named so.
        named = [each for each, kind in kinds if kind in wanted and kind in each.name.upper()]
        if found:
            return named or found
    return []


def _kind(structure: Named) -> str:
    named = suggest_role(structure.name, structure.kind)
    return named.role[:3] if named else structure.kind
