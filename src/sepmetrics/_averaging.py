"""What the metrics that average over directions share: the F2 options and the error of a root."""

import math
from dataclasses import dataclass
from typing import Any, Self

from ._features import draw_directions
from ._kernels import MAX_KERNEL_ROWS
from ._types import Array, Seed
from ._validation import as_directions, as_integer, as_rng, check_choice

DEFAULT_FEATURES = 4096
AUTO_KERNEL_ROWS = 10_000


@dataclass(frozen=True)
class F2Result:
    """`value` is the root of the positive part of `squared`; `method` is the one that ran.

    `monte_carlo_error` is the standard error of `value` from the random directions alone.
    """

    value: float
    squared: float
    method: str
    monte_carlo_error: float

    def __float__(self) -> float:
        return self.value

    @classmethod
    def from_kernel(cls, squared: Array, unbiased: bool) -> Self:
        positive = max(float(squared), 0.0)
        return cls(math.sqrt(positive), float(squared) if unbiased else positive, "kernel", 0.0)

    @classmethod
    def from_features(cls, terms: Array) -> Self:
        value, error = root_of_mean(terms, 2)
        return cls(value, float(terms.mean()), "features", error)


def standard_error(terms: Array) -> float:
    """Of the mean. One term says nothing of its spread, so the error is then infinite."""
    if len(terms) < 2:
        return math.inf if terms.any() else 0.0
    return float(terms.std(ddof=1)) / math.sqrt(len(terms))


def root_of_mean(terms: Array, p: float) -> tuple[float, float]:
    """The p-th root of the mean's positive part, and its standard error.

    The delta method blows up at 0, where the root of the mean's own error takes over.
    """
    mean, error = max(float(terms.mean()), 0.0), standard_error(terms)
    linearised = error * mean ** (1 / p - 1) / p if mean else math.inf
    return mean ** (1 / p), min(linearised, error ** (1 / p))


def check_unbiased(name: str, weights: Array) -> None:
    if weights @ weights > 1 - 1e-12:
        raise ValueError(f"unbiased=True needs at least 2 rows with weight in {name}")


def f2_directions(
    method: str,
    obstacle: str | None,
    *,
    shape: tuple[int, int],
    bias: bool,
    measure: str,
    n_features: int | None,
    directions: Any,
    rng: Seed,
) -> Array | None:
    """The directions to average over, or None to use the kernel.

    `obstacle` names whatever the caller knows to rule the kernel out.
    """
    check_choice("method", method, ("auto", "kernel", "features"))
    count = DEFAULT_FEATURES if n_features is None else as_integer("n_features", n_features, 1)
    (rows, dim), rng = shape, as_rng(rng)
    if directions is not None:
        obstacle = "directions"
    elif obstacle is None and rows > MAX_KERNEL_ROWS:
        obstacle = f"{rows:,} rows, above its limit of {MAX_KERNEL_ROWS:,}"
    if method == "kernel" and obstacle:
        raise ValueError(f"method='kernel' cannot be used with {obstacle}: use method='features'")
    small = not obstacle and n_features is None and rows <= AUTO_KERNEL_ROWS
    if method == "kernel" or (method == "auto" and small):
        return None
    if directions is not None:
        return as_directions(directions, dim, bias)
    return draw_directions("n_features", count, dim, bias, measure, rng)
