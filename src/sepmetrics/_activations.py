"""The homogeneous activations of the paper."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._types import Array, Vectorised
from ._validation import as_array, as_integer, as_real, check_flags, checked_call

TILE_SIZE = 2**19
_ZERO_RUN = 2**13


@dataclass(frozen=True)
class Activation:
    """The activation σ(z) = a (z)₊^α + b (−z)₊^α, equation (5).

    The default is ReLU. Leaky ReLU with slope s has b = −s. For α = 0, σ(0) = (a + b) / 2.
    Calling it maps an array of any shape to one of the same shape.

    >>> Activation(b=-0.25)([-2.0, 3.0])
    array([-0.5,  3. ])
    """

    alpha: int = 1
    a: float = 1.0
    b: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", as_integer("alpha", self.alpha, 0))
        object.__setattr__(self, "a", as_real("a", self.a))
        object.__setattr__(self, "b", as_real("b", self.b))

    def __call__(self, z: ArrayLike) -> Array:
        values = as_array("z", z)
        return activate(self, values.flatten()).reshape(values.shape)[()]

    def gives_distance(self, *, bias: bool = True) -> bool:
        """Whether F1 and F2 are 0 only between equal distributions: Theorem 1.

        With a bias that is so unless σ is a polynomial, b = (−1)^α a. Without one it never is:
        see `pairs.indistinguishable_pair`.

        >>> Activation().gives_distance(), Activation().gives_distance(bias=False)
        (True, False)
        """
        check_flags(bias=bias)
        return bool(bias) and self.b != (-1) ** self.alpha * self.a


RELU = Activation()


def check_homogeneous(activation: Any, user: str) -> None:
    if not isinstance(activation, Activation):
        raise ValueError(
            f"activation must be an Activation for {user}, which needs its derivative or closed "
            f"form; got {activation!r}"
        )


def check_vectorised(activation: Any) -> None:
    if activation is Activation:
        raise ValueError("activation must be an instance: write Activation(), not Activation")
    if not isinstance(activation, Activation):
        checked_call("activation", activation, np.linspace(-1, 1, 6).reshape(2, 3), (2, 3))


def aligned_zeros(size: int, dtype: np.dtype[Any]) -> Array:
    """Zeros that start on a cache line, so that no SIMD load straddles two."""
    padded = np.zeros(size + 16, dtype)
    start = -padded.ctypes.data % 64 // dtype.itemsize
    return padded[start : start + size]


_shared_zeros = functools.cache(aligned_zeros)


def _positive_part(z: Array) -> Array:
    # NumPy's maximum is several times faster against an array than against the scalar 0.
    # Short runs keep those zeros in cache.
    zeros = _shared_zeros(TILE_SIZE, z.dtype)
    if z.size % _ZERO_RUN == 0 and z.flags.c_contiguous:
        runs = z.reshape(-1, _ZERO_RUN)
        np.maximum(runs, zeros[:_ZERO_RUN], out=runs)
        return z
    return np.maximum(z, zeros[: z.size].reshape(z.shape) if z.size <= TILE_SIZE else 0, out=z)


def activate(activation: Vectorised, z: Array) -> Array:
    """σ(z). May overwrite z."""
    if not isinstance(activation, Activation):
        return np.asarray(activation(z), dtype=z.dtype)
    alpha, a, b = activation.alpha, activation.a, activation.b
    if alpha == 0:
        np.sign(z, out=z)
        z *= (a - b) / 2
        z += (a + b) / 2
        return z
    mirrored = activate(Activation(alpha, b), -z) if b else None
    _positive_part(z)
    if alpha > 1:
        z **= alpha
    if a != 1:
        z *= a
    if mirrored is not None:
        z += mirrored
    return z


def derivative(activation: Activation) -> Activation:
    """σ′, for α ≥ 1."""
    alpha = activation.alpha
    return Activation(alpha - 1, alpha * activation.a, -alpha * activation.b)


def value_and_slope(activation: Activation, z: Array, widths: Array) -> tuple[Array, Array]:
    """σ(z) and σ′(z). A step has no useful slope, so it is smoothed over each column's width."""
    if activation.alpha > 0:
        return activate(activation, z.copy()), activate(derivative(activation), z.copy())
    a, b = activation.a, activation.b
    widths = widths.astype(z.dtype)
    scaled = z / widths
    damping = 1 / np.sqrt(1 + scaled * scaled)
    value = (a + b) / 2 + (a - b) / 2 * scaled * damping
    return value, damping * damping * damping * ((a - b) / 2 / widths)
