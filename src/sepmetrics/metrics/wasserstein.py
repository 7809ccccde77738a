"""The sliced and max-sliced Wasserstein distances, on lines and on subspaces."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.arrays import as_direction_entries, as_directions, as_unit_rows
from .._core.result_types import MaxSlicedResult, SlicedResult
from .._core.samples import TwoSamples, as_two_samples
from .._core.types import Array, Seed
from .._core.validation import as_estimator_rng, as_holdout, as_integer, as_real
from .._formulas.estimates import root_of, standard_error, unseen_excess
from .._search.geometry import normalised
from .._search.objectives import FrameObjective, LineObjective
from .._search.selection import maximise
from .._search.starts import check_searchable
from .._search.transport import FrameSearch, LineSearch
from .._sums.exact_transport import check_transport, frame_gradients
from .._sums.line_transport import line_distances
from ._control_variates import Mean
from ._directions import draw_directions
from ._importance import importance
from ._intervals.mean import as_confidence_level
from ._intervals.transport import transport_interval
from ._surrogates import controls_pay, mean_over_directions, transport_controls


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
    paired: bool = False,
    confidence_level: float | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> SlicedResult:
    """The sliced distance (E_U W_p(Ux, Uy)^p)^(1/p) over uniform projections U, equation (17).

    Args:
        x, y: the samples, (n_x, d) and (n_y, d).
        p: the order of the distance, at least 1.
        subspace_dim: the number q of orthonormal rows of U. Above 1 each projection is an exact
            transport problem, which needs the `transport` extra and n_x · n_y ≤ 9,000,000.
        n_projections: the number of random projections. On lines, what the means and
            covariances explain of their variation is subtracted.
        directions: (m, d), or (m, q, d). If given, the mean is over exactly these.
        x_weights, y_weights: relative weights of the rows, (n_x,) and (n_y,).
        paired: whether row i of x and of y are one draw. Only the interval depends on it.
        confidence_level: if given, such as 0.95, the result's `interval` covers the population
            value, whatever the bias of `value`. It is unbounded if all rows are equal.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        A `SlicedResult`, with the value and its error from the random projections.

    Raises:
        ValueError: if a sample has a missing, infinite or textual entry, if the columns do not
            match, or if the work is past a limit.
        ImportError: if `subspace_dim` is above 1 and the `transport` extra is not installed.

    See Also:
        `max_sliced_wasserstein` takes the best projection, and `losses.sliced_wasserstein` has
        gradients. `bounds.theorem5` relates this distance to F2.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, equation (17) and Theorem 5.

    >>> round(sliced_wasserstein([[0, 0]], [[3, 4]], p=2, directions=np.eye(2)).value, 6)
    3.535534
    """
    p, rng = as_real("p", p, 1), as_estimator_rng(rng)
    count = as_integer("n_projections", n_projections, 1)
    level = as_confidence_level(confidence_level)
    samples = as_two_samples(x, y, x_weights, y_weights, paired)
    rank, frames = _as_projections(samples, subspace_dim, directions, level)
    # A projection on the whole space changes no distance, so one of them is exact.
    whole_space = frames is None and rank == samples.dim
    drawn = frames is None and not whole_space
    if frames is None:
        count = 1 if whole_space else count
        frames = draw_directions(
            "lower n_projections", count * rank, samples.dim, False, "uniform", rng
        )
        frames = frames if rank == 1 else normalised(frames.reshape(count, rank, -1))
    if rank == 1:
        distances = line_distances(samples, frames, p, progress)
    else:
        distances = frame_gradients(samples, frames, p, progress)[0]
    # In this unit no power overflows.
    unit, controls = float(distances.max()) or 1.0, None
    if drawn and rank == 1 and controls_pay(samples, count, p):
        controls = transport_controls(samples, frames, p, unit, rng)
    terms = (distances / unit) ** p
    mean = mean_over_directions(terms, controls)
    (value, error), interval = root_of(*mean, p), None
    unexplained = min(mean.error / (standard_error(terms) or 1.0), 1) if drawn else 0.0
    unseen = unexplained * unseen_excess(distances, p)
    if level is not None:
        average = (
            partial(mean_over_directions, controls=controls, signed=True) if drawn else _exact_mean
        )
        plug_in = mean if drawn else Mean(mean.value, 0.0)
        low, high = transport_interval(
            samples, samples, frames, p, unit, plug_in, average, level, rng
        )
        interval = low, high + 2 * unseen
    # Up to p = 2 the terms' own spread already gives the right error.
    error = math.hypot(unit * error, unseen if p > 2 else 0)
    return SlicedResult(unit * value, 0.0 if whole_space else error, interval)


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
    confidence_level: float | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> MaxSlicedResult:
    """The max-sliced, or projection robust, distance max_U W_p(Ux, Uy), equation (16).

    A search gives a lower bound on the sample maximum.

    Args:
        x, y: the samples, (n_x, d) and (n_y, d).
        p: the order of the distance, at least 1.
        subspace_dim: the number q of orthonormal rows of U. Above 1 each projection is an exact
            transport problem, which needs the `transport` extra and n_x · n_y ≤ 9,000,000.
        directions: (m, d), or (m, q, d). If given, the best of them is taken.
        holdout: the fraction of rows kept out of the fit and used for the value. That removes the
            bias of choosing U, but not the bias of W_p on a sample, of order 1/√n on a line.
        paired: whether row i of x and of y are one draw, and so are split together.
        x_weights, y_weights: relative weights of the rows, (n_x,) and (n_y,).
        confidence_level: if given, such as 0.95, the result's `interval` covers the population
            value at the learned direction. It needs `holdout`, and is unbounded if all rows are
            equal.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        A `MaxSlicedResult`, with the value and the best projection.

    Raises:
        ValueError: if a sample has a missing, infinite or textual entry, if the columns do not
            match, or if the work is past a limit.
        ImportError: if `subspace_dim` is above 1 and the `transport` extra is not installed.

    See Also:
        `sliced_wasserstein` averages over projections, and `losses.max_sliced_wasserstein` has
        gradients. `bounds.theorem4` relates this distance to F1.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, equation (16) and Theorem 4.

    >>> result = max_sliced_wasserstein([[0, 0]], [[3, 4]], rng=0)
    >>> round(result.value, 6), np.abs(result.direction).round(6)
    (5.0, array([0.6, 0.8]))
    """
    p, holdout, rng = as_real("p", p, 1), as_holdout(holdout), as_estimator_rng(rng)
    level = as_confidence_level(confidence_level, holdout)
    samples = as_two_samples(x, y, x_weights, y_weights, paired)
    rank, frames = _as_projections(samples, subspace_dim, directions, level)
    if frames is None and rank == samples.dim:
        frames = np.eye(rank) if rank == 1 else np.eye(rank)[None]
    if frames is None:
        check_searchable(samples.size, samples.dim)
    if rank == 1:
        best, value, held = maximise(
            LineObjective(samples, p), LineSearch, frames, holdout, rng, progress
        )
    else:
        objective = FrameObjective(samples, p, rank)
        best, value, _ = maximise(objective, FrameSearch, frames, holdout, rng, progress)
    (direction,) = best.directions
    shares = importance(samples, np.atleast_2d(direction))
    interval = None
    if level is not None:
        plug_in = Mean(float(value > 0), 0.0)
        interval = transport_interval(
            held.data, samples, best.directions, p, value or 1.0, plug_in, _exact_mean, level, rng
        )
    return MaxSlicedResult(value, direction, best.converged, samples.columns, shares, interval)


def _exact_mean(terms: Array) -> Mean:
    return Mean(float(terms.mean()), 0.0)


def _as_projections(
    samples: TwoSamples, subspace_dim: Any, directions: Any, level: float | None
) -> tuple[int, Array | None]:
    rank, dim = as_integer("subspace_dim", subspace_dim, 1), samples.dim
    if rank > dim:
        raise ValueError(f"subspace_dim must be at most the {dim} columns of x, got {rank}")
    if rank > 1 and level is not None:
        raise ValueError(
            "confidence_level needs subspace_dim=1: in more dimensions the bias of W_p on a sample "
            "falls more slowly than its noise, and no interval here allows for it"
        )
    if rank > 1:
        check_transport(samples)
    if directions is None:
        return rank, None
    if rank == 1:
        return rank, as_directions(directions, dim, False, samples.columns)
    frames = as_direction_entries(directions, samples.columns)
    frames = frames[None] if frames.ndim == 2 else frames
    if frames.shape[1:] != (rank, dim) or not len(frames):
        raise ValueError(f"directions must have shape (m, {rank}, {dim}), got {frames.shape}")
    frames = as_unit_rows("directions", frames)
    if np.linalg.matrix_rank(frames, tol=1e-7).min() < rank:
        raise ValueError(f"directions must each span {rank} dimensions: some rows are dependent")
    return rank, normalised(frames)
