"""What a search maximises."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Generic, Protocol, Self, TypeVar

import numpy as np

from .._core.activations import Activation, derivative
from .._core.types import Array, Vectorised
from .._sums.activation import activate

# The ends of a window, and between them the middles of its quarters.
_WINDOW = (-1, -0.75, -0.25, 0.25, 0.75, 1)


class Splittable(Protocol):
    @property
    def dim(self) -> int: ...

    @property
    def size(self) -> int: ...

    def split(self, holdout: float, rng: np.random.Generator) -> tuple[Self, Self]:
        """The fitting part and the held-out part, each shuffled."""

    def folds(self) -> Iterator[tuple[Self, Self]]:
        """Training and validation parts."""


Data = TypeVar("Data", bound=Splittable)


@dataclass(frozen=True)
class Objective(ABC, Generic[Data]):
    """One or more target functions of a direction, each to be made large in absolute value.

    Directions are unit rows (m, D), or orthonormal frames (m, q, D).
    """

    data: Data

    def on(self, data: Data) -> Self:
        return replace(self, data=data)

    @property
    def discontinuous(self) -> bool:
        """If so, `value_and_gradient` is that of a copy smoothed over the given widths."""
        return False

    @abstractmethod
    def values(self, directions: Array, progress: bool = False) -> Array:
        """The true signed values, (targets, m)."""

    @abstractmethod
    def value_and_gradient(
        self, directions: Array, targets: Array, widths: Array
    ) -> tuple[Array, Array]:
        """For each direction, those of its own target."""


@dataclass(frozen=True)
class Maximum:
    """The best direction of each target, and its signed value."""

    directions: Array
    values: Array
    converged: bool = True

    @property
    def weights(self) -> Array:
        """The unit vector of the values. For one target it is the sign."""
        if not self.values.any():
            return np.eye(1, len(self.values))[0]
        scaled = self.values / np.abs(self.values).max()
        return scaled / np.linalg.norm(scaled)


def best_of(directions: Array, values: Array) -> Maximum:
    best = np.abs(values).argmax(axis=1)
    return Maximum(directions[best], values[np.arange(len(values)), best])


def smoothed(activation: Vectorised, z: Array, widths: Array) -> tuple[Array, Array]:
    """σ(z) and σ′(z). A jump has no useful σ′, so it is smoothed over each column's width."""
    if not isinstance(activation, Activation) and widths.any():
        # The mean of σ over a window, and the slope of that mean.
        half = 2 * widths.astype(z.dtype)
        low, *inner, high = (activate(activation, z + own * half) for own in _WINDOW)
        return np.mean(inner, axis=0), (high - low) / (2 * half)
    if not isinstance(activation, Activation) or activation.alpha > 0:
        return activate(activation, z.copy()), activate(derivative(activation), z.copy())
    a, b = activation.a, activation.b
    widths = widths.astype(z.dtype)
    scaled = z / widths
    damping = 1 / np.sqrt(1 + scaled * scaled)
    value = (a + b) / 2 + (a - b) / 2 * scaled * damping
    return value, damping * damping * damping * ((a - b) / 2 / widths)
