"""Running cells as Slurm job arrays.

A cell is judged by its result file and a job by `squeue`, because many clusters have no `sacct`.
"""

import fcntl
import importlib.util
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

from tqdm import tqdm

from .._core.threads import spans
from ._cells import Cell
from ._files import write_atomically
from ._store import Store
from ._worker import compute

# Several times what the largest cell needs: submitit stops a job 90 s before its limit.
MINUTES = {"quick": 10, "default": 20, "paper": 120}
MEMORY_MB = {"quick": 1024, "default": 2048, "paper": 3072}
_JOB_NAME = "sepmetrics"
# Slurm's default MaxArraySize is 1001.
_ARRAY_SIZE = 1000
_LONGEST_PAUSE = 30
# A shared file system can show a file some seconds after its job has left the queue.
_FILE_DELAY = 10
_NEVER_STARTS = (
    "PartitionTimeLimit",
    "PartitionConfig",
    "BadConstraints",
    "PerJobLimit",
    "Invalid",
)


@dataclass(frozen=True)
class SlurmOptions:
    partition: str | None
    account: str | None
    minutes: int
    memory_mb: int
    wait: bool


def check_slurm() -> None:
    if importlib.util.find_spec("submitit") is None:
        raise ValueError(
            "--slurm needs submitit, the `slurm` extra: run `pip install submitit`, or "
            "`pip install '.[slurm]'` in a clone of sepmetrics"
        )
    if missing := [name for name in ("sbatch", "squeue", "srun") if not shutil.which(name)]:
        raise ValueError(f"--slurm needs Slurm's {missing[0]} on the PATH: run it on a login node")


def queued(store: Store, cells: list[Cell]) -> dict[Cell, str]:
    """The cells whose jobs are waiting or running, each with Slurm's state and reason."""
    jobs = {cell: job for cell in cells if (job := store.note(cell, ".job"))}
    if not jobs:
        return {}
    if not shutil.which("squeue"):
        return dict.fromkeys(jobs, "submitted; without squeue its state is unknown")
    listing = _ask("squeue", "--noheader", "--all", "--array", "-n", _JOB_NAME, "-o", "%i %T (%r)")
    alive = dict(line.split(" ", 1) for line in listing.splitlines())
    return {cell: alive[job] for cell, job in jobs.items() if job in alive}


def lost_job_reason(store: Store, job: str) -> str:
    log = store.folder / "slurm" / f"{job}_0_log.err"
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
    errors = [line for line in lines if "error" in line.lower()]
    cause = f"{errors[-1]} (see {log})" if errors else "it was cancelled or killed"
    return f"Slurm job {job} ended without a result: {cause}"


def run_on_slurm(store: Store, cells: list[Cell], options: SlurmOptions) -> None:
    """Submit the cells that are not queued already, and wait until no job is left."""
    (store.folder / "slurm").mkdir(exist_ok=True)
    with (store.folder / "slurm" / "lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        # Ask the queue first: a job that ends in between has written its file by then.
        waiting = queued(store, cells)
        fresh = [cell for cell in cells if cell not in waiting and not store.path(cell).exists()]
        for batch in spans(len(fresh), _ARRAY_SIZE):
            _submit(store, fresh[batch], options)
    print(f"submitted {len(fresh)} cells; {len(waiting)} were already queued", file=sys.stderr)
    if options.wait:
        _wait(store, cells)


def _submit(store: Store, cells: list[Cell], options: SlurmOptions) -> None:
    import submitit

    executor = submitit.SlurmExecutor(store.folder / "slurm")
    executor.update_parameters(
        job_name=_JOB_NAME,
        partition=options.partition,
        account=options.account,
        time=options.minutes,
        mem=f"{options.memory_mb}M",
        cpus_per_task=1,
        array_parallelism=_ARRAY_SIZE,
        # submitit leaves BLAS to start a thread for every core of the node.
        setup=["export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1"],
    )
    try:
        jobs = executor.map_array(_task, [store] * len(cells), cells)
    except submitit.core.utils.FailedJobError as error:
        raise ValueError(f"Slurm refused the jobs: {str(error).strip()}") from error
    for cell, job in zip(cells, jobs, strict=True):
        write_atomically(store.path(cell, ".job"), job.job_id.encode())


def _task(store: Store, cell: Cell) -> None:
    # submitit ignores SIGTERM, which would leave a cancelled task running.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    compute(store, cell)


def _wait(store: Store, cells: list[Cell]) -> None:
    started = time.monotonic()
    with tqdm(total=len(cells), unit="cell") as bar:
        while waiting := queued(store, store.unsettled(cells)):
            for cell, state in waiting.items():
                if any(reason in state for reason in _NEVER_STARTS):
                    store.fail(cell, f"its Slurm job could never start, and was cancelled: {state}")
                    _ask("scancel", str(store.note(cell, ".job")))
            bar.set_postfix_str(", ".join(sorted(set(waiting.values()))), refresh=False)
            bar.update(len(cells) - len(waiting) - bar.n)
            time.sleep(min(_LONGEST_PAUSE, 1 + (time.monotonic() - started) / 30))
        bar.update(len(cells) - bar.n)
    if store.unsettled(cells):
        time.sleep(_FILE_DELAY)
    for cell in store.unsettled(cells):
        store.fail(cell, lost_job_reason(store, str(store.note(cell, ".job"))))


def _ask(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    except subprocess.SubprocessError as error:
        raise ValueError(
            f"{command[0]} failed, so no job was touched; try again later: "
            f"{getattr(error, 'stderr', None) or error}"
        ) from error
    return done.stdout
