import numpy as np
import pytest

from rtqa.geometry.sections import section
from tests.geometry.shapes import P, cube, drawn, prism, sphere, square


def area_mm2(outlines):
    return drawn({0: outlines}).slabs.areas_mm2.sum()


@pytest.mark.parametrize(
    ("view", "position_mm", "centre"),
    [("axial", 30.4, (10, -20)), ("coronal", -15, (10, 30)), ("sagittal", 5, (-20, 30))],
)
def test_cube_is_a_square_in_every_view(view, position_mm, centre):
    [outline] = section(cube(20, P), view, position_mm)
    assert outline.min(axis=0) == pytest.approx(np.subtract(centre, 10))
    assert outline.max(axis=0) == pytest.approx(np.add(centre, 10))
    assert area_mm2([outline]) == pytest.approx(400)
    assert section(cube(20, P), view, 100) == []


def test_sphere_is_a_circle():
    [outline] = section(sphere(20, 1), "coronal", 12)
    assert np.hypot(*outline.T) == pytest.approx(16, abs=0.5)


def test_cavity_branch_and_island_each_get_their_outline():
    solid, hollow = [square(40)], [square(40), square(20)]
    outlines = section(drawn({0: solid, 2: hollow, 4: solid, 6: hollow, 30: solid}), "sagittal", 0)
    assert len(outlines) == 3
    assert area_mm2(outlines) == pytest.approx(2 * (3 * 40 + 2 * 20))


def test_view_through_corners_is_closed():
    diamond = np.array([(0, -5), (5, 0), (0, 5), (-5, 0.0)])
    assert area_mm2(section(prism([diamond], [0, 2]), "coronal", 0)) == pytest.approx(40)


def test_empty_structure_has_no_outlines():
    assert section(drawn({}), "coronal", 0) == section(drawn({}), "axial", 0) == []
