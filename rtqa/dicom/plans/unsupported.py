"""Machines, radiations and accessories that are recognised and not calculated."""

import re
from collections.abc import Iterator

from pydicom import Dataset

from rtqa.dicom.values import integer, items, number, text

_MACHINES = {
    "TomoTherapy": r"tomo ?therapy|hi-?art|radixact",
    "Gamma Knife": r"gamma ?(plan|knife)|leksell",
    "CyberKnife": r"cyber ?knife|multiplan",
    "MRIdian MR-linac": r"view ?ray|mridian",
    "Unity MR-linac": r"\bunity\b",
    "ZAP-X": r"\bzap\b",
    "RefleXion": r"reflexion",
}
_UNITY_SAD_MM, _TOMOTHERAPY_SAD_MM = 1435, 850
_WEDGES = {
    "STANDARD": "Physical wedges",
    "DYNAMIC": "Dynamic wedges",
    "MOTORIZED": "Motorised wedges",
}
_OUT_OF_THE_BEAM = ("GRATICULE", "RETICLE", "IMAGE_DETECTOR")


def declined(what: str) -> str:
    return f"{what} are not supported for calculation."


def special_machine(plan: Dataset, beam: Dataset) -> str | None:
    """The name of a machine whose beams are not those of an ordinary linac."""
    sad_mm = number(beam, "SourceAxisDistance") or 0
    names = [
        text(each, keyword)
        for each in (plan, beam)
        for keyword in ("Manufacturer", "ManufacturerModelName")
    ]
    if round(sad_mm) != 1000:  # clinics call ordinary linacs whatever they like
        names.append(text(beam, "TreatmentMachineName").replace("_", " "))
    for machine, pattern in _MACHINES.items():
        if re.search(pattern, " ".join(names), re.IGNORECASE):
            return machine
    if abs(sad_mm - _UNITY_SAD_MM) <= 5:
        return "Unity MR-linac"
    if sad_mm == _TOMOTHERAPY_SAD_MM and text(beam, "PrimaryDosimeterUnit") == "MINUTE":
        return "TomoTherapy"
    return None


def accessories(beam: Dataset, points: list[Dataset]) -> Iterator[str]:
    """A sentence for each kind of thing in the beam besides jaws, leaves and bolus."""
    wedges = items(beam, "WedgeSequence")
    positions = [each for point in points for each in items(point, "WedgePositionSequence")]
    at_start = items(points[0], "WedgePositionSequence") if points else []
    # Open beams of machines with a motorised wedge list it, and leave it out of the beam.
    is_out = len(at_start) >= max(len(wedges), 1) and all(
        text(each, "WedgePosition") == "OUT" for each in positions
    )
    if (wedges or positions or integer(beam, "NumberOfWedges")) and not is_out:
        kinds = [_WEDGES.get(text(wedge, "WedgeType"), "Wedges") for wedge in wedges]
        yield from map(declined, dict.fromkeys(kinds or ["Wedges"]))
    for name in ("Block", "Compensator"):
        if items(beam, f"{name}Sequence") or integer(beam, f"NumberOf{name}s"):
            yield declined(f"{name}s")
    for applicator in items(beam, "ApplicatorSequence"):
        is_cone = re.match("STEREOTACTIC|PHOTON_CIRC", text(applicator, "ApplicatorType"))
        yield declined("Stereotactic cones" if is_cone else "Applicators")
    for accessory in items(beam, "GeneralAccessorySequence"):
        if text(accessory, "GeneralAccessoryType") not in _OUT_OF_THE_BEAM:
            yield declined(f"Accessories such as '{text(accessory, 'GeneralAccessoryID')}'")
