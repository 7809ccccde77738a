"""F1 against F2 on the Legendre pair: the numbers of Figure 2."""

from typing import Any

import numpy as np

from ..._core.samples import Sample, TwoSamples
from ..._core.types import Array
from ..._sums.gaps import moment_gaps
from ...metrics.ipm import f1_ipm
from ...pairs import LegendrePair
from ...sphere import sample_uniform
from .._run.cells import Cell, Study
from .series import Row, Values, learned_rows, separation_rows
from .streaming import check_degree_is_seen, check_size, stream

# The search holds its rows, so it gets only this many.
LEARNED_ROWS = 50_000


def _pair(cell: Cell, axis: Array | None = None) -> LegendrePair:
    assert cell.degree is not None
    return LegendrePair(cell.degree, cell.dim, axis=axis)


def _check(cell: Cell) -> None:
    check_size(cell)
    check_degree_is_seen(cell, "Figure 2", lambda cell: _pair(cell).f2_ipm(cell.activation) > 0)


def _measure(cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    pair = _pair(cell)
    features = sample_uniform(cell.features, cell.dim, rng=rng)
    directions = np.vstack([pair.axis, -pair.axis, features])

    def block_gaps(rows: int) -> Array:
        x, y = (Sample.even(s.astype(np.float32)) for s in pair.sample(rows, coupled=True, rng=rng))
        return moment_gaps(TwoSamples(x, y), directions, cell.activation)

    gaps, squares = stream(cell, block_gaps)
    return {
        "f1_ipm": np.abs(gaps[:2]).max(),
        "f2_ipm": np.sqrt(np.mean(gaps[2:] ** 2)),
        "f2_ipm_unbiased_squared": squares[2:].mean(),
        "f1_ipm_learned": _learned(cell, rng),
    }


def _learned(cell: Cell, rng: np.random.Generator) -> float:
    # A random axis, because the search tries the coordinate axes.
    pair = _pair(cell, rng.standard_normal(cell.dim))
    samples = pair.sample(min(cell.samples, LEARNED_ROWS), coupled=True, rng=rng)
    x, y = (sample.astype(np.float32) for sample in samples)
    options: dict[str, Any] = {"activation": cell.activation, "bias": pair.bias, "rng": rng}
    return f1_ipm(x, y, holdout=0.5, paired=True, **options).value


def _summarise(cell: Cell, values: Values) -> list[Row]:
    pair = _pair(cell)
    f1, f2 = pair.f1_ipm(cell.activation), pair.f2_ipm(cell.activation)
    rows = separation_rows(cell.dim, "ipm", values["f1_ipm"], values, f1, f2)
    return rows + learned_rows(cell.dim, "f1_ipm", values, f1)


IPM_SEPARATION = Study(
    name="ipm_separation",
    degree=6,
    presets={
        "quick": {4: (20_000, 2000), 6: (20_000, 2000), 8: (40_000, 2000)},
        "default": {
            6: (20_000, 5000),
            8: (30_000, 5000),
            10: (50_000, 10_000),
            12: (80_000, 10_000),
            14: (120_000, 15_000),
            16: (200_000, 20_000),
        },
        "paper": dict.fromkeys(range(6, 17, 2), (6_000_000, 10_000)),
    },
    check=_check,
    cost=lambda cell: (
        cell.samples * cell.features * (cell.dim + 4) / 2e10 + min(cell.samples, LEARNED_ROWS) / 5e4
    ),
    measure=_measure,
    summarise=_summarise,
)
