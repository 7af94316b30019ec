"""Swap a network's hidden units for fresh ones, and redraw their scales, by Gibbs steps.

With the output weights integrated out, the other units can often make up for any one of them. So a
unit can jump to a place that HMC would need hundreds of steps to reach. The chapter on networks
derives the move, in its section on integrating out.
"""

import numpy as np

from ..inference.hmc import Jump, State
from .posterior import NetworkPosterior
from .sweep import swap_units

CANDIDATES = 32  # fresh units from the prior on offer in one redraw
REDRAWN = 16  # units that may give way to them
STEPS_BETWEEN = 9  # a redraw costs about this many leapfrog steps, and so waits for as many
SCALE_JUMPS, JUMP_SD = 2, 1.5  # how many a redraw tries, and their sd in log s_c
STUDIED = 128  # positions at which to place the landmarks again


class Redraw(Jump):
    """The jump that a network's chains make between paths of HMC."""

    def __init__(self, posterior: NetworkPosterior) -> None:
        self.posterior, self._steps_to_wait = posterior, 0
        prior = posterior.prior
        self._wider_prior = wider = np.pad(prior, (CANDIDATES, 0))
        wider[:CANDIDATES, :CANDIDATES] = prior[0, 0] * np.eye(CANDIDATES)
        wider[:CANDIDATES, -1] = wider[-1, :CANDIDATES] = prior[0, -1]

    def __call__(self, state: State, steps: int, rng: np.random.Generator) -> State:
        if self._steps_to_wait <= 0:
            state, self._steps_to_wait = self.swap(state, rng), STEPS_BETWEEN
        self._steps_to_wait -= steps
        return state

    def swap(self, state: State, rng: np.random.Generator) -> State:
        """Swap some units as the landmark rows advise, let every row judge, and redraw the s_c."""
        posterior, size = self.posterior, self.posterior.variances.size
        of_variances = posterior.variances.at(state.position[:, :size]).log_prior()  # they stay

        def log_prior(position: np.ndarray) -> np.ndarray:
            return of_variances + posterior.layer.log_prior(position[:, size:])

        proposed, approximate_change = self._swapped(state.position, rng)
        before = state.log_density - log_prior(state.position)
        after = posterior.log_likelihood(proposed)
        # Metropolis-Hastings: the swap is reversible under the approximate likelihood.
        accepted = np.log(rng.random(len(after))) < after - before - approximate_change
        position = np.where(accepted[:, None], proposed, state.position)
        position[:, size:] = posterior.layer.redraw_scales(position[:, size:], rng)
        log_density = np.where(accepted, after, before) + log_prior(position)

        # Long Metropolis steps, each in one log s_c given z, cross between smooth modes and sharp.
        scales = len(posterior.layer.columns)
        for _ in range(SCALE_JUMPS if scales else 0):
            proposed = position.copy()
            proposed[:, size + rng.integers(scales)] += rng.normal(0, JUMP_SD, len(position))
            there = posterior.log_likelihood(proposed) + log_prior(proposed)
            accepted = np.log(rng.random(len(there))) < there - log_density
            position = np.where(accepted[:, None], proposed, position)
            log_density = np.where(accepted, there, log_density)
        return State(position, log_density, posterior.gradient(position))

    def _swapped(
        self, position: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The position after the swaps, and the change in the landmarks' log likelihood."""
        layer, size = self.posterior.layer, self.posterior.variances.size
        held = position[:, : size + len(layer.columns)]  # the variances and scales stay as they are
        _, z = layer.split(position[:, size:])
        order = rng.permutation(z.shape[1])  # units are exchangeable
        offered = np.hstack([rng.standard_normal((len(z), CANDIDATES, z.shape[2])), z[:, order]])
        products = self.posterior.cross_products(layer.join(held, offered), self._wider_prior)
        chosen, change = swap_units(products, CANDIDATES, min(REDRAWN, len(order)), rng)
        z = z.copy()
        z[:, order[:REDRAWN]] = np.take_along_axis(offered, chosen[..., None], axis=1)
        return layer.join(held, z), change

    def learn(self, positions: np.ndarray, rng: np.random.Generator) -> None:
        """Suit the landmarks to the sharpest units so far, and the precision to the noise."""
        studied = rng.permutation(np.concatenate(positions))[:STUDIED]
        self.posterior.place_landmarks(studied, rng)
        self.posterior.choose_precision(positions[-1])
        self._steps_to_wait = 0  # a swap brings the state's gradient up to the new landmarks
