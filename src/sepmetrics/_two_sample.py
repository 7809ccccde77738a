"""Permutation tests of whether two samples come from one distribution."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ._activations import RELU, Activation, activate, check_homogeneous, check_vectorised
from ._averaging import AUTO_KERNEL_ROWS
from ._features import draw_directions, feature_sums
from ._gap_contrast import GapContrast
from ._geometry import usable
from ._ipm import Witness, kernel_lost_a_difference, kernel_obstacle
from ._kernels import gram_tiles, quadratic_forms, typical_entry
from ._learning import select, sign_of
from ._parallel import spans, thread_map
from ._resampling import (
    HypothesisResult,
    as_resample_count,
    as_test_holdout,
    random_signs,
    ranked,
    weighted_sums,
)
from ._samples import TwoSamples, as_two_samples
from ._starts import check_searchable
from ._transport_contrast import LineContrast
from ._types import Array, Seed, Vectorised
from ._validation import as_rng, check_choice, check_flags

_FEATURES = 1024
_SLICES = 128
_BLOCK_SIZE = 2**17


def two_sample_test(
    x: ArrayLike,
    y: ArrayLike,
    *,
    metric: str = "f1",
    activation: Vectorised = RELU,
    standardize: bool = True,
    holdout: float = 0.5,
    paired: bool = False,
    n_resamples: int = 999,
    rng: Seed = None,
    progress: bool = False,
) -> HypothesisResult:
    """A permutation test of μ = ν, with p = (1 + resamples as extreme) / (1 + n_resamples).

    `"f1"` (equation (4)) and `"max_sliced"` (16) learn a direction on some rows and permute
    only the `holdout` fraction, so the level is exact. `"f2"` (3) and `"sliced"` (17) permute
    all rows. F2 is the plug-in value by its kernel, or by 1024 features above 10,000 rows;
    sliced is W_1 on 128 lines.

    `x` is (n_x, d) and `y` is (n_y, d). `standardize` gives each pooled column mean 0 and
    variance 1, and the statistic is in those units. `paired` permutes within pairs of rows.

    >>> x = np.random.default_rng(0).normal(size=(50, 3))
    >>> result = two_sample_test(x, x + [0, 20, 0], n_resamples=99, rng=0)
    >>> result.pvalue, int(np.abs(result.direction).argmax())
    (0.01, 1)
    """
    check_choice("metric", metric, ("f1", "f2", "sliced", "max_sliced"))
    check_vectorised(activation)
    if metric == "f1":
        check_homogeneous(activation, "metric='f1'")
    check_flags(standardize=standardize)
    learned = metric in ("f1", "max_sliced")
    holdout, rng = as_test_holdout(holdout, learned), as_rng(rng)
    samples = as_two_samples(x, y, paired=paired)
    count = as_resample_count(n_resamples, samples.size)
    if learned:
        check_searchable(samples.size, samples.dim)
    samples, centre, gains = _rescaled(samples, standardize)

    if metric == "f2":
        return _f2_test(samples, activation, _labels(samples, count, rng), rng, progress)
    if metric == "sliced":
        normals = draw_directions("x's width", _SLICES, samples.dim, False, "uniform", rng)
        return _sliced_test(samples.project(normals), _labels(samples, count, rng), progress)

    fit, held = samples.split(holdout, rng)
    labels, witness = _labels(held, count, rng), None
    if metric == "max_sliced":
        theta = select(LineContrast(fit, 1), rng, progress, standardised=True).directions[0]
        result = _sliced_test(held.project(theta[None]), labels, progress)
    else:
        assert isinstance(activation, Activation)
        found = select(GapContrast(fit, activation, True), rng, progress, standardised=True)
        theta = found.directions[0]
        witness = Witness(theta, samples.dim, sign_of(found), activation, samples.columns)
        values = witness(held.pooled())
        values -= values.mean()
        result = ranked(weighted_sums(values, labels) * _gap_factor(held), np.abs(values).max())
        normal = theta[:-1] * gains
        witness = replace(witness, theta=np.append(normal, theta[-1] - normal @ centre))
    # The second row stands in when every column is constant.
    direction = usable(np.vstack([theta[: samples.dim] * gains, np.eye(1, samples.dim)]))[0]
    return replace(result, direction=direction, witness=witness, columns=samples.columns)


def _rescaled(samples: TwoSamples, standardize: bool) -> tuple[TwoSamples, Array, Array]:
    """The float64 samples (rows − centre) · gains, with their centre and gains."""
    pooled = samples.pooled().astype(np.float64, copy=False)
    centre, gains = np.zeros(samples.dim), np.ones(samples.dim)
    if standardize:
        varies = pooled.max(axis=0) > pooled.min(axis=0)
        centre = pooled.mean(axis=0)
        gains = 1 / np.where(varies, pooled.std(axis=0), np.inf)
        pooled -= centre
        pooled *= gains
    return samples.with_points(*np.split(pooled, [len(samples.x)])), centre, gains


def _labels(samples: TwoSamples, count: int, rng: np.random.Generator) -> Array:
    """(pooled rows, 1 + count) int8, 1 for the rows in x: as observed, then permuted."""
    n_x = len(samples.x)
    labels = np.zeros((samples.size, 1 + count), dtype=np.int8)
    if samples.paired:
        np.maximum(random_signs(n_x, count, rng), 0, out=labels[:n_x])
        np.subtract(1, labels[:n_x], out=labels[n_x:])
    else:
        labels[:n_x] = 1
        rng.permuted(labels[:, 1:], axis=0, out=labels[:, 1:])
    return labels


def _gap_factor(samples: TwoSamples) -> float:
    """The gap in means, per unit of the sum over x of values whose pooled mean is 0."""
    return 1 / len(samples.x) + 1 / len(samples.y)


def _f2_test(
    samples: TwoSamples,
    activation: Vectorised,
    labels: Array,
    rng: np.random.Generator,
    progress: bool,
) -> HypothesisResult:
    pooled, contrasts = samples.pooled(), np.array([-1 / len(samples.y), 1 / len(samples.x)])
    obstacle = kernel_obstacle(samples, activation, True, "uniform")
    by_features = samples.size > AUTO_KERNEL_ROWS or obstacle is not None
    if not by_features:
        assert isinstance(activation, Activation)
        tile = gram_tiles(pooled, pooled, activation, True)
        squares, _ = quadratic_forms(tile, labels, progress, levels=contrasts)
        scale = typical_entry(pooled, activation, True)
        by_features = kernel_lost_a_difference(samples, activation, True, squares[0])
    if by_features:
        thetas = draw_directions("x's width", _FEATURES, samples.dim, True, "uniform", rng)

        def reduce(rows: slice, _: slice, z: Array) -> Array:
            return np.dot(contrasts[labels[rows]].T, activate(activation, z))

        squares = (feature_sums([pooled], thetas, reduce, progress) ** 2).mean(axis=1)
        # Rounding enters the gaps, not their squares.
        size = np.abs(activate(activation, pooled[:1] @ thetas[:, :-1].T + thetas[:, -1])).max()
        scale = size * np.sqrt(squares.max())
    roots = np.sqrt(np.maximum(squares, 0))
    return replace(ranked(squares, scale), statistic=float(roots[0]), null_distribution=roots[1:])


def _sliced_test(lines: TwoSamples, labels: Array, progress: bool) -> HypothesisResult:
    """W_1 is the area between the two CDFs, so one sort of a line serves every permutation."""
    pooled, (n, count) = lines.pooled(), labels.shape
    share = len(lines.x) / n

    def distances(line: Array) -> Array:
        order = np.argsort(line)
        widths = np.diff(line[order])
        total, seen = np.zeros(count), np.zeros(count)
        for ranks in spans(n - 1, max(1, _BLOCK_SIZE // count)):
            excess = labels[order[ranks]] - share
            excess[0] += seen
            seen = np.cumsum(excess, axis=0, out=excess)[-1].copy()
            total += np.dot(widths[ranks], np.abs(excess, out=excess))
        return total

    totals = np.mean(list(thread_map(distances, list(pooled.T), progress)), axis=0)
    return ranked(totals * _gap_factor(lines), np.abs(pooled).max())
