"""Sample any regression by HMC, on effects that partial pooling has standardised.

The stand-in of `inference.stand_in` only chooses the coordinates. The true likelihood and the
Jacobian decide what is accepted, so the posterior is exact.
"""

from typing import Any, NamedTuple

import numpy as np

from ..batches import batches, on_all_cores
from ..distributions.scales import VariancePoint
from ..inference import converge
from ..inference.diagnostics import least_mixed
from ..inference.draws import Draws
from ..inference.following import Following
from ..inference.hmc import State
from . import tuning
from .likelihood import ByRows, BySquares
from .model import Regression
from .predictor import LinearPredictor

WATCHED_EFFECTS = 6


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
        self.model, self.eta = model, LinearPredictor(model)
        self.rows = ByRows(model, self.eta)
        self.likelihood: ByRows | BySquares = self.rows
        self.precision: type = np.float64  # of the effects
        self.variances = model.prior.variances(knees=True)
        self.placements: list = []
        self.following = Following(self.variances.size, self.eta.size)

    def place(self, position: np.ndarray) -> Placed:
        u, z = np.split(position, [self.variances.size], axis=1)
        point = self.variances.at(u)
        z, followed = self.following.place(u, z.astype(self.precision))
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

    def log_density(self, position: np.ndarray) -> np.ndarray:
        return self._log_density(*self._forward(position))

    def gradient(self, position: np.ndarray) -> np.ndarray:
        return self._gradient(*self._forward(position))

    def state(self, position: np.ndarray) -> State:
        shared = self._forward(position)
        return State(position, self._log_density(*shared), self._gradient(*shared))

    def _forward(self, position: np.ndarray) -> tuple[VariancePoint, list[tuple], Any]:
        point, e, kept = self.place(position)
        return point, kept, self.likelihood.at(e)

    def _log_density(self, point: VariancePoint, kept: list[tuple], fitted: Any) -> np.ndarray:
        likelihood = self.likelihood.log_density(fitted, point.noise)
        return point.log_prior() + self.log_prior(kept) + likelihood

    def _gradient(self, point: VariancePoint, kept: list[tuple], fitted: Any) -> np.ndarray:
        by, by_noise = self.likelihood.gradient(fitted, point.noise)
        by = by.astype(self.precision, copy=False)
        by_root = np.zeros_like(point.group_root)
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
        return tuning.plan(self, chains, rng)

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
