"""The result of a hypothesis test, and its p-value."""

from dataclasses import dataclass, field

import numpy as np

from ._ipm import Witness
from ._parallel import spans
from ._types import Array, Columns
from ._validation import as_holdout, as_integer, check_memory

_BLOCK_SIZE = 2**17


@dataclass(frozen=True, eq=False)
class HypothesisResult:
    """`null_distribution` holds the resampled statistics that `statistic` is ranked among.

    A learned two-sample test gives the unit (d,) `direction` for which `x @ direction` is the
    projection tested, and `"f1"` also its `witness`. Both are None otherwise.
    """

    statistic: float
    pvalue: float
    null_distribution: Array = field(repr=False)
    direction: Array | None = field(default=None, repr=False)
    witness: Witness | None = field(default=None, repr=False)
    columns: Columns = field(default=None, repr=False)


def ranked(statistics: Array, scale: float) -> HypothesisResult:
    """Rank the first statistic among the rest.

    `scale` is the size of the terms that were summed. Ties are judged against it, since a
    statistic near 0 is all rounding.
    """
    observed, null = statistics[0], statistics[1:]
    extreme = np.count_nonzero(null >= observed - 1e-14 * scale - 1e-12 * abs(observed))
    return HypothesisResult(float(observed), (1 + int(extreme)) / len(statistics), null)


def as_test_holdout(holdout: float, learned: bool) -> float:
    if as_holdout(holdout) == 0 and learned:
        raise ValueError("holdout must be above 0: a learned feature is tested on held-out rows")
    return float(holdout)


def as_resample_count(n_resamples: int, rows: int) -> int:
    count = as_integer("n_resamples", n_resamples, 1)
    check_memory(
        f"n_resamples = {count:,} on {rows:,} rows",
        (count + 1) * (rows + 16_384),
        "lower n_resamples, or subsample the rows",
    )
    return count


def random_signs(rows: int, count: int, rng: np.random.Generator) -> Array:
    """(rows, 1 + count) int8 signs: a column of ones, then fair coins."""
    signs = rng.integers(2, size=(rows, 1 + count), dtype=np.int8)
    signs *= 2
    signs -= 1
    signs[:, 0] = 1
    return signs


def weighted_sums(values: Array, coefficients: Array) -> Array:
    """values @ coefficients, without a float copy of all the coefficients."""
    return np.einsum("i,ij->j", values, coefficients)


def null_means(terms: Array, count: int, rng: np.random.Generator) -> Array:
    """Sorted draws of the mean of such terms, were their expectation 0.

    Sign flips are exact for symmetric terms, but reject too often on skewed ones. The studentised
    bootstrap corrects for skew, but fails on very few terms. Each quantile takes the larger.
    """
    n, centred, deviation = len(terms), terms - terms.mean(), terms.std()
    flipped = weighted_sums(terms, random_signs(n, count, rng))[1:] / n
    studentised = np.zeros(count)
    for block in spans(count, max(1, _BLOCK_SIZE // n)) if deviation else ():
        draws = rng.choice(centred, (block.stop - block.start, n))
        # The floor keeps a resample of equal terms finite.
        studentised[block] = draws.mean(axis=1) / np.maximum(draws.std(axis=1) / deviation, 1 / n)
    return np.maximum(np.sort(flipped), np.sort(studentised))
