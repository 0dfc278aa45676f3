"""What a new version's evaluation says."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from apps.beamdata.wording import counted
from apps.reports.document import Cell, Column, Document, Section, Table
from apps.scanlibrary.training import charts, comparison, outcome
from apps.scanlibrary.training.comparison import Pairing, ScoredCurve
from apps.scanlibrary.training.outcome import KIND_WORDS
from apps.scanlibrary.training.screening import Screened
from apps.scanlibrary.wording import listed
from rtqa.scans.evaluation.run import Evaluation
from rtqa.scans.evaluation.scores import HEADINGS
from rtqa.scans.evaluation.trials import DEFAULT
from rtqa.scans.prediction.ridge import ADVISED_SETS
from rtqa.scans.scan import Energy
from rtqa.store.folders import ModelCard

_SCORES = {
    "re_pct": Column("|%RE| overall", 2),
    "core_re_pct": Column("|%RE| core", 2),
    "noise_floor_pct": Column("Noise floor (%)", 2),
    "dta_mm": Column("DTA (mm)", 2),
    "gamma_1_pct": Column("Gamma 1%/1 mm (%)", 1),
    "gamma_2_pct": Column("Gamma 2%/1 mm (%)", 1),
    "covered_pct": Column("Inside the band (%)", 1),
}
_NAMES = ("Energy", "Scan", "Field (mm)", "Machine", "Method", "Machines", "Curves")
_LEAST_COVERED_PCT = 90.0
_NEEDS_TWO = (
    "This needs two machines that have a 10×10 cm scan and the same other field, at one energy "
    "and SSD 100 cm."
)


@dataclass(frozen=True, kw_only=True)
class Findings:
    is_ridge: bool
    checked: Sequence[Screened]
    curves: Sequence[ScoredCurve]
    evaluation: Evaluation
    in_use: str  # the default model's version
    earlier_ridge: tuple[str, ModelCard] | None
    vendor_files: Sequence[str]
    filters: str


def evaluation_document(findings: Findings, *, version: str) -> Document:
    pairings = comparison.against_in_use(findings.curves, ridge=findings.is_ridge)
    evaluation = findings.evaluation
    return Document(
        title=f"Evaluation of {version}",
        verdict=None,
        summary=outcome.outcome_in_words(pairings, findings.in_use),
        notices=list(_notices(findings, pairings)),
        facts={
            "Library": findings.filters or "All institutions and linac models",
            "Compared with": findings.in_use,
            "Test": "Each machine in turn is left out, and its other fields are predicted from its "
            "10×10 cm scans. Each figure is a mean over machines, against the unsmoothed scans.",
            **({"Vendor average": listed(findings.vendor_files)} if findings.vendor_files else {}),
        },
        sections=[
            _against_in_use(findings, pairings),
            _accuracy(findings),
            _methods(evaluation),
            *([_vendor(findings.curves)] if findings.vendor_files else []),
            *_experiments(findings),
            _training_data(findings.checked),
        ],
        results={
            "outcome": outcome.overall_outcome(pairings),
            "against_in_use": [
                {
                    "energy": str(pairing.energy),
                    "kind": pairing.kind,
                    "machines": len(pairing.by_machine),
                    "new_re_pct": pairing.error_pct[0],
                    "in_use_re_pct": pairing.error_pct[1],
                    "outcome": outcome.outcome_of(pairing).value,
                }
                for pairing in pairings
            ],
            **asdict(evaluation),
        },
    )


def _notices(findings: Findings, pairings: Sequence[Pairing]) -> Iterator[str]:
    sets = sum(bool(each.kept.scans) for each in findings.checked)
    if findings.is_ridge and sets < ADVISED_SETS:
        yield f"Ridge needs about {ADVISED_SETS} sets, and had {sets}."
    held = {scan.energy for each in findings.checked for scan in each.kept.scans if scan.energy}
    if untested := sorted(held - {pairing.energy for pairing in pairings}):
        yield f"Could not be tested on a left-out machine: {listed(map(str, untested))}."
    narrow = [
        f"{row['Energy']} {str(row['Scan']).lower()}s ({covered_pct:.0f}%)"
        for row in findings.evaluation.accuracy
        if isinstance(covered_pct := row.get(HEADINGS["covered_pct"]), float)
        and covered_pct < _LEAST_COVERED_PCT
    ]
    if narrow and not findings.is_ridge:
        yield f"The 95% band held too few of the left-out points for {listed(narrow)}."
    if failed := sum(len(each.left_out) for each in findings.checked):
        yield f"Left out for failing the checks: {counted(failed, 'scan')}, listed at the end."


def _against_in_use(findings: Findings, pairings: Sequence[Pairing]) -> Section:
    table = _pairings(pairings, "new", "in use")
    judged = [
        [
            *row,
            outcome.machines_improved(pairing) if len(pairing.by_machine) > 1 else None,
            outcome.outcome_of(pairing).value,
        ]
        for row, pairing in zip(table.rows, pairings, strict=True)
    ]
    tables = [Table(columns=[*table.columns, "Machines improved", "Outcome"], rows=judged)]
    text = [
        "Mean absolute relative error on the same curves: depth doses over their whole range, "
        "profiles in the central 80%. Lower is better. A change counts from "
        f"{outcome.LEAST_CHANGE_SHARE:.0%} of the error and {outcome.LEAST_CHANGE_PCT:g} points, "
        "and a gain only if most machines share it."
    ]
    if findings.is_ridge:
        text.append("Activating ridge offers it for predictions. Checks keep the default model.")
    if findings.earlier_ridge:
        name, card = findings.earlier_ridge
        title = f"The active ridge version, {name}, on its own library, which may be another"
        tables.append(_scores(card.accuracy, title=title))
    return Section(title=f"Against the version in use, {findings.in_use}", text=text, tables=tables)


def _accuracy(findings: Findings) -> Section:
    rows = [row for row in findings.evaluation.accuracy if row["Method"] == DEFAULT]
    text = [
        "Core is beyond 20 mm depth or in the central 80%; a profile's overall figure is ruled by "
        "its low-dose tails. The noise floor is the error that the scans' noise alone gives. DTA "
        "is the median in the build-up or penumbra. Gamma is local, over the whole curve.",
        "Where an energy has one machine, leaving it out leaves only the starter model to test.",
    ]
    whose = "the default model, refitted on this library" if findings.is_ridge else "this version"
    return Section(title=f"Accuracy of {whose}", text=text, tables=[_scores(rows, "Method")])


def _methods(evaluation: Evaluation) -> Section:
    return Section(
        title="Default, ridge and the library average",
        text=[
            "On just the curves and points that ridge can predict. The library average is the "
            "other machines' mean curve, which takes no account of this machine's scans."
            if evaluation.methods
            else _NEEDS_TWO
        ],
        tables=[_scores(evaluation.methods)],
    )


def _vendor(curves: Sequence[ScoredCurve]) -> Section:
    pairings = comparison.default_against_vendor(curves)
    return Section(
        title="Default and the vendor average",
        text=[
            "On the set-ups that the vendor's files have."
            if pairings
            else "Nothing could be compared: no curve of the vendor's has the energy, field, SSD, "
            "direction and depth of a predicted one. The 10×10 cm field is the input."
        ],
        tables=[_pairings(pairings, "default", "vendor average")],
    )


def _experiments(findings: Findings) -> Iterator[Section]:
    evaluation = findings.evaluation
    at = f", {evaluation.energy}"
    if evaluation.by_field:
        yield Section(
            title=f"By field size{at}",
            charts=list(charts.by_field_charts(evaluation.by_field)),
            tables=[_scores(evaluation.by_field)],
        )
    beside_ridge = Table(
        title="Default and ridge, on the curves that both predict",
        columns=["Scan", "Machine", Column("|%RE|, default", 2), Column("|%RE|, ridge", 2)],
        rows=[
            [KIND_WORDS[pairing.kind], machine, *errors_pct]
            for pairing in comparison.default_against_ridge(findings.curves)
            if str(pairing.energy) == evaluation.energy
            for machine, errors_pct in pairing.by_machine.items()
        ],
    )
    on_all = _scores(evaluation.by_machine, "Machines", title="Default, on every curve")
    yield Section(title=f"By machine{at}", tables=[beside_ridge, on_all])
    drawn = list(charts.learning_charts(evaluation.learning_curve))
    yield Section(
        title=f"Learning curve{at}",
        text=[
            "The error as the library grows. The default also has the starter model's machines "
            "behind it."
            if drawn
            else "A learning curve needs three machines with the same fields at SSD 100 cm."
        ],
        charts=drawn,
    )
    table = Table.from_records(evaluation.sensitivity)
    columns = [Column(name, 2 if "%RE" in name else 0) for name in map(str, table.columns)]
    yield Section(
        title=f"Sensitivity to a faulty input{at}",
        text=[
            "The depth-dose error when the 10×10 cm scan is spoilt on purpose, and how often the "
            "checks flag that scan."
            if evaluation.sensitivity
            else _NEEDS_TWO
        ],
        tables=[Table(columns=columns, rows=table.rows)],
    )


def _training_data(checked: Sequence[Screened]) -> Section:
    sets = Table(
        title="Sets",
        columns=["Machine", "Linac model", "Set", "Source", "Scans kept", "Left out"],
        rows=[
            [
                each.kept.machine_key,
                each.kept.linac_model,
                each.kept.name,
                str(each.row.bundle or "This site"),
                len(each.kept.scans),
                len(each.left_out),
            ]
            for each in checked
        ],
    )
    failed = Table(
        title="Scans that fail their check",
        columns=["Machine", "Set", "Scan", "In training", "Likely cause"],
        rows=[
            [
                each.kept.machine_key,
                each.kept.name,
                f"{check.curve.scan.beam_label} {check.curve.scan.label}",
                fate,
                check.likely_cause,
            ]
            for each in checked
            for fate, checks in (("Left out", each.left_out), ("Kept: baseline", each.approved))
            for check in checks
        ],
    )
    text = [
        "A scan that fails its check is in neither the training nor these figures, unless it is "
        "approved as baseline. The version in use makes that check, so a sound machine that is "
        "very unlike it may lose scans too. The models learn only from open, centred fields of 3 "
        "to 40 cm."
    ]
    return Section(title="Training data", text=text, tables=[sets, failed])


def _pairings(pairings: Sequence[Pairing], one: str, other: str) -> Table:
    errors = [Column(f"|%RE|, {name}", 2) for name in (one, other)]
    rows: list[list[Cell]] = [
        [str(p.energy), KIND_WORDS[p.kind], len(p.by_machine), p.curves, *p.error_pct]
        for p in pairings
    ]
    return Table(columns=["Energy", "Scan", "Machines", "Curves", *errors], rows=rows)


def _scores(rows: charts.Rows, hidden: str = "", *, title: str = "") -> Table:
    """An evaluation's table, with headings short enough for a page."""
    columns: dict[str, str | Column] = {name: name for name in _NAMES if name != hidden}
    columns |= {HEADINGS[score]: column for score, column in _SCORES.items()}
    shown = [heading for heading in columns if any(heading in row for row in rows)]
    rows = sorted(rows, key=lambda row: Energy.parse(row["Energy"])) if "Energy" in shown else rows
    return Table(
        title=title,
        columns=[columns[heading] for heading in shown],
        rows=[[row.get(heading) for heading in shown] for row in rows],
    )
