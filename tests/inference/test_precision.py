"""Single precision and sums of squares are used only where no acceptance probability could tell."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import course_py as cp
from course_py.distributions import families
from course_py.inference import converge, hmc
from course_py.network import curve
from course_py.regression import tuning
from course_py.regression.likelihood import BySquares
from course_py.regression.standardised import StandardisedPosterior
from tests.inference.problems import assert_state_agrees
from tests.models.fits import assert_same_distribution

HARMLESS = 2e-3  # in a difference of log densities, anywhere that the chains go
OUTCOMES = {
    "binomial": lambda eta, rng: rng.binomial(1, special.expit(eta)),
    "poisson": lambda eta, rng: rng.poisson(np.exp(eta)),
    "negative_binomial": lambda eta, rng: rng.poisson(np.exp(eta) * rng.gamma(3, 1 / 3, len(eta))),
    "student": lambda eta, rng: 1e9 + eta + rng.standard_t(2, len(eta)),
    "normal": lambda eta, rng: rng.normal(eta),
}


def crossed(outcome):
    rng = np.random.default_rng(0)
    g, h, x = rng.integers(40, size=1200), rng.integers(8, size=1200), rng.normal(size=1200)
    eta = x / 2 + rng.normal(size=40)[g] + rng.normal(0, 0.5, 8)[h]
    return pd.DataFrame({"g": g, "h": h, "x": x, "y": outcome(eta, rng)})


def visited(monkeypatch, fit):
    """The fit, the target that its sampler used, and the chains' positions now and then."""
    seen, transition = [], hmc.transition

    def spy(target, state, *rest):
        seen.append((target, state.position))
        return transition(target, state, *rest)

    monkeypatch.setattr(hmc, "transition", spy)
    return fit(), seen[-1][0], np.vstack([position for _, position in seen[-200::10]])


def regression(data, family, **options):
    return cp.fit_regression(data, "y ~ x + (1 | g) + (1 | h)", family=family, rng=1, **options)


@pytest.mark.parametrize("family", OUTCOMES)
def test_rounding_stays_harmless_wherever_a_regression_s_chains_go(family, monkeypatch):
    data = crossed(OUTCOMES[family])
    fit, rounded, positions = visited(monkeypatch, lambda: regression(data, family, draws=2000))
    assert rounded.precision is np.float32 and fit.diagnostics.converged
    if family != "normal":  # whose sums of squares stay in double
        assert rounded.likelihood.at(rounded.place(positions).e).dtype == np.float32
    assert {values.dtype for values in fit.draws.values()} == {np.dtype("float64")}

    # The same seed repeats the pilot. With what warm-up then learnt, the coordinates are the same.
    monkeypatch.setattr(tuning, "MANY_ROWS", np.inf)
    exact = StandardisedPosterior(fit.model)
    exact.start(converge.chains_for(2000), fit.model.generator(1))
    exact.following = rounded.following
    assert 0 < np.ptp(rounded.log_density(positions) - exact.log_density(positions)) < HARMLESS
    assert_allclose(rounded.gradient(positions), exact.gradient(positions), atol=0.01)
    assert_state_agrees(rounded, positions)


@pytest.mark.parametrize(
    ("family", "outcome"),
    [
        ("normal", lambda eta, rng: rng.normal(eta, 1e-5)),
        ("poisson", lambda eta, rng: rng.poisson(1e7 * np.exp(eta))),
    ],
)
def test_precise_data_keep_double_precision(family, outcome, monkeypatch):
    data = crossed(outcome)
    fit, target, _ = visited(monkeypatch, lambda: regression(data, family, draws=2000))
    slope = fit.draws["coef"]
    assert target.precision is np.float64 and fit.diagnostics.converged
    assert abs(slope.mean() - 0.5) < 4.5 * slope.std() < 1e-4


@pytest.mark.parametrize(("noise", "by_squares"), [(1, True), (0.01, True), (1e-7, False)])
def test_sums_of_squares_stand_for_the_rows_unless_they_cancel(noise, by_squares, monkeypatch):
    monkeypatch.setattr(tuning, "MANY_ROWS", np.inf)
    data = crossed(lambda eta, rng: rng.normal(eta, noise))
    fit, target, positions = visited(monkeypatch, lambda: regression(data, "normal", draws=2000))
    assert isinstance(target.likelihood, BySquares) == by_squares and fit.diagnostics.converged
    density, gradient = target.log_density(positions), target.gradient(positions)
    target.likelihood = target.rows
    assert_allclose(density, target.log_density(positions), rtol=0, atol=1e-5)
    assert_allclose(gradient, target.gradient(positions), rtol=0, atol=1e-4)


def test_both_precisions_give_one_posterior(monkeypatch):
    data = crossed(OUTCOMES["binomial"])
    single = regression(data, "binomial")
    monkeypatch.setattr(tuning, "MANY_ROWS", np.inf)
    double = cp.fit_regression(data, "y ~ x + (1 | g) + (1 | h)", family="binomial", rng=2)
    for name in ("mu", "coef", "tau[g]", "tau[h]", "u[h]"):
        assert_same_distribution(double.draws[name], single.draws[name])


@pytest.mark.filterwarnings("ignore::course_py.inference.diagnostics.ConvergenceWarning")
@pytest.mark.parametrize(
    ("noise", "w2_prior", "precision"),
    [
        (0.3, None, np.float32),
        (0.01, None, np.float32),
        (1e-4, None, np.float64),
        (0.01, stats.norm(0, 1e4), np.float64),  # huge weights, which cancel, magnify the rounding
    ],
)
def test_a_network_rounds_tanh_only_if_the_noise_hides_it(noise, w2_prior, precision, monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 150)
    data = {"x": x, "y": rng.normal(np.sin(2 * x), noise)}
    options = {"w2_prior": w2_prior, "max_iterations": 100, "rng": 1}
    _, target, positions = visited(
        monkeypatch, lambda: cp.fit_network(data, y="y", x="x", **options)
    )
    assert target.precision is precision
    used, target.precision = target.log_density(positions[-80:]), np.float64
    assert np.ptp(used - target.log_density(positions[-80:])) < HARMLESS


def test_the_quicker_functions_agree_with_numpy_s():
    x = np.geomspace(1e-300, 1, 1000)
    assert_allclose(families._log1p(x), np.log1p(x), rtol=1e-15)
    x = np.r_[np.linspace(-50, 50, 1001), -1e308 / 2, 1e308]
    assert_allclose(curve._tanh(x.copy()), np.tanh(x), rtol=0, atol=1e-15)
