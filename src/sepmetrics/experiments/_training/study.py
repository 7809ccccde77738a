"""Training against each loss: the experiment behind the paper's motive, which it does not run."""

from dataclasses import replace
from typing import Any

import numpy as np

from ... import bounds
from ..._core.validation import check_memory
from ...pairs import GaussianPair, SteinPair
from .._run.cells import Cell, Study
from .._studies.series import Row, Values, formula_row, mean_row
from .._studies.streaming import check_degree_is_seen
from .digits import PIXELS, is_digits, measure_digits
from .energy_model import MAX_ENERGY_DIM, fit_energy_models
from .generator import starting_error, train_generators

_MAX_DIM = 2048
# The harmonics' recurrence runs in float32, and under autodiff.
_MAX_DEGREE = 20


def _check(cell: Cell) -> None:
    if cell.activation.alpha == 0:
        raise ValueError("--activation has ALPHA 0, a step, which gives training no gradient")
    if cell.dim > _MAX_DIM:
        raise ValueError(f"--dims is limited to {_MAX_DIM} in training, got {cell.dim}")
    if (cell.degree or 0) > _MAX_DEGREE:
        raise ValueError(f"--degree is limited to {_MAX_DEGREE} in training, got {cell.degree}")
    size = 256 * cell.samples * (cell.features + cell.dim) + 64 * cell.features * cell.dim
    check_memory(
        f"--samples {cell.samples} with --features {cell.features} at --dims {cell.dim}",
        size,
        "in training --samples is the size of one batch",
    )
    if cell.dim <= MAX_ENERGY_DIM:
        check_degree_is_seen(
            cell,
            "training",
            lambda cell: bounds.lemma10(_stein_pair(cell), cell.activation).lower > 0,
        )


def _stein_pair(cell: Cell) -> SteinPair:
    assert cell.degree is not None
    return SteinPair(cell.degree, cell.dim)


def _cost(cell: Cell) -> float:
    per_row = cell.dim + 2 * cell.features + 300 * (cell.dim <= MAX_ENERGY_DIM)
    return (cell.steps or 0) * (0.05 + cell.samples * per_row / 2e6)


def _measure(cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    import torch

    # PyTorch loads after the worker has limited the threads of the other libraries.
    torch.set_num_threads(1)
    if is_digits(cell):
        return measure_digits(cell, rng)
    errors = train_generators(cell, GaussianPair(cell.dim, axis=rng.standard_normal(cell.dim)), rng)
    if cell.dim <= MAX_ENERGY_DIM:
        errors |= fit_energy_models(cell, _stein_pair(cell), rng)
    return {f"{loss}@{rate:.3g}": error for (loss, rate), error in errors.items()}


def _summarise(cell: Cell, values: Values) -> list[Row]:
    """Every loss at every learning rate, and again at the rate with its lowest mean error."""
    if is_digits(cell):
        scores = [name for name in values if name.startswith("digits_")]
        return [mean_row(cell.dim, name, values[name], np.nan) for name in scores]
    runs = [mean_row(cell.dim, name, errors, np.nan) for name, errors in values.items()]
    best: dict[str, Row] = {}
    for run in sorted(runs, key=lambda run: run.mean):
        loss = run.series.partition("@")[0]
        best.setdefault(loss, run._replace(series=loss))
    starts = [formula_row(cell.dim, "generator_start", starting_error(GaussianPair(cell.dim)))]
    starts += [formula_row(cell.dim, "energy_start", 1.0)] if "f1_stein" in best else []
    return [*starts, *(best[loss] for loss in sorted(best)), *runs]


class _Training(Study):
    def cells(self, preset: str = "default", **options: Any) -> list[Cell]:
        """Unless dimensions are named, each seed also has a cell of the digits."""
        cells = super().cells(preset, **options)
        first = [] if options.get("dims") else [cell for cell in cells if cell.dim == cells[0].dim]
        return cells + [replace(cell, dim=PIXELS, degree=None) for cell in first]


_DIMS = (3, 10, 30, 100, 300)
TRAINING = _Training(
    name="training",
    degree=2,
    presets={
        "quick": dict.fromkeys(_DIMS[:2], (64, 16)),
        "default": dict.fromkeys(_DIMS, (256, 64)),
        "paper": dict.fromkeys(_DIMS, (1024, 256)),
    },
    check=_check,
    cost=_cost,
    measure=_measure,
    summarise=_summarise,
    repetitions={"quick": 2, "default": 5, "paper": 5},
    steps={"quick": 50, "default": 400, "paper": 1000},
    extras=("torch",),
)
