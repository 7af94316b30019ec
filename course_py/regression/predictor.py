"""η as a linear function of one vector e, which holds every coefficient and group effect."""

import numpy as np
from scipy import sparse

from ..inference.stand_in import Block
from .model import Regression

MAX_DENSE = 3000  # effects outside the largest grouping, whose cost is cubic
FEW_GROUPS = 30  # up to which μ's uncertainty follows τ so closely that τ's effects must come first


class LinearPredictor:
    """η = offset + X β + Z u, with e in `blocks`. Its β is measured from the prior's mean.

    `fixed` is β's place in e, and `in_covariance` each grouping's place in Σ.
    """

    def __init__(self, model: Regression) -> None:
        self.X, self.terms = model.scaled.X, model.design.group_terms
        self.blocks = self._blocks()
        self.size = self.blocks[-1].place.stop
        (self.fixed,) = (block.place for block in self.blocks if block.grouping is None)
        self.in_covariance = model.design.in_covariance
        self.Z = sparse.hstack([self._columns(block) for block in self.blocks], format="csr")
        self.Z_transposed = self.Z.T

        contrasts, mean, sd = model.prior.coefficients
        self.beta_mean = np.linalg.solve(contrasts, mean)
        self.beta_precision = contrasts.T / sd**2 @ contrasts
        offset = model.scaled.offset + self.X @ self.beta_mean
        self.X_and_offset = np.column_stack([self.X, offset])

    def __call__(self, e: np.ndarray) -> np.ndarray:
        """(row, batch) values of η, from (batch, effect) values."""
        eta = self.Z @ e.T
        eta += self.X_and_offset @ np.vstack([e[:, self.fixed].T, np.ones(len(e), e.dtype)])
        return eta

    def pull_back(self, by_eta: np.ndarray) -> np.ndarray:
        """A gradient in e, from one in η."""
        by_e = (self.Z_transposed @ by_eta).T.copy()
        by_e[:, self.fixed] = by_eta.T @ self.X
        return by_e

    def information(self, weights: np.ndarray) -> sparse.sparray:
        """D' W D, where D holds the columns of X and Z in the order of e."""
        before, after = self.Z[:, : self.fixed.start], self.Z[:, self.fixed.stop :]
        D = sparse.hstack([before, sparse.csr_array(self.X), after], format="csr")
        return (D.T @ (D * weights[:, None])).tocsr()

    def roots(self, root: np.ndarray) -> list[np.ndarray | None]:
        """Each block's part of a batch of roots of Σ. The coefficients have none."""
        parts = {number: root[:, part, part] for number, part in enumerate(self.in_covariance)}
        return [None if block.grouping is None else parts[block.grouping] for block in self.blocks]

    def split(self, e: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """The (batch, term) coefficients, and each grouping's (batch, effect, group) values."""
        parts = {b.grouping: e[:, b.place].reshape(len(e), b.q, -1) for b in self.blocks}
        return self.beta_mean + e[:, self.fixed], [parts[g] for g in range(len(self.terms))]

    def _blocks(self) -> list[Block]:
        """The groupings of few groups, the coefficients, then the others with the largest last."""
        sizes = [len(term.effects) * len(term.groups.labels) for term in self.terms]
        by_size = np.argsort(sizes, kind="stable").tolist()
        few = [g for g in by_size if len(self.terms[g].groups.labels) <= FEW_GROUPS]
        blocks, first = [], 0
        for g in [*few, None, *(g for g in by_size if g not in few)]:
            q = self.X.shape[1] if g is None else len(self.terms[g].effects)
            last = first + (q if g is None else sizes[g])
            blocks.append(Block(slice(first, last), q, g))
            first = last
        if (dense := blocks[-1].place.start) > MAX_DENSE:
            raise ValueError(
                f"Outside its largest grouping this model has {dense:,} effects, and the limit is "
                f"{MAX_DENSE:,}. Fit a sample of the groups, or let fewer slopes vary."
            )
        return blocks

    def _columns(self, block: Block) -> sparse.sparray:
        """A block's columns of Z. Those of the coefficients are empty, as X is kept dense."""
        rows = len(self.X)
        if block.grouping is None:
            return sparse.csr_array((rows, block.q))
        term = self.terms[block.grouping]
        where = np.arange(block.q) * block.groups + term.groups.codes[:, None]
        return sparse.csr_array((term.Z.ravel(), where.ravel(), np.arange(rows + 1) * block.q))
