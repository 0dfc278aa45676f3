"""The compiled search against plain NumPy, on seeded synthetic doses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator
from scipy.ndimage import gaussian_filter

from benchmarks.gamma_accuracy import brute_force_gamma
from rtqa.analysis.gamma import GammaCriteria, gamma
from rtqa.geometry.grid import Grid, Volume


def volume(axes_mm, values):
    z_mm, y_mm, x_mm = axes_mm
    grid = Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm)
    return Volume(grid, np.ascontiguousarray(values, dtype=np.float32).reshape(grid.shape_zyx))


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize(
    ("shape", "spacing_mm", "blur"),
    [
        ((9, 8, 7), 3, 1),
        ((9, 8, 7), 3, 0),
        ((4, 3, 4), 10, 0),
        ((37, 30, 41), 0.4, 4),
        ((1, 14, 19), 2, 0),
        ((12, 11, 1), 2, 1),
    ],
    ids=["smooth", "noise", "coarse", "fine", "axial plane", "sagittal plane"],
)
def test_search_finds_the_minimum_that_brute_force_finds(shape, spacing_mm, blur, local):
    random = np.random.default_rng(1)
    axes_mm = [spacing_mm * random.uniform(0.5, 1.5, size).cumsum() for size in shape]
    doses = gaussian_filter(random.random(shape), blur)
    doses = 1 + (doses - doses.min()) / np.ptp(doses)
    at_mm = [np.sort(random.uniform(axis[0] - 1, axis[-1] + 1, 3)) for axis in axes_mm]
    near = RegularGridInterpolator(axes_mm, doses, "nearest", bounds_error=False, fill_value=None)
    wanted = near(tuple(np.meshgrid(*at_mm, indexing="ij"))) * random.uniform(0.85, 1.15, (3, 3, 3))
    reference, evaluated = volume(at_mm, wanted), volume(axes_mm, doses)
    criteria = GammaCriteria(dose_pct=2, distance_mm=2, local=local)
    result = gamma(reference=reference, evaluated=evaluated, criteria=criteria)
    expected = brute_force_gamma(reference, evaluated, criteria, result.flat_index)
    assert np.ptp(expected) > 0.5
    assert (result.values <= expected + 0.0011).all()
    assert_allclose(result.values, expected, atol=0.005)


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_curve_and_the_same_line_as_a_volume_agree(axis, local):
    random = np.random.default_rng(axis)
    curves, lines = [], []
    for points, half_width_mm in ((5000, 50), (300, 51.2)):
        position_mm = np.sort(random.uniform(-90, 90, points))
        dose = 2 + 100 / (1 + np.exp((np.abs(position_mm) - half_width_mm) / 2))
        dose = (dose * random.normal(1, 0.01, points)).astype(np.float32)
        curves.append((position_mm, dose))
        lines.append(volume([position_mm if i == axis else np.zeros(1) for i in range(3)], dose))
    criteria = GammaCriteria(dose_pct=1, distance_mm=1, local=local, cutoff_pct=3)
    closed = gamma(reference=curves[0], evaluated=curves[1], criteria=criteria)
    searched = gamma(reference=lines[0], evaluated=lines[1], criteria=criteria)
    assert_allclose(searched.gamma.ravel(), closed.gamma, atol=0.0011)
    assert 10 < searched.pass_pct == closed.pass_pct < 95
