"""What the user gives to `sweep` and `sample_size`, and how it is called."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._core.activations import RELU, Activation, check_vectorised
from ..._core.types import Array, Vectorised
from ..._core.validation import check_flags
from ...pairs import GaussianPair, LegendrePair, RidgePair, SteinPair, ZonalPair

Pair = Callable[[int, int, np.random.Generator], Any]
PAIR_TYPES = (GaussianPair, LegendrePair, RidgePair, SteinPair, ZonalPair)
# Where a cell keeps whether its features had a bias. No metric or floor can have such a name.
BIAS_KEY = "bias_baseline_baseline"


class Given(NamedTuple):
    """`named` has each metric or test: a callable, or None for one of the library's own."""

    pair: Pair
    named: dict[str, Any]
    bias: bool | None
    activation: Vectorised
    power: float | None = None

    def check_features(self) -> None:
        check_flags(bias=False if self.bias is None else self.bias)
        check_vectorised(self.activation)

    def bias_for(self, source: Any) -> bool:
        """As given, or else that of the pair object that was returned, or else True."""
        return bool(getattr(source, "bias", True) if self.bias is None else self.bias)

    def features(self, biases: set[bool]) -> str:
        """A line of the caption, if any series has features."""
        users = " and ".join(name.upper() for name in ("f1", "f2") if self._uses(name))
        if not users:
            return ""
        if not isinstance(own := self.activation, Activation):
            name = getattr(own, "__name__", type(own).__name__)
        else:
            name = "ReLU" if own == RELU else f"(α, a, b) = ({own.alpha}, {own.a:g}, {own.b:g})"
        bias = " or ".join("with" if own else "without" for own in sorted(biases, reverse=True))
        return f"\nFeatures of {users}: {name}, {bias} a bias."

    def _uses(self, metric: str) -> bool:
        return any(self.named.get(name, True) is None for name in (metric, f"{metric}_ipm"))


def drawn(pair: Pair, rows: int, dim: int, rng: np.random.Generator) -> tuple[Array, Array]:
    return samples_of(pair(rows, dim, rng), rows, dim, rng)


def samples_of(source: Any, rows: int, dim: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """From what the user's function returned: two samples, or a pair object to draw them from."""
    samples = source.sample(rows, rng=rng) if isinstance(source, PAIR_TYPES) else source
    if not hasattr(samples, "__len__") or len(samples) != 2:
        raise ValueError(
            "pair must return two samples, x and y, or one of sepmetrics.pairs, got "
            f"{type(samples).__name__}"
        )
    x, y = map(np.asarray, samples)
    for name, own in (("x", x), ("y", y)):
        if own.shape != (rows, dim) and not (dim == 1 and own.shape == (rows,)):
            raise ValueError(f"pair returned {name} of shape {own.shape}, and not {(rows, dim)}")
        if own.dtype.kind not in "biuf" or not np.isfinite(own).all():
            raise ValueError(f"pair returned {name} with NaN, infinite or other than real entries")
    return x.reshape(rows, dim), y.reshape(rows, dim)


def seeded(function: Callable[..., Any], rng: np.random.Generator) -> Callable[[Array, Array], Any]:
    """A metric or a test, with the generator if it takes an `rng`."""
    try:
        takes = "rng" in inspect.signature(function).parameters
    except (TypeError, ValueError):
        # Some compiled functions have no signature.
        takes = False
    chosen = isinstance(function, partial) and "rng" in function.keywords
    return partial(function, rng=rng) if takes and not chosen else function
