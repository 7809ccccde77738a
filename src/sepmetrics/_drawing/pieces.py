"""Pieces that the pictures share."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.types import Array
from .colours import BLUE, SKY, VERMILION

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes_or_new(ax: "Axes | None") -> "Axes":
    # Imported here so that `import sepmetrics` does not load Matplotlib.
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def legend_above(ax: "Axes", handles: list[Any]) -> None:
    ax.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)


def named_bars(ax: "Axes", names: Sequence[Hashable], sizes: Array) -> None:
    ax.barh(range(len(sizes)), sizes, color=BLUE)
    name_rows(ax, names)


def name_rows(ax: "Axes", names: Sequence[Hashable]) -> None:
    """From the top down. Names are drawn as typed, never as mathematics."""
    ax.set_yticks(range(len(names)), list(map(str, names)), parse_math=False, usetex=False)
    ax.yaxis.set_inverted(True)


def draw_null(ax: "Axes", null: Array, statistic: float, pvalue: float, bins: int) -> None:
    counts, edges = np.histogram(null, bin_edges(null, bins))
    bars = ax.stairs(counts, edges, fill=True, color=SKY, label="resampled")
    mark = ax.axvline(statistic, color=VERMILION, label=f"observed, p = {pvalue:.3g}")
    ax.set(xlabel="statistic", ylabel="resamples")
    legend_above(ax, [bars, mark])


def bin_edges(values: Array, bins: int) -> Array:
    """Even bins, which keep a width when the values are equal to rounding."""
    low, high = float(values.min()), float(values.max())
    size = max(abs(low), abs(high)) or 1.0
    margin = 0.05 * size if high - low < 1e-12 * size else 0
    return np.linspace(low - margin, high + margin, bins + 1)
