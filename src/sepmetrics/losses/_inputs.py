"""The losses' arguments. Types and shapes are checked; a bad value can only make the loss NaN."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import is_array_api_obj

from .._core.activations import Activation, check_homogeneous
from .._core.namespaces import is_torch, namespace
from .._core.types import Tensor
from ._frameworks import (
    argsort,
    compiled_under_autocast,
    device_of,
    replicated,
    stop_gradient,
    take,
    widest_float,
)

# A centre need only lie among the rows, and a median of them all would cost more than most losses.
_PICKS = 7


class Batch(NamedTuple):
    """(..., n, d) points, and (..., n) weights that sum to 1.

    `given_weights`, if there were any, have not been rounded: they are in the widest float, and
    scaled only by a power of 2.
    """

    points: Tensor
    weights: Tensor
    given_weights: Tensor | None = None

    def detached(self) -> "Batch":
        return Batch(*[None if array is None else stop_gradient(array) for array in self])

    def distinct_mass(self) -> Tensor:
        """(...): 1 − Σ w², the weight of all pairs of distinct rows."""
        xp, dominant = namespace(self.weights), self.weights > 0.75
        others = xp.where(dominant, 0.0, self.weights)
        rest = others.sum(axis=-1)
        # 1 − w² would cancel for a row that has nearly all the weight.
        total = xp.where(xp.any(dominant, axis=-1), rest * (2 - rest), 1.0)
        return total - (others * others).sum(axis=-1)

    def mean(self, values: Tensor) -> Tensor:
        """(..., 1, m), of (..., n, m) values."""
        return self.weights[..., None, :] @ values


def centre_of(*samples: Batch) -> Tensor:
    """(..., 1, d): each column's median over a few rows, at even steps of each sample's weight.

    One far row would move a mean, and subtracting that would round all the others away.
    """
    xp = namespace(samples[0].points)
    picked = xp.concat([_picked(sample.detached()) for sample in samples], axis=-1)
    middle = picked.shape[-1] // 2
    return take(picked, argsort(picked)[..., middle : middle + 1]).mT


def centred(x: Batch, y: Batch) -> tuple[Batch, Batch]:
    """A common shift changes no distance, and far from 0 a sum or a product would lose digits."""
    centre = centre_of(x, y)
    return x._replace(points=x.points - centre), y._replace(points=y.points - centre)


def _picked(sample: Batch) -> Tensor:
    """(..., d, picks)."""
    xp, weights = namespace(sample.weights), sample.weights
    steps = xp.astype(xp.arange(_PICKS, device=device_of(weights)), weights.dtype)
    passed = weights.cumsum(axis=-1)[..., None, :-1] < (steps[:, None] + 0.5) / _PICKS
    return take(sample.points.mT, passed.sum(axis=-1)[..., None, :])


def check_arrays(**arrays: Tensor) -> None:
    """Real arrays, of the library and on the device of the first."""
    first, like = next(iter(arrays.items()))
    for name, array in arrays.items():
        if not (is_torch(array) or is_array_api_obj(array)) or isinstance(array, np.ma.MaskedArray):
            raise ValueError(
                f"{name} must be an array of PyTorch, JAX or NumPy, got {type(array).__name__}"
            )
        if (own := _library(array)) != _library(like):
            raise ValueError(
                f"{name} is a {own} array, but {first} is a {_library(like)} array: convert one, "
                "since no gradient passes between libraries"
            )
        here, there = device_of(array), device_of(like)
        if here is not None and there is not None and here != there:
            raise ValueError(f"{name} is on the device {here}, but {first} is on {there}: move one")
        if not namespace(array).isdtype(array.dtype, ("real floating", "integral", "bool")):
            raise ValueError(f"{name} must hold real numbers, got dtype {array.dtype}")


def _library(array: Tensor) -> str:
    return namespace(array).__name__.removeprefix("array_api_compat.").partition(".")[0]


def present(**arrays: Tensor | None) -> dict[str, Tensor]:
    return {name: array for name, array in arrays.items() if array is not None}


def float_dtype(*arrays: Tensor) -> Any:
    """The widest of the arrays' floating types, or the library's default if they have none."""
    xp = namespace(arrays[0])
    floats = [array.dtype for array in arrays if xp.isdtype(array.dtype, "real floating")]
    return xp.result_type(*floats) if floats else xp.asarray(0.0).dtype


def loss_dtype(*arrays: Tensor) -> Any:
    """Half precision is too coarse for the sums, and overflows in the squares."""
    xp = namespace(arrays[0])
    return xp.float64 if xp.finfo(float_dtype(*arrays)).bits >= 64 else xp.float32


def working_dtype(*arrays: Tensor) -> Any:
    return widest_float(arrays[0]) if compiled_under_autocast(arrays[0]) else loss_dtype(*arrays)


def as_loss(value: Tensor, *inputs: Tensor) -> Tensor:
    """An array, where NumPy would give a scalar."""
    return namespace(value).astype(value[...], loss_dtype(*inputs), copy=False)


def check_points(name: str, points: Tensor) -> None:
    if points.ndim < 2:
        raise ValueError(
            f"{name} must have shape (..., n, d), got {tuple(points.shape)}; for one column, "
            f"pass {name}[:, None]"
        )
    if 0 in tuple(points.shape):
        raise ValueError(f"{name} is empty: its shape is {tuple(points.shape)}")


def batch_shape(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """What the leading axes broadcast to."""
    batch: list[int] = []
    for sizes in itertools.zip_longest(*[shape[::-1] for shape in shapes.values()], fillvalue=1):
        batch.insert(0, max(sizes))
        if any(size not in (1, batch[0]) for size in sizes) or 0 in sizes:
            listed = ", ".join(f"{name} has {tuple(shape)}" for name, shape in shapes.items())
            raise ValueError(f"the leading axes are a batch, and must broadcast: {listed}")
    return tuple(batch)


def as_samples(
    x: Tensor, y: Tensor, x_weights: Tensor | None, y_weights: Tensor | None
) -> tuple[Batch, Batch]:
    """In one working dtype, and with one batch shape."""
    check_arrays(x=x, y=y, **present(x_weights=x_weights, y_weights=y_weights))
    check_points("x", x)
    check_points("y", y)
    if y.shape[-1] != x.shape[-1]:
        raise ValueError(
            f"y has the wrong width: its shape is {tuple(y.shape)}, expected {x.shape[-1]} columns"
        )
    leading = {"x": x.shape[:-2], "y": y.shape[:-2]}
    for name, points, weights in (("x_weights", x, x_weights), ("y_weights", y, y_weights)):
        if weights is not None and (weights.ndim == 0 or weights.shape[-1] != points.shape[-2]):
            raise ValueError(
                f"{name} must have shape (..., {points.shape[-2]}), one weight per row, got "
                f"{tuple(weights.shape)}"
            )
        leading |= {} if weights is None else {name: weights.shape[:-1]}
    xp, batch, dtype = namespace(x), batch_shape(leading), working_dtype(x, y)

    def sample(points: Tensor, weights: Tensor | None) -> Batch:
        points = xp.astype(replicated(points), dtype, copy=False)
        points = xp.broadcast_to(points, (*batch, *points.shape[-2:]))
        if weights is None:
            return even_sample(points)
        weights = xp.broadcast_to(_scaled(replicated(weights)), points.shape[:-1])
        shares = xp.astype(weights / weights.sum(axis=-1, keepdims=True), dtype, copy=False)
        return Batch(points, shares, weights)

    return sample(x, x_weights), sample(y, y_weights)


def even_sample(points: Tensor) -> Batch:
    ones = namespace(points).ones_like(points[..., 0])
    return Batch(points, ones / points.shape[-2])


def _scaled(weights: Tensor) -> Tensor:
    """With the largest near 1, so that no sum overflows."""
    xp = namespace(weights)
    weights = xp.astype(weights, widest_float(weights), copy=False)
    weights = xp.where(weights < 0, math.nan, weights)
    largest = stop_gradient(xp.max(weights, axis=-1, keepdims=True))
    return weights / 2.0 ** xp.floor(xp.log2(largest))


def as_directions(directions: Tensor, x: Tensor, bias: bool) -> Tensor:
    """Unit rows in the dtype of the validated x."""
    check_arrays(x=x, directions=directions)
    xp, dim = namespace(x), x.shape[-1]
    if directions.ndim != 2 or directions.shape[1] != dim + int(bias) or not directions.shape[0]:
        layout = f"{dim} columns and the bias" if bias else "no bias column"
        raise ValueError(
            f"directions must have shape (m, {dim + int(bias)}), m >= 1 ({layout}), got "
            f"{tuple(directions.shape)}"
        )
    rows = xp.astype(replicated(directions), working_dtype(directions, x), copy=False)
    rows = rows / stop_gradient(xp.max(abs(rows), axis=1, keepdims=True))
    return xp.astype(rows / xp.linalg.vector_norm(rows, axis=1, keepdims=True), x.dtype, copy=False)


def like_given(moved: Tensor, given: Tensor) -> Tensor:
    """Directions go back in the dtype that they came in, as a compiled loop requires."""
    xp = namespace(given)
    floating = xp.isdtype(given.dtype, "real floating")
    return xp.astype(moved, given.dtype, copy=False) if floating else moved


def check_differentiable(activation: Activation) -> None:
    check_homogeneous(activation, "a loss")
    if activation.alpha == 0:
        raise ValueError("activation has alpha=0, a step, whose gradient is 0: use alpha >= 1")


def check_two_rows(name: str, points: Tensor) -> None:
    if points.shape[-2] < 2:
        raise ValueError(f"unbiased=True needs at least 2 rows in {name}")
