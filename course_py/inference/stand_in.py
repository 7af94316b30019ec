"""A normal stand-in for a regression's likelihood, and partial pooling under it.

Near its peak, any family's likelihood is close to that of weighted least squares. Under that
stand-in, a group with total weight w_j and weighted residual r_j, given the other terms, has

    u_j ~ N(V_j r_j, V_j),    1 / V_j = w_j + 1 / τ²,

which is chapter 1's formula. So u_j = V_j r_j + √V_j z_j makes z_j nearly standard normal whatever
τ is: centred for a large group, non-centred for a small one (Tan, arXiv:1805.07267).

The effects e come in blocks: the coefficients, and one for each grouping. Each block is placed
given the earlier ones, with the later ones integrated out.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

Array = np.ndarray
type Matrix = np.ndarray | sparse.sparray

FILLED = 0.1  # the share of a matrix's entries past which it is quicker dense than sparse


class Block(NamedTuple):
    """Where a block lies in e, as (effect, group). The coefficients are effects of one group."""

    place: slice
    q: int
    grouping: int | None

    @property
    def groups(self) -> int:
        return (self.place.stop - self.place.start) // self.q


class Eliminated(NamedTuple):
    """A block's rows of the stand-in's information, once the later blocks are integrated out."""

    own: Matrix
    coupling: Matrix  # to the earlier blocks
    covariance: Matrix  # given the earlier blocks, with the prior


def eliminate(
    information: sparse.sparray, priors: list[Array], blocks: list[Block]
) -> list[Eliminated]:
    """Gaussian elimination by blocks, from the last. `priors` has a group's precision for each.

    Groups of the last block share no row, so its cost is linear in their number.
    """
    found: list[Eliminated] = []
    for block, prior in zip(blocks[::-1], priors[::-1], strict=True):
        earlier = slice(block.place.start)
        if found or block.grouping is None:
            information = information.toarray() if sparse.issparse(information) else information
            own = information[block.place, block.place]
            covariance = np.linalg.inv(own + np.kron(prior, np.eye(block.groups)))
        else:
            own = information[block.place, block.place]
            each = np.linalg.inv(_by_group(own, block).T + prior).T
            covariance = sparse.block_array(
                [[*map(sparse.diags_array, row)] for row in each]
            ).tocsr()
        coupling = information[block.place, earlier]
        information = information[earlier, earlier] - coupling.T @ (covariance @ coupling)
        found.append(Eliminated(own, coupling, covariance))
    return found[::-1]


def solve(parts: list[Eliminated], blocks: list[Block], gradient: Array) -> Array:
    """The Newton step: the inverse of the whole precision, times `gradient`."""
    step = gradient.copy()
    for block, part in zip(blocks[::-1], parts[::-1], strict=True):
        step[: block.place.start] -= part.coupling.T @ (part.covariance @ step[block.place])
    for block, part in zip(blocks, parts, strict=True):
        given = part.coupling @ step[: block.place.start]
        step[block.place] = part.covariance @ (step[block.place] - given)
    return step


def _by_group(matrix: Matrix, block: Block) -> Array:
    """The (q, q, group) entries of a block's matrix that link a group with itself."""
    rows = [slice(a * block.groups, (a + 1) * block.groups) for a in range(block.q)]
    return np.array([[matrix[a, b].diagonal() for b in rows] for a in rows])


class CoefficientPlacement:
    """β = V r + √V z."""

    def __init__(self, block: Block, part: Eliminated, prior: Array, e: Array) -> None:
        self.prior, self.coupling, self.covariance = prior, part.coupling, part.covariance
        self.root = np.linalg.cholesky(part.covariance)
        self.residual = (part.own + prior) @ e[block.place] + part.coupling @ e[: block.place.start]

    def place(self, z: Array, earlier: Array, _: None) -> tuple[Array, tuple]:
        """The (batch, term) coefficients, and what `log_prior` and `pull_back` need."""
        beta = (self.residual - earlier @ self.coupling.T) @ self.covariance + z @ self.root.T
        return beta, (beta,)

    def log_prior(self, beta: Array) -> Array:
        return -0.5 * np.vecdot(beta, beta @ self.prior)

    def pull_back(self, by_beta: Array, beta: Array) -> tuple[Array, Array, None]:
        """From the likelihood's gradient in β, the posterior's in z and in the earlier blocks."""
        by_beta = by_beta - beta @ self.prior
        return by_beta @ self.root, -by_beta @ self.covariance @ self.coupling, None


