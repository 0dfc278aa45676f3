from apps.patients.models import Case
from apps.patients.selectors import frame_of


def share_a_frame(case: Case, other: Case) -> bool:
    return case == other or frame_of(case) == frame_of(other) != ""


def structure_names(case: Case) -> dict[int, str]:
    """Of contoured structures, by number. Empty until the case has been analysed."""
    structures = case.analysis.summary["structures"] if case.is_analysed else []
    return {each["number"]: each["name"] for each in structures}
