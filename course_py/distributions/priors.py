"""Priors: frozen SciPy distributions in the data's units, or "flat"."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats

from ..inputs.options import positive_number
from .scales import Positive

Given = Any  # a frozen SciPy distribution, "flat", or None for the default


@dataclass(frozen=True)
class Prior:
    """A prior as it prints. `argument` sets it; with no `distribution`, `formula` stands in."""

    argument: str
    distribution: Any = None
    formula: str = "flat"
    note: str = ""

    def __str__(self) -> str:
        return f"{self._formula()} {self.note}".strip()

    __repr__ = __str__

    @property
    def is_proper(self) -> bool:
        return self.distribution is not None

    def _formula(self) -> str:
        if not self.is_proper or self.formula != "flat":
            return self.formula
        frozen = self.distribution
        if frozen.dist.name == "norm":
            return f"normal(mean {frozen.mean():.4g}, sd {frozen.std():.3g})"
        arguments = [f"{value:.3g}" for value in frozen.args]
        arguments += [f"{name}={value:.3g}" for name, value in frozen.kwds.items()]
        return f"{frozen.dist.name}({', '.join(arguments)})"

    def draw(self, size: int | tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        if not self.is_proper:
            raise ValueError(
                f"An improper prior ({self.formula}) has no draws. Fit again with "
                f"{self.argument}= set to a SciPy distribution."
            )
        return self.distribution.rvs(size=size, random_state=rng)

    def mean_and_sd(self) -> tuple[float, float]:
        """Of a normal prior. A flat one has an infinite sd."""
        if not self.is_proper:
            return 0.0, np.inf
        return float(self.distribution.mean()), float(self.distribution.std())

    def in_units_of(self, unit: float) -> Positive:
        """The prior of a positive parameter once it is divided by `unit`."""
        if not self.is_proper:
            return Positive(np.zeros_like)
        low, high = self.distribution.support()
        return Positive(partial(self._log_density, unit), low / unit, high / unit)

    def _log_density(self, unit: float, value: np.ndarray) -> np.ndarray:
        """Up to a constant. `logpdf` would spend a quarter of a small fit on checking arguments."""
        family, frozen = self.distribution.dist, self.distribution
        shapes, loc, scale = family._parse_args(*frozen.args, **frozen.kwds)
        shapes = [np.full(value.shape, shape) for shape in shapes]
        return family._logpdf((value * unit - loc) / scale, *shapes)

    def tail_order(self) -> float:
        """Moments below this order are finite: a - 1, for a density that falls as value^-a."""
        if not self.is_proper:
            return -1.0
        return self._fall(1e20, 1e23) - 1

    def order_at_zero(self) -> float:
        """Negative moments below this order are finite: a + 1, for a density like value^a."""
        return self._fall(1e-9, 1e-12) + 1 if self.is_proper else 1.0

    def _fall(self, near: float, far: float) -> float:
        """The power by which the density falls between these multiples of its median."""
        with np.errstate(all="ignore"):
            high, low = self.distribution.logpdf(self.distribution.median() * np.array([near, far]))
        return round((high - low) / abs(np.log(far / near)), 3) if np.isfinite(low) else np.inf


def _checked(argument: str, given: Given, example: str, flat_allowed: bool) -> Prior:
    if isinstance(given, Prior):  # one of fit.priors, passed back
        given = given.distribution if given.is_proper else given.formula
    if isinstance(given, str) and given == "flat" and flat_allowed:
        return Prior(argument)
    if not isinstance(getattr(given, "dist", None), stats.rv_continuous):
        flat = ', or "flat"' if flat_allowed else ""
        raise ValueError(
            f"{argument} must be a continuous SciPy distribution with its parameters, such as "
            f"scipy.stats.{example}{flat}; got {given!r}."
        )
    low, _ = given.support()
    if np.ndim(low) or np.isnan(low):
        raise ValueError(f"{argument} needs one valid number for each of its parameters.")
    return Prior(argument, given)


def normal_prior(
    argument: str, given: Given, mean: float, sd: float, *, note: str = "", flat: bool = True
) -> Prior:
    """The caller's prior on something that is integrated out, or by default N(mean, sd²)."""
    prior = _checked(argument, stats.norm(mean, sd) if given is None else given, "norm(0, 5)", flat)
    if prior.is_proper and (name := prior.distribution.dist.name) != "norm":
        raise ValueError(f"{argument} must be a normal distribution, not {name}.")
    return replace(prior, note=note if prior.is_proper else "")


