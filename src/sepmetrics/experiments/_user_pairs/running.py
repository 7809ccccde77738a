"""What `sweep` and `sample_size` share: their arguments, and running the cells."""

import contextlib
import os
import tempfile
from argparse import ArgumentTypeError
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from joblib import cpu_count

from ..._core.validation import as_integer
from .._arguments import as_megabytes, as_minutes
from .._run.cells import Cell, Experiment
from .._run.files import make_writable
from .._run.local import run_locally
from .._run.slurm import run_on_slurm
from .._run.slurm_commands import SlurmOptions, check_slurm
from .._run.source_hash import estimator_of
from .._run.store import Store
from .snapshot import Snapshot
from .trial import trial_digests

_SLURM_KEYS = ("partition", "account", "time", "memory")


def as_dims(pair: Any, dims: Any) -> list[int]:
    if not callable(pair):
        raise ValueError(f"pair must be a function of (n, dim, rng), got {pair!r}")
    found = {as_integer("dims", dim, 1) for dim in (dims if isinstance(dims, Iterable) else [dims])}
    if not found:
        raise ValueError("dims is empty: give at least one dimension")
    return sorted(found)


def as_named(argument: str, given: Any, known: Iterable[str]) -> dict[str, Any]:
    """From each name to its callable; or to None, for one of the library's own."""
    if isinstance(given, Mapping):
        if not given or not all(map(callable, given.values())):
            raise ValueError(f"{argument} must map names to callables of (x, y), got {given!r}")
        if clash := [name for name in given if str(name).endswith("_baseline")]:
            raise ValueError(
                f"{argument} has {clash[0]!r}, but such names are kept for the noise floors"
            )
        return {str(name): function for name, function in given.items()}
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not names or any(name not in list(known) for name in names):
        raise ValueError(
            f"{argument} must be some of {', '.join(known)}, or a mapping to callables, "
            f"got {given!r}"
        )
    return dict.fromkeys(names)


def run(
    experiment: Experiment,
    cells: list[Cell],
    code: Snapshot,
    rows: dict[int, int],
    results: Any,
    jobs: Any,
    slurm: Any,
    progress: bool,
) -> dict[Cell, dict[str, float]]:
    """`rows` are, by dimension, the most that a cell draws."""
    workers, options = cpu_count() if jobs is None else as_integer("jobs", jobs, 1), _slurm(slurm)
    if options and (results is None or jobs is not None):
        raise ValueError("slurm needs results, a folder that the nodes share, and takes no jobs")
    if results is not None and not isinstance(results, str | os.PathLike):
        raise ValueError(f"results must be a folder or None, got {results!r}")
    with contextlib.ExitStack() as stack:
        folder = results or stack.enter_context(tempfile.TemporaryDirectory())
        estimators = {experiment.name: estimator_of(experiment)}
        path = Path(folder).expanduser().absolute()
        make_writable("results", path / experiment.name)
        store = Store(path, estimators, experiment, trial_digests(code, rows) if results else {})
        stored = store.finished(cells, repair=True)
        missing = sorted((c for c in cells if c not in stored), key=experiment.cost, reverse=True)
        for cell in missing:
            store.clear_failure(cell)
        if missing and options:
            run_on_slurm(store, missing, options, progress)
        elif missing:
            run_locally(store, missing, workers, progress)
        stored = store.finished(cells)
        if failed := {c.dim: store.note(c, ".failed") for c in cells if c not in stored}:
            causes = "; ".join(f"at dim = {dim}, {cause}" for dim, cause in failed.items())
            kept = f" The other {len(stored)} cells are kept in {results}." if results else ""
            count = len(cells) - len(stored)
            raise ValueError(f"{count} cell{'' if count == 1 else 's'} failed: {causes}.{kept}")
    return stored


def _slurm(slurm: Any) -> SlurmOptions | None:
    if slurm is None or slurm is False:
        return None
    given = {} if slurm is True else slurm
    if not isinstance(given, Mapping) or set(given) - set(_SLURM_KEYS):
        raise ValueError(
            f"slurm must be True, or a dict of {', '.join(_SLURM_KEYS)}, got {slurm!r}"
        )
    limits = []
    for key, parse in (("time", as_minutes), ("memory", as_megabytes)):
        try:
            limits.append(parse(str(given[key])) if key in given else None)
        except ArgumentTypeError as error:
            raise ValueError(f"slurm[{key!r}] {error}") from error
    check_slurm()
    return SlurmOptions(
        "default", given.get("partition"), given.get("account"), limits[0], limits[1], True
    )
