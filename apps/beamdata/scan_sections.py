"""What a report shows of each scan."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from apps.beamdata.charts import check_chart
from apps.beamdata.models import StoredScan
from apps.beamdata.setup import setup_in_words
from apps.beamdata.tables import MAIN_PARAMETERS, parameter_column
from apps.reports.document import Cell, Column, Section, Table
from rtqa.errors import InputError
from rtqa.scans.checks.results import SHOWN_GAMMAS, ScanCheck
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction.setups import Setup
from rtqa.scans.scan import ATTRIBUTE_WORDS

_GAMMAS = [Column(f"γ {criteria} (%)", decimals=1) for criteria in SHOWN_GAMMAS]


def scan_section(row: StoredScan, check: ScanCheck, model: ScanModel) -> Section:
    rates: list[list[Cell]] = [
        [each.against, *(gamma.pass_pct for gamma in each.gammas)] for each in check.comparisons
    ]
    shown = [name for name in MAIN_PARAMETERS if name in check.parameters]
    findings: list[list[Cell]] = [
        [
            each.check,
            each.verdict,
            each.measured or None,
            each.limit or None,
            "" if each.explanation == check.likely_cause else each.explanation,
        ]
        for each in check.findings
    ]
    return Section(
        title=setup_in_words(check.curve.scan),
        verdict=check.verdict,
        summary=check.likely_cause or check.reason or "",
        figures=dict(zip(_GAMMAS, rates[0][1:], strict=True)) if rates else {},
        text=[" ".join(_notes(row, check, model))],
        charts=[check_chart(check)],
        tables=[
            Table(
                columns=[parameter_column(name) for name in shown],
                rows=[[check.parameters[name] for name in shown]] if shown else [],
            ),
            Table(columns=["Check", "Verdict", "Measured", "Limit", "Remark"], rows=findings),
            Table(columns=["Points that pass against", *_GAMMAS], rows=rates),
        ],
    )


def _notes(row: StoredScan, check: ScanCheck, model: ScanModel) -> Iterator[str]:
    scan = check.curve.scan
    when = f", measured {scan.measured_on}" if scan.measured_on else ""
    yield f"Scan {row.number}, from {scan.file}{when}."
    if scan.detector:
        yield f"Detector: {scan.detector}."
    if scan.from_filename:
        words = ", ".join(ATTRIBUTE_WORDS.get(name, name) for name in scan.from_filename)
        yield f"From the file's name, and confirmed by the user: {words}."
    yield from scan.notes
    with suppress(InputError):  # a scan that is not predicted has no range to be beyond
        if caveat := model.range_caveat(Setup.of(scan)):
            yield caveat


def parameter_tables(checks: Sequence[ScanCheck]) -> list[Table]:
    tables = []
    for kind, title in (("pdd", "Depth doses"), ("profile", "Profiles")):
        own = [check for check in checks if check.curve.scan.kind == kind]
        shown = [name for name in MAIN_PARAMETERS if any(name in c.parameters for c in own)]
        rows: list[list[Cell]] = [
            [setup_in_words(check.curve.scan), *map(check.parameters.get, shown)] for check in own
        ]
        tables.append(
            Table(title=title, columns=["Scan", *map(parameter_column, shown)], rows=rows)
        )
    return tables
