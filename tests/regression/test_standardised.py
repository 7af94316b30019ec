"""The sampler of standardised effects, against exact answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import course_py as cp
from course_py import batches
from course_py.distributions.families import FAMILIES
from course_py.inference import converge, hmc
from course_py.inference.diagnostics import ess
from course_py.inference.following import Following
from course_py.inputs.design import Design
from course_py.inputs.formula import parse
from course_py.regression import tuning
from course_py.regression.model import Regression
from course_py.regression.standardised import StandardisedPosterior
from tests.inference.problems import finite_differences
from tests.models.fits import assert_same_distribution, assert_share


def posterior(formula, family, known=None):
    """Groupings a and b are small enough to come before β, and c and d come after it."""
    rng = np.random.default_rng(0)
    sizes = {"a": 3, "b": 6, "c": 32, "d": 40}
    data = pd.DataFrame({name: rng.permutation(200) % size for name, size in sizes.items()})
    data[["x", "w"]], data["y"] = rng.normal(1, 1, (200, 2)), rng.poisson(3, 200)
    data["n"] = data["y"] + 1 + np.arange(200) % 7
    design = Design(data, parse(formula), known or {})
    target = StandardisedPosterior(Regression(design, FAMILIES[family], {}))
    return target, target.start(4, rng).start


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ x", "poisson"),
        ("y ~ x + (x | a) + (x | d)", "normal"),
        ("y ~ x + (1 | a) + (x || b)", "student"),
        ("y ~ x + (x + w | b) + (x | c) + (x | d)", "negative_binomial"),
    ],
)
def test_the_gradient_and_the_jacobian(formula, family):
    target, position = posterior(formula, family)
    slopes = finite_differences(target.log_density, position)
    assert_allclose(target.gradient(position), slopes, rtol=1e-3, atol=1e-3)

    # Dividing out the numerical Jacobian must leave the effects' normal prior, and a constant.
    point, e, kept = target.place(position)
    jacobian = finite_differences(lambda at: target.place(at).e, position)
    left = target.log_prior(kept) - np.linalg.slogdet(jacobian[..., target.variances.size :])[1]
    left += 0.5 * np.vecdot(
        e[:, target.eta.fixed] @ target.eta.beta_precision, e[:, target.eta.fixed]
    )
    for u, part in zip(target.eta.split(e)[1], target.eta.in_covariance, strict=True):
        for chain, covariance in enumerate(point.group_covariance[:, part, part]):
            left[chain] -= stats.multivariate_normal(cov=covariance).logpdf(u[chain].T).sum()
    assert np.ptp(left) < 1e-4


@pytest.mark.parametrize(
    ("family", "sizes"),
    [("student", {"se": "n"}), ("negative_binomial", {}), ("binomial", {"trials": "n"})],
)
def test_rows_taken_a_few_at_a_time_give_the_same_density_and_gradient(family, sizes, monkeypatch):
    target, position = posterior("y ~ x + (1 | a) + (x | d)", family, sizes)
    density, gradient = target.log_density(position), target.gradient(position)
    monkeypatch.setattr(batches, "_BATCH_VALUES", 1000)
    assert_allclose(target.log_density(position), density, rtol=1e-10)
    assert_allclose(target.gradient(position), gradient, rtol=1e-8, atol=1e-8)


def test_following_undoes_a_shift_a_stretch_and_a_skew_that_move_with_the_variances():
    """Each z is a skew-normal, and u moves its location and its scale."""
    shapes, following, rng = np.array([-3.0, 0, 2]), Following(1, 3), np.random.default_rng(0)

    def log_density(position):
        u = position[:, :1]
        z, kept = following.place(u, position[:, 1:])
        logs = stats.skewnorm.logpdf(z, shapes, 0.3 * u, 1.2 * np.exp(0.1 * u))
        return logs.sum(axis=1) + following.log_jacobian(*kept)

    def excess(u):
        """The root mean square of how far the gradient in z′ is from a standard normal's."""
        position = np.column_stack([np.full(500, u), rng.standard_normal((500, 3))])
        return np.sqrt(np.mean((finite_differences(log_density, position) + position)[:, 1:] ** 2))

    before = excess(0.5)
    for centre in (0.0, 0.2, 0.2):
        following.fit(lambda at: finite_differences(log_density, at), np.array([centre]), rng)
    assert max(excess(-0.1), excess(0.5)) < 0.15 < 1 < before
    assert following.skew[0] < -0.1 and abs(following.skew[1]) < 0.02 and following.skew[2] > 0.1


