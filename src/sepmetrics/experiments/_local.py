"""Running cells on this machine's cores."""

import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor

from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from ._cells import Cell
from ._store import Store
from ._worker import compute


def run_locally(store: Store, cells: list[Cell], jobs: int) -> None:
    """Leave each cell stored or marked as failed, even if workers are killed."""
    with tqdm(total=len(cells), unit="cell") as bar:

        def survives(batch: list[Cell]) -> bool:
            bar.update(len(cells) - len(store.unsettled(cells)) - bar.n)
            with parallel_config(backend="loky", inner_max_num_threads=1):
                pool = Parallel(
                    min(jobs, max(2, len(batch))),
                    batch_size=1,
                    return_as="generator_unordered",
                    initializer=_follow,
                    initargs=(os.getpid(),),
                )
                try:
                    for _ in pool(delayed(compute)(store, cell) for cell in batch):
                        bar.update()
                except BrokenExecutor:
                    return False
            return True

        # A dead worker stops all of them and does not say which cell it held. Cells start in
        # order, so rerun the first unfinished ones alone: one that dies again is to blame.
        while (pending := store.unsettled(cells)) and not survives(pending):
            for cell in store.unsettled(cells)[:jobs]:
                if not survives([cell]):
                    store.fail(cell, "its worker process was killed twice: is memory short?")


def _follow(parent: int) -> None:
    """Make this worker leave Ctrl-C to the run, and end when the run does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
