"""Pareto smoothing against ArviZ's, and against tails of known shape."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from course_py.inference.pareto import MIN_DRAWS, smooth


@pytest.mark.parametrize("draws", [MIN_DRAWS, 101, 225, 226, 2000])
def test_results_are_arviz_s(draws):
    spreads = np.geomspace(0.001, 10, 30)[:, None]
    log_ratios = 700 + spreads * np.random.default_rng(0).standard_normal((30, draws))
    smoothed, shapes = smooth(log_ratios)
    expected, expected_shapes = array_stats.psislw(-log_ratios, axis=-1)
    assert shapes.min() < 0.5 and shapes.max() > 1
    assert_allclose(shapes, expected_shapes, atol=1e-9)
    assert_allclose(special.log_softmax(smoothed, axis=1), expected, atol=1e-9)


@pytest.mark.parametrize("shape", [0.2, 0.5, 0.9])
def test_a_known_shape_is_recovered(shape):
    ratios = stats.genpareto(shape).rvs((50, 40_000), random_state=np.random.default_rng(0))
    _, shapes = smooth(np.log(ratios))
    assert abs(shapes.mean() - shape) < 4 * stats.sem(shapes)


def test_a_tied_tail_is_left_alone_and_called_unreliable():
    one_huge = np.r_[0, -1000 - np.arange(199.0)]
    log_ratios = np.array([np.zeros(200), one_huge, -np.linspace(0, 1, 200)])
    smoothed, shapes = smooth(log_ratios)
    assert_array_equal(smoothed[:2], log_ratios[:2])
    assert_array_equal(shapes[:2], np.inf)
    assert shapes[2] < 0
