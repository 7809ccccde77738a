"""Drawing one panel of a report's picture."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._core.types import Array
from .._drawing.colours import BLACK, BLUE, ORANGE, SKY, VERMILION
from .._drawing.pieces import bin_edges, name_rows, named_bars
from .sentences import shortened, shortened_apart
from .views import Examples, Panel, Scatter, Trace, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

# Users' names are drawn as typed, never as mathematics.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_BARS, _NAMED_SIZES = 8, 30
# A column with so many values is skewed if its 99% quantile is this many times its median.
_SKEWED_VALUES, _SKEW = 20, 12.0
# The most characters of a name beside a bar, along an axis, and above a panel.
_TICK, _LABEL, _TITLE = 20, 32, 48


def draw(ax: "Axes", panel: Panel) -> None:
    if isinstance(panel, Examples):
        _draw_examples(ax, panel)
    else:
        if isinstance(panel, Scatter):
            _draw_scatter(ax, panel)
        elif isinstance(panel, Trace):
            _draw_trace(ax, panel)
        else:
            (_draw_shares if panel.levels else _draw_histograms)(ax, panel)
        ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0.2)
    ax.set_title(shortened(panel.title, _TITLE), size="small", **PLAIN)


def share_limits(axes: Sequence["Axes"], panels: Sequence[Panel]) -> None:
    """So that the inside of a segment can be held against the outside."""
    if len({type(panel) for panel in panels}) == 1:
        limits = np.array([[ax.get_xlim(), ax.get_ylim()] for ax in axes])
        for ax in axes:
            ax.set_xlim(limits[:, 0].min(), limits[:, 0].max())
            if isinstance(panels[0], Scatter):
                ax.set_ylim(limits[:, 1].min(), limits[:, 1].max())


def draw_importance(
    part: "SubFigure",
    ax: "Axes",
    importance: Array,
    columns: Sequence[Hashable],
    shape: tuple[int, ...],
) -> None:
    if len(shape) == 1:
        top = np.argsort(-importance, kind="stable")[: min(_BARS, np.count_nonzero(importance))]
        named_bars(ax, shortened_apart([columns[index] for index in top], _TICK), importance[top])
        ax.set(xlabel="importance", ylim=(max(len(top), _BARS / 2) - 0.5, -0.5))
        return
    image = ax.imshow(_flattened(importance.reshape(shape), np.sum), cmap="viridis", vmin=0)
    ax.locator_params(integer=True)
    part.colorbar(image, ax=ax, label="importance")


def draw_sizes(ax: "Axes", columns: Sequence[Hashable], sizes: Array, flagged: Array) -> None:
    order = np.argsort(-sizes, kind="stable")
    places, named = np.arange(1, len(order) + 1), len(order) <= _NAMED_SIZES
    for own, colour, label in ((flagged, VERMILION, "differs"), (~flagged, SKY, "not clearly")):
        if own.any() and named:
            ax.bar(places[own[order]], sizes[order][own[order]], color=colour, label=label)
        elif own.any():
            ax.plot(places[own[order]], sizes[order][own[order]], ".", color=colour, label=label)
    if named:
        names = shortened_apart([columns[index] for index in order], _TICK)
        slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if max(map(len, names)) > 3 else {}
        ax.set_xticks(places, names, size="small", **slant, **PLAIN)
    else:
        ax.set_xlabel("columns, from the largest size down")
    ax.set(ylabel="size", ylim=(0, None))
    ax.legend(frameon=False)


def _draw_histograms(ax: "Axes", view: View) -> None:
    samples = {name: values[~np.isnan(values)] for name, values in view.samples.items()}
    pooled = np.concatenate([*samples.values(), view.marks])
    edges = _edges(pooled) if len(pooled) else np.arange(2)
    if skewed := _is_skewed(pooled):
        _set_logarithmic(ax.set_xscale, pooled)
        scale = ax.xaxis.get_transform()
        edges = scale.inverted().transform(bin_edges(scale.transform(pooled), len(edges) - 1))
    for (name, values), colour in zip(samples.items(), (BLUE, ORANGE), strict=False):
        shares = np.histogram(values, edges)[0] / max(len(values), 1)
        ax.stairs(shares, edges, fill=True, alpha=0.55, color=colour, label=name)
    if view.centres:
        for name, centre, colour in zip("xy", view.centres[1:], (BLUE, ORANGE), strict=True):
            if edges[0] <= centre <= edges[-1]:
                ax.axvline(
                    centre, color=colour, linestyle=":", label=f"{view.centres[0]} of {name}"
                )
    for mark in view.marks:
        ax.axvline(mark, color=BLACK, linestyle="--", linewidth=1)
        # What lies beyond the mark may be a small share.
        ax.set_yscale("log")
    ax.set_xlabel(shortened(view.label, 2 * _LABEL), **PLAIN)
    ax.set_ylabel("share of rows")
    if not skewed:
        ax.locator_params(axis="x", nbins=5)


def _is_skewed(values: Array) -> bool:
    """Whether a linear axis would squeeze the bulk of the values into a bin or two."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    many = len(np.unique(sizes)) >= _SKEWED_VALUES
    return many and bool(np.quantile(sizes, 0.99) > _SKEW * np.median(sizes))


