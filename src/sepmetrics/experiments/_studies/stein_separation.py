"""The F1 against the F2 Stein discrepancy on the Stein pair: the numbers of Figure 3."""

from dataclasses import replace

import numpy as np

from ... import bounds
from ..._search.geometry import normalised
from ..._search.objectives import SteinObjective
from ..._search.selection import maximise
from ..._search.stein import SteinSearch, check_stein_searchable
from ..._sums.stein_field import SteinField
from ...metrics.stein import as_stein_field
from ...pairs import SteinPair
from ...sphere import sample_uniform
from .._run.cells import Cell, Study
from .series import Row, Values, formula_row, learned_rows, separation_rows
from .streaming import check_degree_is_seen, check_size, stream


def learned_size(cell: Cell) -> int:
    """The search holds its rows, so it gets only so many. The signal falls with the dimension."""
    return min(cell.samples, max(60_000, min(10_000 * cell.dim, 2**24 // cell.dim)))


def _pair(cell: Cell) -> SteinPair:
    assert cell.degree is not None
    return SteinPair(cell.degree, cell.dim)


def _check(cell: Cell) -> None:
    check_size(cell)
    check_stein_searchable(cell.dim)
    check_degree_is_seen(
        cell, "Figure 3", lambda cell: bounds.lemma10(_pair(cell), cell.activation).lower > 0
    )


def _field(cell: Cell, rows: int, rng: np.random.Generator) -> SteinField:
    x = sample_uniform(rows, cell.dim, rng=rng).astype(np.float32)
    return as_stein_field(x, _pair(cell).score, np.zeros_like, "sphere", cell.activation, False)


def _measure(cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    # The same features must serve every block, or the signal averages away with the noise.
    directions = sample_uniform(cell.features, cell.dim, rng=rng)
    field, squares = stream(cell, lambda rows: _field(cell, rows, rng).means(directions))
    return {
        "f2_stein": np.sqrt(np.sum(field**2) / cell.features),
        "f2_stein_unbiased_squared": squares.sum() / cell.features,
        "f1_stein_learned": _learned(cell, rng),
    }


def _learned(cell: Cell, rng: np.random.Generator) -> float:
    field = _field(cell, learned_size(cell), rng)
    # The search tries the coordinate axes, so the features see the rows in a random basis. The
    # field's own coordinates stay, and with them its exact value.
    basis = normalised(rng.standard_normal((1, cell.dim, cell.dim)))[0].astype(np.float32)
    hidden = SteinObjective(replace(field, points=field.points @ basis))
    return maximise(hidden, SteinSearch, None, 0.5, rng, False)[1]


def _summarise(cell: Cell, values: Values) -> list[Row]:
    pair = _pair(cell)
    f1, f2 = pair.f1_stein(cell.activation), pair.f2_stein(cell.activation)
    rows = separation_rows(cell.dim, "stein", np.full_like(values["f2_stein"], f1), values, f1, f2)
    return [
        formula_row(cell.dim, "f1_stein", f1),
        *rows[1:],
        formula_row(cell.dim, "f1_stein_bound", bounds.lemma10(pair, cell.activation).lower),
        formula_row(cell.dim, "ratio_bound", bounds.theorem3(pair, cell.activation).lower),
        *learned_rows(cell.dim, "f1_stein", values, f1),
    ]


STEIN_SEPARATION = Study(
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
    cost=lambda cell: (
        cell.samples * cell.features * (cell.dim + 2) / 2e10 + learned_size(cell) / 5e4
    ),
    measure=_measure,
    summarise=_summarise,
)
