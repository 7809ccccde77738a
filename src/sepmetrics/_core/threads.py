"""Tiles, and threads over independent tasks with BLAS held to one thread inside each."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Value = TypeVar("Value")

# Entries in a tile that stays in cache.
TILE_SIZE = 2**19
# Most BLAS limits are global to the process, so one call at a time may change them.
_cores_taken = threading.Lock()
_this_thread = threading.local()
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def spans(stop: int, size: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def tracked(items: Iterable[Value], progress: bool, total: int | None = None) -> Iterable[Value]:
    if not progress:
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, leave=False)


def thread_map(
    function: Callable[[Task], Value], tasks: Sequence[Task], progress: bool = False
) -> Iterable[Value]:
    """Results in task order, so that sums over them do not depend on the thread count."""
    return tracked(_results(function, tasks), progress, len(tasks))


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """As many threads as BLAS may take, so that one setting limits both."""
    if limits := [library["num_threads"] for library in _blas().info()]:
        return min(limits)
    from joblib import cpu_count

    # threadpoolctl cannot see Apple's Accelerate. OpenMP allows a list, outermost level first.
    settings = (os.environ.get(name, "").split(",")[0].strip() for name in _THREAD_VARIABLES)
    return min([int(text) for text in settings if text.isdigit() and int(text)] or [cpu_count()])


def thread_limit() -> AbstractContextManager[object]:
    """Holds OpenMP to `thread_count`, which it misses if it was loaded after a limit was set."""
    return ThreadpoolController().limit(limits=thread_count(), user_api="openmp")


def alone() -> AbstractContextManager[object]:
    """For a library that sets and restores the limit of BLAS, which must not interleave with ours.

    A task of `thread_map` is within that call's limit already, and could not wait for it to end.
    """
    return nullcontext() if getattr(_this_thread, "in_map", False) else _cores_taken


def _hold_blas_to_one_thread() -> None:
    """MKL and an OpenMP OpenBLAS keep a limit for each thread, so each worker sets its own."""
    _blas().limit(limits=1)
    _this_thread.in_map = True


def _results(function: Callable[[Task], Value], tasks: Sequence[Task]) -> Iterator[Value]:
    if len(tasks) < 2 or not _cores_taken.acquire(blocking=False):
        yield from map(function, tasks)
        return
    try:
        _this_thread.in_map = True
        if (threads := thread_count()) == 1:
            yield from map(function, tasks)
            return
        pool = ThreadPoolExecutor(threads, initializer=_hold_blas_to_one_thread)
        with _blas().limit(limits=1), pool:
            # A short queue bounds the memory of waiting results and lets Ctrl-C act at once.
            running: deque[Future[Value]] = deque()
            for task in tasks:
                running.append(pool.submit(function, task))
                if len(running) > 2 * threads:
                    yield running.popleft().result()
            yield from (future.result() for future in running)
    finally:
        _this_thread.in_map = False
        _cores_taken.release()
