"""Running cells on this machine's cores."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from multiprocessing import resource_tracker

from joblib.externals.loky import ProcessPoolExecutor

from .cells import Cell
from .progress import Progress
from .store import Store
from .worker import THREAD_VARIABLES, compute

# Read by a worker's BLAS when it loads, so that it starts no threads at all.
_ONE_THREAD = dict.fromkeys(THREAD_VARIABLES, "1")


def run_locally(store: Store, cells: list[Cell], jobs: int, shown: bool = True) -> None:
    """Leave each cell stored or marked as failed, even if workers are killed.

    Even one job gets a worker, so that running out of memory does not end the run.
    """
    progress, remaining = Progress(store, cells, shown), dict.fromkeys(cells)

    def survives(batch: list[Cell]) -> bool:
        pool = _pool(min(jobs, len(batch)))
        try:
            # Only as many as can run: loky trips over a backlog when its workers are killed.
            waiting, running = batch[::-1], dict[Future[None], Cell]()
            while waiting or running:
                while waiting and len(running) < jobs:
                    cell = waiting.pop()
                    with _ctrl_c_held():
                        running[pool.submit(compute, store, cell)] = cell
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    future.result()
                    del remaining[running.pop(future)]
                progress.show(list(remaining))
        except BrokenExecutor:
            return False
        finally:
            pool.shutdown(kill_workers=True)
        return True

    # A dead worker stops all of them and does not say which cell it held. Cells start in
    # order, so rerun the first unfinished ones alone: one that dies again is to blame.
    with progress.bar:
        while (pending := store.unsettled(cells)) and not survives(pending):
            for cell in store.unsettled(cells)[:jobs]:
                if not survives([cell]):
                    store.fail(cell, "its worker process was killed twice: is memory short?")
        progress.show([])


def one_by_one(tasks: Sequence[Callable[[], str | None]]) -> list[str | None]:
    """What each returns in a worker, or None if that worker is killed."""
    found: list[str | None] = []
    while len(found) < len(tasks):
        pool = _pool(1)
        try:
            for task in tasks[len(found) :]:
                with _ctrl_c_held():
                    future = pool.submit(task)
                found.append(future.result())
        except BrokenExecutor:
            found.append(None)
        finally:
            pool.shutdown(kill_workers=True)
    return found


def _pool(jobs: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(jobs, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD)


@contextlib.contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A worker inherits the mask, so Ctrl-C cannot reach it while it is still importing."""
    # The first worker would start this process, which clears the mask.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow(parent: int) -> None:
    """Make this worker leave Ctrl-C to the run, and end when the run does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
