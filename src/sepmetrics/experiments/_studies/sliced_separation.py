"""Maximising against averaging metrics on the Gaussian pair: the numbers of Figure 4."""

from typing import Any

import numpy as np

from ..._core.result_types import F2Result
from ..._core.threads import spans
from ..._core.types import Array
from ..._core.validation import check_memory
from ..._search.starts import check_searchable
from ...metrics._directions import draw_directions
from ...metrics.ipm import f1_ipm, f2_ipm
from ...metrics.wasserstein import max_sliced_wasserstein, sliced_wasserstein
from ...pairs import GaussianPair
from .._run.cells import Cell, Study
from .series import Row, Values, learned_rows, mean_row, unbiased_row
from .streaming import check_size

# The search copies its rows into folds, so it gets only this many, to keep a cell under 2 GB.
LEARNED_ROWS = 20_000
_HOLDOUT = 0.5
# Of the sliced witness. More would follow the noise, and fewer would round the projections.
_KNOTS = 65
_MEASURES = {"f2_ipm": "uniform", "f2_ipm_arcsine": "arcsine"}


def _check(cell: Cell) -> None:
    check_size(cell)
    check_searchable(2 * cell.samples, cell.dim)
    size = cell.samples * (8 * cell.dim + 64)
    check_memory(f"--samples {cell.samples} at --dims {cell.dim}", size, "lower --samples")


def _measure(cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    # A random axis, because the search tries the coordinate axes.
    pair = GaussianPair(cell.dim, axis=rng.standard_normal(cell.dim))
    # A slice sorts all rows at once, so both samples are held, as float32.
    x, y = np.empty((2, cell.samples, cell.dim), dtype=np.float32)
    _fill(pair, x, y, coupled=False, rng=rng)

    kink = np.append(pair.axis, 0)
    learned: dict[str, Any] = {"holdout": _HOLDOUT, "rng": rng}
    few = x[:LEARNED_ROWS], y[:LEARNED_ROWS]
    values = {
        "f1_ipm": f1_ipm(x, y, bias=pair.bias, directions=[kink, -kink]).value,
        "max_sliced": max_sliced_wasserstein(x, y, directions=pair.axis).value,
        "f1_ipm_learned": f1_ipm(*few, bias=pair.bias, **learned).value,
        "max_sliced_learned": max_sliced_wasserstein(*few, **learned).value,
    }

    def f2(measure: str, x: Array, y: Array, **options: Any) -> F2Result:
        thetas = draw_directions(
            "lower --features", cell.features, cell.dim, pair.bias, measure, rng
        )
        return f2_ipm(x, y, bias=pair.bias, directions=thetas, **options)

    def lines() -> Array:
        return draw_directions("lower --features", cell.features, cell.dim, False, "uniform", rng)

    def sliced() -> float:
        return sliced_wasserstein(x, y, directions=lines()).value

    values |= {series: f2(measure, x, y).value for series, measure in _MEASURES.items()}
    values["sliced"] = sliced()

    def without_floors(coupled: bool, sliced_series: str) -> None:
        for series, measure in _MEASURES.items():
            result = f2(measure, *few, unbiased=True, paired=coupled)
            values[f"{series}_{'coupled' if coupled else 'independent'}_squared"] = result.squared
        values[sliced_series] = held_out_sliced(*few, lines())

    without_floors(False, "sliced_independent")

    # The baselines compare x with a second sample from μ = N(0, I).
    rng.standard_normal(dtype=np.float32, out=y)
    values |= {
        f"{series}_baseline": f2(measure, x, y).value for series, measure in _MEASURES.items()
    }
    values["sliced_baseline"] = sliced()

    # Coupled rows differ only along the axis, which gives it away. They check the exact values.
    _fill(pair, *few, coupled=True, rng=rng)
    without_floors(True, "sliced_learned")
    return values


def held_out_sliced(x: Array, y: Array, lines: Array) -> float:
    """E_ξ [E f(⟨ξ, x⟩) − E f(⟨ξ, y⟩)], a lower bound on sliced W₁ that has no noise floor.

    One 1-Lipschitz f serves every slice. It is fitted on the first half of the rows, where it rises
    wherever the slices' mean CDF is lower for x than for y, and is evaluated on the rest.
    """
    half = len(x) // 2
    reach = np.abs(x[:half] @ lines[0].astype(x.dtype)).max()
    step = 2 * reach / (_KNOTS - 1)

    def cdf(rows: Array) -> Array:
        """Over all slices, of the projections rounded to the nearest knot."""
        counts = np.zeros(_KNOTS)
        for some in spans(len(lines), 128):
            places = lines[some].astype(rows.dtype) @ rows.T / step + _KNOTS / 2
            nearest = places.clip(0, _KNOTS - 1, out=places).astype(np.intp)
            counts += np.bincount(nearest.ravel(), minlength=_KNOTS)
        return counts.cumsum()[:-1] / (len(rows) * len(lines))

    slopes = np.sign(cdf(y[:half]) - cdf(x[:half]))
    return float(step * slopes @ (cdf(y[half:]) - cdf(x[half:])))


def _fill(pair: GaussianPair, x: Array, y: Array, coupled: bool, rng: np.random.Generator) -> None:
    for rows in spans(len(x), 1024):
        x[rows], y[rows] = pair.sample(rows.stop - rows.start, coupled=coupled, rng=rng)


def _summarise(cell: Cell, values: Values) -> list[Row]:
    pair = GaussianPair(cell.dim)
    maxima = {"f1_ipm": pair.f1_ipm(), "max_sliced": pair.max_sliced_wasserstein()}
    means = {series: pair.f2_ipm(measure) for series, measure in _MEASURES.items()}
    means["sliced"] = pair.sliced_wasserstein()
    exact = maxima | means
    exact |= {f"{series}_learned": value for series, value in maxima.items()}
    exact |= {f"{series}_baseline": 0.0 for series in means}
    rows = [mean_row(cell.dim, name, values[name], value) for name, value in exact.items()]
    rows += learned_rows(cell.dim, "sliced", values, exact["sliced"])

    def roots(series: str, stored: str) -> list[Row]:
        return [
            unbiased_row(
                cell.dim, f"{name}_{series}", values[f"{name}_{stored}_squared"], exact[name]
            )
            for name in _MEASURES
        ]

    rows += roots("unbiased", "coupled")
    if (name := "sliced_independent") in values:
        rows.append(mean_row(cell.dim, name, values[name], exact["sliced"]))
        rows += roots("independent", "independent")
    return rows


_DIMS = (3, 10, 30, 100, 300, 1000)
SLICED_SEPARATION = Study(
    name="sliced_separation",
    degree=None,
    presets={
        "quick": dict.fromkeys(_DIMS[:4], (4000, 256)),
        "default": dict.fromkeys(_DIMS, (20_000, 512)),
        "paper": dict.fromkeys(_DIMS, (100_000, 10_000)),
    },
    check=_check,
    cost=lambda cell: (
        cell.samples * cell.features * (cell.dim + 200) / 4e9
        + min(cell.samples, LEARNED_ROWS) * (cell.dim + 100) / 2e6
    ),
    measure=_measure,
    summarise=_summarise,
)
