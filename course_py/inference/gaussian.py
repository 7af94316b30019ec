"""The Gaussian algebra behind every normal model in the book.

    y = X β + Z u_group + ε,    β ~ N(m, Λ⁻¹),    u_j ~ N(0, Σ),    ε ~ N(0, σ² I)

Given σ² and Σ, both β and u integrate out. With the columns of [X y] split as in `grouping`,
group j's between part B_j has covariance C_j = σ² I + R_j Σ R_j', and all that is left of the data
is the small matrix

    K = (within part)'(within part) / σ² + Σ_j B_j' C_j⁻¹ B_j + (the prior's form),

since -2 log p(β, y) is (β, -1)' K (β, -1) plus terms free of β. The cost is linear in rows and in
groups. Every array has a leading batch axis, over grid points, chains or draws.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .grouping import Blocks


class Statistics(NamedTuple):
    """The k columns of [X y], reduced to all that the likelihood needs."""

    blocks: Blocks
    within: np.ndarray  # (batch or 1, k, k): sums of squares and products
    between: np.ndarray  # (batch or 1, q, block, k)


class Gradient(NamedTuple):
    """Derivatives of the log marginal likelihood."""

    noise_variance: np.ndarray
    group_covariance: np.ndarray
    within: np.ndarray
    between: np.ndarray


def prior_form(contrasts: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """The prior's part of K, when contrasts @ β ~ N(mean, sd²). An infinite sd is flat."""
    rows = np.column_stack([contrasts, mean]) / sd[:, None]
    return rows.T @ rows


class Conditional:
    """The model at a batch of values of σ², (batch,), and Σ, (batch, q, q)."""

    def __init__(
        self,
        data: Statistics,
        prior: np.ndarray,
        noise_variance: np.ndarray,
        group_covariance: np.ndarray,
    ) -> None:
        self.data, self.noise_variance = data, noise_variance
        batch = len(noise_variance)
        _, q, count, k = data.between.shape
        form = data.within / noise_variance[:, None, None] + prior
        if q:
            self.block_precision, self.pivots = _block_precisions(
                data.blocks, noise_variance, group_covariance
            )
            self.weighted = _times(self.block_precision, data.between)  # C_j⁻¹ B_j
            between = data.between.reshape(-1, q * count, k)
            form += between.mT @ self.weighted.reshape(batch, q * count, k)
        # Neither a perfect fit nor rounding may leave K short of positive definite.
        form[:, -1, -1] += 1
        form.reshape(batch, -1)[:, :: k + 1] *= 1 + 1e-15 * k
        self.form = form

    @cached_property
    def root(self) -> np.ndarray:
        """K's Cholesky factor: that of β's precision, bordered by the fit and the residual."""
        return np.linalg.cholesky(self.form)

    def log_likelihood(self) -> np.ndarray:
        """log p(y | σ², Σ), less ½ n log 2π and the prior's normalising constant."""
        blocks = self.data.blocks
        diagonal = self.root.diagonal(axis1=1, axis2=2)
        log_determinant = blocks.within_rows * np.log(self.noise_variance)
        log_determinant += 2 * np.log(diagonal[:, :-1]).sum(axis=1)
        if len(blocks.loadings):
            log_determinant += np.log(self.pivots).sum(axis=1) @ blocks.multiplicity
        return -0.5 * (log_determinant + diagonal[:, -1] ** 2 - 1)

    def gradient(self) -> Gradient:
        """The gradient of `log_likelihood`. That with respect to K is -½ E[(β, -1)(β, -1)']."""
        data, variance = self.data, self.noise_variance
        batch = len(variance)
        _, q, count, k = data.between.shape
        # The last column of K⁻¹ is (E β, -1) times a number; rescaling that part gives the moment.
        moment = np.linalg.inv(self.form)
        last = moment[:, -1] / moment[:, -1:, -1]
        moment += (last * (1 - moment[:, -1:, -1]))[:, :, None] * last[:, None, :]

        by_within = moment * (-0.5 / variance)[:, None, None]
        explained = np.vecdot(by_within.reshape(batch, -1), data.within.reshape(-1, k * k))
        by_noise = (-0.5 * data.blocks.within_rows - explained) / variance
        if not q:
            return Gradient(by_noise, np.empty((batch, 0, 0)), by_within, data.between)
        pull = self.weighted.reshape(batch, q * count, k) @ moment
        pull = pull.reshape(batch, q, count, k)
        by_block = np.einsum("cajk,cbjk->cabj", pull, self.weighted)
        by_block -= data.blocks.multiplicity * self.block_precision
        by_noise += 0.5 * np.einsum("caaj->c", by_block)
        by_covariance = 0.5 * (by_block.reshape(batch, -1) @ data.blocks.products.T)
        return Gradient(by_noise, by_covariance.reshape(batch, q, q), by_within, -pull)

    def draw_coefficients(self, rng: np.random.Generator) -> np.ndarray:
        """One exact draw of β, (batch, k - 1), for each member of the batch."""
        fitted = self.root[:, -1, :-1]
        noisy = fitted + rng.standard_normal(fitted.shape)
        return np.linalg.solve(self.root[:, :-1, :-1].mT, noisy[..., None])[..., 0]


