"""Wrong set-ups that could explain a scan, and the words for them."""

from collections.abc import Sequence
from dataclasses import dataclass

from rtqa.scans.checks.results import Cause
from rtqa.scans.scan import Energy, Scan

_NEARLY_AS_LIKELY = 2.3  # in log odds: within a factor of ten


@dataclass(frozen=True)
class Suspect:
    cause: Cause
    value: float | Energy  # the true SSD, field side, depth or energy; or the error, in mm
    log_odds: float = 0.0


def likeliest(suspects: Sequence[Suspect]) -> list[Suspect]:
    """The best suspect, then the best of any other cause that the scan cannot rule out."""
    ranked = sorted(suspects, key=lambda each: -each.log_odds)
    best = {each.cause: each for each in reversed(ranked)}
    least = ranked[0].log_odds - _NEARLY_AS_LIKELY
    return [each for each in ranked if best[each.cause] is each and each.log_odds >= least]


def explain(scan: Scan, suspects: Sequence[Suspect]) -> str:
    (name, symptom, remedy), *others = (_words(scan, each) for each in suspects)
    sentences = [f"{name[0].upper()}{name[1:]}: {symptom}."]
    sentences += [f"It could also be {other}: {its_symptom}." for other, its_symptom, _ in others]
    return " ".join([*sentences, remedy, *(its_remedy for *_, its_remedy in others)])


def _words(scan: Scan, suspect: Suspect) -> tuple[str, str, str]:
    """A name, what was seen, and the measurement that settles it."""
    value = suspect.value
    if isinstance(value, Energy):
        remedy = "Check which beam was on; if it was this one, measure PDD20/10 with a chamber."
        if scan.fff and not value.fff and scan.axis == "depth":
            remedy += (
                " Some makers tune an FFF beam to match their flattened depth dose. If yours "
                "does, approve this scan as the baseline and later scans are judged by it."
            )
        return "wrong energy", f"the scan looks like {value}, not {scan.energy}", remedy
    match suspect.cause:
        case Cause.SSD:
            seen = f"the scan fits an SSD of {value:.0f} mm, not {scan.ssd_mm:.0f} mm"
            return "wrong SSD", seen, "Check the water surface with the front pointer."
        case Cause.FIELD_SIZE:
            seen = f"the scan fits a field of about {value:.0f} mm"
            return "wrong field size", seen, "Check the jaw and leaf settings on the light field."
        case Cause.PROFILE_DEPTH:
            seen = f"the profile fits a depth of {value:.0f} mm, not {scan.depth_mm:.0f} mm"
            return "wrong profile depth", seen, "Check the detector's depth with a rule."
        case Cause.DEPTH_OFFSET:
            way = "deeper" if value > 0 else "shallower"
            return (
                "depth offset",
                f"the curve lies about {abs(value):g} mm {way} than it should",
                "Zero the detector at the water surface again, and check that the shift to the "
                "effective point of measurement was applied once and only once.",
            )
    way = "wider" if value > 0 else "narrower"
    return (
        "a jaw or leaf out of calibration",
        f"the field is {abs(value):.1f} mm {way} at the isocentre than was set",
        "Measure it on film or the portal imager: a jaw error shows there too, a tank's does not.",
    )
