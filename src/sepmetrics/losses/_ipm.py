"""The F1 and F2 integral probability metrics, as losses."""

from __future__ import annotations

from .._core.activations import RELU, Activation
from .._core.namespaces import namespace
from .._core.types import Tensor
from .._core.validation import as_integer, check_flags
from .._formulas.power_mean import root
from ._ascent import values_and_directions
from ._features import features, squared_gaps
from ._frameworks import full_precision
from ._inputs import (
    as_directions,
    as_loss,
    as_samples,
    check_differentiable,
    check_two_rows,
    like_given,
)
from ._kernel_sums import check_kernel_rows, ipm_squared
from ._objectives import BatchGapObjective


def f1_ipm(
    x: Tensor,
    y: Tensor,
    directions: Tensor,
    *,
    activation: Activation = RELU,
    bias: bool = True,
    steps: int = 1,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The metric F1 = max_θ |E_x σ(⟨θ, x̃⟩) − E_y σ(⟨θ, ỹ⟩)|, equation (4), as a learned loss.

    Each step corrects one direction, whose batch noise favours a generator that is too narrow. So
    on real data, one that is trained on this alone loses its variety. `combined` keeps it.

    Args:
        x, y: the samples, (..., n_x, d) and (..., n_y, d). The loss has their leading shape.
        directions: (m, D). Start from about 16 `random_directions`.
        activation: σ, an `Activation` with α ≥ 1.
        bias: whether x̃ is (x, 1), so that θ has D = d + 1 entries, or x itself.
        steps: the number of steps of ascent that the directions take, on detached data. The loss
            is taken before the last, so with 0 or 1 it is at the given directions.
        x_weights, y_weights: relative weights of the rows, (..., n_x) and (..., n_y).

    Returns:
        The loss, and the directions to pass to the next call.

    Raises:
        ValueError: if the arrays mix libraries or devices, or have the wrong shapes. A bad value
            cannot be read here, and makes the loss NaN or infinite.

    See Also:
        `sepmetrics.f1_ipm` searches from many starts, and gives intervals.

    >>> import numpy as np
    >>> x, y = np.array([[3.0, 4.0]]), np.zeros((1, 2))
    >>> loss, directions = f1_ipm(x, y, np.eye(2), bias=False, steps=30)
    >>> float(loss.round(3))
    5.0
    """
    check_differentiable(activation)
    check_flags(bias=bias)
    steps, samples = as_integer("steps", steps, 0), as_samples(x, y, x_weights, y_weights)
    with full_precision(x):
        thetas = as_directions(directions, samples[0].points, bias)
        gaps, moved = values_and_directions(
            BatchGapObjective(samples, activation, bias), thetas, steps
        )
        loss = root(namespace(x).max(abs(gaps), axis=(-2, -1)), 1)
        return as_loss(loss, x, y), like_given(moved, directions)


def f2_ipm(
    x: Tensor,
    y: Tensor,
    directions: Tensor | None = None,
    *,
    activation: Activation = RELU,
    bias: bool = True,
    squared: bool = False,
    unbiased: bool = False,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
) -> Tensor:
    """The metric F2 = (E_θ [E_x σ(⟨θ, x̃⟩) − E_y σ(⟨θ, ỹ⟩)]²)^½, equation (3), as a loss.

    Args:
        x, y: the samples, (..., n_x, d) and (..., n_y, d). The loss has their leading shape.
        directions: (m, D), to average over. None is the closed-form kernel, which takes up to
            100,000 rows in all and has first derivatives only.
        activation: σ, an `Activation` with α ≥ 1.
        bias: whether x̃ is (x, 1), so that θ has D = d + 1 entries, or x itself.
        squared: whether to return F2².
        unbiased: whether to remove the noise floor from F2², with a U-statistic. Use it with
            `squared`: the square can then be negative, where its root is 0 and has no gradient.
        x_weights, y_weights: relative weights of the rows, (..., n_x) and (..., n_y).

    Returns:
        The loss, in the library of x.

    Raises:
        ValueError: if the arrays mix libraries or devices, or have the wrong shapes. A bad value
            cannot be read here, and makes the loss NaN or infinite.

    See Also:
        `sepmetrics.f2_ipm` gives errors and intervals, and `mmd` has Gaussian kernels.

    >>> import numpy as np
    >>> float(f2_ipm(np.full((2, 1), 2.0), np.zeros((2, 1)), bias=False, squared=True).round(12))
    2.0
    """
    check_differentiable(activation)
    check_flags(bias=bias, squared=squared, unbiased=unbiased)
    first, second = as_samples(x, y, x_weights, y_weights)
    if unbiased:
        check_two_rows("x", x)
        check_two_rows("y", y)
    with full_precision(x):
        if directions is None:
            check_kernel_rows("x and y", x.shape[-2] + y.shape[-2])
            square = ipm_squared(first, second, activation, bias, unbiased)
        else:
            thetas = as_directions(directions, first.points, bias)
            x_values, y_values = (features(s, thetas, activation) for s in (first, second))
            square = squared_gaps(first, second, x_values, y_values, unbiased).mean(axis=(-2, -1))
        return as_loss(square if squared else root(square, 2), x, y)
