"""Evaluates every method on a library, leaving out one whole machine at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from rtqa.errors import InputError
from rtqa.scans.evaluation.experiments import Row, learning_curve, sensitivity
from rtqa.scans.evaluation.scores import HEADINGS
from rtqa.scans.evaluation.trials import DEFAULT, Trial, trials_of
from rtqa.scans.library import ScanSet
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction.population import machine_equations
from rtqa.scans.prediction.ridge import Example, examples_by_pair, in_ridge_range
from rtqa.scans.prediction.samples import Sample, usable_samples
from rtqa.scans.scan import Scan
from rtqa.scans.training import left_out_models

_KINDS = {"pdd": "Depth dose", "profile": "Profile"}


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Tables of plain values. Each figure is a mean over machines of each machine's mean."""

    accuracy: list[Row]  # the default model and any vendor average, on every curve
    methods: list[Row]  # all methods, on just the curves and points that ridge can predict
    by_field: list[Row]  # the same, by field size
    by_machine: list[Row]
    learning_curve: list[Row]
    sensitivity: list[Row]
    energy: str  # the commonest, which the last four tables are for


def evaluate(
    sets: Sequence[ScanSet],
    *,
    base: ScanModel | None = None,
    models: Mapping[str, ScanModel] | None = None,
    vendor: Sequence[Scan] = (),
    progress: Callable[[float], None] = lambda share: None,
) -> Evaluation:
    """`models` holds for each machine a model that has not seen it; by default, new ones."""
    models = models or left_out_models(sets, base=base, progress=lambda share: progress(share / 2))
    by_set = [(each.machine_key, usable_samples(each.scans)) for each in sets]
    trials = [
        trial
        for machine, samples in by_set
        for trial in trials_of(machine, samples)
        if models[machine].population.covers(trial.target.setup.energy)
    ]
    if not trials:
        raise InputError("No set has a 10×10 cm scan and another field's to compare it with.")
    examples = examples_by_pair(by_set)

    def others(trial: Trial) -> list[Example]:
        rows = examples.get(trial.pair_key, []) if in_ridge_range(trial.target.setup) else []
        return [row for row in rows if row[0] != trial.machine]

    rows: list[Row] = []
    for done, trial in enumerate(trials):
        progress(0.5 + 0.25 * done / len(trials))
        rows += trial.rows(models[trial.machine], others(trial), vendor)
    scores = pd.DataFrame(rows)
    beams = {(trial.machine, trial.target.setup.energy) for trial in trials}
    energy = Counter(energy for _, energy in sorted(beams)).most_common(1)[0][0]
    main = [t for t in trials if t.target.setup.energy == energy and others(t)]
    at_energy: dict[str, list[Sample]] = defaultdict(list)
    for machine, samples in by_set:
        if own := [sample for sample in samples if sample.setup.energy == energy]:
            at_energy[machine] += own
    bases = {
        machine: base.without([s.curve.scan for s in own]).population if base else None
        for machine, own in at_energy.items()
    }
    equations = {machine: machine_equations(own) for machine, own in at_energy.items()}
    paired, whole = scores[scores.paired], scores[~scores.paired]
    return Evaluation(
        accuracy=_table(whole, ["energy", "kind", "method"]),
        methods=_table(paired, ["energy", "kind", "method"]),
        by_field=_table(paired[paired.energy == str(energy)], ["kind", "field_mm", "method"]),
        by_machine=_table(
            whole[(whole.energy == str(energy)) & (whole.method == DEFAULT)], ["kind", "machine"]
        ),
        learning_curve=learning_curve(
            main, equations, examples, bases, lambda share: progress(0.75 + 0.2 * share)
        ),
        sensitivity=sensitivity(main, models, others),
        energy=str(energy),
    )


def _table(scores: pd.DataFrame, keys: list[str]) -> list[Row]:
    rows = []
    for values, group in scores.groupby(keys):
        about = dict(zip(keys, values, strict=True))
        row: Row = {
            "Energy": about.get("energy"),
            "Scan": _KINDS[about["kind"]],
            "Field (mm)": "{:g}×{:g}".format(*about["field_mm"]) if "field_mm" in about else None,
            "Machine": about.get("machine"),
            "Method": about.get("method"),
            "Machines": group.machine.nunique(),
            "Curves": len(group),
        }
        row = {heading: value for heading, value in row.items() if value is not None}
        measured = [name for name in HEADINGS if name in scores and scores[name].notna().any()]
        means = group.groupby("machine")[measured].mean().mean()
        for name, mean in means.items():
            digits = 1 if name.startswith(("gamma", "covered")) else 3
            row[HEADINGS[name]] = None if pd.isna(mean) else round(float(mean), digits)
        rows.append(row)
    return rows
