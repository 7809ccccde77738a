"""The paper's conjecture: F1 against three fixed kernels by frequency, and a spectrum from rows."""

import math
from functools import cache, partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..._core.types import Array
from ..._drawing.colours import GREEN, ORANGE
from ..._drawing.spectrum import draw_sizes
from ...metrics import spectrum
from ...pairs import LegendrePair, ZonalPair
from ...sphere import legendre, n_harmonics
from .._studies.series import Row, formula_row
from ._style import F1, F2, MARKS, Sheet, tick_dimensions

_DIM, _DEGREES = 16, range(1, 11)
_DEGREE, _DIMS = 6, (4, 8, 16, 32, 64, 128)
# The degrees that the sampled pair mixes in equal parts, its dimension, and its rows a side.
_MIXED, _MIXED_DIM, _ROWS = (1, 6), 8, 4000
_SERIES = {
    "f1_ipm": ("$F_1$", F1),
    "f2_ipm": ("$F_2$", F2),
    "ntk": ("tangent kernel", ORANGE),
    "gaussian": ("Gaussian kernel", GREEN),
}


def draw(figure: Figure) -> list[Row]:
    figure.set_size_inches(7.5, 3.7)
    rows = [row for k in _DEGREES for row in _exact_rows(k, _DIM)]
    rows += [row for dim in _DIMS if dim != _DIM for row in _exact_rows(_DEGREE, dim)]
    rows.sort(key=lambda row: row.dim)
    sheet = Sheet(figure, rows, 3)
    by_degree, by_dim, sampled = sheet.panels
    table = {(row.series, row.dim): row.exact for row in rows}
    for name, (_, colour) in _SERIES.items():
        values = np.array([table[f"{name}_degree_{k}", _DIM] for k in _DEGREES])
        seen = values > 0
        by_degree.plot(np.array(_DEGREES)[seen], values[seen], "o", color=colour, markersize=3)
        sheet.draw(by_dim, f"{name}_degree_{_DEGREE}", colour, "exact")
    blind = [k for k in _DEGREES if table[f"f1_ipm_degree_{k}", _DIM] == 0]
    foot = by_degree.get_xaxis_transform()
    by_degree.plot(blind, [0.03] * len(blind), color="0.35", transform=foot, **MARKS["not found"])
    by_degree.set(title=f"Legendre pair, $d$ = {_DIM}", xlabel="degree $k$", ylabel="distance")
    by_degree.set_xticks(_DEGREES)
    by_dim.set_title(f"Legendre pair, $k$ = {_DEGREE}")
    tick_dimensions(by_dim, list(_DIMS))
    rows += _draw_sampled(sampled)
    sheet.kinds |= {"not found"}
    sheet.explain(
        dict(_SERIES.values()),
        {"not found": "exactly 0 for $F_1$, $F_2$ and the tangent kernel"},
        "Left and middle: ReLU without a bias, and each kernel scaled to the $k(x, x)$ of $F_2$. "
        "Every value is exact.\n"
        f"Right: {_ROWS:,} independent rows a side and a hidden axis. Each degree's peak "
        "(diamonds) over its root mean square (dots) is its $F_1 / F_2$.\n"
        "Dashes are exact, bars are two standard errors, and triangles bound the degrees that are "
        "within noise.",
    )
    return rows


def _log_mixture(side: int, degrees: tuple[int, ...], dim: int, t: Array) -> Array:
    """One side of the Legendre pairs of these degrees, in equal parts."""
    parts = [_height(k, dim) * np.maximum(side * legendre(k, dim, t), 0) for k in degrees]
    with np.errstate(divide="ignore"):
        return np.log(np.mean(parts, axis=0))


@cache
def _height(degree: int, dim: int) -> float:
    """γ, the peak of the Legendre pair's difference."""
    return math.exp(LegendrePair(degree, dim)._log_gamma)


def _mixture(degrees: tuple[int, ...], dim: int, axis: Array | None = None) -> ZonalPair:
    log_mu, log_nu = (partial(_log_mixture, side, degrees, dim) for side in (-1, 1))
    return ZonalPair(log_mu, log_nu, dim, axis=axis)


def _exact_rows(degree: int, dim: int) -> list[Row]:
    pair = _mixture((degree,), dim)
    # k(x, x) is 1 / 2d for ReLU, twice that for its tangent kernel, and 1 for the Gaussian one.
    values = {
        "f1_ipm": LegendrePair(degree, dim).f1_ipm(),
        "f2_ipm": LegendrePair(degree, dim).f2_ipm(),
        "ntk": pair.f2_ipm(kernel="ntk") / math.sqrt(2),
        "gaussian": pair.f2_ipm(kernel="gaussian") / math.sqrt(2 * dim),
    }
    return [formula_row(dim, f"{name}_degree_{degree}", value) for name, value in values.items()]


def _draw_sampled(ax: Axes) -> list[Row]:
    rng = np.random.default_rng(0)
    pair = _mixture(_MIXED, _MIXED_DIM, rng.standard_normal(_MIXED_DIM))
    found = spectrum(*pair.sample(_ROWS, rng=rng), rng=rng)
    energies = pair.energies(len(found.degrees))
    # Each part of a zonal difference attains the bound M_k ≤ √(N E_k), on the axis.
    peaks = np.sqrt(energies * [n_harmonics(k, _MIXED_DIM) for k in found.degrees])
    for exact, colour in ((peaks, F1), (np.sqrt(energies), F2)):
        ax.plot(found.degrees[exact > 0], exact[exact > 0], "_", color=colour, markersize=14)
    draw_sizes(ax, found)
    title = f"Degrees {_MIXED[0]} and {_MIXED[1]} mixed, $d$ = {_MIXED_DIM}"
    ax.set(title=title, xlabel="degree $k$", ylabel="difference of densities", xticks=found.degrees)
    ax.margins(x=0.1)
    columns = {
        "energy": (found.energies, found.standard_errors, energies),
        "peak": (found.peaks, found.peak_errors, peaks),
    }
    return [
        Row(_MIXED_DIM, f"{name}_degree_{k}", mean, standard_error=error, exact=exact)
        for name, own in columns.items()
        for k, mean, error, exact in zip(found.degrees, *own, strict=True)
    ]
