"""Kernel sums a strip of rows at a time. Autodiff would keep every entry, so each strip also
works out its own gradient."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from .._core.activations import Activation
from .._core.namespaces import namespace
from .._core.types import Tensor
from .._formulas.kernel import polar, profile_from_peak, profile_peak
from .._formulas.stein import SteinOperator
from .._formulas.stein_kernel import stein_terms
from .._sums.kernels import MAX_KERNEL_ROWS
from ._features import squared_gaps
from ._frameworks import by_strips, device_of, stop_gradient
from ._gradients import in_both, with_gradient
from ._inputs import Batch, centre_of

# Larger than a cache, so that torch.compile has few strips to unroll.
_STRIP_SIZE = 2**21
# The Gaussian kernels make many cheap passes over a strip, so theirs is so many times smaller.
_CACHED_SHARE = 16


def check_kernel_rows(names: str, rows: int, remedy: str = "pass directions") -> None:
    if rows > MAX_KERNEL_ROWS:
        raise ValueError(
            f"the kernel is limited to {MAX_KERNEL_ROWS:,} rows, and there are {rows:,} in "
            f"{names}: {remedy}"
        )


def ipm_squared(x: Batch, y: Batch, activation: Activation, bias: bool, unbiased: bool) -> Tensor:
    """F2², from k = (‖x̃‖ ‖ỹ‖)^α ψ(1) + (‖x̃‖ ‖ỹ‖)^α (ψ − ψ(1)).

    The first term is that of a single feature, ‖x̃‖^α. The second is only as large as the rows'
    spread. So float32 is enough for rows far from 0, where the entries of k itself would cancel.
    """
    x_radial, y_radial = (
        polar(s.points, bias).norms[..., None] ** activation.alpha for s in (x, y)
    )
    peak = profile_peak(activation, x.points.shape[-1] + int(bias))
    radial = peak * squared_gaps(x, y, x_radial, y_radial, unbiased)[..., 0, 0]

    return radial + _two_sample_form(
        lambda points, other: _angular_means(points, other, activation, bias), x, y, unbiased
    )


def gaussian_squared(x: Batch, y: Batch, rates: Sequence[float], unbiased: bool) -> Tensor:
    """MMD², for the mean of exp(−rate ‖x − y‖²) over some rising rates, on centred rows."""
    return _two_sample_form(
        lambda points, other: _gaussian_means(points, other, rates), x, y, unbiased
    )


def _two_sample_form(
    means: Callable[[Tensor, Batch], Tensor], x: Batch, y: Batch, unbiased: bool
) -> Tensor:
    """Of a kernel that is 0 on its diagonal, from each row's mean of it over a detached sample."""

    def across(first: Batch, second: Batch) -> Tensor:
        """Differentiable in the first sample."""
        return (first.weights * means(first.points, second.detached())).sum(axis=-1)

    def within(sample: Batch) -> Tensor:
        form = across(sample, sample)
        form = in_both(form, form)
        return form / sample.distinct_mass() if unbiased else form

    return within(x) + within(y) - 2 * in_both(across(x, y), across(y, x))


def stein_squared(operator: SteinOperator, x: Batch, drift: Tensor, unbiased: bool) -> Tensor:
    """The mean of u over all pairs of rows, or over distinct ones. Differentiable in the drift."""
    xp, n = namespace(drift), drift.shape[-2]
    points, fixed = polar(x.points, operator.bias), stop_gradient(drift)
    index = xp.arange(n, device=device_of(drift))

    def strip(rows: Any) -> tuple[Tensor, Tensor]:
        terms = stein_terms(operator, points.take(rows), points)
        if unbiased:
            distinct = xp.astype(index[rows, None] != index, drift.dtype)
            terms = terms._replace(scale=terms.scale * distinct)
        return terms.kernel(fixed[..., rows, :], fixed).sum(axis=-1), terms.gradient(fixed)

    form = with_gradient(*_by_strips(strip, fixed, fixed), drift).mean(axis=-1) / n
    form = in_both(form, form)
    return form / x.distinct_mass() if unbiased else form


