"""How many steps a series takes to forget its past."""

import math
from collections.abc import Iterable

import numpy as np
import scipy
from scipy.special import ndtri

from .._core.scaling import bounded
from .._core.types import Array

# The chance that independent draws are taken for a chain. Few draws would then be refused.
_FALSE_ALARM, _FALSE_REFUSAL, _FEW_DRAWS = 1e-3, 1e-5, 200
# Dependence is sought at so many lags, in up to so many series for each column.
_LAGS, _SERIES = 2, 3


def autocorrelation_time(columns: Iterable[Array], count: int) -> float:
    """The slowest within the chains, over `count` columns; infinite if one never moves.

    Each is (series, chains, length). The square of its first series is looked at too.
    """
    slowest, length = 1.0, 1
    for series in columns:
        size, length = series[0].size, series.shape[2]
        chance = _FALSE_REFUSAL if size < _FEW_DRAWS else _FALSE_ALARM
        threshold = math.tanh(-ndtri(chance / (_LAGS * _SERIES * count)) / math.sqrt(size))
        if not np.ptp(series[0], axis=1).any():
            return math.inf
        series = series - series.mean(axis=2, keepdims=True)
        # Bounded, so that two wild neighbours do not look like a slow chain.
        series = bounded(series, axis=(1, 2))
        series = np.concatenate([series, series[:1] ** 2])
        for own in autocovariances(series - series.mean(axis=2, keepdims=True)):
            if own[1 : 1 + _LAGS].max() > threshold * own[0] > 0:
                slowest = max(slowest, initial_sequence_time(own / own[0]))
    # Centring each chain on its own mean hides about this share of it.
    return slowest * (1 + 2 * (slowest - 1) / length)


def autocovariances(centred: Array) -> Array:
    """(..., lags) from (..., chains, length), up to a factor."""
    length = centred.shape[-1]
    padded = scipy.fft.next_fast_len(2 * length, True)
    spectra = scipy.fft.rfft(centred, padded)
    return scipy.fft.irfft((np.abs(spectra) ** 2).mean(axis=-2), padded)[..., :length]


def initial_sequence_time(correlations: Array) -> float:
    """Geyer's estimate: sums of two neighbouring lags, held to a positive, falling sequence."""
    pairs = correlations[: len(correlations) // 2 * 2].reshape(-1, 2).sum(axis=1)
    return float(2 * np.maximum(np.minimum.accumulate(pairs), 0).sum() - 1)
