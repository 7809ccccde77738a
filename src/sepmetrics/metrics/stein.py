"""The F1 and F2 Stein discrepancies."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.activations import RELU, check_vectorised, jumps
from .._core.arrays import as_directions, as_points, check_on_sphere
from .._core.labelled_axes import aligned
from .._core.precision import working_precision
from .._core.result_types import F1SteinResult, F2Result
from .._core.tables import columns_of
from .._core.types import Array, Seed, Vectorised
from .._core.validation import as_estimator_rng, as_holdout, check_choice, check_flags
from .._formulas.estimates import u_statistic
from .._formulas.stein import SteinOperator
from .._search.objectives import SteinObjective
from .._search.selection import maximise
from .._search.stein import SteinSearch, check_stein_searchable
from .._sums.kernels import quadratic_forms
from .._sums.stein_field import SteinField
from ._control_variates import Mean, plain_mean
from ._f2_method import check_unbiased, features_result, kernel_or_features, kernel_result
from ._intervals.f2 import Blocks
from ._intervals.mean import as_confidence_level, held_out_interval


def f1_stein(
    x: ArrayLike,
    score: Vectorised | ArrayLike,
    *,
    domain: str,
    activation: Vectorised = RELU,
    bias: bool | None = None,
    sample_score: Vectorised | ArrayLike | None = None,
    directions: ArrayLike | None = None,
    holdout: float = 0.0,
    confidence_level: float | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> F1SteinResult:
    """The feature-learning Stein discrepancy (Σ_i sup_θ G_i(θ)²)^½, for the operator (10).

    G is that of `f2_stein`. There is one supremum for each coordinate, so the value depends on
    the basis. The search takes at most 1000 dimensions.

    Args:
        x: the (n, d) sample.
        score: the gradient of the model's log density: a callable on (n, d) points, or its values.
        domain: `"euclidean"` or `"sphere"`.
        activation: σ, an `Activation` or any continuous vectorised callable.
        bias: whether features have an offset. None means no on the sphere, and yes on R^d.
        sample_score: the sample's own score, if known. It lowers the noise, and lets σ jump.
        directions: (m, D). If given, each coordinate takes the best of them.
        holdout: the fraction of rows kept out of the fit. The value is then
            ⟨G_fit / ‖G_fit‖, G_held⟩: free of the search's upward bias, and possibly negative.
        confidence_level: if given, such as 0.95, the result's `interval` covers the population
            value at the learned direction. It needs `holdout`, and is unbounded if all rows are
            equal.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        An `F1SteinResult`, with the value and a direction for each coordinate.

    Raises:
        ValueError: if x or its scores have a missing or infinite entry or another shape, if a row
            is off the sphere in that domain, or if the work is past a limit.

    See Also:
        `f2_stein` averages over the same features, and `losses.f1_stein` has gradients. `check_fit`
        tests whether draws fit a model.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, equation (10) and Theorem 3.

    >>> x = np.random.default_rng(0).normal(loc=1.0, size=(4000, 2))
    >>> f1_stein(x, lambda x: -x, domain="euclidean", holdout=0.5, rng=0).value > 1
    True
    """
    holdout, rng = as_holdout(holdout), as_estimator_rng(rng)
    level = as_confidence_level(confidence_level, holdout)
    field = as_stein_field(x, score, sample_score, domain, activation, bias)
    if directions is None:
        check_stein_searchable(field.dim)
    given = _as_given(directions, field, x)
    best, value, held = maximise(SteinObjective(field), SteinSearch, given, holdout, rng, progress)
    if level is None:
        return F1SteinResult(value, best.directions, best.converged, best.weights)
    terms, weights = (
        held.data.row_terms(best.directions, best.weights),
        np.full(held.data.size, 1 / held.data.size),
    )
    seen = field.row_terms(best.directions, best.weights)
    interval = held_out_interval([(terms, weights)], seen, level)
    return F1SteinResult(value, best.directions, best.converged, best.weights, interval)


def f2_stein(
    x: ArrayLike,
    score: Vectorised | ArrayLike,
    *,
    domain: str,
    activation: Vectorised = RELU,
    bias: bool | None = None,
    sample_score: Vectorised | ArrayLike | None = None,
    method: str = "auto",
    n_features: int | None = None,
    directions: ArrayLike | None = None,
    unbiased: bool = False,
    confidence_level: float | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> F2Result:
    """The kernel Stein discrepancy (E_θ ‖G(θ)‖²)^½, equations (10) and (12).

    With θ = (w, β), z = ⟨θ, x̃⟩ and s the model's score, G(θ) is the mean over the rows of

    - s(x) σ(z) + σ′(z) w for `domain="euclidean"`;
    - (s(x) − (d − 1) x) σ(z) + σ′(z) (w − ⟨w, x⟩ x) for `"sphere"`, s projected on the tangent;
    - (s − s_x)(x) σ(z) given the sample's own `sample_score` s_x.

    Args:
        x: the (n, d) sample.
        score: the gradient of the model's log density: a callable on (n, d) points, or its values.
        domain: `"euclidean"` or `"sphere"`.
        activation: σ, an `Activation` or any continuous vectorised callable.
        bias: whether features have an offset. None means no on the sphere, and yes on R^d.
        sample_score: the sample's own score, if known. It lowers the noise, and lets σ jump.
        method, n_features, directions, unbiased: as in `f2_ipm`.
        confidence_level: if given, such as 0.95, the result's `interval` covers the population
            value, whatever the bias of `value`. It is unbounded if all rows are equal.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        An `F2Result`, with the value, its square and the method that ran.

    Raises:
        ValueError: if x or its scores have a missing or infinite entry or another shape, if a row
            is off the sphere in that domain, or if the work is past a limit.

    See Also:
        `f1_stein` takes the best features, and `losses.f2_stein` has gradients. `check_fit` tests
        whether draws fit a model.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, equations (10) and (12), and Theorem 3.

    >>> x = np.random.default_rng(0).normal(size=(500, 2))
    >>> wrong, right = (f2_stein(x, mean - x, domain="euclidean").value for mean in (1, 0))
    >>> wrong > 4 * right
    True
    """
    check_flags(unbiased=unbiased)
    field = as_stein_field(x, score, sample_score, domain, activation, bias)
    level, rng = as_confidence_level(confidence_level), as_estimator_rng(rng)
    weights = np.full(field.size, 1 / field.size)
    if unbiased:
        check_unbiased("x", weights)

    def by_kernel() -> F2Result:
        (squared,), diagonal = quadratic_forms(field.kernel_tiles(), weights[:, None], progress)
        if unbiased:
            squared = u_statistic(squared, weights**2 @ diagonal, weights)
        if level is None:
            return kernel_result(squared, unbiased)
        blocks = Blocks.of_field(field, rng)
        gram = blocks.kernel_gram(field.kernel_tiles(), progress)
        return replace(kernel_result(squared, unbiased), interval=blocks.interval(gram, level))

    def by_features(thetas: Array) -> tuple[F2Result, float]:
        if unbiased:
            squared = plain_mean(field.unbiased_squares(thetas, progress))
        else:
            squared = plain_mean((field.means(thetas, progress) ** 2).sum(axis=0))
        if level is None:
            return features_result(squared), 1.0
        blocks = Blocks.of_field(field, rng)
        gram = blocks.feature_gram(
            lambda _, rows, some: field.take(rows).means(some), thetas, field.dim
        )
        interval = blocks.interval(
            gram, level, Mean(0.0, squared.error) if directions is None else None
        )
        return replace(features_result(squared), interval=interval), 1.0

    return kernel_or_features(
        by_kernel,
        by_features,
        [field.points],
        activation=activation,
        bias=field.operator.bias,
        method=method,
        n_features=n_features,
        directions=_as_given(directions, field, x),
        rng=rng,
    )


def as_stein_field(
    x: Any, score: Any, sample_score: Any, domain: str, activation: Vectorised, bias: bool | None
) -> SteinField:
    check_choice("domain", domain, ("sphere", "euclidean"))
    check_vectorised(activation)
    on_sphere, by_parts = domain == "sphere", sample_score is None
    bias = not on_sphere if bias is None else bias
    check_flags(bias=bias)
    points = as_points("x", x)
    if on_sphere:
        check_on_sphere("x", points)
    if by_parts and jumps(activation, points, bias):
        raise ValueError(
            "activation jumps, as with alpha=0, and the Stein operator needs its derivative: use a "
            "continuous one, or give sample_score to a Stein discrepancy"
        )
    (points,) = working_precision(points)
    scores = _score_values("score", score, points, x)
    if not by_parts:
        scores -= _score_values("sample_score", sample_score, points, x)
    operator = SteinOperator(activation, bool(bias), on_sphere, by_parts)
    return SteinField(operator, points, operator.drift(points, scores))


def _score_values(name: str, score: Any, points: Array, x: Any) -> Array:
    given = score(points.copy()) if callable(score) else score
    values = as_points(name, aligned(name, given, x, same_rows=True), columns_of(x))
    if values.shape != points.shape:
        raise ValueError(f"{name} must have the shape of x, {points.shape}, got {values.shape}")
    return values.astype(points.dtype)


def _as_given(directions: Any, field: SteinField, x: Any) -> Array | None:
    if directions is None:
        return None
    return as_directions(directions, field.dim, field.operator.bias, columns_of(x))
