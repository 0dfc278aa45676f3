"""The new version beside the one in use, curve for curve, each with the machine left out."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rtqa.scans.evaluation.trials import DEFAULT, RIDGE, VENDOR, mean_over_machines, trials_of
from rtqa.scans.library import ScanSet
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction.ridge import examples_by_pair, in_ridge_range
from rtqa.scans.prediction.samples import usable_samples
from rtqa.scans.scan import Energy, Scan

IN_USE = "In use"
Method = tuple[str, bool]  # its name, and whether scored on just the points that ridge predicts
# As in the paper: a depth dose over its whole range, a profile in its central 80%.
ERROR_OF = {"pdd": "re_pct", "profile": "core_re_pct"}


@dataclass(frozen=True, kw_only=True)
class ScoredCurve:
    machine: str
    energy: Energy
    kind: str
    scores: dict[Method, Mapping[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Pairing:
    """Two methods' mean |%RE| on the curves that both predict."""

    energy: Energy
    kind: str
    curves: int
    by_machine: dict[str, tuple[float, float]]
    error_pct: tuple[float, float]


def scored_curves(
    sets: Sequence[ScanSet],
    *,
    models: Mapping[str, ScanModel],
    in_use: ScanModel,
    vendor: Sequence[Scan],
    progress: Callable[[float], None],
) -> list[ScoredCurve]:
    by_set = [(each.machine_key, usable_samples(each.scans)) for each in sets]
    examples = examples_by_pair(by_set)
    scans: dict[str, list[Scan]] = defaultdict(list)
    for each in sets:
        scans[each.machine_key] += each.scans
    unseeing = {machine: in_use.without(own) for machine, own in scans.items()}
    trials = [trial for machine, samples in by_set for trial in trials_of(machine, samples)]
    found = []
    for done, trial in enumerate(trials):
        progress(done / len(trials))
        setup, machine = trial.target.setup, trial.machine
        pairs = examples.get(trial.pair_key, []) if in_ridge_range(setup) else []
        others = [example for example in pairs if example[0] != machine]
        scores: dict[Method, Mapping[str, Any]] = {}
        for name, model in ((DEFAULT, models[machine]), (IN_USE, unseeing[machine])):
            if model.population.covers(setup.energy):
                for row in trial.rows(model, others, vendor):
                    method = name if row["method"] == DEFAULT else str(row["method"])
                    scores[method, bool(row["paired"])] = row
        found.append(
            ScoredCurve(machine=machine, energy=setup.energy, kind=setup.kind, scores=scores)
        )
    return found


def against_in_use(curves: Sequence[ScoredCurve], *, ridge: bool) -> list[Pairing]:
    return list(_paired(curves, (RIDGE if ridge else DEFAULT, ridge), (IN_USE, ridge)))


def default_against_ridge(curves: Sequence[ScoredCurve]) -> list[Pairing]:
    return list(_paired(curves, (DEFAULT, True), (RIDGE, True)))


def default_against_vendor(curves: Sequence[ScoredCurve]) -> list[Pairing]:
    return list(_paired(curves, (DEFAULT, False), (VENDOR, False)))


def _paired(curves: Sequence[ScoredCurve], one: Method, other: Method) -> Iterator[Pairing]:
    groups = defaultdict(list)
    for curve in curves:
        if one in curve.scores and other in curve.scores:
            groups[curve.energy, curve.kind].append(curve)

    def errors_pct(group: Sequence[ScoredCurve]) -> tuple[float, float]:
        first, second = (
            mean_over_machines([(c.machine, c.scores[method][ERROR_OF[c.kind]]) for c in group])
            for method in (one, other)
        )
        return first, second

    for (energy, kind), group in sorted(groups.items()):
        machines = sorted({curve.machine for curve in group})
        yield Pairing(
            energy=energy,
            kind=kind,
            curves=len(group),
            by_machine={m: errors_pct([c for c in group if c.machine == m]) for m in machines},
            error_pct=errors_pct(group),
        )
