"""Promising directions that are cheap to find, for the search to start from."""

import numpy as np

from ._geometry import normalised, principal_axes, usable
from ._parallel import spans
from ._projected import line_distances
from ._samples import Sample, TwoSamples
from ._types import Array

_MAX_RANK = 4096
_RANKING_ROWS = 4096
_RUNNER_UP_AXES = 3


def check_searchable(rows: int, dim: int) -> None:
    if min(rows, dim) > _MAX_RANK:
        raise ValueError(
            f"x has {dim:,} columns, and the search is limited to {_MAX_RANK:,} unless the rows "
            "are fewer than that: reduce the dimension, or pass directions"
        )


def moment_normals(samples: TwoSamples) -> Array:
    """Thirteen unit normals in fixed roles, from the first four moments.

    They are the mean difference, plain and whitened; both extreme eigenvectors of Σ_x, of Σ_y, of
    Σ_x − Σ_y, and of Σ_x against Σ_x + Σ_y; and the three of `_shape_normals`. A role that the
    data leaves undefined gets e_1.
    """
    basis = None
    if samples.dim > samples.size:
        pooled = samples.pooled().astype(np.float64)
        basis = principal_axes(pooled - pooled.mean(axis=0))[1]
        samples = samples.project(basis)
    normals = np.zeros((13, samples.dim))
    if samples.dim:
        (x_mean, x_cov), (y_mean, y_cov) = _moments(samples.x), _moments(samples.y)
        normals[0] = x_mean - y_mean
        # Constant columns would own every smallest eigenvector.
        scales = np.sqrt(np.diag(x_cov + y_cov))
        live = np.flatnonzero(scales > 1e-12 * np.abs(x_mean))
        if len(live):
            x_cov, y_cov = x_cov[np.ix_(live, live)], y_cov[np.ix_(live, live)]
            sizes, vectors = np.linalg.eigh((x_cov + y_cov) / np.outer(scales[live], scales[live]))
            kept = sizes > 1e-6 * sizes[-1]
            whiten = vectors[:, kept] / np.sqrt(sizes[kept]) / scales[live, None]
            normals[1:10, live] = np.vstack(
                [
                    whiten @ (whiten.T @ normals[0, live]),
                    *(_extremes(matrix) for matrix in (x_cov, y_cov, x_cov - y_cov)),
                    _extremes(whiten.T @ x_cov @ whiten) @ whiten.T,
                ]
            )
            normals[10:] = normals[0]
            # With fewer rows than this, higher moments are all noise.
            if samples.size >= whiten.shape[1] ** 2:
                lift = np.zeros((samples.dim, whiten.shape[1]))
                lift[live] = whiten * np.sqrt(2)
                normals[10:] = _shape_normals(samples, lift)
    if basis is not None:
        normals = normals @ basis
    normals[np.linalg.norm(normals, axis=1) == 0, 0] = 1
    return normalised(normals)


def coordinate_normals(samples: TwoSamples, rng: np.random.Generator) -> tuple[Array, Array]:
    """The coordinate axes of largest W_1 and of largest W_1 per deviation; and their runners-up."""
    few = samples.take(*(rng.permutation(len(s))[:_RANKING_ROWS] for s in (samples.x, samples.y)))
    distances, deviations = np.empty((2, samples.dim))
    for block in spans(samples.dim, 256):
        part = few.with_points(few.x.points[:, block], few.y.points[:, block])
        distances[block] = line_distances(part, np.eye(part.dim), 1)
        deviations[block] = part.pooled().std(axis=0, dtype=np.float64)
    relative = distances / np.where(deviations > 0, deviations, 1)
    ranked = np.argsort(-np.stack([distances, relative]), axis=1, kind="stable")
    chosen = ranked[:, : 1 + _RUNNER_UP_AXES].T.ravel()
    axes = (chosen[:, None] == np.arange(samples.dim)).astype(np.float64)
    return axes[:2], axes[2:]


def scattered_normals(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """Data rows, as they are and from their centre, and random vectors in both scalings.

    In high dimension such starts rarely help, so fewer are drawn.
    """
    dim = rows.shape[1]
    share = max(8, count * 64 // max(dim, 64) // 8)
    picked = rows[rng.permutation(len(rows))[: 6 * share]]
    picked[::2] -= rows.mean(axis=0)
    deviations = (rows - rows[0]).std(axis=0)
    noise = rng.standard_normal((8 * share - len(picked), dim))
    noise[::2] /= np.where(deviations > 0, deviations, np.inf)
    return usable(np.vstack([picked, noise]))


def with_random_offsets(normals: Array, rows: Array, rng: np.random.Generator) -> Array:
    """Features whose kink passes through a data row, the data's centre, or the origin.

    A few take a bias of order 1 instead, which suits data that is small beside 1.
    """
    anchors = rows[rng.integers(len(rows), size=len(normals))]
    kind = rng.integers(8, size=len(normals))
    anchors[kind < 3] = rows.mean(axis=0)
    offsets = -np.einsum("ij,ij->i", normals, anchors)
    offsets[kind == 3] = 0
    offsets[kind == 4] = rng.standard_normal(np.count_nonzero(kind == 4))
    return normalised(np.column_stack([normals, offsets]))


def _moments(sample: Sample) -> tuple[Array, Array]:
    mean = sample.mean()
    covariance = np.zeros((len(mean), len(mean)))
    for rows in sample.tiles():
        scaled = (sample.points[rows] - mean) * np.sqrt(sample.weights[rows, None])
        scaled = scaled.astype(sample.points.dtype, copy=False)
        covariance += scaled.T @ scaled
    return mean, covariance


def _shape_normals(samples: TwoSamples, whiten: Array) -> Array:
    """The gap in E r z, for skew, and the extreme eigenvectors of the gap in E r zzᵀ, for kurtosis.

    z is a whitened row, and r = ‖z‖² − d − 2 is centred so as to leave the least noise.
    """
    rank = whiten.shape[1]
    skew, kurtosis = np.zeros(rank), np.zeros((rank, rank))
    for sign, sample in ((1, samples.x), (-1, samples.y)):
        mean = sample.mean()
        for rows in sample.tiles():
            z = (sample.points[rows] - mean) @ whiten
            weighted = z.T * (sign * sample.weights[rows] * ((z * z).sum(axis=1) - rank - 2))
            skew += weighted.sum(axis=1)
            kurtosis += weighted @ z
    return np.vstack([skew, _extremes(kurtosis)]) @ whiten.T


def _extremes(matrix: Array) -> Array:
    return np.linalg.eigh(matrix)[1].T[[0, -1]]
