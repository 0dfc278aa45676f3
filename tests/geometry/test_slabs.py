import numpy as np
import pytest

from tests.geometry.shapes import circle, drawn, prism, square

EVERY_2_MM = np.arange(-20, 60, 2.0)


@pytest.mark.parametrize(
    ("planes", "slices", "length_mm"),
    [
        pytest.param([0, 2, 4], None, 6, id="even"),
        pytest.param([0, 1, 2, 5, 8], None, 10, id="uneven"),
        pytest.param([0, 2, 4, 8, 10], None, 12, id="one thicker slice"),
        pytest.param([0, 2, 4], [-2, 0, 2, 4, 9, 14], 7.5, id="ends where slices thicken"),
        pytest.param([0, 2, 4], [0, 2, 4, 8, 10], 6, id="ends before another structure"),
        pytest.param([0, 2, 6, 8], EVERY_2_MM, 8, id="one empty slice"),
        pytest.param([0, 2, 4, 20, 22], None, 10, id="islands with no slices between"),
        pytest.param([0, 2, 4, 20, 40, 42], None, 12, id="a lone plane between islands"),
        pytest.param([0, 6, 30], EVERY_2_MM, 6, id="three clips"),
        pytest.param([0, 4, 8, 12], EVERY_2_MM, 16, id="every other slice"),
        pytest.param([1, 3, 5], EVERY_2_MM, 6, id="between slices"),
        pytest.param([0.03, 2.03], EVERY_2_MM, 4, id="rounded differently"),
        pytest.param([4], EVERY_2_MM, 2, id="one plane"),
        pytest.param([5], EVERY_2_MM, 2, id="one plane between slices"),
        pytest.param([4], None, 0, id="one plane and no slices"),
    ],
)
def test_length_along_z(planes, slices, length_mm):
    volume_cc = prism([square(10)], planes, slices).slabs.volume_cc
    assert volume_cc == pytest.approx(length_mm / 10, abs=0.004)


@pytest.mark.parametrize(
    ("outlines", "area_mm2"),
    [
        ([square(40), square(20), square(10)], 1300),
        ([square(20), square(20, 10, 10)[::-1]], 600),
        ([square(10), square(10, 10)], 200),
        ([circle(10, points=6)], 150 * np.sqrt(3)),
    ],
    ids=["island in a hole", "overlapping", "touching", "hexagon"],
)
def test_area_is_odd_even_and_exact(outlines, area_mm2):
    assert drawn({0: outlines}).slabs.areas_mm2 == pytest.approx([area_mm2])
