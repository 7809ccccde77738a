"""What a family of features must offer to the battery.

A family is fitted without the labels or the signs. A module with these four names is a family.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from ..._core.types import Array

Data = TypeVar("Data", contravariant=True)


class Shape(NamedTuple):
    """`dim` counts the coordinates of a row, of which a category takes several.

    The rest is for `check_fit`. `chains` counts those that have more than one block of draws,
    `length` is that of a chain, and `modes` counts those that could be weighed.
    """

    rows: int
    columns: int
    dim: int
    chains: int = 0
    on_sphere: bool = False
    length: int = 0
    blocks: int = 0
    modes: int = 0


@dataclass(frozen=True)
class Statistic:
    """A value for each resample; and on demand, what it saw in the observed one.

    `weight` is its prior weight among those of its family.
    """

    values: Array
    witness: Callable[[], Any]
    weight: float = 1.0


class Sums:
    """(features, resamples): each feature, summed against each resample's multipliers."""

    def __init__(self, totals: Array) -> None:
        self.totals, self.z = totals, z_scores(totals)

    def z_along(self, combinations: Array, features: slice) -> Array:
        """The z-scores of linear combinations of some features, one in each column."""
        return z_scores(combinations.T @ self.totals[features])


# A feature that varies by under this share of its family's largest is float32 rounding.
_ROUNDING = 1e-5


def z_scores(totals: Array) -> Array:
    """Each row in units of its own spread over the resamples, which pairs and groups change."""
    spreads = np.sqrt(np.einsum("ij,ij->i", totals, totals) / totals.shape[1])
    live = spreads > _ROUNDING * spreads.max(initial=0)
    return totals / np.where(live, spreads, np.inf)[:, None]


class Fitted(Protocol):
    def features(self, rows: Array) -> Array:
        """(rows, features) as a new array, for the rows with these numbers."""

    def statistics(self, sums: Any) -> list[Statistic]:
        """From `Sums`. Each must treat all resamples alike, the observed one included."""

    def parts(self) -> Sequence["Fitted"]:
        """Its features in turn, in pieces whose tiles are small enough to hold."""
        return [self]

    def block_sums(self, blocks: Array) -> Array:
        """(blocks, features), from (blocks, length) rows. A family may know a quicker way."""
        return by_block(self.features(blocks.ravel()), len(blocks))


def by_block(features: Array, count: int) -> Array:
    """The sums over `count` equal blocks of consecutive rows."""
    if count == len(features):
        return features
    return np.einsum("blk->bk", features.reshape(count, len(features) // count, -1))


class Family(Protocol[Data]):
    @property
    def name(self) -> str: ...

    def weight(self, shape: Shape) -> float:
        """The prior weight, which is 0 where the family does not apply."""

    def size(self, shape: Shape) -> int:
        """The most sums that it keeps for one resample, which bounds its memory."""

    def fit(self, data: Data, rng: np.random.Generator, /) -> Fitted: ...
