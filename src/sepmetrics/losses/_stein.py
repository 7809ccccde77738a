"""The F1 and F2 Stein discrepancies, as losses for a model's score."""

from __future__ import annotations

import math

from .._core.activations import RELU, Activation
from .._core.namespaces import namespace
from .._core.types import Tensor
from .._core.validation import as_integer, check_choice, check_flags
from .._formulas.estimates import u_statistic
from .._formulas.power_mean import root
from .._formulas.stein import SteinOperator, squared_parts
from ._ascent import values_and_directions
from ._features import mean_term, stein_parts
from ._frameworks import full_precision, replicated, stop_gradient
from ._inputs import (
    Batch,
    as_directions,
    as_loss,
    batch_shape,
    check_arrays,
    check_differentiable,
    check_points,
    check_two_rows,
    even_sample,
    like_given,
    working_dtype,
)
from ._kernel_sums import check_kernel_rows, stein_squared
from ._objectives import BatchSteinObjective

# Wide enough for unit rows that were once rounded to bfloat16.
_SPHERE_TOLERANCE = 0.01


def f1_stein(
    x: Tensor,
    score: Tensor,
    directions: Tensor,
    *,
    domain: str,
    activation: Activation = RELU,
    bias: bool | None = None,
    steps: int = 1,
) -> tuple[Tensor, Tensor]:
    """The Stein discrepancy (Σ_i max_θ G_i(θ)²)^½, for the operator (10), as a learned loss.

    G is that of `sepmetrics.f2_stein`. Each coordinate i takes the best of the directions.

    Args:
        x: the (..., n, d) sample. It is data: no gradient flows to it, except through `score`.
        score: the model's scores at x, (..., n, d). The loss has the leading shape.
        directions: (m, D). Start from about 16 `random_directions`.
        domain: `"euclidean"` or `"sphere"`.
        activation: σ, an `Activation` with α ≥ 1.
        bias: whether features have an offset. None means no on the sphere, and yes on R^d.
        steps: the number of steps of ascent that the directions take, on detached data. The loss
            is taken before the last, so with 0 or 1 it is at the given directions.

    Returns:
        The loss, and the directions to pass to the next call.

    Raises:
        ValueError: if the arrays mix libraries or devices, or have the wrong shapes. A bad value
            cannot be read here, and makes the loss NaN or infinite.

    See Also:
        `sepmetrics.f1_stein` searches from many starts, and gives intervals.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(500, 2))
    >>> wrong, right = (f1_stein(x, mean - x, np.eye(3), domain="euclidean")[0] for mean in (1, 0))
    >>> bool(wrong > 4 * right)
    True
    """
    steps = as_integer("steps", steps, 0)
    operator, sample, drift = _as_stein_inputs(x, score, domain, activation, bias)
    with full_precision(x):
        thetas = as_directions(directions, sample.points, operator.bias)
        objective = BatchSteinObjective((sample,), drift, operator)
        field, moved = values_and_directions(objective, thetas, steps)
        loss = root(namespace(x).max(field**2, axis=-1).sum(axis=-1), 2)
        return as_loss(loss, x, score), like_given(moved, directions)


def f2_stein(
    x: Tensor,
    score: Tensor,
    directions: Tensor | None = None,
    *,
    domain: str,
    activation: Activation = RELU,
    bias: bool | None = None,
    squared: bool = False,
    unbiased: bool = False,
) -> Tensor:
    """The kernel Stein discrepancy (E_θ ‖G(θ)‖²)^½, equations (10) and (12), as a loss.

    G is that of `sepmetrics.f2_stein`.

    Args:
        x: the (..., n, d) sample. It is data: no gradient flows to it, except through `score`.
        score: the model's scores at x, (..., n, d). The loss has the leading shape.
        directions: (m, D), to average over; they are data too. None is the closed-form kernel,
            which takes up to 100,000 rows and has first derivatives only.
        domain: `"euclidean"` or `"sphere"`.
        activation: σ, an `Activation` with α ≥ 1.
        bias: whether features have an offset. None means no on the sphere, and yes on R^d.
        squared, unbiased: as in `f2_ipm`.

    Returns:
        The loss, in the library of x.

    Raises:
        ValueError: if the arrays mix libraries or devices, or have the wrong shapes. A bad value
            cannot be read here, and makes the loss NaN or infinite.

    See Also:
        `sepmetrics.f2_stein` gives errors and intervals.

    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(500, 2))
    >>> wrong, right = (f2_stein(x, mean - x, domain="euclidean") for mean in (1, 0))
    >>> bool(wrong > 4 * right)
    True
    """
    check_flags(squared=squared, unbiased=unbiased)
    operator, sample, drift = _as_stein_inputs(x, score, domain, activation, bias)
    if unbiased:
        check_two_rows("x", x)
    with full_precision(x):
        if directions is None:
            check_kernel_rows("x", x.shape[-2])
            square = stein_squared(operator, sample, drift, unbiased)
        else:
            thetas = stop_gradient(as_directions(directions, sample.points, operator.bias))
            parts = stein_parts(operator, sample.points, drift, thetas)
            square = (mean_term(parts) ** 2).sum(axis=-2).mean(axis=-1)
            if unbiased:
                diagonal = mean_term(list(squared_parts(parts))).sum(axis=-2).mean(axis=-1)
                square = u_statistic(square, diagonal / x.shape[-2], sample.weights)
        return as_loss(square if squared else root(square, 2), x, score)


def _as_stein_inputs(
    x: Tensor, score: Tensor, domain: str, activation: Activation, bias: bool | None
) -> tuple[SteinOperator, Batch, Tensor]:
    """The operator, the detached sample and the drift."""
    check_choice("domain", domain, ("sphere", "euclidean"))
    check_differentiable(activation)
    on_sphere = domain == "sphere"
    bias = not on_sphere if bias is None else bias
    check_flags(bias=bias)
    check_arrays(x=x, score=score)
    check_points("x", x)
    if score.shape[-2:] != x.shape[-2:]:
        raise ValueError(
            f"score must have the shape of x, {tuple(x.shape)}, got {tuple(score.shape)}"
        )
    if on_sphere and x.shape[-1] < 2:
        raise ValueError("x must have at least 2 columns to lie on a sphere")
    xp, dtype = namespace(x), working_dtype(x, score)
    shape = (*batch_shape({"x": x.shape[:-2], "score": score.shape[:-2]}), *x.shape[-2:])
    x, score = (
        xp.broadcast_to(xp.astype(replicated(a), dtype), shape) for a in (stop_gradient(x), score)
    )
    if on_sphere:
        norms = xp.linalg.vector_norm(x, axis=-1, keepdims=True)
        x = x / xp.where(abs(norms - 1) > _SPHERE_TOLERANCE, math.nan, norms)
    operator = SteinOperator(activation, bool(bias), on_sphere, by_parts=True)
    return operator, even_sample(x), operator.drift(x, score)
