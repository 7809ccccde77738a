"""One setting limits the threads, whichever BLAS is under NumPy."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from sepmetrics._core import threads
from sepmetrics._core.clusters import k_means


class PerThreadBlas(threading.local):
    """Stands in for MKL, or an OpenMP OpenBLAS: a new thread starts without the limit."""

    count = 4

    def info(self):
        return [{"num_threads": self.count}]

    def limit(self, limits):
        restore = contextlib.ExitStack()
        restore.callback(setattr, self, "count", self.count)
        self.count = limits
        return restore


def test_each_worker_limits_its_own_blas(monkeypatch):
    blas = PerThreadBlas()
    monkeypatch.setattr(threads, "_blas", lambda: blas)
    assert set(threads.thread_map(lambda _: blas.count, range(20))) == {1}
    assert blas.count == 4


@pytest.mark.parametrize(("setting", "count"), [("1", 1), ("3,1", 3), ("", 7), ("0", 7)])
def test_the_environment_counts_where_no_blas_is_seen(setting, count, monkeypatch):
    monkeypatch.setattr(threads._blas(), "info", list)
    monkeypatch.setattr("joblib.cpu_count", lambda: 7)
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    assert threads.thread_count() == count


def test_k_means_from_many_threads_leaves_the_process_as_it_was(rng):
    points = rng.normal(size=(200, 2))

    def run(seed):
        nested = threads.thread_map(
            lambda _: k_means(points, 3, np.random.default_rng(seed)), [0, 1]
        )
        return [*nested, k_means(points, 3, np.random.default_rng(seed))]

    run(0)
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threads.thread_count()
        for results in pool.map(run, range(12)):
            assert all(np.array_equal(labels, results[0][1]) for _, labels in results)
        assert threads.thread_count() == before
