"""Roots and power means, for the metrics and for the losses."""

from .._core.namespaces import namespace
from .._core.types import Tensor


def root(power: Tensor, p: float) -> Tensor:
    """The p-th root of the positive part. At 0 a loss is least, so its gradient there is 0."""
    xp, vanishes = namespace(power), power <= 0
    return xp.where(vanishes, 0.0, xp.where(vanishes, 1.0, power) ** (1 / p))


def power_mean(lengths: Tensor, masses: Tensor | None, p: float) -> Tensor:
    """(Σ mass · length^p)^(1/p) over the last axis. Without masses they are equal.

    Callers give the lengths in units of the longest, so that no power overflows or vanishes.
    """
    powers = lengths if p == 1 else lengths**p
    return root(powers.mean(axis=-1) if masses is None else (masses * powers).sum(axis=-1), p)
