"""A seeded trial of a user's code, for what its pickle cannot show: files, variables, libraries."""

import contextlib
import functools
import hashlib
import random
import sys
import uuid
from functools import partial
from pathlib import Path

import numpy as np

from .._run.cells import digest
from .._run.local import one_by_one
from .given import drawn, seeded
from .snapshot import Snapshot

# More rows would show a smaller change, but every run waits for them, even on a login node.
_DRAWN_ROWS, _MEASURED_ROWS = 4096, 256


def trial_digests(code: Snapshot, rows: dict[int, int]) -> dict[int, str]:
    """By dimension. `rows` are the most that a cell draws there.

    A worker runs the trial, so that it sees what a cell would see and changes nothing here. One
    that fails proves nothing, and gets a digest that matches no other.
    """
    found = one_by_one([partial(_trial, code, size, dim) for dim, size in rows.items()])
    return {dim: own or uuid.uuid4().hex for dim, own in zip(rows, found, strict=True)}


def _trial(code: Snapshot, rows: int, dim: int) -> str | None:
    # Some code works only at its full size.
    for sizes in ((min(rows, _DRAWN_ROWS), min(rows // 2, _MEASURED_ROWS)), (rows, rows // 2)):
        with contextlib.suppress(Exception, SystemExit):
            return digest([_outputs(code, dim, *sizes), _loaded_files()])
    return None


def _outputs(code: Snapshot, dim: int, rows: int, measured: int) -> str:
    given, rng = code.load(), np.random.default_rng(0)
    # Code that draws from a global generator must not look changed in each run.
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)
    x, y = drawn(given.pair, rows, dim, rng)
    outputs = [x, y, given.activation(np.linspace(-3, 3, 100).reshape(10, 10))]
    for function in filter(None, given.named.values()):
        value = seeded(function, rng)(x[:measured].copy(), y[:measured].copy())
        outputs.append(float(getattr(value, "pvalue", value)))
    return hashlib.sha256(b"".join(np.asarray(own).tobytes() for own in outputs)).hexdigest()


def _loaded_files() -> dict[str, str]:
    """Of the modules that the code needed. sepmetrics has its own hash, which ignores comments."""
    known = {__name__.partition(".")[0], *sys.stdlib_module_names}
    files = {
        name: getattr(module, "__dict__", {}).get("__file__")
        for name, module in sys.modules.copy().items()
        if name.partition(".")[0] not in known
    }
    return {name: _file_digest(file) for name, file in files.items() if isinstance(file, str)}


@functools.cache
def _file_digest(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if Path(file).is_file() else ""
