"""Drawing each figure, and saving it beside the numbers that it plots."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure

from ..._migrations import upgraded_cell
from .._run.cells import Cell
from .._run.files import write_atomically, write_csv
from .._studies.catalogue import BY_NAME
from .._studies.series import Row
from . import _densities, _growth, _power, _spectrum, _sweeps, _training
from ._style import STYLE, Sheet

_SWEEPS = {
    "2": _sweeps.draw_ipm,
    "3": _sweeps.draw_stein,
    "power": _power.draw,
}


def render(
    name: str,
    cells: list[Cell],
    stored: dict[Cell, dict[str, float]],
    degree: int | None,
    out: Path,
) -> Path:
    """Write the PNG, PDF and CSV, and return their common stem."""
    stem = out / (f"figure{name}" if name.isdigit() else name)
    table: Sequence[Any]
    with matplotlib.style.context(["default", STYLE]):
        figure = Figure(layout="constrained")
        if name == "1":
            table = _densities.draw(figure, degree or _densities.DEGREE)
        elif name == "separation":
            table = _growth.draw(figure)
        elif name == "spectrum":
            table = _spectrum.draw(figure)
        else:
            stored = {cell: upgraded_cell(cell.experiment, own) for cell, own in stored.items()}
            table = summarise(stored)
            if name == "training":
                _training.draw(figure, table, stored)
            elif name == "4":
                coupled = not any("uncoupled" in values for values in stored.values())
                _sweeps.draw_sliced(figure, table, cells, coupled)
            else:
                _SWEEPS[name](Sheet(figure, table), cells)
            if missing := len(cells) - len(stored):
                figure.suptitle(
                    f"Incomplete: {missing} of {len(cells)} cells are missing", weight="bold"
                )
        for kind, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
            image = io.BytesIO()
            figure.savefig(image, format=kind, metadata=metadata)
            write_atomically(stem.with_suffix(f".{kind}"), image.getvalue())
    write_csv(stem.with_suffix(".csv"), table)
    return stem


def summarise(stored: dict[Cell, dict[str, float]]) -> list[Row]:
    rows = []
    for dim, cell in {cell.dim: cell for cell in stored}.items():
        repetitions = [values for other, values in stored.items() if other.dim == dim]
        values = {name: np.array([one[name] for one in repetitions]) for name in repetitions[0]}
        rows += BY_NAME[cell.experiment].summarise(cell, values)
    return rows
