"""Reading which rows are pairs or groups, and giving the groups of both samples like sizes."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ...._core.arrays import as_masked
from ...._core.axes import aligned
from ...._core.samples import check_pairs
from ...._core.tables import columns_of, is_missing
from ...._core.threads import TILE_SIZE, spans
from ...._core.types import Array
from ...._core.validation import check_flags
from ...resampling.designs import Design
from ..pooled import Pooled
from ..reading.labels import group_numbers
from ..table import PooledTable

# A row that is not tested gets the scores of the nearest among so many of its group.
_CANDIDATES = 32


def group_column(groups: Any) -> list[Hashable]:
    return [groups] if isinstance(groups, str) else []


def as_design(
    x: Any, y: Any, table: PooledTable, paired: bool, x_groups: Any, y_groups: Any
) -> Design:
    check_flags(paired=paired)
    n_x, n_y = table.n_x, table.n_y
    if paired:
        if x_groups is not None or y_groups is not None:
            raise ValueError(
                "paired=True cannot be used with x_groups and y_groups: a pair is a group"
            )
        check_pairs(x, aligned("y", y, x), n_x, n_y)
        return Design(n_x, n_y, np.tile(np.arange(n_x), 2), paired=True)
    if x_groups is None and y_groups is None:
        return Design(n_x, n_y)
    labels = _as_labels("x", x, x_groups, n_x), _as_labels("y", y, y_groups, n_y)
    return Design(n_x, n_y, group_numbers(*labels))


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


def _as_labels(side: str, sample: Any, groups: Any, n: int) -> Array:
    name = f"{side}_groups"
    if groups is None:
        raise ValueError(f"{name} must be given too: a label for each row of {side}")
    if isinstance(groups, str):
        if groups not in (columns_of(sample) or ()):
            raise ValueError(f"{name} is {groups!r}, which is not a column of {side}")
        groups = sample[groups]
    labels = as_masked(name, groups)
    if labels.shape not in ((n,), (n, 1)):
        raise ValueError(f"{name} must have length {n}, one per row, got shape {labels.shape}")
    if any(map(is_missing, labels.ravel().tolist())):
        raise ValueError(f"{name} has missing labels: every row needs a group")
    return np.asarray(labels).ravel()
