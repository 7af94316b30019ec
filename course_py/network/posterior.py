"""The posterior of a network's hidden layer and variances, with the rest integrated out.

Given its hidden weights, a network is a linear mixed model whose first columns are tanh features.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..batches import batches, on_all_cores
from ..distributions.scales import VariancePoint, Variances
from ..inference.collapsed import Effects
from ..inference.gaussian import Conditional, Statistics, draw_group_effects
from ..inference.grouping import Grouping, pool_alike
from ..inference.hmc import ROUNDING
from .landmarks import find_landmarks
from .layer import Layer

LANDMARK_ERROR = 0.05  # of a feature, in standard errors of the mean of y
# How far HMC moves a unit's z, and a log s_c, in their sds given all the other parameters.
Z_REACH, SCALE_REACH = 0.3, 0.9


class Rows:
    """Every row of the data. `fixed` holds the columns that follow the features, y last."""

    def __init__(self, inputs: np.ndarray, fixed: np.ndarray, grouping: Grouping) -> None:
        self.inputs, self.fixed, self.grouping = inputs, fixed, grouping
        self.blocks, self.split = grouping.blocks, grouping.split

    def unsplit(self, within: np.ndarray, between: np.ndarray) -> np.ndarray:
        """The transpose of `split`, which carries a gradient back to the columns."""
        within += self.grouping.spread @ between
        return within


class LandmarkRows:
    """A few rows that stand for all of them, so that a gradient costs the same for any n.

    The columns at all rows are `expand` @ (the columns at these rows): features by interpolation,
    and each fixed column exactly, through an extra row that is 1 in that column and 0 in the rest.
    """

    def __init__(self, rows: Rows, landmarks: np.ndarray, interpolation: np.ndarray) -> None:
        extra = rows.fixed.shape[1]
        self.inputs = np.pad(rows.inputs[landmarks], ((0, extra), (0, 0)))
        self.fixed = np.pad(np.eye(extra), ((len(landmarks), 0), (0, 0)))
        within, between = rows.split(np.hstack([interpolation, rows.fixed]))
        self.blocks, between = pool_alike(
            rows.blocks, between.reshape(*rows.blocks.loadings.shape[1:], within.shape[1])
        )
        self.within = np.asarray(np.linalg.qr(within, mode="r"))
        self.between = between.reshape(-1, within.shape[1])

    def split(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.within @ columns, self.between @ columns

    def unsplit(self, within: np.ndarray, between: np.ndarray) -> np.ndarray:
        return self.within.T @ within + self.between.T @ between


class _Pass(NamedTuple):
    weights: np.ndarray  # (batch, unit, input)
    columns: np.ndarray  # (row, batch, k)
    within: np.ndarray  # the same, split
    point: VariancePoint
    conditional: Conditional


class NetworkPosterior:
    """A target for HMC. Its vector holds that of `Variances`, then that of `Layer`."""

    def __init__(self, rows: Rows, layer: Layer, prior: np.ndarray, variances: Variances) -> None:
        self.rows, self.layer, self.prior, self.variances = rows, layer, prior, variances
        self.steering: Rows | LandmarkRows = rows
        self.precision: type = np.float64  # of tanh, which in single is up to five times quicker

    def place_landmarks(self, position: np.ndarray, rng: np.random.Generator) -> None:
        """Steer by a few rows, if they give the features to well within the noise at `position`."""
        noise_sd = self.variances.at(position[:, : self.variances.size]).noise_sd.min()
        tolerance = LANDMARK_ERROR * noise_sd / np.sqrt(len(self.rows.inputs))
        weights = self.layer.weights(position[:, self.variances.size :])
        sharpest = np.abs(weights[..., :-1]).max(axis=(0, 1))
        found = find_landmarks(self.rows.inputs, sharpest, tolerance, rng)
        self.steering = self.rows if found is None else LandmarkRows(self.rows, *found)

    def choose_precision(self, position: np.ndarray) -> None:
        """Take tanh in single precision, unless that would change the density at `position`."""
        self.precision = np.float64
        exact = self.log_likelihood(position)
        self.precision = np.float32
        if not np.ptp(self.log_likelihood(position) - exact) < ROUNDING:
            self.precision = np.float64

    def _forward(self, rows: Rows | LandmarkRows, position: np.ndarray, prior: np.ndarray) -> _Pass:
        batch, k, units = len(position), len(prior), len(prior) - rows.fixed.shape[1]
        weights = np.zeros((batch, k, rows.inputs.shape[1]))
        weights[:, :units] = self.layer.weights(position[:, self.variances.size :])
        flat = rows.inputs @ weights.reshape(batch * k, -1).T
        columns = np.tanh(flat, out=flat, dtype=self.precision).reshape(-1, batch, k)
        columns[:, :, units:] = rows.fixed[:, None]
        within, between = rows.split(flat)
        within = within.reshape(-1, batch, k).transpose(1, 0, 2)
        between = between.reshape(*rows.blocks.loadings.shape[1:], batch, k).transpose(2, 0, 1, 3)
        data = Statistics(rows.blocks, within.mT @ within, between)
        point = self.variances.at(position[:, : self.variances.size])
        conditional = Conditional(data, prior, point.noise_variance, point.group_covariance)
        return _Pass(weights[:, :units], columns, within, point, conditional)

    def log_density(self, position: np.ndarray) -> np.ndarray:
        size = self.variances.size
        variances = self.variances.at(position[:, :size])
        log_prior = variances.log_prior() + self.layer.log_prior(position[:, size:])
        return self.log_likelihood(position) + log_prior

    def log_likelihood(self, position: np.ndarray) -> np.ndarray:
        """Exact: it uses every row."""

        def of_some(some: np.ndarray) -> np.ndarray:
            return self._forward(self.rows, some, self.prior).conditional.log_likelihood()

        return self._by_chains(of_some, position, self.rows)

    def gradient(self, position: np.ndarray) -> np.ndarray:
        """Back-propagation, through the landmark rows where there are any."""
        return self._by_chains(self._gradient, position, self.steering)

    def _by_chains(
        self,
        function: Callable[[np.ndarray], np.ndarray],
        position: np.ndarray,
        rows: Rows | LandmarkRows,
    ) -> np.ndarray:
        """All the chains at once if the rows are few, and otherwise a few chains to each core."""
        parts = batches(len(position), len(rows.inputs) * len(self.prior))
        return np.concatenate(on_all_cores(function, [position[part] for part in parts]))

    def _gradient(self, position: np.ndarray) -> np.ndarray:
        rows, layer, size = self.steering, self.layer, self.variances.size
        weights, columns, within, point, conditional = self._forward(rows, position, self.prior)
        by = conditional.gradient()
        _, batch, k = columns.shape
        by_within = np.empty((within.shape[1], batch, k))
        np.matmul(within, 2 * by.within, out=by_within.transpose(1, 0, 2))
        by_between = by.between.transpose(1, 2, 0, 3).reshape(-1, batch * k)
        by_columns = rows.unsplit(by_within.reshape(-1, batch * k), by_between)
        slopes = np.square(columns, out=columns).reshape(-1, batch * k)
        by_columns *= np.subtract(1, slopes, out=slopes)  # tanh' = 1 - tanh²
        by_weights = (by_columns.T @ rows.inputs).reshape(batch, k, -1)[:, : layer.units]
        by_layer = layer.gradient(position[:, size:], weights, by_weights)
        by_variances = point.gradient(by.noise_variance, by.group_covariance)
        return np.concatenate([by_variances, by_layer], axis=1)

    def layer_scale(self, squared_gradient: np.ndarray) -> np.ndarray:
        """HMC's scales for the layer's vector, from rows of mean squared gradients.

        Units trade roles, so a weight's spread says nothing of the step that it can bear. The mean
        squared gradient does, as it equals the mean curvature. Redraws make the long moves.
        """
        of_scales, of_z = self.layer.split(squared_gradient[:, self.variances.size :])
        of_z = np.broadcast_to(of_z.mean(axis=1, keepdims=True), of_z.shape)
        return (1 + self.layer.join(of_scales / SCALE_REACH**2, of_z / Z_REACH**2)) ** -0.5

    def cross_products(self, position: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """`Conditional`'s matrix by the landmarks, for as many units as `prior` has room for."""

        def of_some(some: np.ndarray) -> np.ndarray:
            return self._forward(self.steering, some, prior).conditional.form

        return self._by_chains(of_some, position, self.steering)

    def draw_effects(
        self, position: np.ndarray, rng: np.random.Generator
    ) -> tuple[Effects, np.ndarray]:
        """Exact draws of the linear part, and for each its mean over the rows."""
        count = len(self.rows.inputs)

        def draw(piece: tuple[slice, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            part, stream = piece[0], np.random.default_rng(piece[1])
            _, columns, _, point, conditional = self._forward(self.rows, position[part], self.prior)
            beta = conditional.draw_coefficients(stream)
            root = point.group_root
            groups = draw_group_effects(conditional.data, beta, point.noise_sd, root, stream)
            return beta, groups, np.vecdot(columns.sum(axis=0)[:, :-1], beta) / count

        # A stream for each piece, so that the draws do not depend on which finishes first.
        parts = batches(len(position), count * len(self.prior))
        drawn = on_all_cores(draw, [(part, int(rng.integers(2**63))) for part in parts])
        coefficients, groups, levels = map(np.concatenate, zip(*drawn, strict=True))
        return Effects(coefficients, groups), levels
