from collections.abc import Sequence

from rtqa.analysis.roles import suggest_role
from rtqa.analysis.roles.names import TARGETS
from rtqa.geometry.structures import Structure


def targets(structures: Sequence[Structure]) -> list[Structure]:
    """The PTVs by name or DICOM type; failing those, the targets of any other kind."""
    kinds = {each: _kind(each) for each in structures}
    planned = [each for each in structures if kinds[each] == "PTV"]
    return planned or [each for each in structures if kinds[each] in TARGETS]


def _kind(structure: Structure) -> str:
    named = suggest_role(structure.name, structure.kind)
    return named.role[:3] if named else structure.kind
