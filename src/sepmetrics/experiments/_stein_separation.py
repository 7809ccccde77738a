"""The F1 against the F2 Stein discrepancy on the Stein pair: the numbers of Figure 3."""

import numpy as np

from .. import bounds
from .._core.activations import RELU
from .._core.types import Array
from .._metrics.stein import as_stein_field
from ..pairs import SteinPair
from ..sphere import sample_uniform
from ._cells import Cell, Experiment
from ._series import Row, Values, formula_row, separation_rows
from ._streaming import check_size, stream


def _pair(cell: Cell) -> SteinPair:
    assert cell.degree is not None
    return SteinPair(cell.degree, cell.dim)


def _check(cell: Cell) -> None:
    check_size(cell)
    if bounds.lemma10(_pair(cell)).lower == 0:
        raise ValueError(
            f"--degree {cell.degree} at --dims {cell.dim} makes the bound of Figure 3 zero: ReLU "
            "needs degree 2 or an odd degree, and degree 1 needs a dimension above 2"
        )


def _measure(cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    pair = _pair(cell)
    # The same features must serve every block, or the signal averages away with the noise.
    directions = sample_uniform(cell.features, cell.dim, rng=rng)

    def block_field(rows: int) -> Array:
        x = sample_uniform(rows, cell.dim, rng=rng).astype(np.float32)
        return as_stein_field(x, pair.score, np.zeros_like, "sphere", RELU, False).means(directions)

    field, squares = stream(cell, block_field)
    return {
        "f2_stein": np.sqrt(np.sum(field**2) / cell.features),
        "f2_stein_unbiased_squared": squares.sum() / cell.features,
    }


def _summarise(cell: Cell, values: Values) -> list[Row]:
    pair = _pair(cell)
    f1, f2 = pair.f1_stein(), pair.f2_stein()
    rows = separation_rows(cell.dim, "stein", np.full_like(values["f2_stein"], f1), values, f1, f2)
    return [
        formula_row(cell.dim, "f1_stein", f1),
        *rows[1:],
        formula_row(cell.dim, "f1_stein_bound", bounds.lemma10(pair).lower),
        formula_row(cell.dim, "ratio_bound", bounds.theorem3(pair).lower),
    ]


STEIN_SEPARATION = Experiment(
    name="stein_separation",
    degree=5,
    presets={
        "quick": {4: (20_000, 1000), 6: (20_000, 1000), 8: (40_000, 1000)},
        "default": {
            6: (200_000, 2000),
            8: (200_000, 2000),
            10: (250_000, 3000),
            12: (300_000, 3000),
            14: (350_000, 4000),
            16: (600_000, 5000),
        },
        "paper": dict.fromkeys(range(6, 17, 2), (30_000_000, 10_000)),
    },
    check=_check,
    measure=_measure,
    summarise=_summarise,
)
