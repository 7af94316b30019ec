"""Where the chains of `standardised` start, and what their warm-up learns."""

from copy import copy
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..inference import converge, hmc
from ..inference.modes import Modes
from . import pilot
from .likelihood import BySquares

if TYPE_CHECKING:
    from .standardised import StandardisedPosterior

TRIES = 4  # at a start for each chain
RECENT = 4  # iterations at which to study the gradient
MANY_ROWS = 1000  # from which arithmetic outweighs NumPy's overhead, so single precision pays
ROW_COST = 10  # a row takes about as long as this many sums of products


def plan(target: "StandardisedPosterior", chains: int, rng: np.random.Generator) -> converge.Plan:
    peaks = pilot.run(target, rng)
    target.following.fit(target.gradient, peaks[0].centres[0], rng)
    # Chains on a rival peak cannot cross to the main one, so R-hat will tell of it.
    position = np.array([_near(target, peaks[k % len(peaks)], rng) for k in range(chains)])
    on_main_peak = slice(None, None, len(peaks))
    if target.model.estimated == ["sigma"]:
        _try_squares(target, position)
    if len(target.rows.y) >= MANY_ROWS:
        _try_single_precision(target, position)
    scale = np.r_[peaks[0].sds[0], np.ones(target.eta.size)]
    return converge.Plan(
        position,
        hmc.Tuning(scale, step=0.4, path=1.8, nearly_standard=True),
        warm_up=50,
        acceptance=0.88,
        rescale=partial(_scale, target, on_main_peak),
        jump=Refit(target, on_main_peak),
    )


def _near(target: "StandardisedPosterior", peak: Modes, rng: np.random.Generator) -> np.ndarray:
    """The best of a few starts. One may lie up a wall of the likelihood, and stick there."""
    tried = np.hstack([peak.draw(TRIES, rng), rng.standard_normal((TRIES, target.eta.size))])
    with np.errstate(all="ignore"):
        return tried[np.nan_to_num(target.log_density(tried), nan=-np.inf).argmax()]


def _scale(target: "StandardisedPosterior", chains: slice, positions: np.ndarray) -> np.ndarray:
    """The variances' spreads, then 1 for each z.

    A spread may be low by chance. The gradient's is then low too, and their ratio is not.
    """
    size, recent = target.variances.size, positions[-RECENT:, chains]
    slopes = np.array([target.gradient(position) for position in recent])
    ratio = recent.std(axis=(0, 1)) / (slopes.std(axis=(0, 1)) + 1e-9)
    spread = np.maximum(hmc.spread(positions[..., :size]), np.sqrt(ratio[:size]))
    return np.r_[spread, np.ones(target.eta.size)]


class Refit(hmc.Jump):
    """Fit `following` again where these `chains` have been. Every effect keeps its value."""

    def __init__(self, target: "StandardisedPosterior", chains: slice) -> None:
        self.target, self.chains = target, chains
        self.centre: np.ndarray | None = None

    def learn(self, positions: np.ndarray, rng: np.random.Generator) -> None:
        self.centre = positions[:, self.chains, : self.target.variances.size].mean(axis=(0, 1))

    def __call__(self, state: hmc.State, steps: int, rng: np.random.Generator) -> hmc.State:
        if self.centre is None:
            return state
        following = self.target.following
        u, z_prime = np.split(state.position, [len(self.centre)], axis=1)
        z, _ = following.place(u, z_prime)
        following.fit(self.target.gradient, self.centre, rng)
        self.centre = None
        return hmc.State.at(self.target, np.hstack([u, following.undo(u, z)]))


def _adopt(
    target: "StandardisedPosterior",
    quicker: "StandardisedPosterior",
    position: np.ndarray,
    tolerance: float,
) -> None:
    """Let the target become its quicker copy, unless their densities differ at these positions."""
    with np.errstate(all="ignore"):
        if np.ptp(quicker.log_density(position) - target.log_density(position)) < tolerance:
            vars(target).update(vars(quicker))


def _try_squares(target: "StandardisedPosterior", position: np.ndarray) -> None:
    """Their rounding grows as the square of the distance from here, so the test is strict."""
    quicker = copy(target)
    quicker.likelihood = squares = BySquares(target.rows, target.place(position).e.mean(axis=0))
    if squares.DD.nnz < ROW_COST * squares.n:
        _adopt(target, quicker, position, hmc.ROUNDING**2)


def _try_single_precision(target: "StandardisedPosterior", position: np.ndarray) -> None:
    """Any sums of squares stay in double."""
    quicker = copy(target)
    quicker.precision, quicker.following = np.float32, _single(target.following)
    quicker.placements = [_single(placement) for placement in target.placements]
    if target.likelihood is target.rows:
        quicker.likelihood = rows = _single(target.rows)
        rows.eta = _single(target.eta)
    _adopt(target, quicker, position, hmc.ROUNDING)


@np.errstate(over="ignore")
def _single[Part](part: Part) -> Part:
    """A copy of an object, with its own arrays in single precision."""
    rounded = copy(part)
    for name, value in vars(part).items():
        if getattr(value, "dtype", None) == np.float64:
            setattr(rounded, name, value.astype(np.float32))
    return rounded
