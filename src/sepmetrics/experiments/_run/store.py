"""The folder of results: one JSON file per finished cell. docs/results.md gives the format."""

import contextlib
import json
import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .cells import Cell, Experiment, digest
from .files import write_atomically

FORMAT_VERSION = 1


class DamagedFileError(ValueError):
    pass


@dataclass(frozen=True)
class Store:
    """The cells that one version of each experiment's estimator computed."""

    folder: Path
    estimators: dict[str, str]
    # A user's experiment is in no catalogue, so it travels to the workers with its store.
    own: Experiment | None = field(default=None, compare=False)
    # By dimension, a digest of what the user's code gave in a trial.
    trials: dict[int, str] = field(default_factory=dict)

    def estimator(self, cell: Cell) -> str:
        own = self.estimators[cell.experiment]
        return digest([own, self.trials[cell.dim]])[:10] if self.trials else own

    def path(self, cell: Cell, suffix: str = ".json") -> Path:
        repetition = cell.parameters["repetition"]
        name = f"d{cell.dim}-r{repetition}-{cell.key}-{self.estimator(cell)}{suffix}"
        return self.folder / cell.experiment / name

    def read(self, cell: Cell) -> dict[str, float] | None:
        path = self.path(cell)
        try:
            record = _read_record(path)
        except FileNotFoundError:
            return None
        if record["parameters"] != cell.parameters or record["estimator"] != self.estimator(cell):
            raise DamagedFileError(f"{path} is damaged: it holds another cell")
        return dict(record["values"])

    def finished(self, cells: list[Cell], repair: bool = False) -> dict[Cell, dict[str, float]]:
        """The values of the cells that have them. Damaged files are named, and moved to repair."""
        found = {}
        for cell in cells:
            try:
                if (values := self.read(cell)) is not None:
                    found[cell] = values
            except DamagedFileError as error:
                aside = self.path(cell, ".damaged")
                outcome = f"set aside as {aside.name}" if repair else "counted as missing"
                print(f"{error}; {outcome}", file=sys.stderr)
                if repair:
                    # Another run may have moved it first.
                    with contextlib.suppress(FileNotFoundError):
                        self.path(cell).replace(aside)
        return found

    def write(
        self,
        cell: Cell,
        values: dict[str, float],
        seconds: float,
        peak: int,
        extras: Sequence[str] = (),
    ) -> None:
        libraries = {name: version(name) for name in ("sepmetrics", "numpy", "scipy", *extras)}
        record = {
            "parameters": cell.parameters,
            "estimator": self.estimator(cell),
            "seed": cell.seed,
            "values": {name: float(value) for name, value in values.items()},
            "versions": libraries | {"python": platform.python_version()},
            "finished_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(seconds, 3),
            "peak_memory_bytes": peak,
        }
        _write_record(self.path(cell), record)
        self.clear_failure(cell)

    def note(self, cell: Cell, suffix: str) -> str | None:
        """The text of a file beside the cell's own: its `.failed` reason or its Slurm `.job`."""
        try:
            return self.path(cell, suffix).read_text(encoding="utf-8")
        except FileNotFoundError:
            return None

    def fail(self, cell: Cell, reason: str) -> None:
        write_atomically(self.path(cell, ".failed"), reason.encode())

    def clear_failure(self, cell: Cell) -> None:
        self.path(cell, ".failed").unlink(missing_ok=True)

    def unsettled(self, cells: list[Cell]) -> list[Cell]:
        """The cells that are neither stored nor marked as failed."""
        return [c for c in cells if not (self.path(c).exists() or self.note(c, ".failed"))]

    def remember_request(self, cells: list[Cell]) -> None:
        path = self.folder / cells[0].experiment / "last-request"
        # Reading it first refuses a newer format.
        with contextlib.suppress(FileNotFoundError, DamagedFileError):
            _read_record(path)
        _write_record(path, {"cells": [cell.parameters for cell in cells]})

    def last_request(self, experiment: str) -> list[Cell] | None:
        try:
            record = _read_record(self.folder / experiment / "last-request")
        except FileNotFoundError:
            return None
        except DamagedFileError as error:
            raise ValueError(f"{error}; choose the cells with --preset instead") from error
        return [Cell.from_parameters(parameters) for parameters in record["cells"]]

    def fullest(self, cells: list[Cell]) -> "Store":
        """The estimator version with most of these cells. A tie goes to this, then the newest."""
        if not cells:
            return self
        experiment = cells[0].experiment
        own = self.estimators[experiment]
        files: dict[str, list[Path]] = {own: []}
        for cell in cells:
            pattern = Store(self.folder, {experiment: "*"}).path(cell)
            for path in pattern.parent.glob(pattern.name):
                files.setdefault(path.stem.rpartition("-")[2], []).append(path)

        def merit(estimator: str) -> tuple[int, bool, float]:
            newest = max((path.stat().st_mtime for path in files[estimator]), default=0)
            return len(files[estimator]), estimator == own, newest

        return Store(self.folder, self.estimators | {experiment: max(files, key=merit)})


def _write_record(path: Path, content: dict[str, Any]) -> None:
    record = {"format_version": FORMAT_VERSION} | content
    record["checksum"] = digest(record)
    write_atomically(path, json.dumps(record, indent=1, allow_nan=False).encode() + b"\n")


def _read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads(path.read_bytes())
        newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedFileError(f"{path} is damaged: {error}") from error
    if newer:
        raise ValueError(
            f"{path} has format version {record['format_version']}, newer than the "
            f"{FORMAT_VERSION} that this sepmetrics reads: upgrade, or use another --results"
        )
    if record.pop("checksum", None) != digest(record):
        raise DamagedFileError(f"{path} is damaged: its checksum does not match")
    return dict(record)
