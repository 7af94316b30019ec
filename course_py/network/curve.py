"""The hidden layer's part of the curve, w₂ · tanh(w₁ x + b₁), and its averages over rows.

Every function takes (draw, unit, term) `weights` with the bias last, and (draw, unit) `w2`.
"""

import numpy as np

from ..batches import batches, on_all_cores

AVERAGED_ROWS = 64  # the most at which each group's curve is computed


def output(weights: np.ndarray, w2: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(draw, row) values at the (row, term) inputs."""
    inputs, values = np.vstack([x.T, np.ones(len(x))]), np.empty((len(w2), len(x)))

    def fill(part: slice) -> None:
        features = _tanh(weights[part].reshape(-1, len(inputs)) @ inputs)
        values[part] = (w2[part, None] @ features.reshape(*w2[part].shape, -1))[:, 0]

    on_all_cores(fill, batches(len(w2), len(x) * w2.shape[1]))
    return values


def _tanh(x: np.ndarray) -> np.ndarray:
    """1 - 2 / (1 + e^2x), in place. Without AVX-512, NumPy's own takes twice as long."""
    with np.errstate(over="ignore"):
        x *= 2
        np.exp(x, out=x)
    x += 1
    return np.subtract(1, np.divide(2, x, out=x), out=x)


def average(weights: np.ndarray, w2: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Each draw's mean over the rows, in bounded memory."""
    rows, counts = np.unique(x, axis=0, return_counts=True)
    sums = [output(weights, w2, rows[part]) @ counts[part] for part in batches(len(rows), len(w2))]
    return np.sum(sums, axis=0) / len(x)


def group_shifts(
    weights: np.ndarray, w2: np.ndarray, x: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """(draw, group): how far the average moves if all rows take one group's constant terms.

    Past `AVERAGED_ROWS`, evenly spread rows stand for all of them. They give only each group's
    difference from a typical one, so the result is still exact for a curve that is additive in the
    constant terms and the others.
    """
    by_group = x[np.unique(codes, return_index=True)[1]]
    constant = np.all(x == by_group[codes], axis=0)
    if not constant.any():
        return np.zeros((len(w2), len(by_group)))
    typical = np.where(constant, x.mean(axis=0), x)
    some = typical
    if len(np.unique(typical, axis=0)) > AVERAGED_ROWS:
        ranks = (np.arange(AVERAGED_ROWS) + 0.5) * len(x) / AVERAGED_ROWS
        some = typical[np.lexsort(typical.T)[ranks.astype(int)]]
    common = average(weights, w2, typical) - average(weights, w2, some) - average(weights, w2, x)
    kinds, kind = np.unique(by_group[:, constant], axis=0, return_inverse=True)
    levels = []
    for values in kinds:
        rows = some.copy()
        rows[:, constant] = values
        levels.append(average(weights, w2, rows) + common)
    return np.column_stack(levels)[:, kind]
