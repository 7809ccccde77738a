"""Timing some works in turn, their memory, and the samples that they are timed on."""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import sepmetrics as sm

Array = NDArray[np.floating]
Work = Callable[[], float]


def race(*works: Work, rounds: int = 5) -> tuple[list[float], list[float]]:
    """The best time and the value of each. They take turns, so a slow spell hits them all."""
    times, values = np.empty((rounds, len(works))), [0.0] * len(works)
    for turn, index in np.ndindex(times.shape):
        # OpenBLAS threads spin for a while after a call, on the cores that the next work needs.
        time.sleep(0.3)
        started = time.perf_counter()
        values[index] = float(works[index]())
        times[turn, index] = time.perf_counter() - started
    return times.min(axis=0).tolist(), values


def problem(rows: int, dim: int, count: int, dtype: type) -> tuple[Array, Array, Array]:
    x, y = sm.pairs.GaussianPair(dim).sample(rows, rng=0)
    directions = sm.sphere.sample_uniform(count, dim, rng=1)
    return x.astype(dtype), y.astype(dtype), directions.astype(dtype)


def peak_megabytes(work: Work) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
