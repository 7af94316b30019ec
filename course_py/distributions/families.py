"""How an observation y scatters, given its linear predictor η.

Each method broadcasts. A family's `parameters` come as keywords: σ may be a draw or a row's known
standard error, and the binomial's n is a column of the data.
"""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd
from scipy.special import betaln, digamma, gammaln, logit

from ..inputs import columns

Array = np.ndarray
_MAX_LOG_MEAN = 40.0  # of a count that NumPy can draw


class Family(ABC):
    title: str
    parameters: tuple[str, ...] = ()
    link = "identity"

    @property
    def continuous(self) -> bool:
        return self.link == "identity"

    def check(self, y: pd.Series, **known: Array) -> Array:
        """y as numbers, if this family can produce them."""
        return columns.numbers(y) if self.continuous else columns.counts(y)

    def mean(self, eta: Array) -> Array:
        """The inverse link."""
        return eta

    def linked(self, y: Array, known: dict[str, Array], extra: float = 0.5) -> Array:
        """The data on the scale of η. A count gets an `extra` half, to keep a zero finite."""
        return y

    @abstractmethod
    def log_density(self, y: Array, eta: Array, **parameters: Array) -> Array:
        """log p(y | η)."""

    @abstractmethod
    def score(self, y: Array, eta: Array, **parameters: Array) -> tuple[Array, dict[str, Array]]:
        """The derivatives of `log_density`: in η, and in each parameter that can be estimated."""

    @abstractmethod
    def weight(self, y: Array, eta: Array, **parameters: Array) -> Array:
        """The precision with which a row pins down η, as in reweighted least squares."""

    @abstractmethod
    def draw(self, eta: Array, rng: np.random.Generator, **parameters: Array) -> Array:
        """One y for each η."""


class Normal(Family):
    """y ~ N(η, σ²)."""

    title, parameters = "Linear model", ("sigma",)

    def log_density(self, y: Array, eta: Array, **p: Array) -> Array:
        return -0.5 * ((y - eta) / p["sigma"]) ** 2 - np.log(p["sigma"] * np.sqrt(2 * np.pi))

    def score(self, y: Array, eta: Array, **p: Array) -> tuple[Array, dict[str, Array]]:
        residual = y - eta
        by_eta = residual / p["sigma"] ** 2
        return by_eta, {"sigma": (residual * by_eta - 1) / p["sigma"]}

    def weight(self, y: Array, eta: Array, **p: Array) -> Array:
        return np.ones_like(eta) / p["sigma"] ** 2

    def draw(self, eta: Array, rng: np.random.Generator, **p: Array) -> Array:
        y = rng.standard_normal(eta.shape)
        y *= p["sigma"]
        y += eta
        return y


class Student(Family):
    """y = η + σ t, where t is Student's on ν degrees of freedom."""

    title, parameters = "Student-t model", ("sigma", "nu")

    def log_density(self, y: Array, eta: Array, **p: Array) -> Array:
        sigma, nu = p["sigma"], p["nu"]
        tail = np.log1p(((y - eta) / sigma) ** 2 / nu)
        return -0.5 * (nu + 1) * tail - np.log(sigma * np.sqrt(nu)) - betaln(nu / 2, 0.5)

    def score(self, y: Array, eta: Array, **p: Array) -> tuple[Array, dict[str, Array]]:
        sigma, nu, residual = p["sigma"], p["nu"], y - eta
        by_eta = residual * self.weight(y, eta, **p)
        by_log_sigma = residual * by_eta - 1
        by_nu = digamma((nu + 1) / 2) - digamma(nu / 2) - np.log1p((residual / sigma) ** 2 / nu)
        return by_eta, {"sigma": by_log_sigma / sigma, "nu": (by_nu + by_log_sigma / nu) / 2}

    def weight(self, y: Array, eta: Array, **p: Array) -> Array:
        return (p["nu"] + 1) / (p["nu"] * p["sigma"] ** 2 + (y - eta) ** 2)

    def draw(self, eta: Array, rng: np.random.Generator, **p: Array) -> Array:
        return eta + p["sigma"] * rng.standard_t(p["nu"], eta.shape)


