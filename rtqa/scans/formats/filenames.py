"""Set-up read from free text: file names, sheet names and column titles."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from rtqa.scans.formats import shape, vocabulary
from rtqa.scans.formats.curve import Setup
from rtqa.scans.formats.header import MM_PER_UNIT
from rtqa.scans.scan import Scan

_SIZE = r"\d+(?:[.,]\d+)?"
_FIELD = re.compile(rf"({_SIZE}) ?(?:[cm]m)? ?[x×*] ?({_SIZE})(?![\d.]* ?[x×*]\d)(?: ?([cm]m))?")
_ENERGY = re.compile(rf"(?<![\d.])({_SIZE})[ _-]?(mev|e|(?:mv|x)?[ _-]?fff|mv|x)(?![a-z])")
_SSD = re.compile(rf"ssd[ _=:-]?({_SIZE})(?: ?([cm]m))?|({_SIZE}) ?([cm]m)? ?ssd")
_DEPTH = re.compile(rf"({_SIZE}) ?([cm]m)(?![a-z])")
_WEDGE = re.compile(r"(?<![a-z])(?:wedged?|edw|w(?=(?:15|30|45|60)(?!\d)))(?![a-z])")
_LARGEST_FIELD_CM = 40


def stem_of(name: str) -> str:
    return re.sub(r"\.[a-z]\w{1,6}$", "", PurePosixPath(name).name.lower())


def setup_in_words(text: str, curve: Scan) -> Setup:
    """What text such as `6MV_Crossline_100x100_50mm` says about this curve."""
    text = text.lower()
    setup = Setup(axis=vocabulary.axis_named(text))
    if not setup.axis and "depth" in text and not shape.is_profile(curve.position_mm, curve.dose):
        setup.axis = "depth" if shape.is_depth_dose(curve.position_mm, curve.dose) else None
    if _WEDGE.search(text):
        setup.wedge = "wedge"
    if ssd := _SSD.search(text):
        distance, unit = _size(ssd[1] or ssd[3]), ssd[2] or ssd[4]
        setup.ssd_mm = distance * MM_PER_UNIT[unit or ("cm" if distance < 300 else "mm")]
        text = _SSD.sub(" ", text)
    if sides := _FIELD.search(_ENERGY.sub(_unless_field, text)):
        setup.field_mm = _field_mm((_size(sides[1]), _size(sides[2])), sides[3], curve)
        if not setup.field_mm:
            setup.notes.append(unclear_field_note(sides[0].strip()))
        text = text.replace(sides[0], " ")
    if len(energies := _ENERGY.findall(text)) == 1:
        vocabulary.read_energy(setup, " ".join(energies[0]))
        if setup.radiation == "photon":
            setup.fff = "fff" in text
    if len(depths := _DEPTH.findall(text)) == 1:
        setup.depth_mm = _size(depths[0][0]) * MM_PER_UNIT[depths[0][1]]
    return setup


def _unless_field(energy: re.Match[str]) -> str:
    """Blank the `6x` of `6x 10x10`, but not the `10x` of `10x10` or `10 x 10`."""
    rest = energy.string[energy.end() :]
    is_field = energy[2] == "x" and re.match(rf" ?{_SIZE}(?![\d.]| ?[x×*] ?\d)", rest)
    return energy[0] if is_field else " "


def unclear_field_note(written: str) -> str:
    return f"The field size '{written}' could be in mm or in cm, so it was left out."


def _size(text: str) -> float:
    return float(text.replace(",", "."))


def _field_mm(sides: tuple[float, float], unit: str, curve: Scan) -> tuple[float, float] | None:
    if unit or max(sides) > _LARGEST_FIELD_CM:
        scales = [MM_PER_UNIT[unit or "mm"]]
    elif shape.is_profile(curve.position_mm, curve.dose):
        # Divergence and a diagonal widen a profile, but by far less than the tenfold in doubt.
        width_mm = shape.width_at_half_height(curve.position_mm, curve.dose)
        scales = [
            scale
            for scale in MM_PER_UNIT.values()
            if 0.5 * min(sides) * scale < width_mm < 2.5 * max(sides) * scale
        ]
    else:
        scales = []
    return (sides[0] * scales[0], sides[1] * scales[0]) if len(scales) == 1 else None


def completed(scan: Scan, words: str, *, is_filename: bool) -> Scan:
    """Fill in only what the scan still lacks."""
    said = setup_in_words(words, scan)
    notes = said.notes if scan.field_mm is None else []
    if scan.axis is None and said.axis and _shape_denies(said.axis == "depth", scan):
        notes.append(f"The name says {said.axis}, but the curve has another shape.")
        said.axis = None
    if (scan.axis or said.axis) == "depth":
        said.depth_mm = None
    if scan.energy_mv not in (None, said.energy_mv) or scan.radiation not in (None, said.radiation):
        said.energy_mv = said.fff = None  # they describe another beam
    names = ("axis", "radiation", "energy_mv", "fff", "field_mm", "ssd_mm", "depth_mm", "wedge")
    found = {
        name: getattr(said, name)
        for name in names
        if getattr(scan, name) is None and getattr(said, name) is not None
    }
    return replace(
        scan,
        **found,
        from_filename=scan.from_filename + (tuple(found) if is_filename else ()),
        notes=tuple(dict.fromkeys([*scan.notes, *notes])),
    )


def _shape_denies(called_depth_dose: bool, scan: Scan) -> bool:
    has_other_shape = shape.is_profile if called_depth_dose else shape.is_depth_dose
    return has_other_shape(scan.position_mm, scan.dose)


def with_fields_from_profiles(scans: list[Scan]) -> list[Scan]:
    """Settle a depth dose's `10x10` by the width of the profiles named alike in its folder."""
    settled: dict[object, set[tuple[float, float] | None]] = {}
    for scan in scans:
        if scan.axis != "depth" and "field_mm" in scan.from_filename:
            settled.setdefault(_family(scan), set()).add(scan.field_mm)

    def settle(scan: Scan) -> Scan:
        if scan.field_mm or len(fields := settled.get(family := _family(scan), set())) != 1:
            return scan
        return replace(
            scan,
            field_mm=next(iter(fields)),
            from_filename=(*scan.from_filename, "field_mm"),
            notes=tuple(note for note in scan.notes if note != unclear_field_note(family[0])),
        )

    return [settle(scan) for scan in scans] if settled else scans


def _family(scan: Scan) -> tuple[str, str, float | None, bool | None]:
    sides = _FIELD.search(_ENERGY.sub(_unless_field, stem_of(scan.file)))
    folder = scan.file.rpartition("/")[0]
    return (sides[0].strip() if sides else "", folder, scan.energy_mv, scan.fff)
