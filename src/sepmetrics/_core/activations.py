"""The homogeneous activations of the paper."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import as_array, checked_call
from .namespaces import namespace
from .types import Array, Tensor
from .validation import as_integer, as_real, check_flags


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
    if not isinstance(activation, Activation):
        checked_call("activation", activation, np.linspace(-1, 1, 6).reshape(2, 3), (2, 3))


def sigma(activation: Activation, z: Tensor) -> Tensor:
    """Equation (5), as a step times z^α, so that autodiff takes the mean slope at the kink."""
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


def derivative(activation: Activation) -> Activation:
    """σ′, for α ≥ 1."""
    alpha = activation.alpha
    return Activation(alpha - 1, alpha * activation.a, -alpha * activation.b)
