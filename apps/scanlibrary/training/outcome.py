"""Whether a new version is better than the one in use."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum

from apps.scanlibrary.training.comparison import Pairing
from apps.scanlibrary.wording import listed
from rtqa.scans.prediction.population import MIN_MACHINES

# A smaller change of the mean |%RE| is far inside the scans' own noise.
LEAST_CHANGE_PCT = 0.01
LEAST_CHANGE_SHARE = 0.05
KIND_WORDS = {"pdd": "Depth dose", "profile": "Profile"}


class Outcome(StrEnum):
    BETTER = "Better"
    WORSE = "Worse"
    SAME = "About the same"
    UNKNOWN = "Too few machines to tell"


def machines_improved(pairing: Pairing) -> int:
    return sum(new_pct < old_pct for new_pct, old_pct in pairing.by_machine.values())


def outcome_of(pairing: Pairing) -> Outcome:
    """Of the pairing's first method. A loss is always said; a gain needs machines to show it."""
    new_pct, old_pct = pairing.error_pct
    least_pct = max(LEAST_CHANGE_PCT, LEAST_CHANGE_SHARE * old_pct)
    machines = pairing.by_machine.values()
    # With one machine left out of one, nothing of the new fit is put to the test.
    if len(machines) > 1 and new_pct > old_pct + least_pct:
        return Outcome.WORSE
    if len(machines) < MIN_MACHINES:
        return Outcome.UNKNOWN
    most_gain = 2 * machines_improved(pairing) > len(machines)
    return Outcome.BETTER if new_pct < old_pct - least_pct and most_gain else Outcome.SAME


def overall_outcome(pairings: Sequence[Pairing]) -> str:
    found = set(map(outcome_of, pairings))
    if {Outcome.BETTER, Outcome.WORSE} <= found:
        return "Mixed"
    return next((each.value for each in Outcome if each in found), Outcome.UNKNOWN.value)


def outcome_in_words(pairings: Sequence[Pairing], in_use: str) -> str:
    where = defaultdict(list)
    for pairing in pairings:
        where[outcome_of(pairing)].append(f"{pairing.energy} {KIND_WORDS[pairing.kind].lower()}s")
    opening = {
        "Mixed": f"Partly better and partly worse than {in_use}, the version in use.",
        Outcome.BETTER: f"Better than {in_use}, the version in use.",
        Outcome.WORSE: f"Worse than {in_use}, the version in use.",
        Outcome.SAME: f"About as accurate as {in_use}, the version in use.",
        Outcome.UNKNOWN: f"Not shown to be better than {in_use}, the version in use: that takes "
        f"{MIN_MACHINES} machines with the same energy.",
    }[overall_outcome(pairings)]
    details = [f"{each}: {listed(where[each])}." for each in Outcome if each in where]
    return " ".join([opening, *(details if len(details) > 1 else [])])
