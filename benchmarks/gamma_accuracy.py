"""Gamma values against a brute-force search, and their cost, on harder comparisons of real doses.

Run `python benchmarks/gamma_accuracy.py`. It needs the public cases.
"""

import sys
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from time import process_time

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_interp_spline

from rtqa.analysis.gamma import PLAN_CRITERIA, GammaCriteria, gamma, warm
from rtqa.arrays import Floats
from rtqa.dicom.doses import read_dose
from rtqa.dicom.files import read_file
from rtqa.geometry.grid import Grid, Volume

SAMPLED_POINTS = 40
ALLOWED_ERROR = 0.01


def brute_force_gamma(
    reference: Volume,
    evaluated: Volume,
    criteria: GammaCriteria,
    flat_index: NDArray[np.intp],
    steps: int = 100,
) -> Floats:
    """Gamma at some reference points, with no pruning and no code shared with the real search.

    The dose is a broken line along any axis, so this takes the exact distance to each of a dense
    bundle of such lines, along each axis in turn. It can only be at or above the true minimum.
    """
    maximum = float(reference.values_zyx.max())
    normalisation = criteria.normalisation_dose or maximum
    found = []
    for index in zip(*np.unravel_index(flat_index, reference.grid.shape_zyx), strict=True):
        dose = float(reference.values_zyx[index])
        unit = criteria.dose_pct / 100 * (dose if criteria.local else normalisation)
        unit = max(unit, 1e-7 * maximum)
        axes = zip(evaluated.grid.axes_zyx_mm, reference.grid.axes_zyx_mm, index, strict=True)
        knots = [(axis_mm - own_mm[i]) / criteria.distance_mm for axis_mm, own_mm, i in axes]
        near = [
            slice(
                max(np.searchsorted(k, -criteria.cap) - 1, 0), np.searchsorted(k, criteria.cap) + 1
            )
            for k in knots
        ]
        knots = [k[part] for k, part in zip(knots, near, strict=True)]
        apart = (evaluated.values_zyx[tuple(near)].astype(float) - dose) / unit
        best = criteria.cap
        for turn in (0, 1, 2, 0, 1, 2):  # the second round is finer, as it need not reach so far
            order = np.roll([0, 1, 2], turn)
            across = [knots[axis] for axis in order]
            best = min(best, _nearest_line(across, apart.transpose(order), best, steps))
        found.append(best)
    return np.array(found)


def _nearest_line(knots: list[Floats], apart: Floats, reach: float, steps: int) -> float:
    samples = []
    for axis, k in enumerate(knots[:2]):
        samples.append(np.union1d(k, np.linspace(-reach, reach, steps + 1).clip(k[0], k[-1])))
        if k.size > 1:
            apart = make_interp_spline(k, apart, k=1, axis=axis)(samples[-1])
    along, length = knots[2], np.diff(knots[2], append=knots[2][-1])
    rise = np.diff(apart, append=apart[..., -1:])
    share = np.clip(-(along * length + apart * rise) / (length**2 + rise**2 + 1e-300), 0, 1)
    squares = ((along + share * length) ** 2 + (apart + share * rise) ** 2).min(axis=2)
    return float(np.sqrt((squares + samples[0][:, None] ** 2 + samples[1] ** 2).min()))


def moved(dose: Volume, shift_mm: float, scale: float) -> Volume:
    z, y, x = (axis + shift_mm / np.sqrt(3) for axis in dose.grid.axes_zyx_mm)
    return Volume(Grid(x_mm=x, y_mm=y, z_mm=z), dose.values_zyx * np.float32(scale))


def regridded(dose: Volume, times_voxels: float) -> Volume:
    z, y, x = (
        np.linspace(axis[0], axis[-1], round(axis.size * np.cbrt(times_voxels)))
        for axis in dose.grid.axes_zyx_mm
    )
    return dose.resampled(Grid(x_mm=x, y_mm=y, z_mm=z))


def comparisons(dose: Volume) -> Iterator[tuple[str, Volume, Volume, GammaCriteria]]:
    near, fine = moved(dose, 2.3, 1.025), regridded(dose, 10)
    noise = np.random.default_rng(0).normal(1, 0.02, dose.grid.shape_zyx).astype(np.float32)
    strict = replace(PLAN_CRITERIA, dose_pct=1, distance_mm=1, local=True)
    yield "3%/2 mm", dose, near, PLAN_CRITERIA
    yield "local 1%/1 mm", dose, near, strict
    yield "20% and 9 mm off", dose, moved(dose, 9, 1.2), PLAN_CRITERIA
    yield "2% noise", dose, replace(near, values_zyx=near.values_zyx * noise), PLAN_CRITERIA
    yield "coarser grid", dose, regridded(near, 0.2), PLAN_CRITERIA
    yield "10× voxels", fine, moved(fine, 2.3, 1.025), PLAN_CRITERIA
    yield "10× voxels, far off", fine, moved(fine, 9, 1.2), PLAN_CRITERIA


def main() -> None:
    from reference_data import reference_data  # the tests import this file without it

    warm()
    random, worst = np.random.default_rng(0), 0.0
    for path in sorted(reference_data().glob("cases/*/dose.dcm")):
        print(f"{path.parent.name:24} points  pass %  CPU ms  peak MB  minus brute force")
        for name, reference, evaluated, criteria in comparisons(read_dose(read_file(path)).volume):
            tracemalloc.start()
            started = process_time()
            result = gamma(reference=reference, evaluated=evaluated, criteria=criteria)
            taken_ms = 1000 * (process_time() - started)
            peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            sample = random.choice(result.points, SAMPLED_POINTS, replace=False)
            expected = brute_force_gamma(reference, evaluated, criteria, result.flat_index[sample])
            error = result.values[sample] - expected
            worst = max(worst, np.abs(error).max())
            print(
                f"  {name:21}{result.points:8}{result.pass_pct:8.2f}{taken_ms:8.0f}{peak_mb:9.0f}"
                f"  {error.min():+.4f} to {error.max():+.4f}"
            )
    sys.exit(int(worst > ALLOWED_ERROR))


if __name__ == "__main__":
    main()
