import numpy as np
import pytest
from numpy.testing import assert_allclose

from rtqa.geometry.grid import Grid
from tests.geometry.shapes import P, ramp, regular_grid

UNEVEN = np.array([-50, -31, -30, -4, 7, 29, 33, 50.0])


@pytest.mark.parametrize("grid", [regular_grid(), Grid(x_mm=UNEVEN, y_mm=UNEVEN, z_mm=UNEVEN)])
def test_ramp_is_exact_between_voxels(grid):
    assert ramp(grid).at(P) == pytest.approx(12.1)
    finer = regular_grid(4, 48)
    assert_allclose(ramp(grid).resampled(finer).values_zyx, ramp(finer).values_zyx, atol=1e-5)


def test_nothing_is_made_up_outside():
    assert_allclose(ramp().at([[50, 0, 0], [50.1, 0, 0], [np.nan, 0, 0]]), [15, np.nan, np.nan])
    wider = ramp().resampled(regular_grid(10, 60)).values_zyx
    assert np.isfinite(wider).sum() == 11**3


def test_a_plane_has_values_only_on_itself():
    plane = ramp(Grid(x_mm=UNEVEN, y_mm=UNEVEN, z_mm=np.array([30.0])))
    assert_allclose(plane.at([P, (10, -20, 31)]), [12.1, np.nan], rtol=1e-6)
