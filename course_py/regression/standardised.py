"""Sample any regression by HMC, on effects that partial pooling has standardised.

The stand-in of `inference.stand_in` only chooses the coordinates. The true likelihood and the
Jacobian decide what is accepted, so the posterior is exact.
"""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from ..batches import batches, on_all_cores
from ..distributions.scales import VariancePoint
from ..inference import converge, hmc
from ..inference.diagnostics import least_mixed
from ..inference.draws import Draws
from ..inference.following import Following
from . import pilot
from .model import Regression
from .predictor import LinearPredictor

ARRAYS_AT_ONCE = 8  # about how many arrays as large as η a family's formulas hold
WATCHED_EFFECTS = 6
RECENT = 4  # iterations at which to study the gradient
MANY_ROWS = 1000  # from which arithmetic outweighs NumPy's overhead, so single precision pays


class Placed(NamedTuple):
    """What a batch of positions stands for."""

    point: VariancePoint
    e: np.ndarray
    kept: list[tuple]  # for the prior and gradient: each block's values, then `Following`'s


class StandardisedPosterior:
    """A target whose vector holds that of `Variances`, then a z for each coefficient and effect.

    `placements` turn z into effects, a block at a time. `start` sets them, by a pilot.
    """

    def __init__(self, model: Regression) -> None:
        self.model, self.family, self.eta = model, model.family, LinearPredictor(model)
        self.y = model.scaled.y[:, None]
        self.known = {name: values[:, None] for name, values in model.scaled.known.items()}
        self.variances = model.prior.variances(knees=True)
        self.placements: list = []
        self.following = Following(self.variances.size, self.eta.size)

    def noise(self, point: VariancePoint, rows: slice = slice(None)) -> dict[str, np.ndarray]:
        """The family's parameters, to broadcast against (row, batch)."""
        found = {name: values[rows] for name, values in self.known.items()}
        found |= dict(zip(self.model.estimated, point.noise.T, strict=True))
        return {name: values.astype(self.y.dtype) for name, values in found.items()}

    def place(self, position: np.ndarray) -> Placed:
        u, z = np.split(position, [self.variances.size], axis=1)
        point = self.variances.at(u)
        z, followed = self.following.place(u, z.astype(self.y.dtype))
        e, kept = np.empty_like(z), []
        roots = self.eta.roots(point.group_root.astype(z.dtype))
        for (place, _, _), placement, L in zip(
            self.eta.blocks, self.placements, roots, strict=True
        ):
            e[:, place], values = placement.place(z[:, place], e[:, : place.start], L)
            kept.append(values)
        return Placed(point, e, [*kept, followed])

    def log_prior(self, kept: list[tuple]) -> np.ndarray:
        """That of the effects that were placed, with the Jacobian."""
        pairs = zip(self.placements, kept[:-1], strict=True)
        of_blocks = sum(placement.log_prior(*values) for placement, values in pairs)
        return of_blocks + self.following.log_jacobian(*kept[-1])

    def _in_pieces(self, eta: np.ndarray, point: VariancePoint) -> Iterator[tuple]:
        """y, a view of η and the family's parameters, for as many rows as fit in the cache."""
        for rows in batches(len(eta), ARRAYS_AT_ONCE * eta.shape[1]):
            yield self.y[rows], eta[rows], self.noise(point, rows)

    def log_density(self, position: np.ndarray) -> np.ndarray:
        point, e, kept = self.place(position)
        total = point.log_prior() + self.log_prior(kept)
        for y, eta, noise in self._in_pieces(self.eta(e), point):
            total += _total(self.family.log_density(y, eta, **noise).astype(float, copy=False))
        return total

    def gradient(self, position: np.ndarray) -> np.ndarray:
        point, e, kept = self.place(position)
        by_eta, by_noise = self.eta(e), np.zeros_like(point.noise)
        for y, eta, noise in self._in_pieces(by_eta, point):
            eta[:], slopes = self.family.score(y, eta, **noise)  # η gives way to its slope
            for k, name in enumerate(self.model.estimated):
                by_noise[:, k] += _total(slopes[name])
        by, by_root = self.eta.pull_back(by_eta), np.zeros_like(point.group_root)
        # From the last block to the first, the gradient in e becomes that in z.
        by_roots = self.eta.roots(by_root)
        for k, (place, _, _) in reversed(list(enumerate(self.eta.blocks))):
            by[:, place], by_earlier, by_L = self.placements[k].pull_back(by[:, place], *kept[k])
            by[:, : place.start] += by_earlier
            if (target := by_roots[k]) is not None:
                target[:] = by_L
        by_u, by = self.following.pull_back(by, *kept[-1])
        return np.hstack([point.gradient_from_root(by_noise, by_root) + by_u, by])

    def start(self, chains: int, rng: np.random.Generator) -> converge.Plan:
        peaks = pilot.run(self, rng)
        self.following.fit(self.gradient, peaks[0].centres[0], rng)
        # Chains on a rival peak cannot cross to the main one, so R-hat will tell of it.
        u = np.vstack([peaks[chain % len(peaks)].draw(1, rng) for chain in range(chains)])
        position = np.hstack([u, rng.standard_normal((chains, self.eta.size))])
        if len(self.y) >= MANY_ROWS:
            self._round_if_harmless(position)
        ones = np.ones(self.eta.size)

        def rescale(positions: np.ndarray) -> np.ndarray:
            return np.r_[self._adapt(positions, len(peaks), rng), ones]

        tuning = hmc.Tuning(np.r_[peaks[0].sds[0], ones], 0.4, 1.8, nearly_standard=True)
        return converge.Plan(position, tuning, warm_up=50, acceptance=0.88, rescale=rescale)

    def _adapt(self, positions: np.ndarray, peaks: int, rng: np.random.Generator) -> np.ndarray:
        """Refit `following` round the main peak's chains, and return the variances' scales.

        A spread may be low by chance. The gradient's is then low too, and their ratio is not.
        """
        size, main = self.variances.size, positions[:, ::peaks]
        slopes = np.array([self.gradient(position) for position in main[-RECENT:]])
        ratio = main[-RECENT:].std(axis=(0, 1)) / (slopes.std(axis=(0, 1)) + 1e-9)
        self.following.fit(self.gradient, main[..., :size].mean(axis=(0, 1)), rng)
        return np.maximum(hmc.spread(positions[..., :size]), np.sqrt(ratio[:size]))

    def _round_if_harmless(self, position: np.ndarray) -> None:
        """Work in single precision, unless that would change the density at these positions."""
        with np.errstate(all="ignore"):
            rounded = _single(self)
            rounded.eta, rounded.following = _single(self.eta), _single(self.following)
            rounded.placements = [_single(placement) for placement in self.placements]
            error = np.ptp(rounded.log_density(position) - self.log_density(position))
        if error < hmc.ROUNDING:
            vars(self).update(vars(rounded))

    def complete(self, position: np.ndarray, rng: np.random.Generator) -> Draws:
        point = self.variances.at(position[:, : self.variances.size])
        parts = batches(len(position), self.eta.size)
        placed = on_all_cores(lambda part: self.place(position[part]).e, parts)
        e = np.concatenate(placed, dtype=float)
        return self.model.in_data_units(point.noise, point.group_root, *self.eta.split(e))

    def watch(self, draws: Draws) -> np.ndarray:
        """The summary's parameters, and the group effects on which the chains agree least."""
        scalars = np.stack(list(self.model.scalars(draws).values()), axis=-1)
        effects = [
            least_mixed(values.reshape(*scalars.shape[:2], -1), WATCHED_EFFECTS)
            for name, values in draws.items()
            if name.partition("[")[0] in ("u", "slope_u", "theta", "slope")
        ]
        return np.concatenate([scalars, *effects], axis=-1)


def _total(values: np.ndarray) -> np.ndarray:
    """The sum over rows. A product does it several times faster than sum() down a narrow array."""
    return np.ones(len(values), values.dtype) @ values


def _single[Part](part: Part) -> Part:
    """A copy of an object, with its own arrays in single precision."""
    rounded = copy(part)
    for name, value in vars(part).items():
        if getattr(value, "dtype", None) == np.float64:
            setattr(rounded, name, value.astype(np.float32))
    return rounded
