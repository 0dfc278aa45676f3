"""What a report shows of each scan."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from apps.beamdata.charts import check_chart
from apps.beamdata.models import StoredScan
from apps.beamdata.selectors import Loaded
from apps.beamdata.setup import setup_in_words
from apps.beamdata.tables import MAIN_PARAMETERS, parameter_column
from apps.beamdata.wording import natural_order
from apps.reports.document import Cell, Column, Section, Table
from rtqa.errors import InputError
from rtqa.scans.checks.results import SHOWN_GAMMAS, ScanCheck
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction.setups import Setup
from rtqa.scans.scan import ATTRIBUTE_WORDS

_GAMMAS = [
    Column(f"γ {criteria} (%)".replace(" mm", "\N{NO-BREAK SPACE}mm"), decimals=1)
    for criteria in SHOWN_GAMMAS
]


def titled(checks: Sequence[tuple[Loaded, ScanCheck]]) -> list[tuple[str, StoredScan, ScanCheck]]:
    """In reading order. Two scans of one set-up are told apart by date, or else by number."""
    titles = [setup_in_words(each.scan) for each, _ in checks]
    plain = Counter(titles)
    dated = Counter(zip(titles, (each.scan.measured_on for each, _ in checks), strict=True))
    found = []
    for title, (each, check) in zip(titles, checks, strict=True):
        day = each.scan.measured_on
        if plain[title] > 1:
            title += f", {day}" if day and dated[title, day] == 1 else f", scan {each.row.number}"
        found.append((title, each.row, check))
    return sorted(found, key=lambda item: natural_order(item[0]))


def scan_section(title: str, row: StoredScan, check: ScanCheck, model: ScanModel) -> Section:
    # The first sentence says what is wrong, and the rest what to do.
    finding, stop, advice = (check.likely_cause or check.reason or "").partition(". ")
    rates: list[list[Cell]] = [
        [each.against, *(gamma.pass_pct for gamma in each.gammas)] for each in check.comparisons
    ]
    shown = [name for name in MAIN_PARAMETERS if name in check.parameters]
    findings = [[f.check, f.verdict, f.measured or None, f.limit or None] for f in check.findings]
    return Section(
        title=title,
        verdict=check.verdict,
        summary=finding + stop.strip(),
        figures=dict(zip(_GAMMAS, rates[0][1:], strict=True)) if rates else {},
        text=list(
            filter(None, [advice, *_other_findings(check), " ".join(_notes(row, check, model))])
        ),
        charts=[check_chart(check)],
        tables=[
            Table(
                columns=[parameter_column(name) for name in shown],
                rows=[[check.parameters[name] for name in shown]] if shown else [],
            ),
            Table(columns=["Check", "Verdict", "Measured", "Limit"], rows=findings),
            Table(columns=["Points that pass against", *_GAMMAS], rows=rates),
        ],
    )


def _other_findings(check: ScanCheck) -> Iterator[str]:
    for each in check.findings:
        if each.explanation and each.explanation not in (check.likely_cause or check.reason or ""):
            yield f"{each.check}: {each.explanation}"


def _notes(row: StoredScan, check: ScanCheck, model: ScanModel) -> Iterator[str]:
    scan = check.curve.scan
    when = f", measured {scan.measured_on}" if scan.measured_on else ""
    ssd = f", SSD {scan.ssd_mm:g} mm" if scan.ssd_mm else ""
    yield f"Scan {row.number}, from {scan.file}{when}{ssd}."
    if scan.detector:
        yield f"Detector: {scan.detector}."
    if scan.from_filename:
        words = ", ".join(ATTRIBUTE_WORDS.get(name, name) for name in scan.from_filename)
        yield f"From the file's name, and confirmed by the user: {words}."
    yield from scan.notes
    with suppress(InputError):  # a scan that is not predicted has no range to be beyond
        if caveat := model.range_caveat(Setup.of(scan)):
            yield caveat


def parameter_tables(scans: Sequence[tuple[str, StoredScan, ScanCheck]]) -> list[Table]:
    tables = []
    for kind, heading in (("pdd", "Depth doses"), ("profile", "Profiles")):
        own = [(title, c.parameters) for title, _, c in scans if c.curve.scan.kind == kind]
        shown = [name for name in MAIN_PARAMETERS if any(name in found for _, found in own)]
        rows: list[list[Cell]] = [[title, *map(found.get, shown)] for title, found in own]
        columns: list[str | Column] = ["Scan", *map(parameter_column, shown)]
        tables.append(Table(title=heading, columns=columns, rows=rows))
    return tables
