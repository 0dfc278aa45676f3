"""`rtqa scans`: water-tank scans, straight from files."""

from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated

import typer

from rtqa.cli.loose_files import read_json
from rtqa.cli.output import AsJson, print_json, print_table, tell, writing_to
from rtqa.errors import InputError

if TYPE_CHECKING:
    from rtqa.scans.scan import Scan
    from rtqa.scans.selection import Selection

app = typer.Typer(help="Read, check and predict water-tank scans.", no_args_is_help=True)

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, zips or folders.")]
EnergyText = Annotated[
    str | None,
    typer.Option("--energy", help="6 or 6FFF. Scans whose files state another are left out."),
]
Ssd = Annotated[float | None, typer.Option(help="The SSD, where a file gives none.")]
ScanField = Annotated[
    str | None, typer.Option(help="The field, as 100 or 100x200, where a file gives none.")
]
ScanDepth = Annotated[
    float | None, typer.Option(help="A profile's depth, where a file gives none.")
]
Cavity = Annotated[
    float | None,
    typer.Option(help="Shift depth doses by 0.6 of this radius. Give it only if not yet done."),
]
ModelPath = Annotated[
    Path | None, typer.Option("--model", help="A model folder. By default, the starter model.")
]
_SHOWN = ("dmax_mm", "pdd10_pct", "pdd20_10", "r50_mm", "centre_mm", "width_mm", "penumbra_mm")
_SHOWN_TOO = ("flatness_pct", "unflatness", "symmetry_pct")
_OPTIONS = {
    "energy_mv": "--energy",
    "fff": "--energy",
    "ssd_mm": "--ssd-mm",
    "field_mm": "--scan-field-mm",
    "depth_mm": "--scan-depth-mm",
}


@app.command()
def show(
    files: Files,
    energy: EnergyText = None,
    ssd_mm: Ssd = None,
    scan_field_mm: ScanField = None,
    scan_depth_mm: ScanDepth = None,
    cavity_radius_mm: Cavity = None,
    as_json: AsJson = False,
) -> None:
    """List the scans in some files, with their set-up and parameters."""
    from rtqa.scans.parameters import LABELS
    from rtqa.scans.records import scan_record

    started = perf_counter()
    found = select(files, energy, ssd_mm, scan_field_mm, scan_depth_mm, cavity_radius_mm)
    records = [scan_record(scan) for scan in found.scans]
    if as_json:
        return print_json({"scans": records} | unused(found), started=started)
    rows = []
    for scan, record in zip(found.scans, records, strict=True):
        figures = [(name, record["parameters"].get(name)) for name in _SHOWN + _SHOWN_TOO]
        text = "; ".join(
            f"{LABELS[name]} {v:.{3 if v < 1 and 'pdd' in name else 1}f}"
            for name, v in figures
            if v is not None
        )
        ssd = f"{scan.ssd_mm:g}" if scan.ssd_mm else "?"
        rows.append((scan.file, scan.beam_label, scan.label, ssd, text))
    print_table(("File", "Beam", "Scan", "SSD (mm)", "Parameters"), rows)


@app.command()
def check(
    files: Files,
    energy: EnergyText = None,
    ssd_mm: Ssd = None,
    scan_field_mm: ScanField = None,
    scan_depth_mm: ScanDepth = None,
    cavity_radius_mm: Cavity = None,
    baseline: Annotated[
        list[Path] | None, typer.Option(help="This machine's approved scans. May be repeated.")
    ] = None,
    reference: Annotated[
        list[Path] | None,
        typer.Option(help="A matched machine's or a planning system's curves. May be repeated."),
    ] = None,
    tolerances: Annotated[
        Path | None, typer.Option(help="A JSON file of limits to change.")
    ] = None,
    model: ModelPath = None,
    as_json: AsJson = False,
) -> None:
    """Check one machine's scans, and name the likely cause of any fault."""
    from rtqa.analysis.verdicts import Verdict, overall
    from rtqa.scans.checks.references import Reference
    from rtqa.scans.checks.run import check_scans
    from rtqa.scans.checks.tolerances import ScanTolerances
    from rtqa.scans.model import ScanModel
    from rtqa.scans.records import check_record
    from rtqa.store.folders import ModelFolder

    started = perf_counter()
    found = select(files, energy, ssd_mm, scan_field_mm, scan_depth_mm, cavity_radius_mm)
    require_setups(found.scans)
    references = {
        name: Reference(name, select(paths, energy, ssd_mm, scan_field_mm, scan_depth_mm).scans)
        for name, paths in (("baseline", baseline), ("reference", reference))
        if paths
    }
    used = ScanModel.from_folder(ModelFolder.load(model)) if model else ScanModel.starter()
    checks = check_scans(
        found.scans,
        model=used,
        tolerances=ScanTolerances.from_dict(read_json(tolerances) if tolerances else {}),
        references=list(references.values()),
        approved=references["baseline"].scans if baseline else (),
    )
    coverage = [each.coverage(checks) for each in references.values()]
    undone = len(found.problems) + sum(count == 0 for count, _ in coverage)
    verdict = overall([each.verdict for each in checks] + [Verdict.NOT_CHECKED] * undone)
    notes = used.notes(found.scans) + [sentence for _, sentence in coverage]
    if as_json:
        result = {"verdict": verdict, "scans": list(map(check_record, checks)), "notes": notes}
        print_json(result | unused(found), started=started)
    else:
        rows = [
            (
                scan.file,
                scan.beam_label,
                scan.label,
                each.verdict,
                each.likely_cause or each.reason or "",
            )
            for scan, each in zip(found.scans, checks, strict=True)
        ]
        print_table(("File", "Beam", "Scan", "Verdict", "Likely cause"), rows)
        tell(notes)
        print(f"Verdict: {verdict}")
    raise typer.Exit(int(verdict == Verdict.FAIL))


