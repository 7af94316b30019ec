"""Chapter 5's recipe: integrate out β and u, sample φ = (σ, Σ), then draw β and u exactly."""

from typing import NamedTuple

import numpy as np

from ..batches import batches
from ..distributions.scales import VariancePoint, Variances
from .gaussian import Conditional, Statistics, draw_group_effects
from .grouping import Grouping, pool_alike
from .hmc import State


class Effects(NamedTuple):
    """Exact draws of what was integrated out."""

    coefficients: np.ndarray  # (draw, coefficient)
    groups: np.ndarray  # (draw, q, group)


class Mixed:
    """Equation 5.6 for the grouped `columns` [X y]. `prior` is β's, from `gaussian.prior_form`."""

    def __init__(self, grouping: Grouping, columns: np.ndarray, prior: np.ndarray) -> None:
        within, between = grouping.split(columns)
        between = between.reshape(*grouping.blocks.loadings.shape[1:], columns.shape[1])
        self.prior = prior
        self.full = Statistics(grouping.blocks, (within.T @ within)[None], between[None])
        blocks, pooled = pool_alike(grouping.blocks, between)
        self.pooled = Statistics(blocks, self.full.within, pooled[None])
        self._values_each = pooled.size + prior.size

    def given(self, noise_variance: np.ndarray, group_covariance: np.ndarray) -> Conditional:
        return Conditional(self.pooled, self.prior, noise_variance, group_covariance)

    def log_likelihood(self, noise_variance: np.ndarray, covariance: np.ndarray) -> np.ndarray:
        """log p(y | φ) of equation 5.9, up to a constant, at any number of points."""
        return np.concatenate(
            [
                self.given(noise_variance[part], covariance[part]).log_likelihood()
                for part in batches(len(noise_variance), self._values_each)
            ]
        )

    def draw(self, noise_sd: np.ndarray, root: np.ndarray, rng: np.random.Generator) -> Effects:
        """β by equation 5.8, then u by equation 5.10, for each draw of σ and of Σ = root root'."""
        size, (_, q, count, k) = len(noise_sd), self.full.between.shape
        effects = Effects(np.empty((size, k - 1)), np.empty((size, q, count)))
        for part in batches(size, self._values_each + 4 * q * q * count):
            sd, factor = noise_sd[part], root[part]
            beta = self.given(sd**2, factor @ factor.mT).draw_coefficients(rng)
            effects.coefficients[part] = beta
            effects.groups[part] = draw_group_effects(self.full, beta, sd, factor, rng)
        return effects


class MixedPosterior:
    """p(φ | y) ∝ p(φ) p(y | φ), over the vector of `Variances`: a target for the grid or HMC."""

    def __init__(self, mixed: Mixed, variances: Variances) -> None:
        self.mixed, self.variances = mixed, variances

    def log_density(self, u: np.ndarray) -> np.ndarray:
        point = self.variances.at(u)
        likelihood = self.mixed.log_likelihood(point.noise_variance, point.group_covariance)
        return likelihood + point.log_prior()

    def gradient(self, u: np.ndarray) -> np.ndarray:
        return self._gradient(*self._given(u))

    def state(self, u: np.ndarray) -> State:
        point, given = self._given(u)
        return State(u, given.log_likelihood() + point.log_prior(), self._gradient(point, given))

    def _given(self, u: np.ndarray) -> tuple[VariancePoint, Conditional]:
        point = self.variances.at(u)
        return point, self.mixed.given(point.noise_variance, point.group_covariance)

    def _gradient(self, point: VariancePoint, given: Conditional) -> np.ndarray:
        by = given.gradient()
        return point.gradient(by.noise_variance, by.group_covariance)
