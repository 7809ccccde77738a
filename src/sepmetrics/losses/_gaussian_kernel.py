"""The maximum mean discrepancy of Gaussian kernels, alone and with a learned term."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

from .._core.namespaces import namespace
from .._core.types import Tensor
from .._core.validation import as_integer, as_real, check_flags
from .._formulas.power_mean import root
from ..sphere._kernels import GAUSSIAN_RATES
from ._ascent import values_and_directions
from ._frameworks import full_precision, stop_gradient
from ._inputs import Batch, as_directions, as_loss, as_samples, centred, check_two_rows, like_given
from ._kernel_sums import check_kernel_rows, gaussian_squared
from ._objectives import BatchLineObjective

# The learned term's weight. More would find a hidden axis sooner, and lose variety on real data.
_LEARNED = 0.15


def mmd(
    x: Tensor,
    y: Tensor,
    *,
    widths: float | Sequence[float] | None = None,
    squared: bool = False,
    unbiased: bool = False,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
) -> Tensor:
    """MMD = (E k(x, x′) + E k(y, y′) − 2 E k(x, y))^½: equation (3), with Gaussian kernels.

    k(x, y) is the mean of exp(−‖x − y‖² / 2σ²) over the widths σ. It takes up to 100,000 rows in
    all, and has first derivatives only.

    Args:
        x, y: the samples, (..., n_x, d) and (..., n_y, d). The loss has their leading shape.
        widths: one σ or several, in the data's units. By default there are five, from √2 r down to
            r / √8, where r is the mean distance of the batch's rows from their centre. No gradient
            flows through r.
        squared, unbiased: as in `f2_ipm`.
        x_weights, y_weights: relative weights of the rows, (..., n_x) and (..., n_y).

    Returns:
        The loss, in the library of x.

    Raises:
        ValueError: if the arrays mix libraries or devices, or have the wrong shapes. A bad value
            cannot be read here, and makes the loss NaN or infinite.

    See Also:
        `combined` adds a learned term, which sees more in high dimension.

    References:
        Gretton, Borgwardt, Rasch, Schölkopf and Smola (2012), "A Kernel Two-Sample Test", JMLR 13.

    >>> import numpy as np
    >>> float(mmd(np.zeros((1, 1)), np.ones((1, 1)), widths=1.0, squared=True).round(3))
    0.787
    """
    check_flags(squared=squared, unbiased=unbiased)
    rates, samples = _as_rates(widths), as_samples(x, y, x_weights, y_weights)
    check_kernel_rows("x and y", x.shape[-2] + y.shape[-2], "use smaller batches")
    if unbiased:
        check_two_rows("x", x)
        check_two_rows("y", y)
    with full_precision(x):
        samples = centred(*samples)
        if rates is None:
            samples = _scaled(samples, stop_gradient(_radius(*samples)))
        square = gaussian_squared(*samples, rates or GAUSSIAN_RATES, unbiased)
        return as_loss(square if squared else root(square, 2), x, y)


def combined(
    x: Tensor,
    y: Tensor,
    directions: Tensor,
    *,
    steps: int = 1,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """r · MMD + 0.15 · max-sliced W₁: a fixed term as in equation (3), and a learned one, (16).

    This is the loss to train a generator on. The fixed term keeps the variety of the data, and the
    learned one finds what a kernel loses in high dimension. r and the widths are those of `mmd`, so
    both terms are in the data's units.

    Args:
        x, y: the samples, (..., n_x, d) and (..., n_y, d). The loss has their leading shape.
        directions: (m, d). Start from about 16 `random_directions`.
        steps: as in `max_sliced_wasserstein`.
        x_weights, y_weights: relative weights of the rows, (..., n_x) and (..., n_y).

    Returns:
        The loss, and the directions to pass to the next call.

    Raises:
        ValueError: if the arrays mix libraries or devices, or have the wrong shapes. A bad value
            cannot be read here, and makes the loss NaN or infinite.

    See Also:
        `mmd` and `max_sliced_wasserstein` are its two terms.

    >>> import numpy as np
    >>> x, y = np.zeros((1, 2)), np.array([[3.0, 4.0]])
    >>> loss, directions = combined(x, y, np.eye(2), steps=30)
    >>> float(loss.round(2))
    4.1
    """
    steps, samples = as_integer("steps", steps, 0), as_samples(x, y, x_weights, y_weights)
    check_kernel_rows("x and y", x.shape[-2] + y.shape[-2], "use smaller batches")
    with full_precision(x):
        samples = centred(*samples)
        normals, radius = as_directions(directions, samples[0].points, False), _radius(*samples)
        distances, moved = values_and_directions(BatchLineObjective(samples, 1), normals, steps)
        fixed = radius * root(gaussian_squared(*_scaled(samples, radius), GAUSSIAN_RATES, False), 2)
        learned = namespace(x).max(distances, axis=(-2, -1))
        return as_loss(fixed + _LEARNED * learned, x, y), like_given(moved, directions)


def _as_rates(widths: Any) -> list[float] | None:
    if widths is None:
        return None
    several = isinstance(widths, Iterable) and getattr(widths, "ndim", None) != 0
    own = [w if isinstance(w, Real | str) else float(w) for w in (widths if several else [widths])]
    if not own or min(as_real("widths", width) for width in own) <= 0:
        raise ValueError(f"widths must be one or more positive numbers, got {widths!r}")
    return sorted(0.5 / float(width) ** 2 for width in own)


def _radius(x: Batch, y: Batch) -> Tensor:
    """(...): the mean distance of a row from the centre, with each sample counting half."""
    centre = (x.mean(x.points) + y.mean(y.points)) / 2
    own = [root(((s.points - centre) ** 2).sum(axis=-1, keepdims=True), 2) for s in (x, y)]
    return (x.mean(own[0]) + y.mean(own[1]))[..., 0, 0] / 2


def _scaled(samples: tuple[Batch, Batch], radius: Tensor) -> tuple[Batch, Batch]:
    xp, (x, y) = namespace(radius), samples
    # A radius that overflowed would put every row at 0, which looks like a perfect fit.
    unit = xp.where(radius == 0, 1.0, xp.where(xp.isinf(radius), math.nan, radius))[..., None, None]
    return x._replace(points=x.points / unit), y._replace(points=y.points / unit)
