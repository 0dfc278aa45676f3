"""Which of a case's structures plays which part. No DICOM file is read."""

from collections.abc import Mapping

from apps.patients.evaluation import matches_of_roles
from apps.patients.models import Case
from apps.viewer.selectors import structure_names
from rtqa.analysis.roles import RoleMatch
from rtqa.analysis.roles.assignment import SYNTHETIC_PTV
from rtqa.errors import InputError

LABELS = {
    "ptv": "PTV",
    "bladder": "Bladder",
    "rectum": "Rectum",
    "femur_l": "Left femoral head",
    "femur_r": "Right femoral head",
}


def label_of(role: str) -> str:
    """Of any model's role: "PTV70" for ptv70, and "Left parotid" for parotid_l."""
    side = {"_l": "left ", "_r": "right "}.get(role[-2:], "")
    words = side + (role[:-2] if side else role).replace("_", " ")
    return LABELS.get(role) or (words.upper() if words[1:3] == "tv" else words.capitalize())


def matches(case: Case) -> dict[str, RoleMatch]:
    from rtqa.planning.anatomy import STANDARD_NAMES

    found = matches_of_roles(case, list(STANDARD_NAMES.values()))
    return {role: found[standard] for role, standard in STANDARD_NAMES.items()}


def suggested(case: Case) -> dict[str, int]:
    """The confirmed structure of each role, or else its only likely one."""
    numbers = {}
    for role, match in matches(case).items():
        likely = [match.confirmed] if match.confirmed else list(match.candidates)
        if case.is_synthetic:
            likely = [each for each in likely if each.name == SYNTHETIC_PTV] or likely
        if len(likely) == 1:
            numbers[role] = likely[0].number
    return numbers


def chosen(case: Case, given: Mapping[str, int]) -> dict[str, int]:
    """A real patient's roles must each be given, or have been confirmed before."""
    if unknown := set(given) - set(LABELS):
        raise InputError(f"There is no role {min(unknown)}. The roles are {', '.join(LABELS)}.")
    confirmed = {role: m.confirmed.number for role, m in matches(case).items() if m.confirmed}
    numbers = {**(suggested(case) if case.is_synthetic else confirmed), **given}
    if lacking := [role for role in LABELS if role not in numbers]:
        raise InputError(f"Choose a structure for each of: {', '.join(lacking)}.")
    for number in numbers.values():
        name_of(case, number)
    if len(set(numbers.values())) < len(numbers):
        raise InputError("One structure is given two parts. Choose another for each.")
    return {role: numbers[role] for role in LABELS}


def name_of(case: Case, number: int) -> str:
    names = structure_names(case)
    if number not in names:
        raise InputError(f"{case} has no contoured structure numbered {number}.")
    return names[number]