def scale_prior(
    argument: str, given: Given, default: Given, *, note: str = "", flat: bool = True
) -> Prior:
    """The caller's prior on a positive parameter, or else the `default` distribution."""
    prior = _checked(argument, default if given is None else given, "halfnorm(scale=5)", flat)
    frozen = prior.distribution
    if prior.is_proper and frozen.support()[0] < 0:
        raise ValueError(
            f"{argument} gives weight to negative values, which this parameter cannot take. "
            "Use a distribution such as scipy.stats.halfnorm or scipy.stats.halfcauchy."
        )
    ends_at_loc = prior.is_proper and len(frozen.args) == frozen.dist.numargs + 1
    if ends_at_loc and not frozen.kwds and frozen.args[-1] > 0:
        raise ValueError(
            f"In {argument}={prior}, SciPy reads {frozen.args[-1]:g} as a shift, not as a scale or "
            "a rate, and so rules out every smaller value. Name it: scale=, or loc= for a shift."
        )
    return replace(prior, note=note)


def refuse_flat_tau(tau: Prior, given_mu: Given, groups: int) -> None:
    """With two groups and τ flat, only a prior on μ bounds τ, and a default must not do that."""
    if groups < 3 and not tau.is_proper and (given_mu is None or isinstance(given_mu, str)):
        raise ValueError(
            "Two groups cannot bound tau: with flat priors the posterior is improper. "
            "Set tau_prior to a proper distribution, or leave it at its default."
        )


def rate_prior(argument: str, given: Given) -> Prior:
    """A prior on a probability."""
    prior = _checked(argument, given, "beta(2, 8)", False)
    low, high = prior.distribution.support()
    if low < 0 or high > 1:
        raise ValueError(f"{argument} must lie between 0 and 1, as scipy.stats.beta(2, 8) does.")
    return prior


class _HalfT(stats.rv_continuous):
    """|t|, where t is Student's on ν degrees of freedom."""

    def _logpdf(self, x: np.ndarray, nu: float) -> np.ndarray:
        constant = np.log(2 / np.sqrt(nu)) - special.betaln(nu / 2, 0.5)
        return constant - (nu + 1) / 2 * np.log1p(x**2 / nu)

    def _pdf(self, x: np.ndarray, nu: float) -> np.ndarray:
        return np.exp(self._logpdf(x, nu))

    def _cdf(self, x: np.ndarray, nu: float) -> np.ndarray:
        return 2 * special.stdtr(nu, x) - 1

    def _ppf(self, q: np.ndarray, nu: float) -> np.ndarray:
        return special.stdtrit(nu, (1 + q) / 2)


def half_t(nu: float, scale: float) -> Any:
    """The positive half of Student's t: like a half-normal, with a tail that data can overrule.

    Parameters
    ----------
    nu
        The degrees of freedom. 1 gives the half-Cauchy, and the regressions' default is 3.
    scale
        The size of a typical value.
    """
    family = _HalfT(a=0, name="half_t")
    return family(positive_number("nu", nu), scale=positive_number("scale", scale))


class _RootOfInverseChiSquare(stats.rv_continuous):
    """τ, where ν / τ² is chi-square on ν degrees of freedom."""

    def _logpdf(self, x: np.ndarray, nu: float) -> np.ndarray:
        return stats.chi2.logpdf(nu / x**2, nu) + np.log(2 * nu) - 3 * np.log(x)

    def _pdf(self, x: np.ndarray, nu: float) -> np.ndarray:
        return np.exp(self._logpdf(x, nu))

    def _cdf(self, x: np.ndarray, nu: float) -> np.ndarray:
        return stats.chi2.sf(nu / x**2, nu)

    def _ppf(self, q: np.ndarray, nu: float) -> np.ndarray:
        return np.sqrt(nu / stats.chi2.isf(q, nu))


def scaled_inv_chi2(nu: float, scale: float) -> Any:
    """The prior τ² ~ Inv-χ²(ν₀, τ₀²), as a distribution of τ to pass as `tau_prior`.

    Parameters
    ----------
    nu
        ν₀, the degrees of freedom: the prior is worth this many groups.
    scale
        τ₀, the prior's guess at τ. It is an sd, not a variance.
    """
    family = _RootOfInverseChiSquare(a=0, name="scaled_inv_chi2")
    return family(positive_number("nu", nu), scale=positive_number("scale", scale))
