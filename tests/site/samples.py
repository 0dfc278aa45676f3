"""A report with one of everything."""

from datetime import date

import numpy as np

from apps.reports.charts import Chart, Panel, Series
from apps.reports.document import Column, Document, Section, Table
from rtqa.analysis.verdicts import Verdict, overall

MARKUP = "<b>Bold</b> & <a href='/x'>link</a>"


def profile_section(number, verdict=Verdict.PASS, name="Measured"):
    x = np.linspace(-90, 90, 361)
    dose = 3 + 97 / (1 + np.exp((np.abs(x) - 55) / 1.8))
    difference = np.random.default_rng(number).normal(0, 0.2, x.size)
    measured = Series(name=name, x=x, y=dose + difference)
    predicted = Series(name="Predicted", x=x, y=dose, low=dose - 2, high=dose + 2, style="dashed")
    chart = Chart(
        x_label="Position (mm)",
        main=Panel(y_label="Dose (%)", series=[measured, predicted]),
        lower=Panel(
            y_label="Difference (%)",
            series=[Series(name="Difference", x=x, y=difference, colour=7)],
            limits=[-1, 1],
        ),
    )
    table = Table(
        title="Parameters",
        columns=["Parameter", Column("Measured", 2), Column("Limit", 1), "Verdict"],
        rows=[
            ["Width (mm)", np.float32(110.25), 2, verdict],
            ["Centre (mm)", -0.31, 1, Verdict.PASS],
            ["Symmetry (%)", 0.4, 2, Verdict.PASS],
            [name, float("nan"), None, Verdict.NOT_CHECKED],
        ],
    )
    return Section(
        title=f"Crossline {number}",
        verdict=verdict,
        summary="Within tolerance." if verdict == Verdict.PASS else "The scan is off centre.",
        figures={Column("Gamma pass (%)", 1): 99.12},
        text=["Centred by 0.3 mm and normalised on the axis."],
        charts=[chart],
        tables=[table],
    )


def sample_document(verdicts=(Verdict.PASS, Verdict.FAIL), name="Measured"):
    days = [date(2024, 1, 15), date(2025, 1, 20), date(2026, 2, 2)]
    trend = Series(name="PDD10", x=days, y=[66.5, np.nan, 66.9], style="line+markers")
    chart = Chart(title="PDD10", x_label="Date", main=Panel(y_label="PDD10 (%)", series=[trend]))
    sections = [profile_section(n, verdict, name) for n, verdict in enumerate(verdicts, start=1)]
    return Document(
        title="Annual scans, 6 MV",
        verdict=overall(verdicts),
        summary=f"{verdicts.count(Verdict.PASS)} of {len(verdicts)} scans passed.",
        notices=["There is no baseline yet."],
        facts={"Tolerances": "Default, version 1", "Files": name},
        sections=[*sections, Section(title="Trend", charts=[chart])],
        results={"pass_pct": np.float64(99.5), "gamma": np.array([0.5, np.nan])},
    )
