import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rtqa.geometry.grid import Grid
from rtqa.geometry.masks import mask, occupancy
from tests.geometry.shapes import P, circle, cube, drawn, prism, regular_grid, sphere, square


def test_cube_fills_its_volume_even_with_voxel_centres_on_its_faces():
    assert mask(cube(20, P), regular_grid(1)).sum() == 8000


def test_mask_is_in_zyx_order():
    inside = mask(cube(4, P), regular_grid(10))
    assert np.argwhere(inside).tolist() == [[8, 3, 6]]


def test_ring_matches_its_equation():
    grid = regular_grid(1.7)
    inside = mask(prism([circle(30, points=2000), circle(11, points=2000)], range(-60, 60)), grid)
    radius = np.hypot(*np.meshgrid(grid.x_mm, grid.y_mm))
    assert_array_equal(inside[7], (radius > 11) & (radius < 30))


def test_gap_between_islands_is_empty():
    assert mask(prism([square(10)], [0, 2, 4, 30, 32]), regular_grid(1)).sum() == 1000


def test_empty_structure_fills_nothing():
    assert not mask(drawn({}), regular_grid()).any()
    assert not occupancy(drawn({}), regular_grid()).any()


def test_occupancy_keeps_volume_and_centre_on_an_uneven_grid():
    axis = np.cumsum(np.random.default_rng(0).uniform(1, 4, 45)) - 50
    grid = Grid(x_mm=axis, y_mm=axis, z_mm=axis)
    fractions = occupancy(sphere(15, 1, P), grid)
    volumes = fractions * np.einsum("i,j,k->ijk", *map(np.diff, grid.edges_zyx_mm))
    assert volumes.sum() == pytest.approx(4 / 3 * np.pi * 15**3, rel=0.002)
    assert np.average(axis, weights=volumes.sum(axis=(0, 1))) == pytest.approx(10, abs=0.1)
    assert (fractions.min(), fractions.max()) == pytest.approx((0, 1))
