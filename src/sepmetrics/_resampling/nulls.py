"""Draws under a null hypothesis: int8 matrices of shape (rows, 1 + count).

Column 0 is what was observed. A null knows nothing of the statistic.
"""

import numpy as np

from .._core.threads import spans
from .._core.types import Array
from .._core.validation import as_integer, check_memory

# Columns are drawn as contiguous rows, so many at a time, and then transposed.
_BLOCK = 64
# Beside its labels, a resample keeps about this many bytes of sums.
_SUM_BYTES = 16_384


def as_resample_count(n_resamples: int, rows: int) -> int:
    count = as_integer("n_resamples", n_resamples, 1)
    check_memory(
        f"n_resamples = {count:,} on {rows:,} rows",
        (count + 1) * (rows + _SUM_BYTES),
        "lower n_resamples, or subsample the rows",
    )
    return count


def permutations(observed: Array, count: int, rng: np.random.Generator) -> Array:
    """The observed labels, then uniform rearrangements of them."""
    labels = np.empty((len(observed), 1 + count), dtype=np.int8)
    labels[:, 0] = observed
    for block in spans(1 + count, _BLOCK, 1):
        drawn = np.tile(labels[:, 0], (block.stop - block.start, 1))
        labels[:, block] = rng.permuted(drawn, axis=1, out=drawn).T
    return labels


def sign_flips(rows: int, count: int, rng: np.random.Generator) -> Array:
    """Ones, then fair signs."""
    signs = rng.integers(2, size=(rows, 1 + count), dtype=np.int8)
    signs *= 2
    signs -= 1
    signs[:, 0] = 1
    return signs


def sample_labels(n_x: int, n_y: int, paired: bool, count: int, rng: np.random.Generator) -> Array:
    """1 for the pooled rows that are in x: permuted freely, or swapped within pairs."""
    if not paired:
        return permutations(np.arange(n_x + n_y) < n_x, count, rng)
    first = np.maximum(sign_flips(n_x, count, rng), 0)
    return np.vstack([first, 1 - first])


def bootstrap_counts(rows: int, count: int, rng: np.random.Generator) -> Array:
    """Ones, then how often each row is drawn with replacement."""
    counts = np.ones((rows, 1 + count), dtype=np.int8)
    for block in spans(1 + count, _BLOCK, 1):
        draws = (rng.integers(rows, size=rows) for _ in range(block.start, block.stop))
        counts[:, block].T[:] = [np.bincount(d, minlength=rows).astype(np.int8) for d in draws]
    return counts


def permutations_within(observed: Array, count: int, rng: np.random.Generator) -> Array:
    """(groups, size, 1 + count), from the (groups, size) labels of groups on both sides."""
    if observed.shape[1] == 2:
        swapped = sign_flips(len(observed), count, rng) < 0
        return (observed[..., None] ^ swapped[:, None]).view(np.int8)
    labels = np.repeat(observed[None].astype(np.int8), 1 + count, axis=0)
    rng.permuted(labels[1:], axis=2, out=labels[1:])
    return labels.transpose(1, 2, 0)