def test_refitting_the_correction_moves_no_effect():
    target, position = posterior("y ~ x + (1 | a) + (x | d)", "poisson")
    refit, rng = tuning.Refit(target, slice(None)), np.random.default_rng(0)
    before = target.place(position).e
    refit.learn(position[None] + 0.5, rng)
    state = refit(hmc.State.at(target, position), 1, rng)
    assert np.abs(state.position - position).max() > 0.01
    assert_allclose(target.place(state.position).e, before, atol=1e-10)
    assert_allclose(state.log_density, target.log_density(state.position))
    assert refit(state, 1, rng) is state


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("events", "trials"), [([0] * 10, 5000), ([40, 0, 0, 0, 0, 0], 100)])
def test_no_chain_sticks_where_groups_have_no_events(events, trials, seed):
    """Such a group's likelihood is flat on one side, and a wall on the other."""
    data = {"g": range(len(events)), "y": events, "n": trials}
    fit = cp.fit_regression(data, "y ~ (1 | g)", family="binomial", trials="n", rng=seed)
    assert fit.diagnostics.converged


@pytest.mark.parametrize("seed", range(3))
def test_student_s_t_soon_sees_past_two_slipped_decimal_points(seed):
    data, formula = cp.datasets.sleepstudy(), "reaction ~ days + (days | subject)"
    data.loc[[5, 70], "reaction"] *= 10
    fit = cp.fit_regression(data, formula, family="student", max_iterations=1000, rng=seed)
    assert fit.diagnostics.converged and not fit.diagnostics.restarts
    slope = fit.draws["coef"]
    assert abs(slope.mean() - 10.467) < slope.std() < 2.5  # lme4's, for the table with no slips


def test_yes_or_no_in_pairs_needs_no_long_run():
    """Two rows a group, with τ = 3, leave every effect far from normal."""
    rng, g = np.random.default_rng(0), np.arange(600) // 2
    data = {"g": g, "y": rng.binomial(1, special.expit(rng.normal(0, 3, 300)[g]))}
    fit = cp.fit_regression(data, "y ~ (1 | g)", family="binomial", max_iterations=500, rng=1)
    assert fit.diagnostics.converged


def test_it_agrees_with_the_collapsed_sampler():
    exact = cp.fit_regression(cp.datasets.sleepstudy(), "reaction ~ days + (days | subject)", rng=1)
    target, rng = StandardisedPosterior(exact.model), np.random.default_rng(1)
    draws, _ = converge.sample(target, rng, draws=4000, max_iterations=5000, progress=False)
    for name in ("mu", "coef", "tau", "slope_sd", "sigma", "theta", "slope"):
        assert_same_distribution(exact.draws[name], draws[name])


def test_known_standard_errors_agree_with_fit_means():
    data = cp.datasets.eight_schools()
    priors = {"mu_prior": stats.norm(0, 5), "tau_prior": stats.halfcauchy(scale=5)}
    exact = cp.fit_means(data, y="effect", se="se", group="school", **priors, rng=1)
    sampled = cp.fit_regression(data, "effect ~ (1 | school)", se="se", **priors, rng=1)
    for name in ("mu", "tau", "theta"):
        assert_same_distribution(exact.draws[name], sampled.draws[name])
    assert_allclose(sampled.unpooled(), data["effect"])


def test_a_logistic_model_agrees_with_quadrature():
    y, n = np.array([0, 0, 1, 4, 9]), np.array([3, 12, 2, 9, 10])
    data = {"g": range(5), "y": y, "n": n}
    fit = cp.fit_regression(data, "y ~ (1 | g)", family="binomial", trials="n", draws=8000, rng=1)
    mu, tau = np.linspace(-14, 14, 141), np.geomspace(1e-3, 60, 200)
    z = np.linspace(-6, 6, 241)
    p = special.expit(mu[:, None, None] + tau[:, None] * z)
    mass = np.outer(
        fit.priors["mu"].distribution.pdf(mu), fit.priors["tau"].distribution.pdf(tau) * tau
    )
    for successes, trials in zip(y, n, strict=True):
        mass *= p**successes * (1 - p) ** (trials - successes) @ stats.norm.pdf(z)
    for name, values, marginal in [("mu", mu, mass.sum(axis=1)), ("tau", tau, mass.sum(axis=0))]:
        below = (marginal.cumsum() - marginal / 2) / marginal.sum()
        for share in (0.05, 0.5, 0.95):
            happened = fit.draws[name] < np.interp(share, below, values)
            assert_share(happened, share, size=ess(1.0 * happened))
