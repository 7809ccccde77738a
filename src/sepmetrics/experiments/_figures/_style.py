"""One look for all figures: a colour for each metric, a mark for each kind of estimate."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from ..._core.activations import RELU, Activation
from ..._core.types import Array
from ..._drawing.colours import BLACK, BLUE, GREEN, PURPLE, SKY, VERMILION
from .._studies.series import Row

# The text width of the paper, so that these point sizes are the printed ones.
STYLE: dict[str, Any] = {
    "figure.figsize": (5.5, 3.5),
    "savefig.dpi": 300,
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.titlesize": 9,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "lines.linewidth": 1.0,
    "pdf.fonttype": 42,
}
F1, F2, F2_ARCSINE, MAX_SLICED, SLICED, RATIO = BLUE, VERMILION, SKY, GREEN, PURPLE, BLACK
MARKS: dict[str, dict[str, Any]] = {
    "exact": {"linestyle": "-"},
    "bound": {"linestyle": "-."},
    "estimate": {"linestyle": "--", "linewidth": 0.7, "marker": "o", "markersize": 2.8},
    "baseline": {"linestyle": ":", "marker": "x", "markersize": 3},
    "unbiased": {"linestyle": "", "marker": "s", "markersize": 5, "fillstyle": "none"},
    "learned": {"linestyle": "", "marker": "D", "markersize": 4.5, "fillstyle": "none"},
    "unresolved": {"linestyle": "", "marker": "v", "markersize": 5, "fillstyle": "none"},
    "not found": {"linestyle": "", "marker": "X", "markersize": 6, "fillstyle": "none"},
    "beyond": {"linestyle": "", "marker": "^", "markersize": 5, "fillstyle": "none"},
}
# The power in which each is averaged. A root has half the relative error of its square.
_NOISE_REMOVED = {"learned": 1, "unbiased": 2}


def activation_name(own: Activation) -> str:
    return "ReLU" if own == RELU else f"(α, a, b) = ({own.alpha}, {own.a:g}, {own.b:g})"


def tick_dimensions(ax: Axes, dims: list[int]) -> None:
    """On a logarithmic axis."""
    ax.set_xscale("log")
    ax.set_xticks(dims, map(str, dims))
    ax.xaxis.set_minor_locator(NullLocator())


class Sheet:
    """Panels of series against the dimension, over a shared legend and a caption."""

    def __init__(self, figure: Figure | SubFigure, rows: Sequence[Row], count: int = 2) -> None:
        self._rows, self.kinds = rows, set[str]()
        self._unresolved = Counter[Axes]()
        grid = figure.add_gridspec(2, height_ratios=(3.1, 1))
        panels, self._footer = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        self.panels = list(panels.subplots(1, count))
        self.left, self.right = self.panels[0], self.panels[-1]
        self.dims = sorted({row.dim for row in rows})
        for ax in self.panels:
            ax.set(xlabel="dimension $d$", yscale="log")

    def rows_of(self, series: str) -> list[Row]:
        return [row for row in self._rows if row.series == series]

    def column(self, series: str, field: str) -> Array:
        return np.array([getattr(row, field) for row in self.rows_of(series)])

    def draw(self, ax: Axes, series: str, colour: str, kind: str) -> None:
        mean, low, high, error, exact = (self.column(series, f) for f in Row._fields[2:])
        dims = self.column(series, "dim")
        style: dict[str, Any] = MARKS[kind] | {"color": colour}
        self.kinds.add(kind)
        if kind in ("exact", "bound"):
            ax.plot(dims, exact, marker="_" if len(dims) == 1 else "", markersize=14, **style)
            return
        resolved = mean > 0
        if kind in _NOISE_REMOVED:
            # Pure noise is positive half of the time. One repetition has no error to judge by.
            resolved &= ~(mean < 2 * _NOISE_REMOVED[kind] * error)
        mean = np.where(resolved, mean, np.nan)
        if kind in ("estimate", "baseline"):
            ax.plot(dims, mean, **style)
            ax.fill_between(dims, low, high, color=colour, alpha=0.15, linewidth=0)
        else:
            ax.errorbar(dims, mean, error, elinewidth=0.8, markeredgewidth=0.8, **style)
        if not resolved.all():
            self.kinds.add("unresolved")
            # Each series has a line of its own, so that no mark hides another.
            self._unresolved[ax] += 1
            floor = np.full(np.count_nonzero(~resolved), 0.045 * self._unresolved[ax] - 0.015)
            mark: dict[str, Any] = MARKS["unresolved"] | {"color": colour}
            ax.plot(dims[~resolved], floor, transform=ax.get_xaxis_transform(), **mark)

    def explain(self, colours: dict[str, str], kinds: dict[str, str], caption: str) -> None:
        """Add the legend, of colours and then of the marks that were used, and the caption."""
        labels = kinds | {"unresolved": "unresolved: within noise"}
        swatches = [Patch(color=colour, label=label) for label, colour in colours.items()]
        marks = [
            Line2D([], [], color="0.35", label=label, **MARKS[kind])
            for kind, label in labels.items()
            if kind in self.kinds
        ]
        spacing: dict[str, Any] = {"loc": "upper center", "columnspacing": 1.2, "borderpad": 0}
        self._footer.legend(handles=swatches, ncols=len(swatches), handlelength=1, **spacing)
        columns = 2 if len(marks) == 4 else 3
        self._footer.legend(handles=marks, ncols=columns, bbox_to_anchor=(0.5, 0.79), **spacing)
        self._footer.text(0.5, 0.05, caption, ha="center", va="bottom", size=7)
