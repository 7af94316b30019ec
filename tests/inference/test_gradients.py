"""Analytic gradients against central differences of the log density."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from course_py.network.posterior import LandmarkRows
from tests.inference.problems import Problem, assert_state_agrees, finite_differences, positions


def assert_gradient_is_right(posterior):
    """A step of 1e-5 turns rounding of 1e-12 in the density into 1e-7 in the difference."""
    at = positions(posterior)
    expected = finite_differences(posterior.log_density, at)
    assert_allclose(posterior.gradient(at), expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("effects", [0, 1, 2, 3])
def test_a_mixed_model(effects):
    posterior = Problem.of(effects).mixed()
    assert_gradient_is_right(posterior)
    assert_state_agrees(posterior, positions(posterior))


@pytest.mark.parametrize("effects", [0, 1, 2, 3])
@pytest.mark.parametrize("units", [1, 5])
@pytest.mark.parametrize("hierarchical", [False, True])
def test_a_network(effects, units, hierarchical):
    assert_gradient_is_right(Problem.of(effects).network(units, hierarchical))


@pytest.mark.parametrize("effects", [0, 1, 2])
def test_landmarks_that_interpolate_exactly_give_the_exact_gradient(effects):
    problem = Problem.of(effects)
    posterior = problem.network(3)
    _, first, kinds = np.unique(problem.design[:, 1], return_index=True, return_inverse=True)
    posterior.steering = LandmarkRows(posterior.rows, first, np.eye(len(first))[kinds])
    assert_gradient_is_right(posterior)


@pytest.mark.parametrize("effects", [0, 1, 2])
def test_placed_landmarks_bend_the_gradient_a_little_and_the_density_not_at_all(effects):
    posterior = Problem.of(effects, sizes=[60] * 10).network(5)
    at = positions(posterior)
    density, exact = posterior.log_density(at), finite_differences(posterior.log_density, at)
    posterior.place_landmarks(at, np.random.default_rng(0))
    assert len(posterior.steering.inputs) < 100
    assert_array_equal(posterior.log_density(at), density)
    # An approximation by design: the error costs HMC some acceptance and no accuracy.
    error = np.linalg.norm(posterior.gradient(at) - exact, axis=1)
    assert np.all(error < 0.01 * np.linalg.norm(exact, axis=1))