def _angular_means(points: Tensor, other: Batch, activation: Activation, bias: bool) -> Tensor:
    """(..., n): each row's mean of (‖x̃‖ ‖ỹ‖)^α (ψ − ψ(1)) over the other sample."""
    xp, alpha = namespace(points), activation.alpha
    x, y = polar(stop_gradient(points), bias), polar(other.points, bias)
    weights = (other.weights * y.norms**alpha)[..., None]
    # 1 − cosine = ‖u − v‖² / 2, which has more digits about a centre. A zero row has cosine 0.
    centre = centre_of(other._replace(points=y.units))
    u, v = x.units - centre, y.units - centre
    u_halves = ((u * u).sum(axis=-1) + xp.astype(x.norms == 0, u.dtype))[..., :, None] / 2
    v_halves, weighted_v = (v * v).sum(axis=-1)[..., None, :] / 2, weights * v

    def strip(rows: Any) -> tuple[Tensor, Tensor]:
        versines = (u_halves[..., rows, :] + v_halves - u[..., rows, :] @ v.mT).clip(0, 2)
        change, slope = profile_from_peak(activation, u.shape[-1], versines)
        return (change @ weights)[..., 0], slope @ weighted_v - slope @ weights * u[..., rows, :]

    means, turning = _by_strips(strip, u, v)
    # ‖x̃‖ times the cosine's gradient is the part of v − u that is orthogonal to u.
    turning = turning - (turning * x.units).sum(axis=-1, keepdims=True) * x.units
    gradients = x.norms[..., None] ** (alpha - 1) * (alpha * means[..., None] * x.units + turning)
    return with_gradient(x.norms**alpha * means, gradients[..., : points.shape[-1]], points)


def _gaussian_means(points: Tensor, other: Batch, rates: Sequence[float]) -> Tensor:
    """(..., n): each row's mean of k − 1 over the other sample."""
    xp, u, v, weights = namespace(points), stop_gradient(points), other.points, other.weights
    u_squares, v_squares = ((own * own).sum(axis=-1, keepdims=True) for own in (u, v))
    # With two more columns, one product gives −‖u − v‖² times the first rate.
    left = rates[0] * xp.concat([2 * u, -u_squares, -xp.ones_like(u_squares)], axis=-1)
    right = xp.concat([v, xp.ones_like(v_squares), v_squares], axis=-1)
    weighted = weights[..., None] * right[..., :-1]
    # The product's rounding. Left in, it would put a far row at a distance from itself.
    rounding = 2 * math.sqrt(right.shape[-1]) * float(xp.finfo(u.dtype).eps) * rates[0] * u_squares

    def strip(rows: Any) -> tuple[Tensor, Tensor]:
        exponents = left[..., rows, :] @ right.mT
        exponents = xp.where(exponents > -rounding[..., rows, :], 0.0, exponents)
        total = slopes = kernel = xp.exp(exponents)
        for before, rate in itertools.pairwise(rates):
            # A product is several times cheaper than an exponential.
            kernel = (
                kernel * kernel if rate == 2 * before else xp.exp(exponents * (rate / rates[0]))
            )
            total, slopes = total + kernel, slopes + kernel * (rate / rates[0])
        sums = slopes @ weighted
        pulls = sums[..., :-1] - sums[..., -1:] * u[..., rows, :]
        return ((total - len(rates)) @ weights[..., None])[..., 0], pulls

    means, pulls = _by_strips(strip, u, v, _CACHED_SHARE)
    return with_gradient(means / len(rates), 2 * rates[0] / len(rates) * pulls, points)


def _by_strips(
    strip: Callable[[Any], tuple[Tensor, Tensor]], points: Tensor, other: Tensor, share: int = 1
) -> tuple[Tensor, Tensor]:
    """A number and a vector for each row of the detached `points`."""

    def joined(rows: Any) -> Tensor:
        numbers, vectors = strip(rows)
        return namespace(points).concat([numbers[..., None], vectors], axis=-1)

    both = by_strips(joined, points, max(1, _STRIP_SIZE // share // math.prod(other.shape[:-1])))
    return both[..., 0], both[..., 1:]
