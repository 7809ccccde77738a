"""One setting limits the threads, whichever BLAS is under NumPy."""

import contextlib
import threading

import pytest

from sepmetrics._core import threads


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
