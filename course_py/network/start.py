"""Where a network's chains start.

A curve that turns quickly is noise to a smooth network, which can then sit for ever in a mode with
no mass. So half the chains begin smooth and half sharp, and those that fall far behind are
restarted from the others. Modes that fit about as well keep their chains, for R-hat to see.
"""

import numpy as np

from ..inference import hmc
from .posterior import NetworkPosterior
from .redraw import Redraw

SMOOTH_SCALE = 2.0  # s_c of a smooth start, shared out among the columns
IDLE_SCALE = 0.1  # s_c of a sharp start's other columns
ROUND = 16  # iterations between one weighing of the chains and the next
MAX_ROUNDS = 12
FAR_BEHIND = 10.0  # in log density: within one mode, chains differ by about half of this
PROGRESS = 2.0  # a round that gains less is the last


def find_starts(
    posterior: NetworkPosterior,
    variances: np.ndarray,
    variance_scale: np.ndarray,
    chains: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """(chain, parameter) positions, given each chain's guess at the variances, and their sds."""
    layer = posterior.layer
    log_scales, z = layer.split(layer.draw(chains, rng))
    log_scales[:] = np.log(SMOOTH_SCALE / max(len(layer.columns), 1))
    position = np.hstack([variances, layer.join(log_scales, z)])
    position[: chains // 2] = _sharpened(posterior, position[: chains // 2], rng)
    posterior.place_landmarks(position, rng)

    step, before = np.full((chains, 1), 0.3), -np.inf
    for number in range(MAX_ROUNDS):
        position, step, score = _explore(posterior, position, step, variance_scale, rng)
        leaders = np.resize(np.flatnonzero(score > score.max() - FAR_BEHIND), chains)
        if number:  # the first round only lets each chain settle
            position, step = position[leaders], step[leaders]
        posterior.place_landmarks(position, rng)
        posterior.choose_precision(position)
        if score[leaders].mean() < before + PROGRESS:
            break
        before = score[leaders].mean()
    return position


def _sharpened(
    posterior: NetworkPosterior, smooth: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """These positions with a staircase for a layer, along the two columns where that fits best."""
    options = []
    for column in np.flatnonzero(posterior.layer.columns.sum(axis=1) == 1):
        staircases = _staircases(posterior, int(column), np.linspace(2, 1, len(smooth)), rng)
        options.append(np.hstack([smooth[:, : posterior.variances.size], staircases]))
    options.sort(key=lambda option: -posterior.log_likelihood(option).max())
    best = options[:2] or [smooth]
    return np.array([best[chain % len(best)][chain] for chain in range(len(smooth))])


def _staircases(
    posterior: NetworkPosterior, column: int, sharpness: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Layers whose units each step up across an equal share of one column's values."""
    layer = posterior.layer
    term = layer.columns[column].argmax()
    values = np.unique(posterior.rows.inputs[:, term])
    edges = np.quantile(values, np.linspace(0, 1, layer.units + 1))
    slopes, centres = np.outer(sharpness, 1 / np.diff(edges)), (edges[1:] + edges[:-1]) / 2
    scale = np.sqrt(np.mean(slopes**2, axis=1))

    log_scales, z = layer.split(layer.draw(len(sharpness), rng))
    log_scales[:] = np.log(IDLE_SCALE)
    log_scales[:, column], z[..., term] = np.log(scale), slopes / scale[:, None]
    w = layer.weights(layer.join(log_scales, z))[..., :-1]
    z[..., -1] = (-slopes * centres - layer.mean[-1]) / layer.bias_sd(w)
    return layer.join(log_scales, z)


def _explore(
    posterior: NetworkPosterior,
    position: np.ndarray,
    step: np.ndarray,
    variance_scale: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A round in which each chain tunes itself. Returns their positions, steps and scores.

    A score is the log density without the z's prior, whose height says nothing of a mode's mass.
    """
    state, redraw = hmc.State.at(posterior, position), Redraw(posterior)
    squares, scores = state.gradient**2, []
    for iteration in range(ROUND):
        if iteration % 2:
            state = redraw.swap(state, rng)
        squares = 0.7 * squares + 0.3 * state.gradient**2
        scale = np.hstack([np.tile(variance_scale, (len(step), 1)), posterior.layer_scale(squares)])
        tuning = hmc.Tuning(step * scale, step=1, path=4)
        state, outcome = hmc.transition(posterior, state, tuning, rng)
        step = step * np.exp(outcome.acceptance[:, None] - 0.75)
        _, z = posterior.layer.split(state.position[:, posterior.variances.size :])
        scores.append(state.log_density + 0.5 * (z**2).sum(axis=(1, 2)))
    return state.position, step, np.mean(scores[ROUND // 2 :], axis=0)
