"""A scan's set-up as labelled values: what the exports write and most headers hold."""

from collections.abc import Iterable

from rtqa.scans.formats import vocabulary
from rtqa.scans.formats.curve import Setup
from rtqa.scans.formats.dates import DateOrder, read_date
from rtqa.scans.formats.header import Header, key_of
from rtqa.scans.scan import Axis, Scan, Source

_SOURCES: dict[Source, str] = {
    "predicted": "PREDICTED by rtqa, not measured",
    "calculated": "calculated by a planning system, not measured",
    "array": "measured with a detector array",
    "tank": "measured in a water tank",
}
_BARE_AXES: dict[str, Axis] = {"beam": "depth", "depth": "depth", "depth scan": "depth"}


def labels_of(scan: Scan) -> list[tuple[str, str]]:
    """Everything known about the scan but its points, each value on one line."""
    unit = "MeV" if scan.radiation == "electron" else "MV"
    labels = {
        "Source": _SOURCES[scan.source],
        "Scan type": "depth dose" if scan.axis == "depth" else scan.axis,
        "Radiation": scan.radiation,
        "Energy": scan.energy_mv and f"{scan.energy_mv:g} {unit}",
        "Filter": {None: None, True: "FFF", False: "flattened"}[scan.fff],
        "Field size (crossline x inline)": _in_mm(scan.field_mm or ()),
        "SSD": _in_mm([scan.ssd_mm]),
        "Depth": _in_mm([scan.depth_mm]),
        "Field centre": any(scan.field_centre_mm) and _in_mm(scan.field_centre_mm),
        "Off axis": any(scan.off_axis_mm) and _in_mm(scan.off_axis_mm),
        "Wedge": scan.wedge,
        "Detector": scan.detector,
        "Cavity radius": _in_mm([scan.cavity_radius_mm]),
        "Machine": scan.machine,
        "Measured on": scan.measured_on,
    }
    pairs = [*labels.items(), *(("Note", note) for note in scan.notes)]
    return [(label, " ".join(str(value).split())) for label, value in pairs if value]


def _in_mm(lengths_mm: Iterable[float | None]) -> str:
    written = " x ".join(f"{length:g}" for length in lengths_mm if length is not None)
    return written and f"{written} mm"


def exported_source(header: Header) -> Source | None:
    """The source named in a header that rtqa wrote; None for anyone else's header."""
    written = key_of(header.text("Source"))
    return next((source for source, words in _SOURCES.items() if key_of(words) == written), None)


def setup_from_labels(header: Header, date_order: DateOrder | None = None) -> Setup:
    """The set-up a header states. Pairs are taken as crossline first."""
    setup = Setup(
        ssd_mm=header.length_mm("SSD", "Source to surface distance"),
        depth_mm=header.length_mm("Depth", "Scan depth"),
        cavity_radius_mm=header.length_mm("Cavity radius"),
        machine=vocabulary.stated(
            header.text("Machine", "Radiation device", "Rad device", "Delivery system", "Linac")
        ),
        wedge=vocabulary.wedge_named(
            header.text("Wedge", "Wedge type"), header.number("Wedge angle")
        ),
    )
    if exported_source(header):
        setup.notes = [note for label, note in header.pairs if note and key_of(label) == "note"]
    kind = header.text("Scan type", "Curve type")
    setup.axis = vocabulary.axis_named(kind) or _BARE_AXES.get(kind.lower())
    vocabulary.require_water(header.text("Medium", "Measurement medium", "Scan medium"))
    vocabulary.read_energy(
        setup, header.with_label("Energy", "Beam energy", "Radiation type and energy")
    )
    vocabulary.read_radiation(
        setup, header.text("Radiation", "Radiation type", "Beam type", "Modality")
    )
    vocabulary.read_filter(setup, header.text("Filter", "Rate type", "Fluence mode"))
    vocabulary.read_detector(
        setup,
        header.text("Detector", "Field detector", "Field detector model"),
        header.text("Measurement device"),
    )
    setup.source = exported_source(header) or setup.source
    setup.note_geometry(header.length_mm("SAD"), header.number("Gantry angle", "Gantry"))
    read_date(
        setup, header.text("Measured on", "Measurement time", "Scan date", "Date"), date_order
    )
    _read_field(setup, header)
    return setup


def _read_field(setup: Setup, header: Header) -> None:
    match header.lengths_mm("Field size", "Field"):
        case [side]:
            setup.field_mm = (side, side)
        case [crossline, inline]:
            setup.field_mm = (crossline, inline)
        case [left, target, right, gun]:
            setup.set_field_edges([left, right], [target, gun])
    match header.lengths_mm("Field centre"):
        case [crossline, inline]:
            setup.field_centre_mm = (crossline, inline)
    match header.lengths_mm("Off axis"):
        case [crossline, inline]:
            setup.off_axis_mm = (crossline, inline)
