"""Activations: the homogeneous ones of the paper, and any other function of one number."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from .arrays import as_array, checked_call
from .namespaces import namespace
from .types import Array, Tensor, Vectorised
from .validation import as_integer, as_real, check_flags

# A sudden change of over this share of the largest value is a jump.
_JUMP_SHARE = 1e-3


@dataclass(frozen=True)
class Activation:
    """The activation σ(z) = a (z)₊^α + b (−z)₊^α, equation (5).

    The default is ReLU. Leaky ReLU with slope s has b = −s. For α = 0, σ(0) = (a + b) / 2.
    Calling it maps an array of any shape to one of the same shape.

    Args:
        alpha: the power α, a whole number from 0.
        a, b: the factors on the positive and on the negative side.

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
        return np.asarray(sigma(self, values) + 0.0, dtype=values.dtype)[()]

    def gives_distance(self, *, bias: bool = True) -> bool:
        """Whether F1 and F2 are 0 only between equal distributions: Theorem 1.

        With a bias that is so unless σ is a polynomial, b = (−1)^α a. Without one it never is:
        see `pairs.indistinguishable_pair`.

        Args:
            bias: whether the features have an offset.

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
    if isinstance(activation, Activation):
        return
    z = np.linspace(-1, 1, 6).reshape(2, 3)
    whole, part = (checked_call("activation", activation, own, own.shape) for own in (z, z[1:, 1:]))
    if not np.allclose(whole[1:, 1:], part, rtol=1e-5, atol=1e-6 * np.abs(whole).max()):
        raise ValueError(
            "activation must act on each entry alone, but its value at a number changed with the "
            "rest of the array, or between calls"
        )


def sigma(activation: Vectorised, z: Tensor) -> Tensor:
    """σ(z). Equation (5) is a step times z^α, so that autodiff takes the mean slope at the kink."""
    if not isinstance(activation, Activation):
        return checked_call("activation", activation, z, z.shape)
    xp, alpha = namespace(z), activation.alpha
    # 2 above the kink, 1 on it and 0 below.
    side = xp.astype(z > 0, z.dtype) + xp.astype(z >= 0, z.dtype)
    step = activation.a / 2 * side
    if activation.b:
        step = step + (-1) ** alpha * activation.b / 2 * (2 - side)
    return step * z**alpha


def preactivations(points: Tensor, directions: Tensor) -> Tensor:
    """⟨θ, x̃⟩ for a few rows or a few directions. An extra column of θ is the bias."""
    dim = points.shape[-1]
    return points @ directions[..., :dim].T + directions[..., dim:].sum(axis=-1)


@overload
def derivative(activation: Activation) -> Activation: ...
@overload
def derivative(activation: Vectorised) -> Vectorised: ...
def derivative(activation: Vectorised) -> Vectorised:
    """σ′: in closed form for α ≥ 1, and by a central difference for any other callable."""
    if not isinstance(activation, Activation):
        single = np.asarray(activation(np.zeros((1, 1)))).dtype == np.float32
        step = np.finfo(np.float32 if single else np.float64).eps ** (1 / 3)
        return partial(_central_difference, activation, float(step))
    alpha = activation.alpha
    return Activation(alpha - 1, alpha * activation.a, -alpha * activation.b)


def _central_difference(function: Vectorised, step: float, z: Array) -> Array:
    # Small data needs a small step, which would otherwise span its kink.
    step *= min(float(np.abs(z).max()), 1.0) or 1.0
    above, below = np.add(z, step, dtype=np.float64), np.add(z, -step, dtype=np.float64)
    widths = above - below
    return np.subtract(function(above), function(below), dtype=np.float64) / widths


def jumps(activation: Vectorised, points: Array, bias: bool, width: float = 1e-9) -> bool:
    """Whether σ is discontinuous at a value that a feature can take on these points.

    A callable is followed into its sharpest bend, to see whether it changes much within `width`.
    """
    if isinstance(activation, Activation):
        return activation.alpha == 0
    reach = float(np.sqrt(np.einsum("ij,ij->i", points, points, dtype=np.float64).max() + bias))
    # Each scale is tried, since a steep tail would hide a jump near 0.
    while True:
        z = np.linspace(-reach, reach, 1025)
        size = np.abs(values := sigma(activation, z)).max()
        while z[1] - z[0] > width * min(reach, 1):
            bend = np.abs(np.diff(values, 2)).argmax()
            values = sigma(activation, z := np.linspace(z[bend], z[bend + 2], 33))
        changes = np.abs(np.diff(values))
        if changes.max() - np.median(changes) > _JUMP_SHARE * size:
            return True
        if reach <= 2:
            return False
        reach /= 16