def draw_group_effects(
    data: Statistics,
    coefficients: np.ndarray,
    noise_sd: np.ndarray,
    group_root: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """One exact draw of u given β, (batch, q, group), where Σ = group_root group_root'.

    Draw effects and noise from the prior, then move the effects by the regression of u on the gap
    between the real residuals and the simulated ones (Matheron's rule).
    """
    loadings = data.blocks.loadings
    batch, (_, q, count, k) = len(noise_sd), data.between.shape
    if not q:
        return np.empty((batch, 0, count))
    covariance = group_root @ group_root.mT
    precision, _ = _block_precisions(data.blocks, noise_sd**2, covariance)
    contrast = np.column_stack([-coefficients, np.ones(batch)])
    gap = (data.between.reshape(-1, q * count, k) @ contrast[..., None]).reshape(batch, q, count)
    effects = np.einsum("cab,cbj->caj", group_root, rng.standard_normal(gap.shape))
    gap -= np.einsum("abj,cbj->caj", loadings, effects)
    gap -= noise_sd[:, None, None] * rng.standard_normal(gap.shape)
    pull = np.einsum("baj,cbj->caj", loadings, np.einsum("cabj,cbj->caj", precision, gap))
    return effects + np.einsum("cab,cbj->caj", covariance, pull)


def _block_precisions(
    blocks: Blocks, noise_variance: np.ndarray, group_covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every C_j⁻¹, (batch, q, q, block), and pivots whose product over axis 1 is |C_j|.

    Gauss-Jordan elimination over the few effects, on all blocks at once: a library inverse would
    pay its overhead for each tiny matrix.
    """
    batch, q, _ = group_covariance.shape
    flat = np.dot(group_covariance.reshape(batch, -1), blocks.products).reshape(batch, q * q, -1)
    flat[:, :: q + 1] += noise_variance[:, None, None]
    matrix = flat.reshape(batch, q, q, -1)
    if q == 1:
        return 1 / matrix, flat
    pivots = np.empty_like(matrix[:, 0])
    for a in range(q):
        pivots[:, a] = matrix[:, a, a]
        column = matrix[:, :, a].copy()
        matrix[:, :, a] = 0
        matrix[:, a, a] = 1
        row = matrix[:, a] / pivots[:, a, None]
        matrix -= column[:, :, None] * row[:, None]
        matrix[:, a] = row
    return matrix, pivots


def _times(precision: np.ndarray, between: np.ndarray) -> np.ndarray:
    """Each block's precision times its between part."""
    product = precision[:, :, 0, :, None] * between[:, None, 0]
    for b in range(1, between.shape[1]):
        product += precision[:, :, b, :, None] * between[:, None, b]
    return product
