"""Promising directions that are cheap to find, for the search to start from."""

import numpy as np

from .._core.samples import TwoSamples
from .._core.scaling import standard_deviations
from .._core.threads import spans
from .._core.types import Array
from .._sums.line_transport import line_distances
from .geometry import normalised, usable
from .moments import ROLES, moment_normals
from .objectives import LineObjective
from .pursuit import pursuit_normals

_MAX_RANK = 4096
_RANKING_ROWS = 4096
# A column is picked out by a product, which is cheap only among a few.
_RANKED_COLUMNS = 64
_AXES, _RUNNERS_UP = 2, 3
# The axes, the moments, and one pursued normal.
SIMPLE_ROLES = _AXES + len(ROLES) + 1


def check_searchable(rows: int, dim: int, remedy: str = "pass directions") -> None:
    if min(rows, dim) > _MAX_RANK:
        raise ValueError(
            f"x has {dim:,} columns, and the search is limited to {_MAX_RANK:,} unless the rows "
            f"are fewer than that: reduce the dimension, or {remedy}"
        )


def simple_normals(samples: TwoSamples, rng: np.random.Generator) -> tuple[Array, Array]:
    """Unit normals in roles that are the same on any rows, and some runners-up."""
    axes, other_axes = _coordinate_normals(samples, rng)
    # The axes stand in where there are too few rows to pursue anything.
    pursued = np.vstack([_pursued(samples, rng), axes])
    normals = np.vstack([axes, moment_normals(samples), pursued[:1]])
    return normals, np.vstack([other_axes, pursued[1:-_AXES][:_RUNNERS_UP]])


def simple_normal(samples: TwoSamples, role: int, rng: np.random.Generator) -> Array:
    """One row of `simple_normals`, as (1, d), without the cost of the others."""
    if role < _AXES:
        return _coordinate_normals(samples, rng)[0][[role]]
    if role < _AXES + len(ROLES):
        return moment_normals(samples, [ROLES[role - _AXES]])
    pursued = _pursued(samples, rng)
    return pursued[:1] if len(pursued) else simple_normal(samples, 0, rng)


def _pursued(samples: TwoSamples, rng: np.random.Generator) -> Array:
    """The least Gaussian normals of both samples, in decreasing order of W_1 per deviation."""
    normals = np.vstack([pursuit_normals(sample, rng) for sample in (samples.x, samples.y)])
    if not len(normals):
        return normals
    return normals[np.argsort(-LineObjective(samples, 1).ratios(normals)[0], kind="stable")]


def _coordinate_normals(samples: TwoSamples, rng: np.random.Generator) -> tuple[Array, Array]:
    """The coordinate axes of largest W_1 and of largest W_1 per deviation; and their runners-up."""
    few = samples.take(*(rng.permutation(len(s))[:_RANKING_ROWS] for s in (samples.x, samples.y)))
    distances, deviations = np.empty((2, samples.dim))
    for block in spans(samples.dim, _RANKED_COLUMNS):
        part = few.with_points(few.x.points[:, block], few.y.points[:, block])
        distances[block] = line_distances(part, np.eye(part.dim), 1)
        deviations[block] = part.pooled().std(axis=0, dtype=np.float64)
    relative = distances / np.where(deviations > 0, deviations, 1)
    ranked = np.argsort(-np.stack([distances, relative]), axis=1, kind="stable")
    chosen = ranked[:, : 1 + _RUNNERS_UP].T.ravel()
    axes = (chosen[:, None] == np.arange(samples.dim)).astype(np.float64)
    return axes[:_AXES], axes[_AXES:]


def scattered_normals(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """Data rows, as they are and from their centre, and random vectors in both scalings.

    In high dimension such starts rarely help, so fewer are drawn.
    """
    dim = rows.shape[1]
    share = max(8, count * 64 // max(dim, 64) // 8)
    picked = rows[rng.permutation(len(rows))[: 6 * share]]
    picked[::2] -= rows.mean(axis=0)
    deviations = standard_deviations(rows)
    noise = rng.standard_normal((8 * share - len(picked), dim))
    noise[::2] /= np.where(deviations > 0, deviations, np.inf)
    return usable(np.vstack([picked, noise]))


def with_random_offsets(normals: Array, rows: Array, rng: np.random.Generator) -> Array:
    """Features whose kink passes through a data row, the data's centre, or the origin.

    A few take a bias of order 1 instead, which suits data that is small beside 1.
    """
    anchors = rows[rng.integers(len(rows), size=len(normals))]
    kinks = rng.choice(
        ["row", "centre", "origin", "unit"], len(normals), p=[3 / 8, 3 / 8, 1 / 8, 1 / 8]
    )
    anchors[kinks == "centre"] = rows.mean(axis=0)
    offsets = -np.einsum("ij,ij->i", normals, anchors)
    offsets[kinks == "origin"] = 0
    offsets[kinks == "unit"] = rng.standard_normal(np.count_nonzero(kinks == "unit"))
    return normalised(np.column_stack([normals, offsets]))
