"""When rounding would hide a difference: in float32, and in the closed-form kernel."""

import numpy as np

from .types import Array

_PROBE_ROWS = 256
# float32 has 7 digits: leave it when the data's offset would take more than 2 of them, when the
# largest entry would take more than 3 from the finest column, or when powers could overflow.
_FLOAT32_CONTRAST = 1e-2
_FLOAT32_DETAIL = 1e-3
_FLOAT32_LARGEST = 1e4
# The kernel is quadratic in the rows, so below this contrast its sums keep under 4 digits.
_KERNEL_CONTRAST = 1e-6


def working_precision(*arrays: Array) -> list[Array]:
    """The arrays as float32 if all are and it loses nothing that matters; else as float64."""
    if all(rows.dtype == np.float32 for rows in arrays):
        probe = _probe(arrays)
        largest = _largest_entry(probe)
        spread_out = largest < _FLOAT32_LARGEST and _largest_deviation(
            probe
        ) > _FLOAT32_CONTRAST * max(largest, 1)
        if spread_out and _least_deviation(probe) > _FLOAT32_DETAIL * _largest_entry(*arrays):
            return list(arrays)
    return [rows.astype(np.float64, copy=False) for rows in arrays]


def kernel_cancels(bias: bool, *arrays: Array) -> bool:
    """Whether rounding would swamp any difference of kernel means on these rows."""
    probe = _probe(arrays)
    return 0 < _largest_deviation(probe) < _KERNEL_CONTRAST * max(_largest_entry(probe), bias)


def _probe(arrays: tuple[Array, ...]) -> Array:
    return np.vstack([rows[:: 1 + len(rows) // _PROBE_ROWS] for rows in arrays], dtype=np.float64)


def _largest_entry(*arrays: Array) -> float:
    return float(max(max(rows.max(), -rows.min()) for rows in arrays))


def _largest_deviation(probe: Array) -> float:
    return float((probe - probe[0]).std(axis=0).max())


def _least_deviation(probe: Array) -> float:
    """The least typical deviation of a column that varies. Medians see past an outlier."""
    deviations = np.sort(np.abs(probe - np.quantile(probe, 0.5, axis=0, method="lower")), axis=0)
    middles = len(probe) - 1 - np.count_nonzero(deviations, axis=0) // 2
    typical = deviations[middles, np.arange(probe.shape[1])]
    return float(typical.min(where=typical > 0, initial=np.inf))
