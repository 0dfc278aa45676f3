"""Fits the default model, from nothing or by refining an earlier one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rtqa.errors import InputError
from rtqa.scans.checks.calibration import LeftOut, calibrate
from rtqa.scans.library import ScanSet
from rtqa.scans.model import KINDS, TASK, Fold, ScanModel, fingerprint
from rtqa.scans.prediction.population import (
    MIN_MACHINES,
    Population,
    fit_population,
    machine_equations,
)
from rtqa.scans.prediction.samples import Sample, usable_samples
from rtqa.scans.prediction.setups import FIELD_RANGE_MM, MAX_DEPTH_MM, SSD_RANGE_MM
from rtqa.scans.scan import Energy, Scan
from rtqa.store.folders import ModelCard

METHOD = "Hierarchical linear model of depth doses and profiles"
_LEAST_TO_CALIBRATE = 4  # machines that share an energy
_FIELD_FOLDS = 3
_CALIBRATIONS = 5


def train(
    sets: Sequence[ScanSet],
    *,
    trained_on: str,
    base: ScanModel | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> ScanModel:
    """A base's bands and limits are kept until there are machines enough to redo them."""
    by_set = [(each.machine_key, usable_samples(each.scans)) for each in sets]
    by_machine: dict[str, list[Sample]] = defaultdict(list)
    for machine, samples in by_set:
        if samples:
            by_machine[machine] += samples
    if not by_machine:
        raise InputError("None of these scans is of an open, centred photon field of 3 to 40 cm.")
    equations = {machine: machine_equations(samples) for machine, samples in by_machine.items()}
    machines = _machines_by_energy(by_machine.values())

    def fit(without: str | None = None, keeping: Sequence[Sample] = ()) -> Population:
        kept = [own for machine, own in equations.items() if machine != without]
        return fit_population(
            [*kept, machine_equations(keeping)], base.population if base else None
        )

    shared = {e for e in machines if machines[e] > 1 or (base and base.population.covers(e))}
    folds, left_out = [], []
    for done, (machine, own) in enumerate(by_machine.items()):
        progress(0.8 * done / len(by_machine))
        population = fit(without=machine)
        folds.append(_fold([s for s in own if s.setup.energy in shared], population))
        # Where no other machine has an energy, its other field sizes must stand in for them.
        for part in _by_field([s for s in own if s.setup.energy not in shared]):
            folds.append(_fold(part, fit(machine, keeping=[s for s in own if s not in part])))
        left_out += [
            LeftOut(
                machine=machine,
                samples=group,
                population=population,
                well_known=machines[energy] >= MIN_MACHINES,
            )
            for name, samples in by_set
            if name == machine
            for energy, group in _by_energy_and_kind(samples)
            if energy in shared
        ]
    spreads = {}
    for kind in KINDS:
        groups = [group for group in left_out if group.samples[0].setup.kind == kind]
        varied = {
            group.machine
            for group in groups
            if group.well_known and len({s.setup.field_mm for s in group.samples}) > 1
        }
        if base and len(varied) < _LEAST_TO_CALIBRATE:
            spreads[kind] = base.spreads[kind]
        elif len(varied) < MIN_MACHINES:
            raise InputError(f"A first model needs {MIN_MACHINES} machines with the same energy.")
        else:
            spreads[kind] = calibrate(groups)
    if base:
        fresh = [
            own for own in by_machine.values() if not any(base.has_seen(s.curve.scan) for s in own)
        ]
        machines = Counter(base.machines) + _machines_by_energy(fresh) | machines
    return ScanModel(
        card=ModelCard(
            task=TASK, method=METHOD, trained_on=trained_on, input_range=_input_range(machines)
        ),
        population=fit(),
        spreads=spreads,
        machines=dict(machines),
        reach=_reach([s for own in by_machine.values() for s in own], base.reach if base else {}),
        folds=[*folds, *(base.folds if base else ())],
    )


def left_out_models(
    sets: Sequence[ScanSet],
    *,
    base: ScanModel | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> dict[str, ScanModel]:
    """For each machine, a model that is neither fitted nor calibrated on it."""
    scans: dict[str, list[Scan]] = defaultdict(list)
    for each in sets:
        scans[each.machine_key] += each.scans
    machines = list(scans)
    models: dict[str, ScanModel] = {}
    # Calibration is slow, so in a large library a few machines share one that saw none of them.
    for start in range(min(len(machines), _CALIBRATIONS)):
        progress(start / min(len(machines), _CALIBRATIONS))
        group = machines[start::_CALIBRATIONS]
        own_base = base.without([scan for name in group for scan in scans[name]]) if base else None
        others = [each for each in sets if each.machine_key not in group]
        model = own_base
        if model is None or any(usable_samples(each.scans) for each in others):
            model = train(others, trained_on="The other machines.", base=own_base)
        models |= dict.fromkeys(group, model)
    if len(machines) > _CALIBRATIONS:
        equations = {name: machine_equations(usable_samples(own)) for name, own in scans.items()}
        for name in machines:
            kept = [own for other, own in equations.items() if other != name]
            start_from = base.without(scans[name]).population if base else None
            models[name] = replace(models[name], population=fit_population(kept, start_from))
    return models


def _machines_by_energy(machines: Iterable[Sequence[Sample]]) -> Counter[Energy]:
    return Counter(energy for own in machines for energy in {s.setup.energy for s in own})


def _reach(
    samples: Sequence[Sample], earlier: Mapping[str, Sequence[float]]
) -> dict[str, Sequence[float]]:
    reach = dict(earlier)
    for setup in (sample.setup for sample in samples):
        key = f"{setup.energy}/{setup.kind}"
        reach[key] = np.maximum(reach.get(key, (0, 0)), (setup.side_mm, setup.depth_mm)).tolist()
    return reach


def _fold(samples: Sequence[Sample], population: Population) -> Fold:
    return Fold(np.array([fingerprint(s.curve.scan) for s in samples], dtype=np.int64), population)


def _by_field(samples: Sequence[Sample]) -> Iterator[list[Sample]]:
    fields = sorted({sample.setup.field_mm for sample in samples})
    for start in range(min(_FIELD_FOLDS, len(fields))):
        yield [s for s in samples if s.setup.field_mm in fields[start::_FIELD_FOLDS]]


def _by_energy_and_kind(samples: Sequence[Sample]) -> Iterator[tuple[Energy, list[Sample]]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.setup.energy, sample.setup.kind].append(sample)
    return ((energy, group) for (energy, _), group in groups.items())


def _input_range(machines: Counter[Energy]) -> list[dict[str, object]]:
    return [
        {
            "Energy": str(energy),
            "Machines": count,
            "Validated on a left-out machine": "yes" if count >= MIN_MACHINES else "no",
            "Field (mm)": "{:g} to {:g}".format(*FIELD_RANGE_MM),
            "SSD (mm)": "{:g} to {:g}".format(*SSD_RANGE_MM),
            "Depth (mm)": f"0 to {MAX_DEPTH_MM:g}",
        }
        for energy, count in sorted(machines.items())
    ]
