"""Threads over independent tasks, with BLAS held to one thread inside each."""

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Task = TypeVar("Task")
Value = TypeVar("Value")

# BLAS limits are global to the process, so one call at a time may change them.
_cores_taken = threading.Lock()


def spans(stop: int, size: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def tracked(items: Iterable[Value], progress: bool, total: int | None = None) -> Iterable[Value]:
    return tqdm(items, total=total, leave=False) if progress else items


def thread_map(
    function: Callable[[Task], Value], tasks: Sequence[Task], progress: bool = False
) -> Iterable[Value]:
    """Results in task order, so that sums over them do not depend on the thread count."""
    return tracked(_results(function, tasks), progress, len(tasks))


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _results(function: Callable[[Task], Value], tasks: Sequence[Task]) -> Iterator[Value]:
    if len(tasks) < 2 or not _cores_taken.acquire(blocking=False):
        yield from map(function, tasks)
        return
    try:
        # Take as many threads as BLAS may, so that one setting limits both.
        threads = min([library["num_threads"] for library in _blas().info()] or [cpu_count()])
        if threads == 1:
            yield from map(function, tasks)
            return
        with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
            # A short queue bounds the memory of waiting results and lets Ctrl-C act at once.
            running: deque[Future[Value]] = deque()
            for task in tasks:
                running.append(pool.submit(function, task))
                if len(running) > 2 * threads:
                    yield running.popleft().result()
            yield from (future.result() for future in running)
    finally:
        _cores_taken.release()
