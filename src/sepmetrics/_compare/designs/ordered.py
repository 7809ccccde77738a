"""`ordered=`: cutting two series into blocks that are nearly independent."""

import math

import numpy as np

from ..._core.types import Array
from ..._reports.sentences import named
from ..._resampling.autocorrelation import autocorrelation_time
from ..._resampling.designs import Design
from ..reading.table import PooledTable
from ..reading.variable import Variable
from .serial import Serial

# A block spans so many autocorrelation times: the most that leaves the wanted blocks a side.
_SHORTEST, _LONGEST, _WANTED_BLOCKS = 5, 12, 10
# With fewer blocks a side, or pairs of blocks, no p-value could reach 0.05.
_MIN_BLOCKS, _MIN_PAIRS, _MAX_BLOCKS = 4, 6, 400
# The end of each block is left out, since it is correlated with the start of the next.
_MAX_GAP = 1 / 3
# A memory up to so many times that of an AR(1) series comes from the steps, and not from a trend.
# Blocks of that length are then long enough.
_MARKOV = 3.0


def in_blocks(table: PooledTable, paired: bool) -> Design:
    time, slowest = 1.0, table.variables[0]
    for variable in table.variables:
        # An outage can last far longer than the values around it remember their past.
        whole = (_as_series(variable), np.isnan(variable.values) * 1.0)
        for series in (side for both in whole for side in np.split(both, [table.n_x])):
            own = autocorrelation_time([series[None, None]], len(table.variables))
            time, slowest = (own, variable) if time < own < math.inf else (time, slowest)
    shorter, needed = min(table.n_x, table.n_y), _fewest_blocks(paired)
    if shorter < needed * _SHORTEST:
        raise ValueError(
            f"ordered=True needs longer series: each sample needs at least {needed * _SHORTEST} "
            f"rows, and one has {shorter}"
        )
    if shorter < needed * _SHORTEST * time:
        raise ValueError(
            f"ordered=True needs longer series: {named([slowest.name])} takes about {time:,.0f} "
            f"rows to forget its past, so each sample needs at least "
            f"{needed * _SHORTEST * time:,.0f} rows, and one has {shorter:,}. Leave out any column "
            "that only grows, such as a date or a counter"
        )
    return _blocks(table, paired, time, _SHORTEST * time)


def blocks_if_possible(table: PooledTable, paired: bool, serial: Serial) -> Design | None:
    """None if the rows were only sorted, or if their memory is as long as a block could be."""
    shorter, needed = min(table.n_x, table.n_y), _fewest_blocks(paired)
    if (time := serial.time) is None:
        return None
    # A series like AR(1) is cut even if a block holds only one autocorrelation time.
    is_markov = time <= _MARKOV * serial.markov_time
    if shorter < needed * max(time if is_markov else _SHORTEST * time, _SHORTEST):
        return None
    return _blocks(
        table, paired, time, _MARKOV * serial.markov_time if is_markov else _SHORTEST * time
    )


def _fewest_blocks(paired: bool) -> int:
    return _MIN_PAIRS if paired else _MIN_BLOCKS


def _blocks(table: PooledTable, paired: bool, time: float, shortest: float) -> Design:
    lengths, needed = (table.n_x, table.n_y), _fewest_blocks(paired)
    shorter = min(lengths)
    span = np.clip(shorter / _WANTED_BLOCKS, shortest, _LONGEST * time)
    span = shorter // int(np.clip(shorter / span, needed, _MAX_BLOCKS))
    used, (x_count, y_count) = (
        span - round(min(time, _MAX_GAP * span)),
        np.floor_divide(lengths, span),
    )
    starts = np.append(span * np.arange(x_count), table.n_x + span * np.arange(y_count))
    x, y = (np.minimum(np.arange(n) // span, n // span - 1) for n in lengths)
    groups = np.append(x, y if paired else x_count + y)
    return Design(*lengths, groups, paired, blocks=starts[:, None] + np.arange(used))


def _as_series(variable: Variable) -> Array:
    """Numbers by their ranks, and a missing entry in the middle."""
    present = ~np.isnan(variable.values)
    ranks = np.unique(variable.values, return_inverse=True)[1]
    return np.where(present, ranks, np.median(ranks[present]) if present.any() else 0.0)
