"""What the words in headers, column titles and file names mean, whoever wrote them."""

import re
from functools import lru_cache

from rtqa.errors import InputError
from rtqa.scans.formats.curve import Setup
from rtqa.scans.formats.numbers import numbers_in
from rtqa.scans.scan import Axis


def _words(pattern: str) -> re.Pattern[str]:
    """Whole words, where digits and underscores also end a word."""
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


_AXES: dict[Axis, re.Pattern[str]] = {
    "diagonal": _words(r"diag\w*|dia|dpr"),
    "crossline": _words(r"cross[ _-]?(?:line|plane)"),
    "inline": _words(r"in[ _-]?(?:line|plane)"),
    "depth": _words(r"pdds?|(?:percent)?depth[ _-]?doses?|dpt"),
}
_TISSUE_RATIO = _words(r"t[mpa]rs?|tissue[ _-]?(?:max|phantom|air)\w*")
_OTHER_PARTICLE = _words(r"pro|protons?|neutrons?|carbon|kv")
_ELECTRON = _words(r"electrons?|ele|el|e|mev")
_PHOTON = _words(r"photons?|pho|x|mv|cob|cobalt|co|fff")
_UNFLATTENED = _words(r"x?(?:mv)?fff|unflat\w*|flattening[ _-]filter[ _-]free")
_FLATTENED = _words(r"w?ff|flat|flattened")
_ARRAY = re.compile(
    r"star_?check|octavius|seven29|array|matrixx|profiler|mapcheck|startrack|(?<![a-z])ld?a.?(48|99)|ca.?24",
    re.IGNORECASE,
)
_NOTHING = _words(r"none|no|no wedge|open|open field|undefined|unknown|not available|n/a|udf|-+")
_PROCESSING = {
    r"symmetr|mirror": "made symmetric",
    r"smooth": "smoothed",
    r"cent(?:er|r[ei])|cax": "centred",
    r"eff(?:ective)?.?point|epom": "shifted to the effective point of measurement",
    r"modified": "edited in the scanning software",
}
_HARMLESS_STEP = re.compile(r"initial|normali[sz]|air_density", re.IGNORECASE)


@lru_cache(maxsize=256)
def axis_named(text: str) -> Axis | None:
    """The scan direction the text names. A tissue ratio is declined: it looks like a PDD."""
    if _TISSUE_RATIO.search(text):
        raise InputError(
            "it is a tissue ratio (TMR, TPR or TAR), not a depth dose at a fixed SSD. "
            "Upload the depth dose instead."
        )
    named = [axis for axis, words in _AXES.items() if words.search(text)]
    return named[0] if len(named) == 1 or "diagonal" in named else None


def read_radiation(setup: Setup, text: str) -> None:
    if _OTHER_PARTICLE.search(text):
        raise InputError(f"the beam is '{text}'. Only megavoltage photons and electrons are read.")
    electron, photon = _ELECTRON.search(text), _PHOTON.search(text)
    if bool(electron) != bool(photon):
        setup.radiation = "electron" if electron else "photon"
    read_filter(setup, text)


def read_energy(setup: Setup, text: str) -> None:
    """From `6 MV`, `6 FFF`, `6 MeV` or a bare number."""
    setup.energy_mv = next(iter(numbers_in(text)), None)
    read_radiation(setup, text)


def read_filter(setup: Setup, text: str) -> None:
    if _UNFLATTENED.search(text):
        setup.fff = True
    elif _FLATTENED.search(text):
        setup.fff = False


def read_detector(setup: Setup, name: str, device: str = "") -> None:
    setup.detector = stated(name)
    if _ARRAY.search(f"{name} {device}"):
        setup.source = "array"


def read_processing(setup: Setup, steps: list[str]) -> None:
    """Note what the scanning software says it has already done to the curve."""
    for step in filter(None, map(str.strip, steps)):
        known = [done for words, done in _PROCESSING.items() if re.search(words, step.lower())]
        setup.notes += [f"The file says this curve was {done}." for done in known]
        if not known and not _HARMLESS_STEP.search(step):
            setup.notes.append(f"The file says this curve was processed with '{step}'.")


def wedge_named(name: str, angle_deg: float | None = None) -> str | None:
    """None for an open field, however the file spells that."""
    if re.fullmatch(r"[\d.,]+\s*(?:\S|deg\w*)?", name, re.IGNORECASE):
        name, angle_deg = "", next(iter(numbers_in(name)), None)
    words = [stated(name), f"{angle_deg:g}°" if angle_deg else None]
    return " ".join(filter(None, words)) or None


def require_water(medium: str) -> None:
    if stated(medium) and not re.search(r"water|wasser|agua|eau|acqua|h2o", medium, re.IGNORECASE):
        raise InputError(f"it was measured in {medium.lower()}. Upload scans measured in water.")


def stated(text: str) -> str | None:
    """The text, unless it is empty or a way of saying nothing."""
    text = " ".join(text.split())
    return text if text and not _NOTHING.fullmatch(text) else None
