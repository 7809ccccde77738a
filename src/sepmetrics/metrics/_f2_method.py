"""Whether F2 is computed by its kernel or by random features."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from .._core.activations import Activation
from .._core.precision import kernel_cancels
from .._core.result_types import F2Result
from .._core.types import Array, Kernel, Vectorised
from .._core.validation import as_integer, check_choice
from .._formulas.estimates import root_of
from .._sums.kernels import MAX_KERNEL_ROWS
from ._control_variates import Mean
from ._directions import draw_directions

DEFAULT_FEATURES = 4096
# More would bring the statistic of a test nearer to its metric, and take longer.
TEST_FEATURES = 1024
_AUTO_KERNEL_ROWS = 10_000

# A mean over directions is no estimate if under this share of them see the data at all.
_MIN_HIT_SHARE = 0.005

_KERNEL_ONLY = (("auto", "uniform", None), ("kernel", "uniform", None))
_LOST = "x and y that differ by under a millionth of their size"

Result = TypeVar("Result")


def kernel_obstacle(bias: bool, *arrays: Array) -> str | None:
    """Whatever in the rows rules the features' kernel out before it is summed."""
    if (rows := sum(map(len, arrays))) > MAX_KERNEL_ROWS:
        return f"{rows:,} rows, above its limit of {MAX_KERNEL_ROWS:,}"
    if kernel_cancels(bias, *arrays):
        return "rows that vary by under a millionth of their size, or of the bias 1"
    return None


def kernel_or_features(
    by_kernel: Callable[[], Result | None],
    by_features: Callable[[Array], tuple[Result, float]],
    arrays: Sequence[Array],
    *,
    activation: Vectorised,
    bias: bool,
    rng: np.random.Generator,
    measure: str = "uniform",
    method: str = "auto",
    n_features: int | None = None,
    default_features: int = DEFAULT_FEATURES,
    directions: Array | None = None,
    kernel: Kernel = None,
) -> Result:
    """Run the method that is asked for, or that suits the rows in `arrays`.

    `by_kernel` gives None if rounding swamped its sum. `by_features` also gives the share of the
    directions that hit the data. `"auto"` then tries the other method.
    """
    check_choice("method", method, ("auto", "kernel", "features"))
    count = default_features if n_features is None else as_integer("n_features", n_features, 1)
    if kernel is not None:
        if (method, measure, n_features) not in _KERNEL_ONLY or directions is not None:
            raise ValueError(
                "kernel has no random features, so it takes no method='features', measure, "
                "n_features or directions"
            )
        if (rows := sum(map(len, arrays))) > MAX_KERNEL_ROWS:
            raise ValueError(
                f"kernel is limited to {MAX_KERNEL_ROWS:,} rows in all, got {rows:,}: subsample"
            )
        if (result := by_kernel()) is None:
            raise ValueError(
                f"kernel={kernel!r} cannot be used with {_LOST}: centre and scale both"
            )
        return result

    if directions is not None:
        obstacle: str | None = "directions"
    elif not isinstance(activation, Activation):
        obstacle = "a callable activation"
    else:
        obstacle = kernel_obstacle(bias, *arrays) if measure == "uniform" else f"{measure=}"
    small = n_features is None and sum(map(len, arrays)) <= _AUTO_KERNEL_ROWS
    if not obstacle and (method == "kernel" or (method == "auto" and small)):
        if (result := by_kernel()) is not None:
            return result
        obstacle = _LOST
    if method == "kernel":
        raise ValueError(f"method='kernel' cannot be used with {obstacle}: use method='features'")
    if directions is not None:
        return by_features(directions)[0]

    remedy = "reduce the columns of x" if n_features is None else "lower n_features"
    thetas = draw_directions(remedy, count, arrays[0].shape[1], bias, measure, rng)
    estimate, hit_share = by_features(thetas)
    may_switch = method == "auto" and not obstacle
    if hit_share <= _MIN_HIT_SHARE and may_switch and (result := by_kernel()) is not None:
        return result
    if hit_share == 0:
        raise ValueError(
            f"x and y differ, but none of the {count:,} random features has its kink among their "
            "rows, so F2 would read 0: centre and scale both samples, or use more features"
        )
    return estimate


def check_unbiased(name: str, weights: Array) -> None:
    # A dot product would wake BLAS's threads, which then spin beside those of the tile.
    if np.square(weights).sum() > 1 - 1e-12:
        raise ValueError(f"unbiased=True needs at least 2 rows with weight in {name}")


def kernel_result(squared: float, unbiased: bool) -> F2Result:
    positive = max(float(squared), 0.0)
    return F2Result(math.sqrt(positive), float(squared) if unbiased else positive, "kernel", 0.0)


def features_result(squared: Mean) -> F2Result:
    value, error = root_of(*squared, 2)
    return F2Result(value, squared.value, "features", error)
