"""The `sepmetrics` command: reproduce, status and plot."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from joblib import cpu_count

from .._core.activations import Activation
from .._core.validation import as_integer
from ._arguments import DEFAULT_FIGURES, FIGURES, SELECTION, SLURM_FLAGS, build_parser
from ._run.cells import Cell
from ._run.files import make_writable
from ._run.local import run_locally
from ._run.progress import say
from ._run.slurm import run_on_slurm
from ._run.slurm_commands import SlurmOptions, check_slurm, lost_job_reason, queued
from ._run.source_hash import current_estimators
from ._run.store import Store
from ._studies.catalogue import EXPERIMENTS, cost

# The cells of each figure that has any.
Plan = dict[str, list[Cell]]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `sepmetrics` command, and return its exit status.

    Args:
        argv: its arguments, such as `["reproduce", "4"]`; those of this process by default.
    """
    args = build_parser().parse_args(argv)
    command = {"reproduce": _reproduce, "status": _status, "plot": _plot}[args.command]
    try:
        status = command(args, Store(args.results.absolute(), current_estimators()))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (ValueError, OSError) as error:
        say(f"sepmetrics: error: {error}")
        return 2
    except KeyboardInterrupt:
        jobs = " Submitted jobs go on." if getattr(args, "slurm", False) else ""
        say(f"Interrupted. Finished cells are kept, and the same command resumes.{jobs}")
        return 130


def _reproduce(args: Namespace, store: Store) -> int:
    figures = args.figures or DEFAULT_FIGURES
    plan = _plan(args, figures)
    if args.slurm:
        check_slurm()
    elif stray := [flag for flag in SLURM_FLAGS if getattr(args, flag)]:
        raise ValueError(f"--{stray[0].replace('_', '-')} needs --slurm")
    for figure in plan:
        make_writable("--results", store.folder / EXPERIMENTS[figure].name)
    make_writable("--out", args.out)

    cells = [cell for group in plan.values() for cell in group]
    stored = store.finished(cells, repair=True)
    for figure, group in plan.items():
        if not all(cell in stored for cell in group):
            _check_extras(figure)
    for group in plan.values():
        store.remember_request(group)
    # Largest first, so that no core is left alone with a long cell at the end.
    missing = sorted((cell for cell in cells if cell not in stored), key=lambda cell: -cost([cell]))
    for cell in missing:
        store.clear_failure(cell)
    if cells:
        say(f"{len(cells)} cells: {len(stored)} stored, {len(missing)} to compute")
    if missing and args.slurm:
        flags = args.partition, args.account, args.time, args.memory
        run_on_slurm(
            store, missing, SlurmOptions(args.preset or "default", *flags, not args.no_wait)
        )
        if args.no_wait:
            return 0
    elif missing:
        run_locally(store, missing, args.jobs or cpu_count())

    stored = store.finished(cells)
    failed = [cell for cell in cells if cell not in stored]
    for cell in failed:
        say(f"failed: {cell}: {store.note(cell, '.failed') or 'it left no readable result'}")
    for figure in figures:
        _draw(figure, plan.get(figure, []), store, args.out, args.degree)
    return 1 if failed else 0


def _check_extras(figure: str) -> None:
    for extra in EXPERIMENTS[figure].extras:
        if find_spec(extra) is None:
            raise ValueError(f'{figure} needs an extra: in the clone, pip install ".[{extra}]"')


def _status(args: Namespace, store: Store) -> int:
    for figure in args.figures or ():
        if figure not in EXPERIMENTS:
            print(f"Figure {figure}: drawn from formulas, so it has no cells")
    for figure, cells in _recalled_plan(args, store).items():
        # The queue comes first: a job that leaves it meanwhile has written its file.
        waiting = queued(store, store.unsettled(cells))
        stored = store.finished(cells)
        groups: dict[str, list[str]] = {"done": [], "queued": [], "failed": [], "missing": []}
        for cell in cells:
            job, reason = store.note(cell, ".job"), store.note(cell, ".failed")
            if cell in stored:
                groups["done"].append(str(cell))
            elif cell in waiting:
                groups["queued"].append(f"{cell}: job {job} {waiting[cell]}")
            elif reason or (job and not store.path(cell).exists()):
                groups["failed"].append(f"{cell}: {reason or lost_job_reason(store, str(job))}")
            else:
                groups["missing"].append(str(cell))
        counts = ", ".join(f"{len(group)} {state}" for state, group in groups.items())
        print(f"Figure {figure}: {counts}")
        for state in ("queued", "failed", "missing"):
            print(*(f"  {state}: {line}\n" for line in groups[state]), sep="", end="")
        if (other := store.fullest(cells)) != store:
            count = len(other.finished(cells))
            print(f"  Another version of the estimators stored {count}, which `plot` can draw.")
    return 0


def _plot(args: Namespace, store: Store) -> int:
    plan = _recalled_plan(args, store)
    make_writable("--out", args.out)
    drawn = []
    for figure in args.figures or plan:
        cells = plan.get(figure, [])
        source = store.fullest(cells)
        if source != store:
            say(f"Figure {figure} is drawn from another version of the estimators.")
        drawn.append(_draw(figure, cells, source, args.out, args.degree))
    return 0 if (all if args.figures else any)(drawn) else 1


def _plan(args: Namespace, figures: Sequence[str]) -> Plan:
    options = {name: getattr(args, name) for name in SELECTION if getattr(args, name) is not None}
    if args.activation:
        options["activation"] = _as_activation(*args.activation)
    return {f: EXPERIMENTS[f].cells(**options) for f in figures if f in EXPERIMENTS}


def _as_activation(alpha: float, a: float, b: float) -> Activation:
    try:
        return Activation(as_integer("alpha", alpha, 0), a + 0.0, b + 0.0)
    except ValueError as error:
        raise ValueError(f"--activation: {error}") from error


def _recalled_plan(args: Namespace, store: Store) -> Plan:
    """Without cell options, the cells that `reproduce` last asked for in this folder."""
    figures = args.figures or DEFAULT_FIGURES
    if any(getattr(args, name) is not None for name in SELECTION):
        return _plan(args, figures)
    known = [figure for figure in args.figures or FIGURES if figure in EXPERIMENTS]
    recalled = {f: cells for f in known if (cells := store.last_request(EXPERIMENTS[f].name))}
    return recalled if recalled and not args.figures else _plan(args, figures) | recalled


def _draw(figure: str, cells: list[Cell], store: Store, out: Path, degree: int | None) -> bool:
    # Imported here so that `status` and `--help` do not wait for Matplotlib.
    from ._figures import render

    stored = store.finished(cells)
    if cells and not stored:
        say(f"Figure {figure} is not drawn: {store.folder} has none of its {len(cells)} cells.")
        return False
    if len(stored) < len(cells):
        say(f"Figure {figure} is incomplete: {len(cells) - len(stored)} cells are missing.")
    print(f"wrote {render(figure, cells, stored, degree, out)}.png, .pdf and .csv")
    return True