def _set_logarithmic(set_scale: Callable[..., None], values: Array) -> None:
    """Around 0, if the values reach it, the scale is linear."""
    values = values[np.isfinite(values)]
    if values.min() > 0:
        set_scale("log")
    else:
        low = np.quantile(np.abs(values[values != 0]), 0.2)
        set_scale("symlog", linthresh=10 ** np.floor(np.log10(low)))


def _edges(values: Array) -> Array:
    """Values on a grid get whole steps in each bin, since uneven counts would look like ripples."""
    bins, distinct = int(np.clip(math.sqrt(len(values)), 8, 40)), np.unique(values)
    if 1 < len(distinct) <= 5 * bins:
        step = float(np.median(np.diff(distinct)))
        steps = (distinct - distinct[0]) / step
        if steps[-1] < 10 * bins and np.allclose(steps, steps.round(), atol=0.01):
            width = math.ceil(steps[-1] / bins)
            return distinct[0] + step * (np.arange(0, steps[-1] + width + 0.6, width) - 0.5)
    return bin_edges(values, bins)


def _draw_shares(ax: "Axes", view: View) -> None:
    codes = [values[~np.isnan(values)].astype(int) for values in view.samples.values()]
    shares = np.array([np.bincount(c, minlength=len(view.levels)) / max(len(c), 1) for c in codes])
    order = np.argsort(-np.ptp(shares, axis=0), kind="stable")
    # Of a flag, only the share that is set: the rest would dwarf it.
    flag = len(view.levels) == 2 and not view.levels[0]
    shown = np.array([1]) if flag else order[shares.sum(axis=0)[order] > 0][:_BARS]
    for name, own, shift, colour in zip(
        view.samples, shares, (-0.2, 0.2), (BLUE, ORANGE), strict=True
    ):
        ax.barh(np.arange(len(shown)) + shift, own[shown], 0.4, color=colour, label=name)
    name_rows(ax, shortened_apart([view.levels[level] for level in shown], _TICK))
    ax.set_ylim(len(shown) - 0.5 + flag / 2, -0.5 - flag / 2)
    ax.set_ylabel(shortened(view.label, _TICK + 4), **PLAIN)
    ax.set(xlabel="share of rows", xlim=(0, 1.05 * shares[:, shown].max(initial=0) or 1e-6))
    ax.locator_params(axis="x", nbins=4)


def _draw_scatter(ax: "Axes", view: Scatter) -> None:
    size = np.clip(3000 / max(*map(len, view.samples.values()), 1), 6, 18)
    for (name, points), colour in zip(view.samples.items(), (BLUE, ORANGE), strict=False):
        ax.scatter(
            points[:, 0], points[:, 1], s=size, alpha=0.5, color=colour, linewidths=0, label=name
        )
    if view.marked is not None:
        style: dict[str, Any] = {"facecolors": "none", "edgecolors": BLACK, "linewidths": 0.4}
        ax.scatter(view.marked[:, 0], view.marked[:, 1], s=2 * size, label="those rows", **style)
    if view.diagonal:
        ax.autoscale(False)
        ax.axline((0, 0), slope=1, color=BLACK, linestyle="--", linewidth=1)
    ax.set_xlabel(shortened(view.labels[0], _LABEL), **PLAIN)
    ax.set_ylabel(shortened(view.labels[1], _TICK + 4), **PLAIN)
    ax.locator_params(nbins=5)
    pooled = np.vstack(list(view.samples.values()))
    for scale, values in zip((ax.set_xscale, ax.set_yscale), pooled.T, strict=True):
        if not view.diagonal and _is_skewed(values):
            _set_logarithmic(scale, values)
            ax.autoscale()


def _draw_trace(ax: "Axes", view: Trace) -> None:
    chain, start, stop = view.marked
    if len(others := np.delete(view.values, chain, axis=0)[:_BARS]):
        ax.plot(view.draws, others.T, color=SKY, linewidth=0.5)[0].set_label("other chains")
    ax.plot(view.draws, view.values[chain], color=BLUE, linewidth=0.7, label=f"chain {chain}")
    ax.axvspan(start - 0.5, stop - 0.5, color=ORANGE, alpha=0.3, linewidth=0, label="those draws")
    ax.set_xlabel("draw")
    ax.set_ylabel(shortened(view.label, _TICK + 4), **PLAIN)


def _draw_examples(ax: "Axes", view: Examples) -> None:
    """A strip of images for each sample, a pixel apart."""
    strips = [[_flattened(image, np.mean) for image in own] for own in view.samples.values()]
    (height, width), count = strips[0][0].shape, max(map(len, strips))
    sheet = np.full((len(strips), height + 1, count, width + 1), np.nan)
    for row, strip in enumerate(strips):
        sheet[row, :-1, : len(strip), :-1] = np.stack(strip, axis=1)
    ax.imshow(sheet.reshape(len(strips) * (height + 1), -1)[:-1, :-1], cmap="gray")
    ax.set_yticks((height + 1) * np.arange(len(strips)) + (height - 1) / 2, list(view.samples))
    ax.set_xticks([])
    ax.set_frame_on(False)


def _flattened(image: Array, over_channels: Any) -> Array:
    """Channels, first or last, are the shortest axes."""
    return over_channels(image, axis=tuple(np.argsort(image.shape, kind="stable")[:-2].tolist()))