@app.command()
def predict(
    files: Files,
    field_mm: Annotated[
        list[str], typer.Option(help="The field to predict, as 300 or 300x200. May be repeated.")
    ],
    energy: EnergyText = None,
    depth_mm: Annotated[
        list[float] | None, typer.Option(help="Depths of the profiles. By default, those measured.")
    ] = None,
    at_ssd_mm: Annotated[
        float | None, typer.Option(help="The SSD to predict at. By default, that measured.")
    ] = None,
    ssd_mm: Ssd = None,
    scan_field_mm: ScanField = None,
    scan_depth_mm: ScanDepth = None,
    cavity_radius_mm: Cavity = None,
    model: ModelPath = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the curves: .asc (w2CAD) or .csv.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Predict other fields from one machine's scans, with a 95% band."""
    from rtqa.scans.metadata import parse_field_mm
    from rtqa.scans.model import ScanModel
    from rtqa.scans.predict import predict_scans
    from rtqa.scans.prediction import ridge
    from rtqa.scans.records import prediction_record
    from rtqa.store.folders import ModelFolder

    started = perf_counter()
    if out and out.suffix.lower() not in (".asc", ".csv"):
        raise InputError("--out must end in .asc, for w2CAD, or .csv.")
    if out and out.exists():
        raise InputError(f"{out} exists already. Choose another name, or remove it.")
    found = select(files, energy, ssd_mm, scan_field_mm, scan_depth_mm, cavity_radius_mm)
    require_setups(found.scans)
    folder = ModelFolder.load(model) if model else None
    is_ridge = folder and folder.card.task == ridge.TASK
    prediction = predict_scans(
        found.scans,
        fields_mm=[parse_field_mm(text) for text in field_mm],
        depths_mm=depth_mm or (),
        ssd_mm=at_ssd_mm,
        model=ScanModel.from_folder(folder) if folder and not is_ridge else None,
        ridge=ridge.RidgeModel.from_folder(folder) if folder and is_ridge else None,
    )
    if out:
        with writing_to(out):
            out.write_bytes(
                prediction.as_csv() if out.suffix.lower() == ".csv" else prediction.as_w2cad()
            )
    if as_json:
        record, others = prediction_record(prediction), unused(found)
        others["left_out"] += record["left_out"]
        return print_json(record | others, started=started)
    tell(dict.fromkeys(f"Left out: {reason}" for _, reason in prediction.left_out))
    tell(dict.fromkeys(note for curve in prediction.curves for note in curve.scan.notes))
    if out:
        print(f"Wrote {len(prediction.curves)} predicted curves to {out}")
    else:
        print(prediction.as_csv().decode("utf-8-sig"), end="")


def select(
    files: list[Path],
    energy: str | None,
    ssd_mm: float | None,
    field: str | None,
    depth_mm: float | None,
    cavity_radius_mm: float | None = None,
    *,
    by_name: bool = False,
) -> "Selection":
    from rtqa.scans.metadata import Given, parse_field_mm
    from rtqa.scans.scan import Energy
    from rtqa.scans.selection import select_scans

    given = Given(
        energy=None if energy is None else Energy.parse(energy),
        ssd_mm=ssd_mm,
        field_mm=None if field is None else parse_field_mm(field),
        depth_mm=depth_mm,
    )
    found = select_scans(files, given, cavity_radius_mm=cavity_radius_mm, by_name=by_name)
    tell([*found.problems, *dict.fromkeys(f"Left out: {why}" for _, why in found.left_out)])
    named = (f"{s.file}: {note}" for s in found.scans for note in s.notes if "file's name," in note)
    tell(dict.fromkeys(named))
    return found


def unused(found: "Selection") -> dict[str, list]:
    from rtqa.scans.records import left_out_record

    left_out = [left_out_record(*each) for each in found.left_out]
    return {"left_out": left_out, "problems": found.problems}


def require_setups(scans: list["Scan"]) -> None:
    """Refuse if every photon tank scan lacks something that an option could supply."""
    photons = [scan for scan in scans if scan.radiation != "electron" and scan.source == "tank"]
    if photons and all(scan.missing for scan in photons):
        scan = photons[0]
        options = dict.fromkeys(_OPTIONS[name] for name in scan.missing if name in _OPTIONS)
        advice = f"Add {' and '.join(options)}." if options else "Put it in the file's name."
        raise InputError(f"{scan.file} does not give the {scan.missing_in_words}. {advice}")