class GroupPlacement:
    """Partial pooling of one grouping's effects, in units v where u = L v and Σ = L L'.

    With M'M = (I + L' W_j L)⁻¹, v_j = M'(M L' r_j + z_j). Integrating out later blocks links the
    groups. Contrasts among them, the eigenvectors of the information, are unlinked and have the
    same prior, so then they are pooled in the groups' place.
    """

    def __init__(self, block: Block, part: Eliminated, prior: Array, e: Array) -> None:
        own, self.coupling, self.contrasts = part.own, part.coupling, None
        self.shape = q, count = block.q, block.groups
        peak = e[block.place].reshape(self.shape)
        if not sparse.issparse(own):
            own = own.reshape(q, count, q, count).swapaxes(1, 2)
            self.contrasts = Q = np.linalg.eigh(np.trace(own))[1]
            self.weights = np.sum(Q * (own @ Q), axis=2)
            self.coupling = (Q.T @ part.coupling.reshape(q, count, -1)).reshape(q * count, -1)
            peak = peak @ Q
        else:
            self.weights = _by_group(own, block)
            links = sparse.csr_array(part.coupling)
            self.coupling = links.toarray() if links.nnz > FILLED * np.prod(links.shape) else links
        self.residual = np.einsum("abj,bj->aj", self.weights + prior[..., None], peak).ravel()
        self.residual += self.coupling @ e[: block.place.start]

    def place(self, z: Array, earlier: Array, L: Array) -> tuple[Array, tuple]:
        """The effects, and what `log_prior` and `pull_back` need."""
        z, L = z.reshape(-1, *self.shape), L[..., None]
        r = (self.residual - (self.coupling @ earlier.T).T).reshape(z.shape)
        WL = _product(self.weights[None], L)
        M = _inverse_root(_product(_transposed(L), WL))
        centre = _times(M, _times(_transposed(L), r))
        v = _times(_transposed(M), centre + z)
        u = _times(L, v).reshape(-1, self.shape[1])
        u = u if self.contrasts is None else u @ self.contrasts.T
        return u.reshape(len(z), -1), (M, v, z, r, L, WL, centre)

    def log_prior(self, M: Array, v: Array, *_: Array) -> Array:
        """That of the effects, with the Jacobian."""
        return np.sum(np.log(np.einsum("caaj->caj", M)) - 0.5 * v**2, axis=(1, 2), dtype=float)

    def pull_back(self, by_u: Array, *kept: Array) -> tuple[Array, Array, Array]:
        """From the likelihood's gradient in u, the posterior's in z, the earlier blocks and L."""
        M, v, z, r, L, WL, centre = kept
        by_u = by_u.reshape(-1, self.shape[1])
        by_u = (by_u if self.contrasts is None else by_u @ self.contrasts).reshape(z.shape)
        by_z = _times(M, _times(_transposed(L), by_u) - v)
        by_Lr = _times(_transposed(M), by_z)
        # The derivative of a Cholesky factor keeps the lower triangle, with its diagonal halved.
        identity = np.eye(self.shape[0], dtype=z.dtype)[..., None]
        lower = np.tri(self.shape[0], dtype=z.dtype)[..., None] - identity / 2
        inner = by_z[:, :, None] * centre[:, None] + lower * z[:, :, None] * by_z[:, None]
        inner = inner + _transposed(inner) + identity
        by_precision = _product(_transposed(M), _product(inner, M))
        by_L = by_u @ v.mT + r @ by_Lr.mT - np.einsum("cabj,cbdj->cad", WL, by_precision)
        by_r = _times(L, by_Lr).reshape(len(z), -1)
        return by_z.reshape(len(z), -1), -(self.coupling.T @ by_r.T).T, by_L


def placement(
    block: Block, part: Eliminated, prior: Array, e: Array
) -> CoefficientPlacement | GroupPlacement:
    """How to place a block whose prior has this precision, when the stand-in peaks at e."""
    kind = CoefficientPlacement if block.grouping is None else GroupPlacement
    return kind(block, part, prior, e)


def _times(matrices: Array, vectors: Array) -> Array:
    return _product(matrices, vectors[:, :, None])[:, :, 0]


def _product(first: Array, second: Array) -> Array:
    """Of (batch, row, column, group) matrices. Most are 1 × 1, for which einsum is slow."""
    return first * second if first.shape[2] == 1 else np.einsum("cabj,cbdj->cadj", first, second)


def _transposed(matrices: Array) -> Array:
    return matrices.swapaxes(1, 2)


def _inverse_root(information: Array) -> Array:
    """The inverse Cholesky factor of I + each (batch, q, q, group) matrix, a row at a time.

    A library's routine would pay its overhead for each of the tiny matrices.
    """
    M = np.zeros_like(information)
    for a in range(M.shape[1]):
        pivot = 1 + information[:, a, a]
        if a:
            row = _times(M[:, :a, :a], information[:, a, :a])
            pivot -= np.sum(row**2, axis=1)
            M[:, a, :a] = -_times(_transposed(M[:, :a, :a]), row) / np.sqrt(pivot)[:, None]
        M[:, a, a] = 1 / np.sqrt(pivot)
    return M
