"""Features that are too costly for all rows, and are 0 beyond the first ones."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ..._core.types import Array
from ..._resampling.battery.family import Fitted

# So many rows tell whether a feature is nearly constant.
_SEEN = 1024


class OnFirstRows(Fitted):
    """The rows are in random order, so the first ones are a subsample that ignores the labels."""

    def __init__(self, parts: Sequence[Array]) -> None:
        table = np.hstack(parts, dtype=np.float32)
        # Where nearly all rows are equal, those beyond the first ones tie with them.
        low, high = np.quantile(table[:_SEEN], [0.01, 0.99], axis=0)
        self._table = table - np.where(low == high, low, table.mean(axis=0)).astype(np.float32)

    def features(self, rows: Array) -> Array:
        return self.block_sums(rows[:, None])

    def block_sums(self, blocks: Array) -> Array:
        kept = blocks < len(self._table)
        starts, ones = (
            np.append(0, kept.sum(axis=1).cumsum()),
            np.ones(kept.sum(), dtype=np.float32),
        )
        return (
            csr_array((ones, blocks[kept], starts), (len(blocks), len(self._table))) @ self._table
        )


def padded(values: Array, rows: int) -> Array:
    """Centred, for all rows."""
    return np.pad(values - values.mean(), (0, rows - len(values)))
