"""F1 against F2 on the Legendre pair: the numbers of Figure 2."""

import numpy as np

from .._core.activations import RELU
from .._core.samples import Sample, TwoSamples
from .._core.types import Array
from .._sums.gaps import moment_gaps
from ..pairs import LegendrePair
from ..sphere import sample_uniform
from ._cells import Cell, Experiment
from ._series import Row, Values, separation_rows
from ._streaming import check_size, stream


def _pair(cell: Cell) -> LegendrePair:
    assert cell.degree is not None
    return LegendrePair(cell.degree, cell.dim)


def _check(cell: Cell) -> None:
    check_size(cell)
    if _pair(cell).f2_ipm() == 0:
        raise ValueError(
            f"--degree {cell.degree} gives F1 = F2 = 0 in Figure 2: ReLU needs 1 or an even degree"
        )


def _measure(cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    pair = _pair(cell)
    features = sample_uniform(cell.features, cell.dim, rng=rng)
    directions = np.vstack([pair.axis, -pair.axis, features])

    def block_gaps(rows: int) -> Array:
        x, y = (Sample.even(s.astype(np.float32)) for s in pair.sample(rows, coupled=True, rng=rng))
        return moment_gaps(TwoSamples(x, y), directions, RELU)

    gaps, squares = stream(cell, block_gaps)
    return {
        "f1_ipm": np.abs(gaps[:2]).max(),
        "f2_ipm": np.sqrt(np.mean(gaps[2:] ** 2)),
        "f2_ipm_unbiased_squared": squares[2:].mean(),
    }


def _summarise(cell: Cell, values: Values) -> list[Row]:
    pair = _pair(cell)
    return separation_rows(cell.dim, "ipm", values["f1_ipm"], values, pair.f1_ipm(), pair.f2_ipm())


IPM_SEPARATION = Experiment(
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
    measure=_measure,
    summarise=_summarise,
)
