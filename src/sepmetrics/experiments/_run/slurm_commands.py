"""Talking to Slurm: sbatch through submitit, squeue and scancel."""

import contextlib
import importlib.util
import io
import os
import shutil
import signal
import subprocess
from dataclasses import dataclass

from .cells import Cell
from .files import write_atomically
from .store import Store
from .worker import THREAD_VARIABLES, compute

# Several times what the largest cell needs: submitit stops a job 90 s before its limit.
_MINUTES = {"quick": 10, "default": 20, "paper": 120}
_MEMORY_MB = {"quick": 1024, "default": 2048, "paper": 3072}
_JOB_NAME = "sepmetrics"
# Slurm's default MaxArraySize is 1001.
ARRAY_SIZE = 1000
# sbatch prefers its variables to a script's lines, which is where submitit puts our options.
_VARIABLES = {
    "partition": ("SBATCH_PARTITION",),
    "account": ("SBATCH_ACCOUNT",),
    "minutes": ("SBATCH_TIMELIMIT",),
    "memory_mb": ("SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"),
}
_ALWAYS_OURS = (
    "SBATCH_JOB_NAME",
    "SBATCH_ARRAY_INX",
    "SBATCH_OUTPUT",
    "SBATCH_ERROR",
    "SBATCH_WAIT",
)
_OF_A_JOB = ("SLURM_", "SLURMD_", "SRUN_")
_OF_THE_SITE = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT", "SLURM_CLUSTERS")


class NoAnswerError(ValueError):
    pass


class RefusedError(ValueError):
    pass


@dataclass(frozen=True)
class SlurmOptions:
    """None stands for a flag that was not given."""

    preset: str
    partition: str | None
    account: str | None
    minutes: int | None
    memory_mb: int | None
    wait: bool

    @property
    def one_partition(self) -> bool:
        """With several, Slurm shows the reason of one, and the job may yet start in another."""
        return "," not in (self.partition or os.environ.get("SBATCH_PARTITION", ""))

    def variables(self, given: bool) -> list[str]:
        """Those that are set, for the flags that were given or for the others."""
        flags = (flag for flag in _VARIABLES if (getattr(self, flag) is not None) == given)
        return [name for flag in flags for name in _VARIABLES[flag] if name in os.environ]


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
    alive = dict(line.split(" ", 1) for line in listing.splitlines() if " " in line)
    return {cell: alive[job] for cell, job in jobs.items() if job in alive}


def lost_job_reason(store: Store, job: str) -> str:
    log = store.folder / "slurm" / f"{job}_0_log.err"
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
    errors = [line for line in lines if "error" in line.lower() or "fatal" in line.lower()]
    cause = f"{errors[-1]} (see {log})" if errors else "it was cancelled or killed"
    return f"Slurm job {job} ended without a result: {cause}"


def cancel(jobs: list[str]) -> None:
    _ask("scancel", *jobs)


def submit(store: Store, cells: list[Cell], options: SlurmOptions) -> None:
    import submitit

    folder = store.folder / "slurm"
    executor, before = submitit.SlurmExecutor(folder), set(folder.iterdir())
    # --mem would override a variable for each CPU or GPU.
    by_variable = options.memory_mb is None and any(
        v in os.environ for v in _VARIABLES["memory_mb"]
    )
    executor.update_parameters(
        job_name=_JOB_NAME,
        partition=options.partition,
        account=options.account,
        time=options.minutes or _MINUTES[options.preset],
        mem=None if by_variable else f"{options.memory_mb or _MEMORY_MB[options.preset]}M",
        cpus_per_task=1,
        array_parallelism=ARRAY_SIZE,
        # submitit would send a key of its own, which some sites refuse.
        wckey=None,
        # submitit leaves BLAS to start a thread for every core of the node.
        setup=[f"export {name}=1" for name in THREAD_VARIABLES],
    )
    # Inside a job, srun would take that job's resources for those of ours.
    parents = [
        name for name in os.environ if name.startswith(_OF_A_JOB) and name not in _OF_THE_SITE
    ]
    overridden = (*_ALWAYS_OURS, *options.variables(given=True), *parents)
    hidden = {name: os.environ.pop(name) for name in overridden if name in os.environ}
    # _ask gives this variable priority, and so must sbatch.
    if os.environ.get("SBATCH_CLUSTERS") and "SLURM_CLUSTERS" in os.environ:
        hidden["SLURM_CLUSTERS"] = os.environ.pop("SLURM_CLUSTERS")
    try:
        # submitit prints a refusal as well as raising it.
        with contextlib.redirect_stderr(io.StringIO()):
            jobs = executor.map_array(_task, [store] * len(cells), cells)
    except submitit.core.utils.FailedJobError as error:
        # submitit has written a pickle for each call by now. The caller holds the folder's lock.
        for file in set(folder.glob("*.pkl")) - before:
            if not file.name.endswith("_result.pkl"):
                file.unlink(missing_ok=True)
        raise RefusedError(f"Slurm refused the jobs: {str(error).strip()}") from error
    finally:
        os.environ.update(hidden)
    for cell, job in zip(cells, jobs, strict=True):
        write_atomically(store.path(cell, ".job"), job.job_id.encode())


def _task(store: Store, cell: Cell) -> None:
    signal.signal(signal.SIGTERM, _end_unless_preempted)
    compute(store, cell)


def _end_unless_preempted(number: int, _: object) -> None:
    """SIGTERM either ends a job, or starts the grace time of one that still runs.

    A task that left in its grace time would count as failed, and would not be requeued.
    """
    with contextlib.suppress(NoAnswerError, OSError):
        if "RUNNING" in _ask("squeue", "--noheader", "-j", os.environ["SLURM_JOB_ID"], "-o", "%T"):
            return
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _ask(*command: str) -> str:
    # These variables filter the jobs, and could hide ours.
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
    # Only sbatch reads this variable, and the jobs must be sought where it sent them.
    if clusters := os.environ.get("SBATCH_CLUSTERS"):
        plain["SLURM_CLUSTERS"] = clusters
    try:
        return subprocess.run(
            command, capture_output=True, text=True, timeout=120, check=True, env=plain
        ).stdout
    except subprocess.SubprocessError as error:
        raise NoAnswerError(
            f"{command[0]} failed, so no job was touched; try again later: "
            f"{getattr(error, 'stderr', None) or error}"
        ) from error
