from itertools import product

import numpy as np
import pytest

from rtqa.analysis.pareto import ParetoSurface, interpolation_weights
from rtqa.errors import InputError

ANCHORS = np.array([(1, 3.0**b, 3.0**r) for b, r in product(range(-2, 3), repeat=2)])


@pytest.mark.parametrize("wanted", [(1, 2, 0.5), (2, 2, 6), (1, 9, 0.2), (1, 0.111, 0.111)])
def test_weights_blend_neighbours_to_the_wanted_ratios(wanted):
    weights = interpolation_weights(ANCHORS, wanted)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert weights @ np.log(ANCHORS) == pytest.approx(np.log(wanted) - np.log(wanted[0]), abs=2e-3)
    assert np.ptp(np.log(ANCHORS[weights > 1e-9]), axis=0).max() <= np.log(3.001)


def test_weights_along_one_ratio_and_at_one_plan():
    line = [(1, 1, 9), (1, 1, 1), (1, 1, 3)]
    assert interpolation_weights(line, (1, 1, 3**0.25)) == pytest.approx([0, 0.75, 0.25])
    assert interpolation_weights(line[:1], (2, 2, 18)) == pytest.approx([1])


@pytest.mark.parametrize(("anchors", "wanted"), [(ANCHORS, (1, 10, 1)), (ANCHORS[:5], (1, 1, 1))])
def test_nothing_is_extrapolated(anchors, wanted):
    with pytest.raises(InputError, match="do not lie between"):
        interpolation_weights(anchors, wanted)


def test_a_dominated_plan_is_named_but_a_tie_is_not():
    objectives = [(5, 60), (8, 40), (9, 45), (5.01, 60.01)]
    surface = ParetoSurface(
        priorities=[{"ptv": 1, "rectum": each} for each in (1, 2, 4, 8)],
        objectives_pct=[{"rectum": rectum, "ptv": ptv} for ptv, rectum in objectives],
    )
    assert [plan["dominated_by"] for plan in surface.to_json()["plans"]] == [None, None, 1, None]
    assert surface.notes[0].startswith("Dominated plans: 1 of 4.")
    assert surface.weights({"rectum": 4, "ptv": 2}) == pytest.approx([0, 1, 0, 0])
