"""Stein tests of whether a sample comes from a model known by its score."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._core.activations import RELU, Activation
from .._core.result_types import HypothesisResult
from .._core.types import Array, Seed, Vectorised
from .._core.validation import as_estimator_rng, as_test_holdout, check_choice
from .._resampling.nulls import as_resample_count, bootstrap_counts, permutations, sign_flips
from .._resampling.pvalues import ranked
from .._search.gaussian_approximation import GaussianApproximation, centre_and_scales
from .._search.objectives import SteinObjective
from .._search.selection import select
from .._search.stein import SteinSearch, check_stein_searchable
from .._sums.stein_field import SteinField
from ._directions import draw_directions
from ._f2_method import TEST_FEATURES, kernel_obstacle
from ._statistics.f2 import stein_squares, studentised_stein_squares
from ._statistics.means import signed_mean, studentised_mean
from .stein import as_stein_field

# Features keep their power within this factor of unit scale, and so many scales of the origin.
_USUAL_SCALE = 4
# Up to these sizes a Gaussian approximation stands in for unseen tails. Above, it costs too much.
_SMALL_ROWS, _SMALL_KERNEL_ROWS, _SMALL_DIM = 4000, 400, 128
# Its rows: so many for F1, and so many times the sample's for F2. More show rarer terms.
_POOL_ROWS, _POOL_FACTOR = 20_000, 8


def goodness_of_fit_test(
    x: ArrayLike,
    score: Vectorised | ArrayLike,
    *,
    domain: str,
    metric: str = "f2",
    activation: Vectorised = RELU,
    bias: bool = True,
    holdout: float = 0.5,
    n_resamples: int = 999,
    rng: Seed = None,
    progress: bool = False,
) -> HypothesisResult:
    """A bootstrap test that x comes from the model, by Stein's identity for operator (10).

    p = (1 + resamples as extreme) / (1 + `n_resamples`). The level is asymptotic and assumes
    independent rows: for an MCMC chain, use `check_fit`.

    Features have power near unit scale. So on R^d, if a column's scale is outside [1/4, 4] or its
    centre is over 4 scales from 0, x and the model are both standardised first.

    Args:
        x: the (n, d) sample.
        score: the gradient of the model's log density: a callable on (n, d) points, or its values.
        domain: `"euclidean"` or `"sphere"`.
        metric: for `"f2"` the statistic is the unbiased squared discrepancy (12), on up to 100,000
            rows. For `"f1"` a test field is learned on some rows, and the statistic is its mean
            Stein term on the others.
        activation: σ, an `Activation` with α ≥ 1 or any continuous vectorised callable. The kernel
            of a callable is a mean over about 1024 random features.
        bias: whether features have an offset. Without it ReLU features on the sphere are blind to
            every even degree from 4 up.
        holdout: the fraction of rows that a learned field is tested on.
        n_resamples: the number of bootstrap draws.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        A `HypothesisResult`, with the statistic, its resamples and the p-value.

    Raises:
        ValueError: if x or its scores have a missing or infinite entry or another shape, if a row
            is off the sphere in that domain, or if the work is past a limit.

    See Also:
        `check_fit` needs no choice of metric, takes chains, and says what is off.

    References:
        Chwialkowski, Strathmann and Gretton (2016), "A Kernel Test of Goodness of Fit".

    >>> x = np.random.default_rng(0).normal(loc=1.0, size=(200, 2))
    >>> goodness_of_fit_test(x, lambda x: -x, domain="euclidean", rng=0).pvalue
    0.001
    """
    check_choice("metric", metric, ("f1", "f2"))
    holdout, rng = as_test_holdout(holdout, metric == "f1"), as_estimator_rng(rng)
    field = as_stein_field(x, score, None, domain, activation, bias)
    count = as_resample_count(n_resamples, field.size)
    if not field.operator.on_sphere:
        field = _near_unit_scale(field)

    if metric == "f1":
        check_stein_searchable(field.dim)
        fit, held = field.split(holdout, rng)
        best = select(SteinObjective(fit), SteinSearch, SteinObjective.ratios, rng, progress)
        gaussian = _gaussian_draws(field, _POOL_ROWS, rng)
        unseen = None if gaussian is None else gaussian.row_terms(best.directions, best.weights)
        return mean_test(held.row_terms(best.directions, best.weights), count, rng, unseen)

    if field.size < 2:
        raise ValueError("x must have from 2 rows up for metric='f2', got 1")
    bias, closed_form = field.operator.bias, isinstance(activation, Activation)
    if obstacle := kernel_obstacle(bias, field.points):
        raise ValueError(
            f"x does not suit the kernel of metric='f2', with {obstacle}: use metric='f1'"
        )
    thetas = None
    if not closed_form:
        features = field.dim * math.ceil(TEST_FEATURES / field.dim)
        thetas = draw_directions("reduce the columns", features, field.dim, bias, "uniform", rng)
    signs = sign_flips(field.size, count, rng)
    squares, scale = stein_squares(field.kernel_tiles(thetas), signs, progress)
    # A feature that may grow faster than a line has heavy tails.
    if (
        getattr(activation, "alpha", math.inf) > 1
        and field.size <= _SMALL_KERNEL_ROWS
        and (gaussian := _gaussian_draws(field, _POOL_FACTOR * field.size, rng))
    ):
        subsets = permutations(np.arange(gaussian.size) < field.size, count, rng)[:, 1:]
        studentised = studentised_stein_squares(gaussian.kernel_tiles(thetas), subsets)
        squares[1:] = _largest(squares[1:], squares[1:].std() * studentised)
    return ranked(squares, scale)


def _gaussian_draws(field: SteinField, rows: int, rng: np.random.Generator) -> SteinField | None:
    """Draws of a Gaussian like the model, for a sample on R^d that is too small to show its tails.

    A feature's largest terms come from rare rows. A sample that lacks them seems to misfit, and no
    resampling of it can tell.
    """
    if field.operator.on_sphere or field.size > _SMALL_ROWS or field.dim > _SMALL_DIM:
        return None
    return SteinField(
        field.operator,
        *GaussianApproximation.fit(field.points, field.drift, field.size).sample(rows, rng),
    )


def _largest(*nulls: Array) -> Array:
    """Quantile by quantile."""
    return np.sort(nulls, axis=1).max(axis=0)


def mean_test(
    terms: Array, count: int, rng: np.random.Generator, unseen: Array | None = None
) -> HypothesisResult:
    """Whether independent terms have a positive mean.

    Sign flips are exact for symmetric terms, but reject too often on skewed ones. The studentised
    bootstrap corrects for skew, but fails on very few terms. Each quantile takes the larger,
    or that of the same studentised mean over draws from `unseen`, a large pool of similar terms.
    """
    flipped = signed_mean(terms, sign_flips(len(terms), count, rng))[1:]
    studentised = studentised_mean(terms, bootstrap_counts(len(terms), count, rng))[1:]
    null = _largest(flipped, studentised)
    if unseen is not None:
        pool, n = unseen - unseen.mean(), len(terms)
        draws = (rng.choice(pool, n) for _ in range(count))
        ratios = [draw.mean() / max(draw.std(), pool.std() / n, 1e-300) for draw in draws]
        null = _largest(null, terms.std() * np.array(ratios))
    return ranked(np.append(terms.mean(), null), np.abs(terms).max())


def _near_unit_scale(field: SteinField) -> SteinField:
    """The same question in standardised coordinates, where the score is multiplied by the scale.

    The sample's own mean and deviation would absorb a misfit and disturb the level. Corrected by
    the score, they are close to the model's, whatever the sample's noise.
    """
    x, score = field.points.astype(np.float64), field.drift.astype(np.float64)
    centre, scales = centre_and_scales(x, score)
    if np.max([scales, 1 / scales, np.abs(centre) / scales]) <= _USUAL_SCALE:
        return field
    return replace(field, points=(x - centre) / scales, drift=score * scales)
