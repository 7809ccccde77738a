"""Pictures of a learned direction and of a test. Each draws on an Axes and returns it."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._colours import BLACK, BLUE, ORANGE, SKY, VERMILION
from ._ipm import F1Result
from ._resampling import HypothesisResult
from ._types import Array
from ._validation import as_integer, as_points, columns_of
from ._wasserstein import MaxSlicedResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["plot_direction", "plot_null_distribution", "plot_projection"]

_Learned = F1Result | MaxSlicedResult | HypothesisResult


def plot_projection(
    x: ArrayLike, y: ArrayLike, result: _Learned, *, bins: int = 40, ax: "Axes | None" = None
) -> "Axes":
    """Histograms of ⟨x, w⟩ and ⟨y, w⟩ on a learned unit direction w, with the witness if any.

    `x` is (n_x, d) and `y` is (n_y, d). `result` comes from `f1_ipm`, from
    `max_sliced_wasserstein` on a line, or from a learned `two_sample_test`.

    >>> from sepmetrics import f1_ipm
    >>> x, y = [0.0, 1.0, 2.0], [2.0, 3.0, 5.0]
    >>> plot_projection(x, y, f1_ipm(x, y, rng=0)).get_ylabel()
    'density'
    """
    normal, bins = _unit_normal(result), as_integer("bins", bins, 1)
    columns = result.columns or columns_of(x)
    lines = [as_points(name, v, columns, len(normal)) @ normal for name, v in (("x", x), ("y", y))]
    edges = np.histogram_bin_edges(np.concatenate(lines), bins)
    ax = _axes(ax)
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
    _legend_above(ax, handles)
    return ax


def plot_direction(
    result: _Learned,
    *,
    names: Sequence[Hashable] | None = None,
    top: int = 10,
    ax: "Axes | None" = None,
) -> "Axes":
    """Bars for the `top` largest coordinates of a learned unit direction, its bias left out.

    `result` is as in `plot_projection`. The d `names` default to the column names of x, or else
    to the column numbers.

    >>> from sepmetrics import max_sliced_wasserstein
    >>> result = max_sliced_wasserstein([[0, 0]], [[3, 4]], rng=0)
    >>> [tick.get_text() for tick in plot_direction(result, names=["a", "b"]).get_yticklabels()]
    ['b', 'a']
    """
    normal, top = _unit_normal(result), as_integer("top", top, 1)
    labels = list(result.columns or range(len(normal)) if names is None else names)
    if len(labels) != len(normal):
        raise ValueError(f"names must have length {len(normal)}, got {len(labels)}")
    largest = np.argsort(-np.abs(normal), kind="stable")[:top]
    ax = _axes(ax)
    ax.barh(range(len(largest)), normal[largest], color=BLUE)
    ax.set_yticks(range(len(largest)), [str(labels[index]) for index in largest])
    ax.axvline(0, color=BLACK, linewidth=0.8)
    ax.set(xlabel="weight in the learned direction", ylabel="column")
    ax.yaxis.set_inverted(True)
    return ax


def plot_null_distribution(
    result: HypothesisResult, *, bins: int = 40, ax: "Axes | None" = None
) -> "Axes":
    """A histogram of a test's resampled statistics, with the observed one and its p-value marked.

    `result` comes from `two_sample_test` or `goodness_of_fit_test`.

    >>> from sepmetrics import two_sample_test
    >>> result = two_sample_test([0, 1, 2], [5, 6, 7], metric="f2", rng=0)
    >>> plot_null_distribution(result).get_xlabel()
    'statistic'
    """
    if not isinstance(result, HypothesisResult):
        raise ValueError(f"result must come from a hypothesis test, got {result!r}")
    counts, edges = np.histogram(result.null_distribution, as_integer("bins", bins, 1))
    ax = _axes(ax)
    bars = ax.stairs(counts, edges, fill=True, color=SKY, label="resampled")
    mark = ax.axvline(result.statistic, color=VERMILION, label=f"observed, p = {result.pvalue:.3g}")
    ax.set(xlabel="statistic", ylabel="resamples")
    _legend_above(ax, [bars, mark])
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


def _axes(ax: "Axes | None") -> "Axes":
    # Imported here so that `import sepmetrics` does not load Matplotlib.
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def _legend_above(ax: "Axes", handles: list[Any]) -> None:
    ax.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
