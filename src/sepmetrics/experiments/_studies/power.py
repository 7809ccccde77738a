"""The rows that each test needs on the paper's pairs: the numbers of the power figure."""

import itertools
import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.stats import linregress

from ..._core.types import Array
from ..._core.validation import check_memory
from ...pairs import GaussianPair, LegendrePair
from .._run.cells import Cell, Study
from .crossing import Crossing
from .rows_needed import needed_row, rows_needed
from .series import Row, Values

POWER = 0.8
PAIRS, TESTS = ("gaussian", "legendre"), ("f2", "f1", "compare")
# A slope through fewer points has no error to show.
_MIN_FITTED = 3


def _check(cell: Cell) -> None:
    size = 16 * cell.samples * cell.dim
    check_memory(f"--samples {cell.samples} at --dims {cell.dim}", size, "lower --samples")


def _draw(pair: str, cell: Cell, rng: np.random.Generator, rows: int) -> tuple[Array, Array]:
    axis = rng.standard_normal(cell.dim)
    if pair == "gaussian":
        return GaussianPair(cell.dim, axis=axis).sample(rows, rng=rng)
    assert cell.degree is not None
    return LegendrePair(cell.degree, cell.dim, axis=axis).sample(rows, rng=rng)


def _measure(cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    values: dict[str, float] = {}
    for pair, test in itertools.product(PAIRS, TESTS):
        found = rows_needed(partial(_draw, pair, cell, rng), test, None, POWER, cell, rng)
        values |= {f"{pair}_{test}_{field}": value for field, value in found._asdict().items()}
    return values


def _summarise(cell: Cell, values: Values) -> list[Row]:
    def pooled(series: str) -> Crossing:
        """Repetitions are averaged in log n, where their errors are alike."""
        rows, low, high, error = (values[f"{series}_{field}"] for field in Crossing._fields)
        middle, root = math.exp(np.log(rows).mean()), math.sqrt(len(rows))
        ends = (middle * math.exp(np.log(end / rows).mean() / root) for end in (low, high))
        return Crossing(middle, next(ends), next(ends), middle * (error / rows).mean() / root)

    names = [f"{pair}_{test}" for pair, test in itertools.product(PAIRS, TESTS)]
    return [needed_row(cell, name, pooled(name)) for name in names]


def growth_rate(rows: Sequence[Row]) -> tuple[float, float] | None:
    """The least-squares a in n ∝ d^a and its standard error, over the points within range."""
    known = [row for row in rows if not math.isnan(row.standard_error)]
    if len(known) < _MIN_FITTED:
        return None
    across, up = np.log([[row.dim, row.mean] for row in known]).T
    line = linregress(across, up)
    # Few points may lie on a line by chance, so their own errors set a floor.
    errors = np.array([row.standard_error / row.mean for row in known])
    centred = across - across.mean()
    floor = np.linalg.norm(centred * errors) / (centred @ centred)
    return float(line.slope), float(max(line.stderr, floor))


POWER_STUDY = Study(
    name="power",
    degree=2,
    # The most rows that are tried, and the draws.
    presets={
        "quick": dict.fromkeys((2, 4, 8), (400, 12)),
        "default": dict.fromkeys((4, 8, 16, 32, 64), (3200, 60)),
        "paper": dict.fromkeys((4, 8, 16, 32, 64, 128), (12_800, 200)),
    },
    repetitions={"quick": 1, "default": 1, "paper": 1},
    count="draws",
    check=_check,
    cost=lambda cell: cell.draws * (cell.dim + 20) / 15,
    measure=_measure,
    summarise=_summarise,
)
