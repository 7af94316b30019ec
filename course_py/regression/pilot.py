"""Fit the normal stand-in before HMC starts, and find where the variances lie.

A round climbs to the effects' peak given the variances, then to the variances' peak given one
fixed z. A poor pilot costs the sampler time, and never accuracy.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..batches import batches
from ..distributions.families import Normal
from ..inference import modes, stand_in
from ..inference.modes import Modes

if TYPE_CHECKING:
    from .standardised import StandardisedPosterior

MAX_ROUNDS = 8
NEWTON_STEPS = 50
BLUR_DRAWS = 128
RIVAL = 8.0  # the log of the factor by which a second peak can be lighter, and still get chains


def run(posterior: "StandardisedPosterior", rng: np.random.Generator) -> list[Modes]:
    """The peaks reached from each reading of the data. The stand-in is left at the main one."""
    z, guesses = rng.standard_normal(posterior.eta.size), posterior.model.scaled.variance_guesses()
    distinct = guesses[:1]
    for guess in guesses:
        if np.abs(np.log2(distinct / guess)).max(axis=1, initial=0).min() > 1:
            distinct = np.vstack([distinct, guess])
    found = [_from(posterior, u, z, rng) for u in posterior.variances.uncorrelated(distinct)]
    found.sort(key=lambda pair: -pair[0].log_masses[0])
    best, posterior.placements = found[0]
    return [peak for peak, _ in found if peak.log_masses[0] > best.log_masses[0] - RIVAL]


def _from(
    posterior: "StandardisedPosterior", u: np.ndarray, z: np.ndarray, rng: np.random.Generator
) -> tuple[Modes, list]:
    """Rounds from the variances u, until these settle. Returns their peak and the placements."""
    e, blur = np.zeros(len(z)), np.zeros((1, 1))
    exact = isinstance(posterior.model.family, Normal)  # the stand-in is then the likelihood itself
    for done in range(MAX_ROUNDS):
        with np.errstate(over="ignore", invalid="ignore"):
            e = _fit_stand_in(posterior, u, e, blur, 1 if exact else NEWTON_STEPS)
        if not len(u):
            return Modes(u[None], np.empty((1, 0, 0)), np.zeros(1)), posterior.placements
        peak = modes.find(_GivenZ(posterior, z), u[None], posterior.variances.floor)
        if peak.squared_distances(u[None]).item() < 4 * len(u) and (exact or done >= 2):
            break
        blur = blur if exact else _sd_of_eta(posterior, u, e, rng)[:, None] * [-1, 1]
        u = peak.centres[0]
    return peak, posterior.placements


def _fit_stand_in(
    posterior: "StandardisedPosterior", u: np.ndarray, e: np.ndarray, blur: np.ndarray, steps: int
) -> np.ndarray:
    """Newton's method from e to the effects' peak, where it sets the posterior's placements.

    The likelihood is averaged over η + `blur`. A stand-in that suits the whole width of a skewed
    posterior serves better than one that suits its peak.
    """
    rows, eta = posterior.rows, posterior.eta
    family, y, blocks = rows.family, rows.y, eta.blocks
    point = posterior.variances.at(u[None])
    noise = rows.parameters(point.noise)
    priors = [
        eta.beta_precision if L is None else np.linalg.inv(L[0] @ L[0].T + 1e-12 * np.eye(b.q))
        for b, L in zip(blocks, eta.roots(point.group_root), strict=True)
    ]

    def prior_slope(e: np.ndarray) -> np.ndarray:
        pairs = zip(blocks, priors, strict=True)
        return -np.concatenate([(P @ e[b.place].reshape(b.q, -1)).ravel() for b, P in pairs])

    def height(e: np.ndarray) -> float:
        likelihood = family.log_density(y, eta(e[None]) + blur, **noise).sum() / blur.shape[1]
        return np.nan_to_num(likelihood + e @ prior_slope(e) / 2, nan=-np.inf)

    for _ in range(steps):
        at = eta(e[None]) + blur
        information = eta.information(family.weight(y, at, **noise).mean(axis=1))
        parts = stand_in.eliminate(information, priors, blocks)
        slope = eta.pull_back(family.score(y, at, **noise)[0]).mean(axis=0) + prior_slope(e)
        step = stand_in.solve(parts, blocks, slope)
        e = max((e + share * step for share in (1, 0.3, 0.05, 1e-3, 1e-6, 0)), key=height)
        if step @ slope < 1:
            break
    posterior.placements = [
        stand_in.placement(*each, e) for each in zip(blocks, parts, priors, strict=True)
    ]
    return e


def _sd_of_eta(
    posterior: "StandardisedPosterior", u: np.ndarray, e: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """How far each row's η strays, under the stand-in, from its value at the peak e."""
    position = np.hstack([np.tile(u, (BLUR_DRAWS, 1)), rng.standard_normal((BLUR_DRAWS, len(e)))])
    centre, squares = posterior.eta(e[None]), np.zeros(len(posterior.rows.y))
    for part in batches(BLUR_DRAWS, len(squares)):
        gaps = posterior.eta(posterior.place(position[part]).e) - centre
        squares += np.vecdot(gaps, gaps)
    return np.sqrt(squares / BLUR_DRAWS)


class _GivenZ(NamedTuple):
    """The density of the variances, for one z."""

    posterior: "StandardisedPosterior"
    z: np.ndarray

    def log_density(self, u: np.ndarray) -> np.ndarray:
        return self.posterior.log_density(self._position(u))

    def gradient(self, u: np.ndarray) -> np.ndarray:
        return self.posterior.gradient(self._position(u))[:, : u.shape[1]]

    def _position(self, u: np.ndarray) -> np.ndarray:
        return np.hstack([u, np.tile(self.z, (len(u), 1))])
