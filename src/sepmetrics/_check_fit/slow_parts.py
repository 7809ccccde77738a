"""Dependence that the first lags of single columns do not show."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from .._core.scaling import bounded, standardised
from .._core.types import Array
from .._resampling.autocorrelation import autocovariances, initial_sequence_time
from .._search.whitening import PrincipalAxes

# The chance that a slow part is seen where there is none.
_FALSE_ALARM = 1e-3
# A chain is cut into at least so many batches, and all chains together into so many.
_BATCHES_IN_A_CHAIN, _BATCHES = 8, 48
# A slow part counts if it lasts so many times the columns' own time. Less is within their noise.
_SLOWER = 3
# Centring each chain, and cutting the sum where it meets noise, hide about half of a slow part.
_HIDDEN = 2
# So many columns, those with the clearest dependence, are followed up at each batch size.
_FOLLOWED = 4
# The slowest direction is sought in up to so many columns, given so many draws for each.
_MAX_DIM, _DRAWS_PER_COLUMN = 512, 10


class Memory(NamedTuple):
    """`time` sets the effective size. A faint slow part has a `reach` that is much longer."""

    time: float
    reach: float


def memory(points: Array, time: float) -> Memory:
    """Of (chains, length, d) points, whose columns have that autocorrelation time."""
    centred = points - points.mean(axis=1, keepdims=True)
    series = bounded(np.dstack([centred, _slowest_direction(centred, time)]), axis=(0, 1))
    series = np.dstack([series, series**2]).astype(np.float32)
    (chains, length, count), found = series.shape, Memory(time, time)
    # The most autocorrelated of d directions is about this much so by chance.
    chosen = np.arange(count) % (count // 2) == points.shape[2]
    by_chance = chosen * math.sqrt(2 * points.shape[2] * time / (chains * length))
    variances = series.var(axis=1).mean(axis=0)
    critical, batch = -ndtri(_FALSE_ALARM / count / math.log2(length)), 1
    while series.shape[1] >= max(_BATCHES_IN_A_CHAIN, _BATCHES / chains):
        means = series - series.mean(axis=1, keepdims=True)
        squares = np.einsum("clk,clk->k", means, means)
        first = np.einsum("clk,clk->k", means[:, 1:], means[:, :-1]) / (squares + 1e-30)
        for column in np.argsort(by_chance - first)[:_FOLLOWED]:
            if first[column] - by_chance[column] < math.tanh(
                critical / math.sqrt(means[..., 0].size)
            ):
                break
            covariances = autocovariances(means[..., column].astype(np.float64))
            own = initial_sequence_time(covariances / covariances[0])
            # Correlations a φ^k sum to (own − 1) / 2, which gives φ whatever a is.
            reach = batch * ((own - 1) / first[column] - 2)
            if reach > _SLOWER * time:
                share = squares[column] / means[..., 0].size / variances[column]
                found = Memory(*np.maximum(found, (batch * share * own, _HIDDEN * reach)).tolist())
        pairs = series[:, : series.shape[1] // 2 * 2]
        series, batch = (pairs[:, ::2] + pairs[:, 1::2]) / 2, 2 * batch
    return found


def _slowest_direction(centred: Array, time: float) -> Array:
    """(chains, length, 0 or 1): the combination that is most like itself `time` draws later."""
    (chains, length, dim), lag = centred.shape, math.ceil(time)
    if not 1 < dim <= min(_MAX_DIM, chains * length / time / _DRAWS_PER_COLUMN):
        return centred[..., :0]
    rows = standardised(centred.reshape(-1, dim))[0]
    white = (rows @ PrincipalAxes.of_rows(rows, 1e-10).whitening).reshape(chains, length, -1)
    lagged = (white[:, lag:].mT @ white[:, :-lag]).sum(axis=0)
    return white @ np.linalg.eigh(lagged + lagged.T)[1][:, -1:]
