from apps.patients.models import Case
from apps.patients.selectors import DoseChoice, comparable_cases, doses_of, frame_of


def comparable_doses(case: Case) -> list[tuple[Case, DoseChoice]]:
    """The case's own doses, then those of the patient's other cases."""
    return [(each, dose) for each in (case, *comparable_cases(case)) for dose in doses_of(each)]


def share_a_frame(case: Case, other: Case) -> bool:
    return case == other or frame_of(case) == frame_of(other) != ""


def structure_names(case: Case) -> dict[int, str]:
    """Of contoured structures, by number. Empty until the case has been analysed."""
    structures = case.analysis.summary["structures"] if case.is_analysed else []
    return {each["number"]: each["name"] for each in structures}
