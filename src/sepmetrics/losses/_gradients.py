"""A power mean whose gradient stays finite, and values whose gradient was worked out by hand."""

from .._core.namespaces import namespace
from .._core.types import Tensor
from .._formulas.power_mean import power_mean
from ._frameworks import stop_gradient


def guarded_power_mean(lengths: Tensor, masses: Tensor | None, p: float) -> Tensor:
    """`power_mean` in a unit that has no gradient: the longest length that has mass."""
    if p == 1:
        return power_mean(lengths, masses, p)
    xp = namespace(lengths)
    moved = lengths if masses is None else xp.where(masses > 0, lengths, 0.0)
    unit = xp.max(stop_gradient(moved), axis=-1)
    lengths = lengths / xp.where(unit == 0, 1.0, unit)[..., None]
    if masses is not None:
        lengths = lengths.clip(max=float(xp.finfo(lengths.dtype).max) ** (0.5 / p))
    return unit * power_mean(lengths, masses, p)


def with_gradient(values: Tensor, gradients: Tensor, rows: Tensor) -> Tensor:
    """Detached (..., n) values, each given its gradient in its own row of (..., n, d) `rows`."""
    return values + (gradients * (rows - stop_gradient(rows))).sum(axis=-1)


def in_both(by_first: Tensor, by_second: Tensor) -> Tensor:
    """One value, from two copies that each carry the gradient in one of its two arguments."""
    change = by_second - stop_gradient(by_second)
    # The mixed second derivative is lost. The power adds 0 to the value and to the gradient, and
    # makes a second derivative infinite or NaN, where it would otherwise look right.
    return by_first + change + abs(change) ** 1.5
