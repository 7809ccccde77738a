"""Permutation tests of whether two samples come from one distribution."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from .._core.activations import RELU, Activation, check_vectorised, preactivations, sigma
from .._core.result_types import HypothesisResult, Witness
from .._core.samples import Sample, TwoSamples, as_two_samples, with_ties
from .._core.scaling import standardised
from .._core.types import Array, Kernel, Seed, Vectorised
from .._core.validation import as_estimator_rng, as_test_holdout, check_choice, check_flags
from .._resampling.nulls import as_resample_count, sample_labels
from .._resampling.pvalues import ranked
from .._resampling.repeats import counted_once
from .._search.gap import GapSearch
from .._search.geometry import usable
from .._search.objectives import GapObjective, LineObjective
from .._search.selection import select
from .._search.starts import check_searchable
from .._search.transport import LineSearch
from .._sums.activation import activate
from .._sums.kernels import pooled_tiles, typical_entry
from ..sphere._kernels import check_kernel
from ._directions import draw_directions
from ._f2_method import TEST_FEATURES, kernel_or_features
from ._importance import importance
from ._resolution import hit_share, kernel_lost_a_difference
from ._statistics.f2 import feature_gaps, kernel_gap_squares
from ._statistics.means import mean_gap
from ._statistics.sliced import sliced_distances

# More slices bring the statistic nearer to its metric, and take longer.
_SLICES = 128
# Every slice makes a pass over all the labels.
_MAX_SLICED_LABELS = 2 * 10**9


def two_sample_test(
    x: ArrayLike,
    y: ArrayLike,
    *,
    metric: str = "f1",
    activation: Vectorised = RELU,
    bias: bool = True,
    kernel: Kernel = None,
    standardize: bool = True,
    holdout: float = 0.5,
    paired: bool = False,
    n_resamples: int = 999,
    rng: Seed = None,
    progress: bool = False,
) -> HypothesisResult:
    """A permutation test of μ = ν, with p = (1 + resamples as extreme) / (1 + `n_resamples`).

    Copies of a row, as a bootstrap or a join leaves them, count once, unless one sample plainly has
    more of them.

    Args:
        x, y: the samples, (n_x, d) and (n_y, d).
        metric: `"f1"` (equation (4)) and `"max_sliced"` (16) learn a direction on some rows and
            permute only the others, so the level is exact. `"f2"` (3) and `"sliced"` (17) permute
            all rows. F2 is the plug-in value by its kernel, or by 1024 features above 10,000
            rows; sliced is W_1 on 128 lines.
        activation: σ, for `"f1"` and `"f2"`: an `Activation` or any vectorised callable.
        bias: whether their features have an offset, as in `f1_ipm`.
        kernel: for `"f2"`, another fixed kernel, as in `f2_ipm`. The Gaussian one takes its widths
            from the pooled rows.
        standardize: whether to give each pooled column variance 1, and with a bias mean 0. The
            statistic is then in those units.
        holdout: the fraction of rows that a learned direction is tested on.
        paired: whether row i of x and of y are one draw, and so are permuted between them.
        n_resamples: the number of permutations.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        A `HypothesisResult`. For a learned metric it also holds the direction that was tested.

    Raises:
        ValueError: if a sample has a missing, infinite or textual entry, if the columns do not
            match, or if the work is past a limit.

    See Also:
        `compare` needs no choice of metric, takes mixed tables, and says what differs.

    >>> x = np.random.default_rng(0).normal(size=(50, 3))
    >>> result = two_sample_test(x, x + [0, 20, 0], n_resamples=99, rng=0)
    >>> result.pvalue, int(result.importance.argmax())
    (0.01, 1)
    """
    check_choice("metric", metric, ("f1", "f2", "sliced", "max_sliced"))
    check_vectorised(activation)
    if kernel is not None and metric != "f2":
        raise ValueError(f"kernel is for metric='f2', but metric is {metric!r}")
    check_flags(bias=bias, standardize=standardize)
    learned = metric in ("f1", "max_sliced")
    holdout, rng = as_test_holdout(holdout, learned), as_estimator_rng(rng)
    samples = with_ties(as_two_samples(x, y, paired=paired), x, y)
    count = as_resample_count(n_resamples, samples.size)
    if learned:
        check_searchable(samples.size, samples.dim)
    if metric == "sliced" and samples.size * (1 + count) > _MAX_SLICED_LABELS:
        raise ValueError(
            f"n_resamples = {count:,} on {samples.size:,} rows is past the limit of "
            f"{_MAX_SLICED_LABELS:,} labels for metric='sliced': lower n_resamples, or subsample"
        )
    samples, centre, gains = _rescaled(counted_once(samples, rng), standardize, bias)
    check_kernel(kernel, activation, samples.x.points)
    fit, held = samples.split(holdout, rng) if learned else (samples, samples)
    labels = sample_labels(len(held.x), len(held.y), held.paired, count, rng)

    if metric == "f2":
        return _f2_test(samples, activation, bias, kernel, labels, rng, progress)
    if metric == "sliced":
        # One column has only one line.
        slices = _SLICES if samples.dim > 1 else 1
        remedy = "reduce the columns of x"
        normals = draw_directions(remedy, slices, samples.dim, False, "uniform", rng)
        return _sliced_test(samples, normals, labels, progress)

    witness = None
    if metric == "max_sliced":
        best = select(LineObjective(fit, 1), LineSearch, LineObjective.ratios, rng, progress)
        result = _sliced_test(held, best.directions, labels, progress)
    else:
        prepare = partial(GapSearch, score=GapObjective.ratios)
        best = select(
            GapObjective(fit, activation, bias), prepare, GapObjective.ratios, rng, progress
        )
        (theta,), sign = best.directions, float(best.weights[0])
        values = sign * sigma(activation, preactivations(held.pooled(), theta))
        result = ranked(mean_gap(values, labels), np.ptp(values))
        slopes, offset = theta[: samples.dim] * gains, theta[samples.dim :]
        in_units = np.append(slopes, offset - slopes @ centre)
        witness = Witness(in_units, samples.dim, sign, activation, samples.columns)
    normal = best.directions[:, : samples.dim]
    return replace(
        result,
        # The second row stands in when every column is constant.
        direction=usable(np.vstack([normal * gains, np.eye(1, samples.dim)]))[0],
        witness=witness,
        columns=samples.columns,
        importance=importance(samples, normal),
    )


def _rescaled(
    samples: TwoSamples, standardize: bool, bias: bool
) -> tuple[TwoSamples, Array, Array]:
    """The float64 samples (rows − centre) · gains, with their centre and gains."""
    pooled = samples.pooled().astype(np.float64, copy=False)
    centre, gains = np.zeros(samples.dim), np.ones(samples.dim)
    if standardize:
        scores, means, gains = standardised(pooled)
        # Without a bias every kink passes through the origin, which must then stay where it is.
        pooled, centre = (scores, means) if bias else (pooled * gains, centre)
    return samples.with_points(*np.split(pooled, [len(samples.x)])), centre, gains


def _f2_test(
    samples: TwoSamples,
    activation: Vectorised,
    bias: bool,
    kernel: Kernel,
    labels: Array,
    rng: np.random.Generator,
    progress: bool,
) -> HypothesisResult:
    def ranked_roots(squares: Array, scale: float) -> HypothesisResult:
        roots = np.sqrt(np.maximum(squares, 0))
        result = ranked(squares, scale)
        return replace(result, statistic=float(roots[0]), null_distribution=roots[1:])

    def by_kernel() -> HypothesisResult | None:
        # Even weights keep the kernel from depending on the labels.
        pooled = Sample.even(samples.pooled())
        tile = pooled_tiles(pooled, activation, bias, kernel)
        squares = kernel_gap_squares(samples, tile, labels, progress)
        if kernel_lost_a_difference(samples, activation, bias, kernel, squares[0]):
            return None
        if kernel in (None, "ntk"):
            assert isinstance(activation, Activation)
            return ranked_roots(squares, typical_entry(pooled.points, activation, bias))
        some = slice(min(samples.size, 256))
        return ranked_roots(squares, float(np.abs(tile(some, some)).mean()))

    def by_features(thetas: Array) -> tuple[HypothesisResult, float]:
        gaps = feature_gaps(samples, activation, thetas, labels, progress)
        squares = (gaps**2).mean(axis=1)
        # Rounding enters the gaps, not their squares.
        size = np.abs(activate(activation, preactivations(samples.x.points[:1], thetas))).max()
        result = ranked_roots(squares, size * np.sqrt(squares.max()))
        return result, hit_share(samples, activation, thetas, gaps[0])

    return kernel_or_features(
        by_kernel,
        by_features,
        [samples.x.points, samples.y.points],
        activation=activation,
        bias=bias,
        default_features=TEST_FEATURES,
        kernel=kernel,
        rng=rng,
    )


def _sliced_test(
    samples: TwoSamples, normals: Array, labels: Array, progress: bool
) -> HypothesisResult:
    size = np.linalg.norm(samples.pooled(), axis=1).max()
    return ranked(sliced_distances(samples, normals, labels, progress), size)
