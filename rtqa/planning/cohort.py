"""Synthetic patients with a plan for each set of priorities, one file per patient."""

import hashlib
import json
import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict, astuple
from pathlib import Path
from time import perf_counter

import numpy as np

from rtqa import __version__
from rtqa.dose.model import BeamModel
from rtqa.errors import InputError
from rtqa.planning.protocols import PRIORITY_SETS, TRADED, VOXEL_MM, Priorities, Protocol
from rtqa.store.files import written_whole

DOSE_STEP_PCT = 0.01
_PAST_THE_PTV_MM = 80.0  # as far as a dose model predicts
_RECIPE = "cohort.json"
_STRIDE = 7  # shares no factor with 24, and spreads a patient's sets from mild to extreme


def patient_path(folder: Path, seed: int) -> Path:
    return folder / f"pelvis-{seed:04}.npz"


def sets_of(seed: int, plans: int) -> list[Priorities]:
    """The balanced set, and others in turn, so that a few patients between them have all."""
    balanced, *others = PRIORITY_SETS
    turns = seed * (plans - 1) + np.arange(plans - 1)
    return [balanced, *(others[each] for each in sorted(turns * _STRIDE % len(others)))]


def make_cohort(
    folder: Path,
    seeds: Sequence[int],
    plans: int,
    protocol: Protocol,
    model: BeamModel,
    *,
    workers: int,
) -> Iterator[int]:
    """Plans the patients that the folder lacks, and yields each seed as its file is complete."""
    _claim(folder, plans, protocol, model)
    for left_over in folder.glob("*.partial"):
        left_over.unlink()
    lacking = [seed for seed in seeds if not patient_path(folder, seed).exists()]
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _one_thread)
    try:
        jobs = {pool.submit(_write, folder, seed, plans, protocol, model): seed for seed in lacking}
        for job in as_completed(jobs):
            job.result()
            yield jobs[job]
    finally:
        pool.shutdown(cancel_futures=True)


def plan_patient(
    seed: int, sets: Sequence[Priorities], protocol: Protocol, model: BeamModel
) -> dict[str, np.ndarray]:
    """One file's arrays."""
    from rtqa.analysis.objectives import pareto_objectives_pct
    from rtqa.dose.medium.regions import bounds_mm
    from rtqa.planning.anatomy import Anatomy
    from rtqa.planning.optimiser import Optimiser

    anatomy, started = Anatomy.of_seed(seed), perf_counter()
    optimiser = Optimiser(anatomy, model, protocol)
    plans, clock_s = [], [started]
    for priorities in sets:
        plans.append(optimiser.optimise(priorities))
        clock_s.append(perf_counter())
    grid, (low_mm, high_mm) = plans[0].dose.grid, bounds_mm(*anatomy.roles.values())[:, 2]
    aimed_mm = bounds_mm(anatomy.roles["ptv"])[:, 2] + (-_PAST_THE_PTV_MM, _PAST_THE_PTV_MM)
    low_mm, high_mm = min(low_mm, aimed_mm[0]), max(high_mm, aimed_mm[1])
    kept = (low_mm - 2 * VOXEL_MM <= grid.z_mm) & (grid.z_mm <= high_mm + 2 * VOXEL_MM)
    steps_per_gy = 100 / protocol.prescription_gy / DOSE_STEP_PCT
    points = [[beam.points for beam in each.plan.beams if beam.points] for each in plans]
    prescribed = {"ptv": protocol.prescription_gy}
    traded = [pareto_objectives_pct(each.dvhs, prescribed, TRADED) for each in plans]
    return {
        "seed": np.array(seed),
        "x_mm": grid.x_mm,
        "y_mm": grid.y_mm,
        "z_mm": grid.z_mm[kept],
        "dose_steps": np.array(
            [
                np.round(each.dose.values_zyx[kept] * steps_per_gy).astype(np.uint16)
                for each in plans
            ]
        ),
        "priorities": np.array([astuple(each) for each in sets]),
        "objectives_pct": np.array([list(each.values()) for each in traded]),
        "objective": np.array([each.objective for each in plans]),
        "seconds": np.diff(clock_s),
        "isocentre_xyz_mm": np.array(plans[0].plan.beams[0].isocentre_xyz_mm),
        "leaves_mm": np.array(
            [[p.layers[0].positions_mm for p in ps] for ps in points], np.float32
        ),
        "segment_mu": np.array([[beam.segment_mu for beam in each.plan.beams] for each in plans]),
    }


def _write(folder: Path, seed: int, plans: int, protocol: Protocol, model: BeamModel) -> None:
    arrays = plan_patient(seed, sets_of(seed, plans), protocol, model)
    with written_whole(patient_path(folder, seed)) as file:
        np.savez(file, allow_pickle=False, **arrays)


def _one_thread() -> None:
    """Whole patients side by side waste less than threads do."""
    os.environ["NUMBA_NUM_THREADS"] = "1"


def _claim(folder: Path, plans: int, protocol: Protocol, model: BeamModel) -> None:
    """A folder holds plans of one recipe only."""
    recipe = json.dumps(
        {
            "synthetic": True,
            "software_version": __version__,
            "protocol": asdict(protocol),
            "priorities": [asdict(each) for each in PRIORITY_SETS],
            "plans": plans,
            "beam_model_sha256": hashlib.sha256(repr(model).encode()).hexdigest(),
            "dose_step_pct": DOSE_STEP_PCT,
        },
        indent=1,
    )
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / _RECIPE
    if not any(folder.iterdir()):
        path.write_text(recipe)
    if not path.is_file() or path.read_text() != recipe:
        raise InputError(
            f"{folder} holds other files, or a cohort of another protocol, number of plans, beam "
            "model or rtqa version. Give a new folder."
        )