class Binomial(Family):
    """y ~ Bin(n, p), with logit p = η."""

    title, parameters, link = "Logistic model", ("trials",), "logit"

    def check(self, y: pd.Series, **known: Array) -> Array:
        successes = columns.counts(y)
        advice = "Without trials=, y must be 0 or 1." if np.all(known["trials"] == 1) else ""
        columns.refuse(y, successes > known["trials"], "has more successes than trials", advice)
        return successes

    def mean(self, eta: Array) -> Array:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-eta))

    def linked(self, y: Array, known: dict[str, Array], extra: float = 0.5) -> Array:
        return logit((y + extra) / (known["trials"] + 2 * extra))

    def log_density(self, y: Array, eta: Array, **p: Array) -> Array:
        n = p["trials"]
        log_choose = -np.log(n + 1) - betaln(y + 1, n - y + 1) if np.any(n > 1) else 0
        return y * eta - n * _log1p_exp(eta) + log_choose

    def score(self, y: Array, eta: Array, **p: Array) -> tuple[Array, dict[str, Array]]:
        return y - p["trials"] * self.mean(eta), {}

    def weight(self, y: Array, eta: Array, **p: Array) -> Array:
        return p["trials"] * self.mean(eta) * self.mean(-eta)

    def draw(self, eta: Array, rng: np.random.Generator, **p: Array) -> Array:
        return rng.binomial(p["trials"].astype(np.int64), self.mean(eta))


class Poisson(Family):
    """y ~ Poisson(m), with log m = η."""

    title, link = "Poisson model", "log"

    def mean(self, eta: Array) -> Array:
        return np.exp(np.minimum(eta, _MAX_LOG_MEAN))

    def linked(self, y: Array, known: dict[str, Array], extra: float = 0.5) -> Array:
        return np.log(y + extra)

    def log_density(self, y: Array, eta: Array, **p: Array) -> Array:
        return y * eta - np.exp(eta) - gammaln(y + 1)

    def score(self, y: Array, eta: Array, **p: Array) -> tuple[Array, dict[str, Array]]:
        return y - np.exp(eta), {}

    def weight(self, y: Array, eta: Array, **p: Array) -> Array:
        return self.mean(eta)

    def draw(self, eta: Array, rng: np.random.Generator, **p: Array) -> Array:
        return rng.poisson(self.mean(eta))


class NegativeBinomial(Poisson):
    """y has mean m, with log m = η, and variance m + m² / κ, where κ is the `shape`."""

    title, parameters = "Negative binomial model", ("shape",)

    def log_density(self, y: Array, eta: Array, **p: Array) -> Array:
        shape = p["shape"]
        log_odds = eta - np.log(shape)
        log_choose = -np.log(y + shape) - betaln(y + 1, shape)
        return y * log_odds - (y + shape) * _log1p_exp(log_odds) + log_choose

    def score(self, y: Array, eta: Array, **p: Array) -> tuple[Array, dict[str, Array]]:
        shape, mean = p["shape"], np.exp(eta)
        gap = (y - mean) / (mean + shape)
        counts, which = np.unique(y, return_inverse=True)  # rows share few counts, and ψ is slow
        rise = (digamma(counts[:, None] + shape) - digamma(shape))[which.ravel()]
        return shape * gap, {"shape": rise - np.log1p(mean / shape) - gap}

    def weight(self, y: Array, eta: Array, **p: Array) -> Array:
        shape, mean = p["shape"], self.mean(eta)
        return (y + shape) * shape * mean / (mean + shape) ** 2

    def draw(self, eta: Array, rng: np.random.Generator, **p: Array) -> Array:
        spread = rng.gamma(p["shape"], 1 / p["shape"], eta.shape)
        return rng.poisson(np.minimum(spread * self.mean(eta), np.exp(_MAX_LOG_MEAN)))


def _log1p_exp(x: Array) -> Array:
    """log(1 + e^x), which neither overflows nor loses a tiny value."""
    return np.maximum(x, 0) + _log1p(np.exp(-np.abs(x)))


def _log1p(x: Array) -> Array:
    """log(1 + x), less what rounding added to the sum. NumPy's own can be six times slower."""
    total = 1 + x
    return np.log(total) - (total - 1 - x) / total


FAMILIES: dict[str, Family] = {
    "normal": Normal(),
    "student": Student(),
    "binomial": Binomial(),
    "poisson": Poisson(),
    "negative_binomial": NegativeBinomial(),
}
