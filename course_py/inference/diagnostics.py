"""R-hat, effective sample size and Monte Carlo error of (chain, draw, ...) arrays.

The definitions are ArviZ's, and the tests hold them to its results. Importing it would take longer
than most fits do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

MAX_R_HAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT = 0.005


def r_hat(draws: np.ndarray) -> np.ndarray:
    """Split R-hat of the ranks, or of the ranked distances from the median if that is larger."""
    halves = _halves(draws)
    distances = np.abs(halves - np.median(halves, axis=(0, 1)))
    ratios = [np.divide(*_variances(_normal_scores(part))) for part in (halves, distances)]
    return np.sqrt(np.fmax(*ratios))


def ess(draws: np.ndarray) -> np.ndarray:
    """Bulk effective sample size: that of the ranks."""
    return _effective_size(_normal_scores(_halves(draws)))


def mcse(draws: np.ndarray) -> np.ndarray:
    """Monte Carlo standard error of the mean."""
    size = _effective_size(_halves(draws))
    return np.std(draws, axis=(0, 1), ddof=1) / np.sqrt(size)


def _halves(draws: np.ndarray) -> np.ndarray:
    """Each chain as two, so that a drift shows as a disagreement. NaN if too short to judge."""
    values = np.asarray(draws, dtype=float)
    if values.ndim < 2:
        raise ValueError(f"draws, shaped {values.shape}, need an axis of chains and one of draws.")
    if values.shape[1] < 4:
        return np.full((2, 2, *values.shape[2:]), np.nan)
    half = values.shape[1] // 2
    return np.concatenate([values[:, :half], values[:, -half:]])


def _normal_scores(chains: np.ndarray) -> np.ndarray:
    """Each value replaced by the normal quantile of its rank among all the chains."""
    ranks = rankdata(chains.reshape(-1, *chains.shape[2:]), axis=0)
    return ndtri((ranks - 3 / 8) / (len(ranks) + 1 / 4)).reshape(chains.shape)


def _variances(chains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance of all the draws, and within a chain. A constant gets NaN for the first."""
    length = chains.shape[1]
    within = chains.var(axis=1, ddof=1).mean(axis=0)
    total = within * (length - 1) / length + chains.mean(axis=1).var(axis=0, ddof=1)
    return np.where(np.ptp(chains, axis=(0, 1)) > 0, total, np.nan), within


def _effective_size(chains: np.ndarray) -> np.ndarray:
    """S / (1 + 2 Σ ρ_k). The lags are summed in pairs, until noise makes a pair negative."""
    count, length = chains.shape[:2]
    size = count * length
    spectrum = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * length, axis=1)
    covariance = np.fft.irfft((np.abs(spectrum) ** 2).mean(axis=0), axis=0)[:length] / length
    total, within = _variances(chains)
    rho = 1 - (within - covariance) / total
    rho[0] = 1
    lags = 2 * max(1, (length - 1) // 2)
    even, pairs = rho[:lags:2], rho[:lags:2] + rho[1:lags:2]
    counted = np.logical_and.accumulate(pairs > 0)
    counted[-1] = False
    following = np.take_along_axis(even, counted.sum(axis=0, keepdims=True), axis=0)[0]
    time = 2 * np.minimum.accumulate(pairs).sum(axis=0, where=counted) - 1 + following.clip(0)
    constant = np.ptp(chains, axis=(0, 1)) == 0
    estimate = size / np.maximum(time, 1 / np.log10(size))
    return np.select([constant, np.isnan(total)], [size, np.nan], estimate)


def least_mixed(draws: np.ndarray, count: int) -> np.ndarray:
    """The `count` quantities whose half-chains differ most in level or in spread.

    A quick screen, so that R-hat itself need only be computed for a few quantities of many.
    """
    halves = _halves(draws)
    centred = halves - halves.mean(axis=(0, 1))
    shares = [
        part.mean(axis=1).var(axis=0) / part.var(axis=(0, 1))
        for part in (centred, np.sqrt(np.abs(centred)))
    ]
    return draws[..., np.argsort(np.maximum(*shares))[-count:]]


@dataclass(frozen=True)
class Diagnostics:
    """The worst R-hat and ESS among a sampler's watched quantities, and its divergent share."""

    r_hat: float
    ess: float
    divergent: float
    iterations: int  # of each chain, since the last change of step size

    @property
    def mixed(self) -> bool:
        return self.r_hat <= MAX_R_HAT and self.ess >= MIN_ESS

    @property
    def converged(self) -> bool:
        return self.mixed and self.divergent < MAX_DIVERGENT
