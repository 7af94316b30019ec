"""Standard deviations and correlations as unbounded parameters, for the grid and for HMC."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Positive(NamedTuple):
    """The prior of a positive parameter: its log density and the ends of its support.

    On the log scale, a posterior that reaches down to zero has a long tail, which slows HMC. Below
    `knee` the scale turns linear instead, and reflects at zero.
    """

    log_density: Callable[[np.ndarray], np.ndarray]
    low: float = 0.0
    high: float = np.inf
    knee: float = 0.0


class Positives:
    """Positive parameters as low + 1 / (1 / r + 1 / (high - low)), where r = |e^u - knee² e^-u|.

    With no bounds and no knee, that is just e^u.
    """

    def __init__(self, priors: Sequence[Positive]) -> None:
        self.priors = priors
        self.low = np.array([prior.low for prior in priors])
        self.inverse_span = 1 / (np.array([prior.high for prior in priors]) - self.low)
        self.mirror = np.array([prior.knee for prior in priors]) ** 2

    def unbounded(self, values: np.ndarray) -> np.ndarray:
        """The u above the knee that gives these values, or comes near if they are out of bounds."""
        size = np.maximum(values - self.low, 1e-3 * values)
        size /= np.maximum(1 - size * self.inverse_span, 0.1)
        return np.log(size / 2 + np.sqrt(size**2 / 4 + self.mirror))

    def values(self, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parameters, (batch, parameter), and their derivatives with respect to u."""
        rise = np.exp(u)
        fall = self.mirror / rise
        size = np.abs(rise - fall)
        squeeze = 1 / (1 + size * self.inverse_span)
        return self.low + size * squeeze, np.copysign(rise + fall, rise - fall) * squeeze**2

    def log_priors(self, u: np.ndarray) -> np.ndarray:
        """The log prior density of each u, Jacobian included."""
        values, slopes = self.values(u)
        densities = [prior.log_density(v) for prior, v in zip(self.priors, values.T, strict=True)]
        return np.reshape(densities, u.T.shape).T + np.log(np.abs(slopes))

    @cached_property
    def _slope_table(self) -> tuple[np.ndarray, np.ndarray]:
        u = np.linspace(-25, 25, 5001)
        with np.errstate(all="ignore"):
            table = self.log_priors(np.repeat(u[:, None], len(self.priors), axis=1))
            slopes = np.nan_to_num(np.gradient(table, u, axis=0), posinf=1e12, neginf=-1e12)
        return u, slopes.T.copy()

    def add_prior_slopes(self, u: np.ndarray, gradient: np.ndarray) -> None:
        """Add the slopes of `log_priors`, read off a table so that any SciPy prior will do."""
        knots, slopes = self._slope_table
        for index, table in enumerate(slopes):
            gradient[:, index] += np.interp(u[:, index], knots, table)


class Variances:
    """The noise's parameters and the q × q covariance Σ of the group effects, from one vector.

    The vector holds the noise's parameters, the q effects' sds, then a value v for each pair of
    effects in one of the `blocks`; other pairs are uncorrelated. Row a of a block's correlation's
    Cholesky factor is (sinh v, ..., 1) scaled to length one, so with two effects the correlation is
    tanh v. Its prior is LKJ(η), which is proportional to |correlation|^(η - 1).
    """

    def __init__(self, priors: Sequence[Positive], eta: float, blocks: Sequence[int]) -> None:
        self.positives, self.q = Positives(priors), len(blocks)
        self.noise_count = len(priors) - self.q
        self.together, self.identity = np.equal.outer(blocks, blocks), np.eye(self.q)
        later, earlier = np.nonzero(np.tril(self.together, -1))
        self.pairs = later, earlier
        self.size = len(priors) + len(self.pairs[0])
        self.power = self.together.sum(axis=1) + 2 * eta - 1

    def at(self, u: np.ndarray) -> "VariancePoint":
        return VariancePoint(self, u)

    def uncorrelated(self, values: np.ndarray) -> np.ndarray:
        """The vectors that give these rows of noise parameters and sds, and no correlation."""
        return np.pad(self.positives.unbounded(values), ((0, 0), (0, len(self.pairs[0]))))

    @property
    def floor(self) -> np.ndarray:
        """Where each knee reflects. Below it, the vector only repeats the values above."""
        with np.errstate(divide="ignore"):
            return 0.5 * np.log(np.pad(self.positives.mirror, (0, len(self.pairs[0]))))

    def draw_correlation_roots(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Cholesky factors from the LKJ prior, under which each row of sinh v is Student's t."""
        earlier, index = np.tril(self.together, -1), np.arange(self.q)
        rows = earlier * rng.standard_normal((count, self.q, self.q))
        freedom = self.power - earlier.sum(axis=1)
        rows[:, index, index] = np.sqrt(rng.chisquare(freedom, (count, self.q)))
        return rows / np.linalg.norm(rows, axis=2, keepdims=True)


class VariancePoint:
    """`Variances` at a batch of vectors: the `noise` parameters, and Σ = group_root group_root'.

    Below its knee an sd enters the root with a minus sign, so the root is smooth through zero.
    """

    def __init__(self, space: Variances, u: np.ndarray) -> None:
        self.space, first = space, space.noise_count
        self.u, self.v = u[:, : first + space.q], u[:, first + space.q :]
        values, slopes = space.positives.values(self.u)
        self.noise, self.slopes = values[:, :first], np.abs(slopes)
        self.sds = np.copysign(values, slopes)[:, first:, None]
        self.correlation_root = space.identity
        if self.v.size:
            rows = space.identity[None].repeat(len(u), axis=0)
            rows[:, *space.pairs] = np.sinh(self.v)
            self.lengths = np.sqrt(np.vecdot(rows, rows))[..., None]
            self.correlation_root = rows / self.lengths
        self.group_root = self.sds * self.correlation_root

    @property
    def noise_sd(self) -> np.ndarray:
        return self.noise[:, 0]

    @property
    def noise_variance(self) -> np.ndarray:
        return self.noise[:, 0] ** 2

    @property
    def group_covariance(self) -> np.ndarray:
        return self.group_root @ self.group_root.mT

    def log_prior(self) -> np.ndarray:
        total = self.space.positives.log_priors(self.u).sum(axis=1)
        if self.v.size:
            total += np.log(np.cosh(self.v)).sum(axis=1)
            total -= np.log(self.lengths[..., 0]) @ self.space.power
        return total

    def gradient(self, by_noise_variance: np.ndarray, by_covariance: np.ndarray) -> np.ndarray:
        """The log posterior's gradient in the vector, from the likelihood's in σ² and Σ."""
        by_noise = 2 * by_noise_variance[:, None] * self.noise
        return self.gradient_from_root(by_noise, 2 * by_covariance @ self.group_root)

    def gradient_from_root(self, by_noise: np.ndarray, by_root: np.ndarray) -> np.ndarray:
        """The same, from the likelihood's gradient in the noise's parameters and in Σ's root."""
        space, root = self.space, self.correlation_root
        by_sds = np.vecdot(by_root, root)
        by_u = np.concatenate([by_noise, by_sds], axis=1) * self.slopes
        space.positives.add_prior_slopes(self.u, by_u)
        if not self.v.size:
            return by_u
        across = self.sds * (by_root - by_sds[..., None] * root)
        by_rows = (across - space.power[:, None] * root) / self.lengths
        by_v = by_rows[:, *space.pairs] * np.cosh(self.v) + np.tanh(self.v)
        return np.concatenate([by_u, by_v], axis=1)
