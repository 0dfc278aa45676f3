"""Whether a case's dose is that of the prescriptions which its cohort gives it."""

from collections.abc import Collection, Iterator, Mapping

from apps.dosetraining.facts import Facts, Problem
from apps.dosetraining.mapping import Mapped
from apps.dosetraining.models import Member

_SAME = 0.01
# Shares of a target's prescription that its D50 must reach, and its D95 stay under. They are
# narrower for the highest target where nothing but its dose can tell another prescription.
_LIMITS, _UNCONFIRMED_LIMITS = (0.9, 1.15), (0.97, 1.05)
_OTHER_COURSE = 1.5  # times the usual prescription, or as many times less
_MIXED = 1.15  # the highest of a cohort's prescriptions over the lowest


def misdosed(
    member: Member,
    facts: Facts,
    found: Mapped,
    stated_gy: Mapping[str, float | None],
    usual_gy: float | None,
) -> Iterator[Problem]:
    """`usual_gy` is the median of the prescriptions that the cohort's cases state."""
    cohort_gy, own_gy = member.cohort.prescriptions_gy, facts.prescription_gy
    top = max(stated_gy, key=lambda role: stated_gy[role] or 0, default="")
    # Not while the highest target may be among the doubts, nor once a person has given its dose.
    in_question = top not in member.prescriptions_gy and not any(
        found.cells[role].candidates for role in cohort_gy
    )
    for role, dose_gy in stated_gy.items():
        target = found.cells[role].structure
        least, most = _UNCONFIRMED_LIMITS if role == top and in_question and not own_gy else _LIMITS
        if not dose_gy:
            yield Problem("No prescription", f"Its plan states no single dose. Give {role}'s.")
        elif not (target and target.d50_gy is not None and target.d95_gy is not None):
            yield Problem("Dose grid too small", f"The dose does not cover {role}.")
        elif target.d50_gy < least * dose_gy or target.d95_gy > most * dose_gy:
            yield Problem(
                "Dose unlike the prescription",
                f"{target.name} has D50 {target.d50_gy:.1f} Gy and D95 {target.d95_gy:.1f} Gy, "
                f"against a prescription of {dose_gy:g} Gy. Give this case's.",
            )
    if not (in_question and own_gy and usual_gy and (top_gy := stated_gy.get(top))):
        return
    if abs(own_gy / top_gy - 1) > _SAME:
        detail = f"The case states {own_gy:g} Gy, and {top} has {top_gy:g} Gy. Give this case's."
        yield Problem("Other prescription", detail)
    elif cohort_gy[top] is None and not 1 / _OTHER_COURSE <= own_gy / usual_gy <= _OTHER_COURSE:
        yield Problem(
            "Other prescription",
            f"The case states {own_gy:g} Gy, and the cohort's median is {usual_gy:g} Gy. It may "
            f"be one fraction, a boost or another kind of course. To use it, give {top}'s dose.",
        )


def span_in_words(highest_gy: Collection[float]) -> str:
    """Of each case's highest prescription."""
    least, most = f"{min(highest_gy):.4g}", f"{max(highest_gy):.4g}"
    return f"{most} Gy" if least == most else f"{least} to {most} Gy"


def mixing_caution(highest_gy: Collection[float]) -> str:
    if not highest_gy or max(highest_gy) <= _MIXED * min(highest_gy):
        return ""
    return (
        f"The plans are prescribed {span_in_words(highest_gy)}. A model scales one shape of dose "
        "to any of these, so give courses that are planned differently their own cohorts."
    )
