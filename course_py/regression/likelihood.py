"""A regression's log likelihood and its gradient, at a batch of effects e and noise parameters.

`at(e)` does the work that the two share.
"""

from collections.abc import Iterator

import numpy as np

from ..batches import batches
from .model import Regression
from .predictor import LinearPredictor

ARRAYS_AT_ONCE = 8  # about how many arrays as large as η a family's formulas hold


class ByRows:
    """Any family's, as a sum over the rows."""

    def __init__(self, model: Regression, eta: LinearPredictor) -> None:
        self.family, self.estimated, self.eta = model.family, model.estimated, eta
        self.y = model.scaled.y[:, None]
        self.known = {  # a value that all rows share, as of 0/1 trials, is quicker as one number
            name: values[:, None] if np.ptp(values) else values[:1]
            for name, values in model.scaled.known.items()
        }

    def at(self, e: np.ndarray) -> np.ndarray:
        return self.eta(e)

    def parameters(self, noise: np.ndarray) -> dict[str, np.ndarray]:
        """All the family's parameters, to broadcast against (row, batch)."""
        found = self.known | dict(zip(self.estimated, noise.T, strict=True))
        return {name: values.astype(self.y.dtype) for name, values in found.items()}

    def _in_pieces(self, eta: np.ndarray, noise: np.ndarray) -> Iterator[tuple]:
        """y, a view of η and the family's parameters, for as many rows as fit in the cache."""
        whole = self.parameters(noise)
        for rows in batches(len(eta), ARRAYS_AT_ONCE * eta.shape[1]):
            given = {name: v[rows] if v.ndim == 2 else v for name, v in whole.items()}
            yield self.y[rows], eta[rows], given

    def log_density(self, eta: np.ndarray, noise: np.ndarray) -> np.ndarray:
        total = np.zeros(len(noise))
        for y, part, given in self._in_pieces(eta, noise):
            total += _total(self.family.log_density(y, part, **given).astype(float, copy=False))
        return total

    def gradient(self, eta: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In e and in the noise. It overwrites η with the gradient in η."""
        by_noise = np.zeros_like(noise)
        for y, part, given in self._in_pieces(eta, noise):
            part[:], slopes = self.family.score(y, part, **given)
            for k, name in enumerate(self.estimated):
                by_noise[:, k] += _total(slopes[name])
        return self.eta.pull_back(eta), by_noise


class BySquares:
    """The normal family's, from sums of squares and products, so that no step visits the rows.

    Let η = D e, with residuals r at some `centre`. At e = centre + δ, the residual sum of squares
    is r'r - 2 δ'D'r + δ'D'D δ.
    """

    def __init__(self, rows: ByRows, centre: np.ndarray) -> None:
        r = rows.y - rows.eta(centre[None])
        self.centre, self.n = centre, len(r)
        self.rr, self.Dr = np.sum(r**2), rows.eta.pull_back(r)
        self.DD = rows.eta.information(np.ones(self.n))

    def at(self, e: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The residuals' sum of squares at e, and D' times them."""
        delta = e - self.centre
        products = self.Dr - (self.DD @ delta.T).T
        return np.abs(self.rr - np.vecdot(delta, self.Dr + products)), products

    def log_density(self, sums: tuple, noise: np.ndarray) -> np.ndarray:
        (sigma,), (squares, _) = noise.T, sums
        return -0.5 * squares / sigma**2 - self.n * np.log(sigma * np.sqrt(2 * np.pi))

    def gradient(self, sums: tuple, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares, products = sums
        by_sigma = (squares[:, None] / noise**2 - self.n) / noise
        return products / noise**2, by_sigma


def _total(values: np.ndarray) -> np.ndarray:
    """The sum over rows. A product does it several times faster than sum() down a narrow array."""
    return np.ones(len(values), values.dtype) @ values
