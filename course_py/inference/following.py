"""Correct each standardised effect's centre, spread and skew, as the variances move.

The stand-in is normal, and is fitted at one value of the variances. So each z is slightly off
standard, and hundreds of them together shorten HMC's steps and hold the variances back.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

QUANTILES = ndtri(np.linspace(1, 63, 32) / 64)  # of a standard normal, at which to study each z′
MEAN_ROOT = 1.35  # of √(1 + z′²)
MAX_SKEW = 0.6  # past 1, z would not rise with z′
ROUNDS = 2
NUDGE = 0.01


class Following:
    """z = d `shift` + exp(d `stretch`) (z′ + `skew` b), where b is √(1 + z′²) less its mean.

    d holds a 1, then tanh(u - `centre`) for the variances' u. Until it is fitted, z = z′.
    """

    def __init__(self, variances: int, effects: int) -> None:
        self.centre, self.skew = np.zeros(variances), np.zeros(effects)
        self.shift, self.stretch = np.zeros((2, 1 + variances, effects))

    def fit(self, gradient: Callable, centre: np.ndarray, rng: np.random.Generator) -> None:
        """Make z′ nearly standard normal near `centre`, under a `gradient` that uses this map.

        Its gradient would then be -z′. A small missing shift, stretch or skew adds to that, and
        shows in the mean of the excess times 1, z′ or b.
        """
        for rows in (self.shift, self.stretch):
            rows[0], rows[1:] = self._d(centre[None])[0] @ rows, 0
        self.centre, size = centre, len(centre)
        z = rng.permuted(np.tile(QUANTILES[:, None], len(self.skew)), axis=0)
        probes = np.array([np.ones_like(z), z / 2, 2 * (np.hypot(1, z) - MEAN_ROOT)]) / len(z)

        def by_z(u: np.ndarray) -> np.ndarray:
            return gradient(np.hstack([np.tile(u, (len(z), 1)), z]))[:, size:]

        def missing(excess: np.ndarray, here: np.ndarray) -> np.ndarray:
            # Where a z meets a wall of the likelihood, the gradient is steep and so is its excess.
            found = np.sum(probes * excess, axis=1) / np.maximum(-np.mean(here * z, axis=0), 1)
            found[0] *= np.exp(self.stretch[0])
            return found

        here = by_z(centre)
        for _ in range(ROUNDS):
            shift, stretch, skew = missing(here + z, here)
            self.shift[0] += shift
            self.stretch[0] += stretch
            self.skew[:] = np.clip(self.skew + skew, -MAX_SKEW, MAX_SKEW)
            here = by_z(centre)
        slopes = [missing((by_z(u) - here) / NUDGE, here) for u in centre + NUDGE * np.eye(size)]
        for k, (shift, stretch, _) in enumerate(slopes, 1):
            self.shift[k], self.stretch[k] = shift, stretch

    def _d(self, u: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(u)), np.tanh(u - self.centre)])

    def place(self, u: np.ndarray, z_prime: np.ndarray) -> tuple[np.ndarray, tuple]:
        """z, and what `log_jacobian` and `pull_back` need."""
        d, root = self._d(u).astype(z_prime.dtype), np.sqrt(1 + z_prime**2)
        spread, slope = np.exp(d @ self.stretch), 1 + self.skew * z_prime / root
        centred = spread * (z_prime + self.skew * (root - MEAN_ROOT))
        return d @ self.shift + centred, (d, slope, spread, centred, root)

    def undo(self, u: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The z′ that gives z, by solving a quadratic."""
        d, skew = self._d(u), self.skew
        bent = (z - d @ self.shift) / np.exp(d @ self.stretch) + skew * MEAN_ROOT
        return (bent - skew * np.sqrt(1 - skew**2 + bent**2)) / (1 - skew**2)

    def log_jacobian(self, d: np.ndarray, slope: np.ndarray, *_: np.ndarray) -> np.ndarray:
        return d @ self.stretch.sum(axis=1, dtype=float) + np.log(slope).sum(axis=1, dtype=float)

    def pull_back(self, by_z: np.ndarray, *kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the gradient in z, what it adds to that in u, and that in z′."""
        d, slope, spread, centred, root = kept
        by_d = by_z @ self.shift.T + (by_z * centred + 1) @ self.stretch.T
        by_z_prime = by_z * spread * slope + self.skew / (slope * root * root**2)
        return (by_d * (1 - d**2))[:, 1:], by_z_prime
