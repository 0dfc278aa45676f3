"""The results of a cross-validation or of a training-size sweep."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from apps.beamdata.wording import counted
from apps.dosetraining.effort import MOST_TRAINING_SCORED
from apps.dosetraining.models import Study, StudyKind
from apps.dosetraining.running import sections
from apps.dosetraining.running.reading import Material
from apps.dosetraining.running.sections import MEASURES, Scored
from apps.reports.charts import Chart, Panel, Series
from apps.reports.document import Column, Document, Section, Table
from rtqa.networks.dose.validation import Fold, summary

Rows = Sequence[dict[str, Any]]

_SIDES = {"training": "Training", "test": "Test"}
_FIGURES = {
    "mean": "Mean",
    "sd": "SD",
    "least": "Least",
    "lower_quartile": "25%",
    "median": "Median",
    "upper_quartile": "75%",
    "most": "Most",
}
_SAMPLED = f"Training errors are of up to {MOST_TRAINING_SCORED} cases of each training, by lot."


def validation_document(study: Study, material: Material, folds: Sequence[Fold]) -> Document:
    order = list(MEASURES)
    rows = sorted(summary(folds), key=lambda row: order.index(row["measure"]))
    plotted = [name for name in MEASURES if name.endswith("_pct") and _of(rows, measure=name)]
    results: dict[str, Any] = {}
    if study.kind == StudyKind.CROSS_VALIDATION:
        (test,), (training,) = (_of(rows, measure="rmse_pct", side=s) for s in ("test", "training"))
        finding = (
            f"Over {len(folds)} trainings, the dose RMSE is {_with_sd(test)} of the prescription "
            f"on test patients, and {_with_sd(training)} on training patients."
        )
        first = {place: each for fold in folds[: study.folds] for place, each in fold.test.items()}
        held_out, results = sections.held_out_sections(
            [Scored(material.samples[place], first[place]) for place in sorted(first)]
        )
        overview = Section(
            title="Errors",
            text=[sections.MEANINGS, _SAMPLED],
            tables=[_table(rows)],
        )
        by_fold = Section(title="Each training", charts=[_by_fold(folds, n) for n in plotted])
        parts = [overview, by_fold, *held_out]
        design = f"{study.folds} folds by patient, dealt {counted(study.repeats, 'time')}"
        if study.repeats > 1:
            design += "; single plans are judged on the first deal"
    else:
        sizes = _patients_by_share(material, folds)
        most, *_, fewest = _of(rows, measure="rmse_pct", side="test")
        finding = (
            f"The dose RMSE on test patients is {_with_sd(most)} of the prescription after "
            f"training on about {sizes[90]} patients, and {_with_sd(fewest)} after {sizes[10]}."
        )
        parts = [_by_size(_of(rows, measure=name), sizes) for name in plotted]
        each_ratio = counted(study.cycles, "training")
        design = f"Ten subsets by patient; {each_ratio} at each ratio from 90:10 to 10:90"
    site = study.cohort.site if study.cohort else ""
    return Document(
        title=f"{study.get_kind_display()} of a {site} dose model",
        verdict=None,
        summary=finding,
        notices=sections.notices(study, material),
        facts={"Design": design, **sections.facts(study, material)},
        sections=[*parts, *sections.left_out_section(material)],
        results={"trainings": len(folds), "summary": rows, **results},
    )


def _of(rows: Rows, **wanted: str) -> Rows:
    return [row for row in rows if wanted.items() <= row.items()]


def _with_sd(row: dict[str, Any]) -> str:
    return f"{row['mean']:.2f}{f' ± {sd:.2f}' if (sd := row['sd']) else ''}%"


def _table(rows: Rows, *, by_share: bool = False) -> Table:
    def first(row: dict[str, Any]) -> str:
        share = row["training_pct"]
        return f"{share}:{100 - share}" if by_share else MEASURES[row["measure"]]

    figures = (Column(heading, 2) for heading in _FIGURES.values())
    return Table(
        columns=["Training:test" if by_share else "Measure", "Patients", "Scores", *figures],
        rows=[[first(r), _SIDES[r["side"]], r["count"], *map(r.get, _FIGURES)] for r in rows],
    )


def _by_fold(folds: Sequence[Fold], measure: str) -> Chart:
    series = [
        Series(
            name=label,
            x=range(1, len(folds) + 1),
            y=[fmean(each.scores[measure] for each in getattr(f, side).values()) for f in folds],
            style="markers",
        )
        for side, label in _SIDES.items()
    ]
    return Chart(x_label="Training", main=Panel(y_label=MEASURES[measure], series=series))


def _patients_by_share(material: Material, folds: Sequence[Fold]) -> dict[int, int]:
    counts: dict[int, list[int]] = {}
    for split in (each.split for each in folds):
        learnt = [material.samples[place] for place in split.training]
        counts.setdefault(split.training_pct, []).append(sections.patients_in(learnt))
    return {share: round(fmean(each)) for share, each in counts.items()}


def _by_size(rows: Rows, sizes: dict[int, int]) -> Section:
    series, heading = [], MEASURES[rows[0]["measure"]]
    for side, label in _SIDES.items():
        own = _of(rows, side=side)
        series.append(
            Series(
                name=label,
                x=[sizes[row["training_pct"]] for row in own],
                y=[row["median"] for row in own],
                low=[row["lower_quartile"] for row in own],
                high=[row["upper_quartile"] for row in own],
                style="line+markers",
            )
        )
    return Section(
        title=heading,
        text=[
            "Lines are medians, and bands hold the middle half. While the test error still falls "
            f"at the right, more patients would give a better model. {_SAMPLED}"
        ],
        charts=[Chart(x_label="Patients trained on", main=Panel(y_label=heading, series=series))],
        tables=[_table(rows, by_share=True)],
    )
