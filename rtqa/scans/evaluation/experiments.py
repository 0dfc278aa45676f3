"""The paper's two experiments: the size of the library, and a faulty input."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np

from rtqa.analysis.verdicts import Verdict
from rtqa.scans.checks.run import check_scans
from rtqa.scans.curves import process
from rtqa.scans.evaluation.scores import relative_errors
from rtqa.scans.evaluation.trials import DEFAULT, RIDGE, Trial, mean_over_machines
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction.population import MachineEquations, Population, fit_population
from rtqa.scans.prediction.ridge import Example, PairKey
from rtqa.scans.prediction.samples import sample_of
from rtqa.scans.scan import Scan

Row = dict[str, object]
_LIBRARY_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 20, 25, 30, 40)
_DRAWS = 4  # libraries tried per size and left-out machine, where there are more
_MOST_LEFT_OUT = 8


def _at_ssd_900(scan: Scan) -> Scan:
    assert scan.ssd_mm
    depth_mm = scan.position_mm
    return replace(scan, dose=scan.dose * ((scan.ssd_mm + depth_mm) / (900 + depth_mm)) ** 2)


def _cut_at_50_mm(scan: Scan) -> Scan:
    kept = scan.position_mm <= 50
    return replace(scan, position_mm=scan.position_mm[kept], dose=scan.dose[kept])


_SPOILT: dict[str, Callable[[Scan], Scan]] = {
    "As measured": lambda scan: scan,
    "Taken at SSD 90 cm": _at_ssd_900,
    "2 mm depth offset": lambda scan: replace(scan, position_mm=scan.position_mm + 2),
    "Truncated at 50 mm": _cut_at_50_mm,
}


def sensitivity(
    trials: Sequence[Trial],
    models: Mapping[str, ScanModel],
    examples: Callable[[Trial], list[Example]],
) -> list[Row]:
    """How the depth-dose error grows with a faulty 10×10 cm input, and if the checks see it."""
    rows: list[Row] = []
    trials = [t for t in trials if t.target.setup.kind == "pdd" and t.ridge_input and examples(t)]
    for name, spoil in _SPOILT.items() if trials else ():
        found = defaultdict(list)
        for trial in trials:
            assert trial.ridge_input
            model, rows_for_ridge = models[trial.machine], examples(trial)
            given = sample_of(process(spoil(trial.ridge_input.curve.scan)))
            if spoil is _cut_at_50_mm:  # ridge needs the training inputs cut alike
                rows_for_ridge = [(m, process(spoil(a.scan)), b) for m, a, b in rows_for_ridge]
            for method, predicted in (
                (DEFAULT, replace(trial, inputs=[given]).by_default(model.population)),
                (RIDGE, trial.by_ridge(rows_for_ridge, given.curve)),
            ):
                error_pct = relative_errors(trial.target.curve, predicted)["re_pct"]
                found[f"{method}: mean |%RE|"].append((trial.machine, error_pct))
            (check,) = check_scans([given.curve.scan], model=model)
            flagged = 100.0 * (check.verdict != Verdict.PASS)
            found["Inputs flagged when checked alone (%)"].append((trial.machine, flagged))
        means = {heading: round(mean_over_machines(values), 2) for heading, values in found.items()}
        rows.append({"10×10 cm input": name, **means})
    return rows


def learning_curve(
    trials: Sequence[Trial],
    equations: Mapping[str, MachineEquations],
    examples: Mapping[PairKey, list[Example]],
    bases: Mapping[str, Population | None],
    progress: Callable[[float], None],
) -> list[Row]:
    """Error against the number of machines trained on, for trials of one energy."""
    rng, errors = np.random.default_rng(0), defaultdict(list)
    left_out = list(dict.fromkeys(trial.machine for trial in trials))[:_MOST_LEFT_OUT]
    for done, machine in enumerate(left_out):
        progress(done / len(left_out))
        others = [other for other in equations if other != machine]
        own = [trial for trial in trials if trial.machine == machine and trial.ridge_input]
        for size in (size for size in _LIBRARY_SIZES if size <= len(others)):
            libraries = [tuple(rng.choice(others, size, replace=False)) for _ in range(_DRAWS)]
            if comb(len(others), size) <= _DRAWS:
                libraries = list(combinations(others, size))
            for library in libraries:
                population = fit_population([equations[name] for name in library], bases[machine])
                for trial in own:
                    rows = [row for row in examples.get(trial.pair_key, []) if row[0] in library]
                    if not (rows and trial.ridge_input):
                        continue
                    for method, predicted in (
                        (DEFAULT, trial.by_default(population)),
                        (RIDGE, trial.by_ridge(rows, trial.ridge_input.curve)),
                    ):
                        found = relative_errors(trial.target.curve, predicted)
                        kind = trial.target.setup.kind
                        error_pct = found["re_pct" if kind == "pdd" else "core_re_pct"]
                        errors[kind, method, size].append((machine, error_pct))
    return [
        {
            "kind": kind,
            "method": method,
            "machines": size,
            "mean_re_pct": round(mean_over_machines(values), 3),
            "least_re_pct": round(min(error for _, error in values), 3),
            "most_re_pct": round(max(error for _, error in values), 3),
        }
        for (kind, method, size), values in sorted(errors.items())
    ]
