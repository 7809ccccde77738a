"""What one search returns."""

from collections.abc import Callable
from typing import NamedTuple

from ..pooled import RowWitness


class Evidence(NamedTuple):
    """The logarithm of a p-value that allows for the whole search; and on demand, what it saw."""

    log_pvalue: float
    witness: Callable[[], RowWitness]
