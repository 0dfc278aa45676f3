"""3D gamma beside PyMedPhys and plastimatch, on each real dose against itself moved and scaled.

Run `python benchmarks/gamma_speed.py`. It needs the public cases, PyMedPhys and plastimatch.
All three use global 3%/2 mm, a 10% cut-off on the reference alone, a cap of 2, and every core.

- rtqa and PyMedPhys are timed from arrays in memory to the gamma map, after compiling.
- PyMedPhys runs at its coarsest step whose pass rate is within 0.5 points of its own at a fine
  step. It is timed again in its quickest mode, which gives the pass rate but no gamma values.
- plastimatch is a command. Its search is its whole time less that of a run with almost no points.
- Whole commands include start-up and reading both DICOM files.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from time import perf_counter, process_time
from typing import Any

import numpy as np
import pymedphys
from reference_data import reference_data

from rtqa.analysis.gamma import PLAN_CRITERIA, gamma, warm
from rtqa.arrays import Floats
from rtqa.dicom.doses import read_dose
from rtqa.dicom.files import read_file
from rtqa.geometry.grid import Volume

CRITERIA = replace(PLAN_CRITERIA, cap=2)
SCALE = 1.025
FINE_STEPS = 30  # in one distance criterion
CLOSE_POINTS = 0.5
REQUIRED_SPEED_UP = 10


def clocks_s() -> Floats:
    """Elapsed time, and the processor time of this program and those it has run."""
    children = getrusage(RUSAGE_CHILDREN)
    return np.array([perf_counter(), process_time() + children.ru_utime + children.ru_stime])


def fastest_s(jobs: dict[str, Callable[[], object]], repeats: int) -> dict[str, Floats]:
    """The jobs take turns, so that a busy computer slows them alike."""
    fastest = {name: np.full(2, np.inf) for name in jobs}
    for name, job in list(jobs.items()) * repeats:
        started = clocks_s()
        job()
        fastest[name] = np.minimum(fastest[name], clocks_s() - started)
    return fastest


def write_pair(original: Path, shift_xyz_mm: list[float], folder: Path) -> list[Path]:
    paths = [folder / "reference.dcm", folder / "evaluated.dcm"]
    dataset = read_file(original)
    dataset.save_as(paths[0], enforce_file_format=True)
    moved_mm = np.add(dataset.ImagePositionPatient, shift_xyz_mm)
    dataset.ImagePositionPatient = [f"{value:.6f}" for value in moved_mm]
    dataset.DoseGridScaling = f"{dataset.DoseGridScaling * SCALE:.9e}"
    dataset.save_as(paths[1], enforce_file_format=True)
    return paths


def pymedphys_pass_pct(reference: Volume, evaluated: Volume, steps: int, values: bool) -> float:
    found = pymedphys.gamma(
        reference.grid.axes_zyx_mm,
        reference.values_zyx,
        evaluated.grid.axes_zyx_mm,
        evaluated.values_zyx,
        CRITERIA.dose_pct,
        CRITERIA.distance_mm,
        lower_percent_dose_cutoff=CRITERIA.cutoff_pct,
        interp_fraction=steps,
        max_gamma=CRITERIA.cap if values else 1.01,
        skip_once_passed=not values,
    )
    # It gives NaN for a point with nothing in reach, which must count as failing.
    counted = reference.values_zyx >= CRITERIA.cutoff_pct / 100 * reference.values_zyx.max()
    return 100 * float(np.mean(found[counted] <= 1))


def output_of(*command: Any) -> str:
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def plastimatch(paths: list[Path], cutoff_pct: float) -> str:
    return output_of(
        *("plastimatch", "gamma", "--interp-search", "--ref-only-threshold"),
        *("--dose-tolerance", CRITERIA.dose_pct / 100, "--dta-tolerance", CRITERIA.distance_mm),
        *("--analysis-threshold", cutoff_pct / 100, "--gamma-max", CRITERIA.cap, *paths),
    )


def meets_targets(paths: list[Path], repeats: int) -> bool:
    reference, evaluated = (read_dose(read_file(path)).volume for path in paths)
    ours = partial(gamma, reference=reference, evaluated=evaluated, criteria=CRITERIA)
    peer = partial(pymedphys_pass_pct, reference, evaluated)
    fine_pct, result = peer(FINE_STEPS, False), ours()
    steps = next(
        steps
        for steps in (2, 3, 4, 5, 7, 10, 15, 20, FINE_STEPS)
        if abs(peer(steps, False) - fine_pct) <= CLOSE_POINTS
    )
    command = Path(sys.executable).with_name("rtqa"), "gamma", *paths, "--cap", CRITERIA.cap
    seconds = fastest_s(
        {
            "rtqa": lambda: ours().gamma,
            "PyMedPhys": partial(peer, steps, True),
            "PyMedPhys, pass rate only": partial(peer, steps, False),
            "plastimatch, whole command": partial(plastimatch, paths, CRITERIA.cutoff_pct),
            "idle": partial(plastimatch, paths, 99.9),
            "rtqa, whole command": partial(output_of, *command, "--json"),
        },
        repeats,
    )
    seconds["plastimatch, search"] = seconds["plastimatch, whole command"] - seconds.pop("idle")
    theirs = re.findall(r"Pass rate\s*=\s*([\d.]+)", plastimatch(paths, CRITERIA.cutoff_pct))
    print(
        f"  {result.points} points. Pass rate: rtqa {result.pass_pct:.2f}, PyMedPhys {fine_pct:.2f}"
        f" at a step of 1/{FINE_STEPS} (timed at 1/{steps}), plastimatch {float(theirs[0]):.2f}"
    )
    print(f"  {'':28}{'elapsed':>18}{'processor':>18}")
    for name, taken in sorted(seconds.items()):
        pairs = zip(taken, taken / seconds["rtqa"], strict=True)
        print(f"  {name:28}" + "".join(f"{1000 * s:7.0f} ms{ratio:7.1f}×" for s, ratio in pairs))
    best_peer_s = min(seconds["PyMedPhys"][0], seconds["plastimatch, search"][0])
    agrees = abs((result.pass_pct or 0) - fine_pct) <= CLOSE_POINTS
    return agrees and best_peer_s >= REQUIRED_SPEED_UP * seconds["rtqa"][0]


def main() -> None:
    parser = argparse.ArgumentParser(description="3D gamma beside its peers.")
    parser.add_argument("--shift-xyz-mm", type=float, nargs=3, default=[2.3, 0, 0])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    warm()
    met = []
    for original in sorted(reference_data().glob("cases/*/dose.dcm")):
        print(f"{original.parent.name} ({os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})")
        with tempfile.TemporaryDirectory() as folder:
            paths = write_pair(original, options.shift_xyz_mm, Path(folder))
            met.append(meets_targets(paths, options.repeats))
    print(f"Targets met on {sum(met)} of {len(met)} cases, against peers that give a gamma map")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
