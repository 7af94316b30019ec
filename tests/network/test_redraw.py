"""The move that swaps a network's hidden units for fresh ones."""

from collections import Counter
from functools import cache
from itertools import permutations
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from course_py.inference.hmc import State
from course_py.network.layer import Layer
from course_py.network.posterior import LandmarkRows
from course_py.network.redraw import REDRAWN, STEPS_BETWEEN, Redraw
from course_py.network.sweep import swap_units
from tests.inference.problems import Problem, assert_mean_is_zero, positions, prior
from tests.models.fits import Z

CANDIDATES, NOISE_VARIANCE = 3, 0.5


def offer(units):
    """The matrix that `swap_units` takes, and the dense log likelihood of any choice of units."""
    problem = Problem.of(0, sizes=[12])
    weights = np.random.default_rng(0).normal(0, 1.5, (CANDIDATES + units, 2))
    columns = np.column_stack([problem.with_units(weights).design, problem.y])
    products = columns.T @ columns / NOISE_VARIANCE + prior(columns.shape[1] - 1)

    @cache
    def log_likelihood(chosen):
        linear = problem.with_units(weights[list(chosen)])
        return linear.log_likelihood(NOISE_VARIANCE, np.empty((0, 0)))

    return products, log_likelihood


@pytest.mark.parametrize("units", [1, 2, 8])
def test_the_reported_change_is_the_change_in_the_likelihood(units):
    products, log_likelihood = offer(units)
    chosen, change = swap_units(
        np.tile(products, (40, 1, 1)), CANDIDATES, units, np.random.default_rng(0)
    )
    before = log_likelihood(tuple(range(CANDIDATES, CANDIDATES + units)))
    assert all(len(set(row)) == units for row in chosen) and np.ptp(change) > 0.1
    assert_allclose(change, [log_likelihood(tuple(row)) - before for row in chosen], atol=1e-9)


def exact_outcomes(units, log_likelihood):
    """The chance of every result, over all orders of turns and all choices at each turn."""
    everyone, orders = range(CANDIDATES + units), list(permutations(range(units)))
    outcomes = Counter()
    for order in orders:
        chances = {tuple(everyone[CANDIDATES:]): 1 / len(orders)}
        for place in order:
            before, chances = chances, Counter()
            for held, chance in before.items():
                free = [unit for unit in everyone if unit == held[place] or unit not in held]
                choices = [(*held[:place], unit, *held[place + 1 :]) for unit in free]
                shares = special.softmax([*map(log_likelihood, choices)])
                chances.update(dict(zip(choices, chance * shares, strict=True)))
        outcomes.update(chances)
    return outcomes


@pytest.mark.parametrize("units", [1, 2, 3])
def test_choices_are_as_frequent_as_enumeration_says(units):
    (products, log_likelihood), rng, trials = offer(units), np.random.default_rng(0), 4000
    # A batch shares its order of turns, so independent trials need a call each.
    seen = Counter(
        tuple(swap_units(products[None].copy(), CANDIDATES, units, rng)[0][0])
        for _ in range(trials)
    )
    exact = exact_outcomes(units, log_likelihood)
    assert set(seen) <= set(exact)
    p = [stats.binomtest(seen[choice], trials, chance).pvalue for choice, chance in exact.items()]
    assert min(p) > 2 * stats.norm.sf(Z)


def exact_draws(posterior, noise_sd, rng):
    """Independent draws of the hidden layer at fixed variances, by rejection from its prior."""
    layers = posterior.layer.draw(60_000, rng)
    at = np.hstack([np.full((len(layers), posterior.variances.size), np.log(noise_sd)), layers])
    likelihood = np.concatenate([posterior.log_likelihood(part) for part in np.split(at, 30)])
    return at[np.log(rng.random(len(at))) < likelihood - likelihood.max()][:2000]


def assert_redraws_change_nothing(posterior, mover):
    """Draws from `posterior` keep their moments and mean log density through `mover`'s redraws."""
    rng, size = np.random.default_rng(0), posterior.variances.size
    before = exact_draws(posterior, 0.6, rng)
    state, redraw = State.at(mover, before), Redraw(mover)
    for _ in range(3):
        state = redraw.swap(state, rng)
    after = state.position
    moved = ~np.isclose(mover.log_likelihood(after), mover.log_likelihood(before))
    assert len(before) > 500 and moved.mean() > 0.5
    assert_array_equal(after[:, :size], before[:, :size])
    assert_allclose(state.log_density, mover.log_density(after), rtol=1e-9)
    assert_allclose(state.gradient, mover.gradient(after), rtol=1e-7, atol=1e-7)

    def features(at):
        layer = at[:, size:]
        squares = np.vecdot(layer, layer)
        return np.column_stack([layer, layer**2, squares, posterior.log_likelihood(at)])

    assert_mean_is_zero(features(after) - features(before))


@pytest.mark.parametrize(("effects", "units"), [(0, 2), (1, 1), (1, 3), (2, 2), (1, REDRAWN + 2)])
def test_a_redraw_leaves_the_posterior_unchanged(effects, units):
    posterior = Problem.of(effects, sizes=[5, 7, 4]).network(units)
    assert_redraws_change_nothing(posterior, posterior)


def test_the_check_rejects_scales_that_ignore_their_prior(monkeypatch):
    monkeypatch.setattr(Layer, "_scale_log_prior", lambda _, log_scales: 0 * log_scales)
    posterior = Problem.of(1, sizes=[5, 7, 4]).network(3)
    with pytest.raises(AssertionError, match="A mean is not zero"):
        assert_redraws_change_nothing(posterior, posterior)


@pytest.mark.parametrize(("steps", "swaps"), [(STEPS_BETWEEN // 3, 4), (2 * STEPS_BETWEEN, 12)])
def test_redraws_keep_pace_with_the_leapfrog_steps_up_to_one_a_path(steps, swaps):
    posterior, rng = Problem.of(1).network(3), np.random.default_rng(0)
    state, redraw = State.at(posterior, positions(posterior)), Redraw(posterior)
    with patch.object(redraw, "swap", wraps=redraw.swap) as swap:
        for _ in range(12):
            redraw(state, steps, rng)
    assert swap.call_count == swaps


@pytest.mark.parametrize("effects", [0, 1])
def test_a_redraw_corrects_for_bad_landmarks(effects):
    problem = Problem.of(effects, sizes=[5, 7, 4])
    posterior, x = problem.network(2), problem.design[:, 1]
    landmarks = x.argsort()[[1, 8, -2]]
    nearest = np.abs(x[:, None] - x[landmarks]).argmin(axis=1)
    posterior.steering = LandmarkRows(posterior.rows, landmarks, np.eye(3)[nearest])
    assert_redraws_change_nothing(posterior, posterior)


def test_the_check_rejects_a_redraw_that_ignores_y():
    problem = Problem.of(0, sizes=[5, 7, 4])
    with pytest.raises(AssertionError, match="A mean is not zero"):
        assert_redraws_change_nothing(
            problem.network(2), problem._replace(y=0 * problem.y).network(2)
        )
