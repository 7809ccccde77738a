"""Giving the groups of both samples like sizes."""

import numpy as np

from ..._core.threads import TILE_SIZE, spans
from ..._core.types import Array
from ..._resampling.designs import Design
from ..pooled import Pooled
from ..reading.table import PooledTable

# A row that is not tested gets the scores of the nearest among so many of its group.
_CANDIDATES = 32


def cut_to_like_sizes(table: PooledTable, design: Design, rng: np.random.Generator) -> Array:
    """For each row, itself if it is tested, and else a tested row of its group that is near it.

    Whole groups change sides as if they were alike, which those of other sizes are not. So each is
    cut to the size that the other sample's groups have at its quantile.
    """
    assert design.groups is not None
    groups, sizes = design.groups, design.counts.sum(axis=0)
    x, y = (np.flatnonzero(own == sizes) for own in design.counts)
    if not (len(x) and len(y)) or np.ptp(sizes[np.append(x, y)]) == 0:
        return np.arange(len(groups))
    left = sizes.copy()
    for own, other in ((x, y), (y, x)):
        own = own[np.argsort(sizes[own] + rng.random(len(own)))]
        quantiles = (np.arange(len(own)) + 0.5) / len(own)
        left[own] = np.minimum(
            sizes[own], np.quantile(sizes[other], quantiles, method="inverted_cdf")
        )
    order, starts = np.argsort(groups + rng.random(len(groups)) / 2), sizes.cumsum() - sizes
    cut = order[np.arange(len(order)) >= (starts + left)[groups[order]]]
    steps = np.arange(min(left.max(), _CANDIDATES))
    candidates = order[starts[:, None] + steps % left[:, None]]
    chosen = np.arange(len(groups))
    chosen[cut] = candidates[groups[cut], 0]
    if len(cut) and (pooled := Pooled.of(table.variables, np.arange(len(groups)))):
        points = pooled.points
        for span in spans(len(cut), max(TILE_SIZE // (len(steps) * points.shape[1]), 1)):
            rows = cut[span]
            near = candidates[groups[rows]]
            squares = np.sum((points[near] - points[rows, None]) ** 2, axis=2)
            chosen[rows] = near[np.arange(len(rows)), squares.argmin(axis=1)]
    return chosen
