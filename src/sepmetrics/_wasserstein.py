"""The sliced and max-sliced Wasserstein distances, on lines and on subspaces."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._averaging import root_of_mean
from ._features import draw_directions
from ._geometry import normalised
from ._learning import maximise
from ._projected import check_transport, frame_slopes, line_distances
from ._samples import TwoSamples, as_two_samples
from ._transport_contrast import FrameContrast, LineContrast
from ._types import Array, Columns, Seed
from ._validation import (
    as_array,
    as_directions,
    as_holdout,
    as_integer,
    as_real,
    as_rng,
    as_unit_rows,
)


@dataclass(frozen=True)
class SlicedResult:
    """`monte_carlo_error` is the standard error of `value` from the random directions alone."""

    value: float
    monte_carlo_error: float

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True, eq=False)
class MaxSlicedResult:
    """`direction` is a unit (d,) vector, or (q, d) orthonormal rows for a subspace.

    `columns` holds the column names of x, if it had any.
    """

    value: float
    direction: Array = field(repr=False)
    converged: bool
    columns: Columns = field(repr=False)

    def __float__(self) -> float:
        return self.value


def sliced_wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    *,
    p: float = 1,
    subspace_dim: int = 1,
    n_projections: int = 256,
    directions: ArrayLike | None = None,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> SlicedResult:
    """The sliced distance (E_U W_p(Ux, Uy)^p)^(1/p) over uniform projections U, equation (17).

    `x` is (n_x, d) and `y` is (n_y, d); weights are (n_x,) and (n_y,). U has q = `subspace_dim`
    orthonormal rows. The mean is over `n_projections` draws, or over exactly the given
    `directions`: (m, d), or (m, q, d). With q > 1 each projection is an exact transport problem,
    which needs the `transport` extra and n_x · n_y ≤ 9,000,000.

    >>> round(sliced_wasserstein([[0, 0]], [[3, 4]], p=2, directions=np.eye(2)).value, 6)
    3.535534
    """
    p, rng = as_real("p", p, 1), as_rng(rng)
    count = as_integer("n_projections", n_projections, 1)
    samples = as_two_samples(x, y, x_weights, y_weights)
    rank, frames = _as_projections(samples, subspace_dim, directions)
    # A projection on the whole space changes no distance, so one of them is exact.
    whole_space = frames is None and rank == samples.dim
    if frames is None:
        count = 1 if whole_space else count
        frames = draw_directions("n_projections", count * rank, samples.dim, False, "uniform", rng)
        frames = frames if rank == 1 else normalised(frames.reshape(count, rank, -1))
    if rank == 1:
        distances = line_distances(samples, frames, p, progress)
    else:
        distances = frame_slopes(samples, frames, p, progress)[:, 0]
    longest = float(distances.max()) or 1.0
    value, error = root_of_mean((distances / longest) ** p, p)
    return SlicedResult(longest * value, 0.0 if whole_space else longest * error)


def max_sliced_wasserstein(
    x: ArrayLike,
    y: ArrayLike,
    *,
    p: float = 1,
    subspace_dim: int = 1,
    directions: ArrayLike | None = None,
    holdout: float = 0.0,
    paired: bool = False,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> MaxSlicedResult:
    """The max-sliced, or projection robust, distance max_U W_p(Ux, Uy), equation (16).

    Shapes and limits are those of `sliced_wasserstein`. Given `directions`, the best of them is
    taken; otherwise a search gives a lower bound on the sample maximum.

    `holdout` is the fraction of rows kept out of the fit and used for the value. That removes
    the bias of choosing U, but not the bias of W_p on a sample, of order 1/√n on a line.
    `paired` rows are split together.

    >>> result = max_sliced_wasserstein([[0, 0]], [[3, 4]], rng=0)
    >>> round(result.value, 6), np.abs(result.direction).round(6)
    (5.0, array([0.6, 0.8]))
    """
    p, holdout, rng = as_real("p", p, 1), as_holdout(holdout), as_rng(rng)
    samples = as_two_samples(x, y, x_weights, y_weights, paired)
    rank, frames = _as_projections(samples, subspace_dim, directions)
    if frames is None and rank == samples.dim:
        frames = np.eye(rank) if rank == 1 else np.eye(rank)[None]
    contrast = LineContrast(samples, p) if rank == 1 else FrameContrast(samples, p, rank)
    found, value = maximise(contrast, frames, holdout, rng, progress)
    return MaxSlicedResult(value, found.directions[0], found.converged, samples.columns)


def _as_projections(
    samples: TwoSamples, subspace_dim: Any, directions: Any
) -> tuple[int, Array | None]:
    rank, dim = as_integer("subspace_dim", subspace_dim, 1), samples.dim
    if rank > dim:
        raise ValueError(f"subspace_dim must be at most the {dim} columns of x, got {rank}")
    if rank == 1:
        return rank, None if directions is None else as_directions(directions, dim, bias=False)
    check_transport(samples)
    if directions is None:
        return rank, None
    frames = as_array("directions", directions)
    frames = frames[None] if frames.ndim == 2 else frames
    if frames.shape[1:] != (rank, dim) or not len(frames):
        raise ValueError(f"directions must have shape (m, {rank}, {dim}), got {frames.shape}")
    frames = as_unit_rows("directions", frames)
    if np.linalg.matrix_rank(frames, tol=1e-7).min() < rank:
        raise ValueError(f"directions must each span {rank} dimensions: some rows are dependent")
    return rank, normalised(frames)
