"""Pictures of a learned direction and of a test."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._core.arrays import as_points
from .._core.result_types import F1Result, HypothesisResult, MaxSlicedResult
from .._core.tables import columns_of
from .._core.types import Array
from .._core.validation import as_integer, check_choice
from .._drawing.colours import BLACK, BLUE, ORANGE
from .._drawing.pieces import axes_or_new, bin_edges, draw_null, legend_above, named_bars
from .._reports.report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Learned = F1Result | MaxSlicedResult | HypothesisResult


def plot_projection(
    x: ArrayLike, y: ArrayLike, result: _Learned, *, bins: int = 40, ax: Axes | None = None
) -> Axes:
    """Histograms of ⟨x, w⟩ and ⟨y, w⟩ on a learned unit direction w, with the witness if any.

    Args:
        x, y: the samples, (n_x, d) and (n_y, d).
        result: from `f1_ipm`, `max_sliced_wasserstein` on a line, or a learned `two_sample_test`.
        bins: the number of bins.
        ax: the Matplotlib Axes to draw on; a new one by default.

    Returns:
        The Axes that it drew on.

    Raises:
        ValueError: if the result does not hold one learned direction.

    >>> from sepmetrics import f1_ipm
    >>> x, y = [0.0, 1.0, 2.0], [2.0, 3.0, 5.0]
    >>> plot_projection(x, y, f1_ipm(x, y, rng=0)).get_ylabel()
    'density'
    """
    normal, bins = _unit_normal(result), as_integer("bins", bins, 1)
    columns = result.columns or columns_of(x)
    lines = [as_points(name, v, columns, len(normal)) @ normal for name, v in (("x", x), ("y", y))]
    edges = bin_edges(np.concatenate(lines), bins)
    ax = axes_or_new(ax)
    for name, line, colour in zip("xy", lines, (BLUE, ORANGE), strict=True):
        ax.stairs(
            np.histogram(line, edges, density=True)[0],
            edges,
            fill=True,
            alpha=0.55,
            color=colour,
            label=name,
        )
    ax.set(xlabel="projection on the learned direction", ylabel="density")
    handles = ax.get_legend_handles_labels()[0]
    if (witness := getattr(result, "witness", None)) is not None:
        twin = ax.twinx()
        grid = np.linspace(edges[0], edges[-1], 400)
        handles += twin.plot(grid, witness(np.outer(grid, normal)), color=BLACK, label="witness")
        twin.set_ylabel("witness")
    legend_above(ax, handles)
    return ax


def plot_direction(
    result: _Learned,
    *,
    names: Sequence[Hashable] | None = None,
    top: int = 10,
    kind: str = "importance",
    ax: Axes | None = None,
) -> Axes:
    """Bars for the columns that matter most to a learned direction, leaving out any at 0.

    Args:
        result: from `f1_ipm`, `max_sliced_wasserstein` or a learned `two_sample_test`.
        names: d labels; by default the column names of x, or else the column numbers.
        top: the most bars to draw.
        kind: `"importance"`, which is the same in any units; or `"weight"`, the signed entries of
            the unit direction without its bias, which grow as a column's units shrink.
        ax: the Matplotlib Axes to draw on; a new one by default.

    Returns:
        The Axes that it drew on.

    Raises:
        ValueError: if the result holds no learned direction, or `names` has the wrong length.

    >>> from sepmetrics import max_sliced_wasserstein
    >>> result = max_sliced_wasserstein([[0, 0]], [[3, 4]], rng=0)
    >>> [tick.get_text() for tick in plot_direction(result, names=["a", "b"]).get_yticklabels()]
    ['b', 'a']
    """
    top = as_integer("top", top, 1)
    check_choice("kind", kind, ("importance", "weight"))
    shares = getattr(result, "importance", None) if kind == "importance" else None
    sizes = _unit_normal(result) if shares is None else shares
    labels = list(result.columns or range(len(sizes)) if names is None else names)
    if len(labels) != len(sizes):
        raise ValueError(f"names must have length {len(sizes)}, got {len(labels)}")
    # Perfectly correlated columns tie in importance, and their weights then set the order.
    weights = np.linalg.norm(np.atleast_2d(np.asarray(result.direction)), axis=0)[: len(sizes)]
    rounded = np.abs(sizes).round(12)
    largest = np.lexsort([-weights, -rounded])[: min(top, np.count_nonzero(rounded))]
    ax = axes_or_new(ax)
    named_bars(ax, [labels[index] for index in largest], sizes[largest])
    ax.axvline(0, color=BLACK, linewidth=0.8)
    label = "weight in the learned direction" if shares is None else "importance"
    ax.set(xlabel=label, ylabel="column")
    return ax


def plot_null_distribution(
    result: HypothesisResult | Report, *, bins: int = 40, ax: Axes | None = None
) -> Axes:
    """A histogram of a test's resampled statistics, with the observed one and its p-value marked.

    Args:
        result: a `Report`, or the result of any other test.
        bins: the number of bins.
        ax: the Matplotlib Axes to draw on; a new one by default.

    Returns:
        The Axes that it drew on.

    Raises:
        ValueError: if the result is not that of a test.

    >>> from sepmetrics import two_sample_test
    >>> result = two_sample_test([0, 1, 2], [5, 6, 7], metric="f2", rng=0)
    >>> plot_null_distribution(result).get_xlabel()
    'statistic'
    """
    if not isinstance(result, HypothesisResult | Report):
        raise ValueError(f"result must come from a hypothesis test, got {result!r}")
    bins, ax = as_integer("bins", bins, 1), axes_or_new(ax)
    draw_null(ax, result.null_distribution, result.statistic, result.pvalue, bins)
    return ax


def _unit_normal(result: _Learned) -> Array:
    direction = result.direction if isinstance(result, _Learned) else None
    if direction is None or direction.ndim != 1:
        raise ValueError(
            "result must hold one learned direction: pass that of f1_ipm, max_sliced_wasserstein "
            f"with subspace_dim=1, or a learned two_sample_test; got {result!r}"
        )
    normal = direction[: result.witness.dim] if isinstance(result, F1Result) else direction
    return normal / (np.linalg.norm(normal) or 1.0)
