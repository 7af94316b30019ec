"""A small mixed model and a small network, and the same models as dense multivariate normals."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from course_py.distributions.scales import Positive, Variances
from course_py.inference.collapsed import Mixed, MixedPosterior
from course_py.inference.gaussian import prior_form
from course_py.inference.grouping import Grouping
from course_py.network.layer import Layer
from course_py.network.posterior import NetworkPosterior, Rows
from tests.models.fits import Z

# Groups with fewer rows than effects, and enough of one design for them to be pooled.
SIZES = (1, 2, 5, 7, *[3] * 14)
COEFFICIENT_MEAN, COEFFICIENT_SD = 0.3, 1.5


class Problem(NamedTuple):
    """y = X β + Z u_group + ε, where each β is N(COEFFICIENT_MEAN, COEFFICIENT_SD²)."""

    codes: np.ndarray
    effects: np.ndarray  # Z: (row, q)
    design: np.ndarray  # X: (row, coefficient)
    y: np.ndarray

    @classmethod
    def of(cls, q, sizes=SIZES):
        rng = np.random.default_rng(q)
        codes = np.repeat(np.arange(len(sizes)), sizes)
        x = rng.normal(size=(len(codes), 2))
        x[codes == 2, 0] = 0.7  # this group has no slope of its own
        alike = np.take(sizes, codes) == 3
        x[alike] = np.resize(rng.normal(size=(3, 2)), (alike.sum(), 2))
        design = np.column_stack([np.ones(len(x)), x])
        y = np.sin(2 * x[:, 0]) + rng.normal(0, 0.5, len(sizes))[codes] + rng.normal(0, 0.4, len(x))
        order = rng.permutation(len(y))
        return cls((codes * bool(q))[order], design[order, :q], design[order], y[order])

    @property
    def variances(self):
        """Flat priors on the sds, whose tabulated slopes are exact, and LKJ(2)."""
        return Variances(
            [Positive(np.zeros_like)] * (1 + self.effects.shape[1]), 2, [0] * self.effects.shape[1]
        )

    def mixed(self):
        columns = np.column_stack([self.design, self.y])
        model = Mixed(Grouping(self.codes, self.effects), columns, prior(self.design.shape[1]))
        return MixedPosterior(model, self.variances)

    def network(self, units, hierarchical=True):
        """Tanh units on the first predictor, ahead of the columns of X."""
        inputs, fixed = self.design[:, [1, 0]], np.column_stack([self.design, self.y])
        rows = Rows(inputs, fixed, Grouping(self.codes, self.effects))
        mean, sd = np.array([0.2, -0.1]), np.array([1.5, 0.8])
        layer = Layer(units, mean, sd, columns=np.ones((0, 1)), tied=False)
        if hierarchical:
            layer = Layer(units, mean * [0, 1], sd, np.ones((1, 1)), tied=True, shape=2, rate=2.5)
        return NetworkPosterior(rows, layer, prior(units + self.design.shape[1]), self.variances)

    def with_units(self, weights):
        """The linear model that a network is, given its (unit, [slope, bias]) weights."""
        features = np.tanh(np.outer(self.design[:, 1], weights[:, 0]) + weights[:, 1])
        return self._replace(design=np.hstack([features, self.design]))

    def _dense(self, noise_variance, covariance):
        """The loadings of (β, u) on y, their prior mean and covariance, and y's covariance."""
        member = np.eye(self.codes.max() + 1)[self.codes]
        by_group = (self.effects[:, :, None] * member[:, None]).reshape(len(self.y), -1)
        loadings, k = np.hstack([self.design, by_group]), self.design.shape[1]
        mean = np.r_[np.full(k, COEFFICIENT_MEAN), np.zeros(by_group.shape[1])]
        spread = COEFFICIENT_SD**2 * np.eye(len(mean))
        spread[k:, k:] = np.kron(covariance, np.eye(member.shape[1]))
        total = loadings @ spread @ loadings.T + noise_variance * np.eye(len(self.y))
        return loadings, mean, spread, total

    def log_likelihood(self, noise_variance, covariance):
        """log p(y | σ², Σ), plus the constants that the package leaves out."""
        loadings, mean, _, total = self._dense(noise_variance, covariance)
        rows, k = self.design.shape
        left_out = 0.5 * rows * np.log(2 * np.pi) + k * np.log(COEFFICIENT_SD)
        return stats.multivariate_normal.logpdf(self.y, loadings @ mean, total) + left_out

    def conditional(self, noise_variance, covariance):
        """The mean and covariance of (β, u) given y."""
        loadings, mean, spread, total = self._dense(noise_variance, covariance)
        gain = np.linalg.solve(total, loadings @ spread).T
        return mean + gain @ (self.y - loadings @ mean), spread - gain @ loadings @ spread


def prior(count):
    mean, sd = np.full(count, COEFFICIENT_MEAN), np.full(count, COEFFICIENT_SD)
    return prior_form(np.eye(count), mean, sd)


def positions(posterior, count=3):
    """Random points of a mixed model's or a network's parameter space."""
    rng = np.random.default_rng(1)
    weights = posterior.layer.size if isinstance(posterior, NetworkPosterior) else 0
    variances = rng.normal(-0.5, 0.5, (count, posterior.variances.size))
    return np.hstack([variances, rng.standard_normal((count, weights))])


def finite_differences(function, position, step=1e-5):
    """The (batch, parameter) central differences of a function of (batch, parameter) points."""
    moves = step * np.eye(position.shape[1])
    rises = [function(position + move) - function(position - move) for move in moves]
    return np.stack(rises, axis=-1) / (2 * step)


def assert_state_agrees(target, position):
    """Computed together, the density and the gradient are what each is alone."""
    together = target.state(position)
    np.testing.assert_array_equal(together.log_density, target.log_density(position))
    np.testing.assert_array_equal(together.gradient, target.gradient(position))


def assert_mean_is_zero(values):
    """Independent (draw, ...) values, in every column."""
    z = values.mean(axis=0) / values.std(axis=0) * np.sqrt(len(values))
    assert np.abs(z).max() < Z, f"A mean is not zero: {z=}"
