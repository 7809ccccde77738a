"""The rows that one test needs on one pair: what `sample_size` and the power figure measure."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._compare.compare import compare
from ..._core.activations import RELU
from ..._core.types import Array, Vectorised
from ...metrics.two_sample import two_sample_test
from .._run.cells import MIN_SAMPLES, Cell
from .crossing import LEVEL, Crossing, crossing
from .series import Row

TESTS = ("compare", "f1", "f2", "max_sliced", "sliced")
# Fewer would cost the tests some of their power.
_RESAMPLES = 199


def rows_needed(
    draw: Callable[[int], tuple[Array, Array]],
    name: str,
    function: Callable[[Array, Array], Any] | None,
    power: float,
    cell: Cell,
    rng: np.random.Generator,
    activation: Vectorised = RELU,
    bias: bool = True,
) -> Crossing:
    """Of the user's `function`, or else of the library's test of that name.

    The cell's `samples` are the most rows to try.
    """
    features: dict[str, Any] = (
        {"activation": activation, "bias": bias} if name in ("f1", "f2") else {}
    )

    def rejects(rows: int) -> bool:
        x, y = draw(rows)
        if function:
            found = function(x, y)
        elif name == "compare":
            # No p-value reaches this alpha, so no time goes on findings.
            found = compare(x, y, alpha=1e-9, n_resamples=_RESAMPLES, rng=rng)
        else:
            found = two_sample_test(x, y, metric=name, n_resamples=_RESAMPLES, rng=rng, **features)
        pvalue = getattr(found, "pvalue", found)
        # True, for a rejection, would be read as a p-value of 1.
        if np.asarray(pvalue).dtype == bool or not 0 <= float(pvalue) <= 1:
            raise ValueError(f"tests[{name!r}] must return a p-value from 0 to 1, got {pvalue}")
        return float(pvalue) <= LEVEL

    return crossing(rejects, power, MIN_SAMPLES, cell.samples, cell.draws)


def needed_row(cell: Cell, series: str, found: Crossing) -> Row:
    """Nothing is claimed beyond the rows that were tried."""
    rows, low, high = (max(value, float(MIN_SAMPLES)) for value in found[:3])
    rows, high = (math.inf if value > cell.samples else value for value in (rows, high))
    error = found.error if MIN_SAMPLES < rows < math.inf else math.nan
    return Row(cell.dim, series, rows, min(low, float(cell.samples)), high, error)
