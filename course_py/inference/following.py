"""Let each standardised effect's centre and spread follow the variances.

The stand-in is fitted at one value of the variances. Away from it each z is slightly off standard,
and hundreds of them together hold the variances back. A first-order correction frees them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

PAIRS = 16  # of opposite draws of z, from which to estimate the correction
NUDGE = 0.01


@dataclass
class Following:
    """z = d `shift` + exp(d `stretch`) z′, where d = tanh(u - `centre`) for the variances' u."""

    centre: np.ndarray
    shift: np.ndarray  # (variance, effect), as is `stretch`
    stretch: np.ndarray

    @classmethod
    def none(cls, variances: int, effects: int) -> "Following":
        return cls(np.zeros(variances), *np.zeros((2, variances, effects)))

    @classmethod
    def fitted(
        cls, gradient: Callable, centre: np.ndarray, effects: int, rng: np.random.Generator
    ) -> "Following":
        """If z′ is standard normal, the `gradient` in z changes with d by shift + 2 stretch z."""
        z = rng.standard_normal((PAIRS, effects))
        z, size = np.vstack([z, -z]), len(centre)

        def by_z(u: np.ndarray) -> np.ndarray:
            return gradient(np.hstack([np.tile(u, (len(z), 1)), z]))[:, size:]

        moved = np.array([by_z(u) for u in centre + NUDGE * np.eye(size)]).reshape(size, *z.shape)
        here, squares = by_z(centre), np.sum(z**2, axis=0)
        # Where a draw meets a wall of the likelihood, the gradient is steep and so is its change.
        curvature = np.maximum(-np.sum(here * z, axis=0) / squares, 1)
        change = (moved - here) / NUDGE / curvature
        return cls(centre, change.mean(axis=1), np.sum(change * z, axis=1) / (2 * squares))

    def place(self, u: np.ndarray, z_prime: np.ndarray) -> tuple[np.ndarray, tuple]:
        """z, and what `log_jacobian` and `pull_back` need."""
        d = np.tanh(u - self.centre).astype(z_prime.dtype)
        spread = np.exp(d @ self.stretch)
        return d @ self.shift + spread * z_prime, (d, spread, z_prime)

    def log_jacobian(self, d: np.ndarray, *_: np.ndarray) -> np.ndarray:
        return d @ self.stretch.sum(axis=1, dtype=float)

    def pull_back(
        self, by_z: np.ndarray, d: np.ndarray, spread: np.ndarray, z_prime: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """From the gradient in z, what it adds to that in u, and that in z′."""
        by_z_prime = by_z * spread
        by_d = by_z @ self.shift.T + (by_z_prime * z_prime + 1) @ self.stretch.T
        return by_d * (1 - d**2), by_z_prime
