"""The figure of a user's own sweep."""

import itertools
import math
from collections.abc import Collection, Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..._drawing.colours import BLACK, ORANGE, SKY
from .._studies.series import Row
from ._style import F1, F2, MARKS, MAX_SLICED, SLICED, STYLE, tick_dimensions

_KNOWN = {
    "f1": ("$F_1$", F1),
    "f2": ("$F_2$", F2),
    "max_sliced": ("max-sliced $W_1$", MAX_SLICED),
    "sliced": ("sliced $W_1$", SLICED),
}
_KINDS = {
    "exact": "exact",
    "baseline": "noise floor: no difference",
    "untested": "one draw, not tested",
    "unresolved": "within noise",
    "not found": "direction not found",
    "beyond": "estimated past the rows tried",
}
_MARKS = MARKS | {"untested": MARKS["estimate"] | {"markersize": 5, "fillstyle": "none"}}


def draw(
    rows: Sequence[Row],
    unresolved: Collection[tuple[int, str]],
    learned: Collection[str],
    label: str,
    caption: str,
    tested: bool,
) -> Figure:
    # An estimate that was not tested is not known to be noise either, so it keeps its height.
    unresolved, mark = (unresolved, "estimate") if tested else ((), "untested")
    names = [
        name for name in dict.fromkeys(r.series for r in rows) if not name.endswith("_baseline")
    ]
    known = {
        name: _KNOWN.get(name.removesuffix("_ipm").removesuffix("_wasserstein")) for name in names
    }
    taken = [own[1] for own in known.values() if own]
    spare = [c for c in (BLACK, ORANGE, SKY, F1, F2, MAX_SLICED, SLICED) if c not in taken]
    colours, handles, kinds = itertools.cycle(spare), [], set[str]()
    # The first figure loads a notebook's backend, whose settings the style's context would undo.
    figure = pyplot.figure(figsize=STYLE["figure.figsize"], layout="constrained", dpi=130)
    with matplotlib.style.context(STYLE):
        ax = figure.subplots()
        for place, name in enumerate(names):
            # A user's name is drawn as typed, never as mathematics.
            text, colour = known[name] or (name.replace("$", r"\$"), next(colours))
            own, floor = ([r for r in rows if r.series == name + end] for end in ("", "_baseline"))
            missed = "not found" if name in learned else "unresolved"
            lost = [r.dim for r in own if (r.dim, name) in unresolved]
            kinds |= draw_series(ax, own, floor, lost, missed, colour, place, mark)
            handles.append(Line2D([], [], color=colour, label=f" {text}", **_MARKS[mark]))
        handles += [
            Line2D([], [], color="0.35", label=t, **_MARKS[k])
            for k, t in _KINDS.items()
            if k in kinds
        ]
        # Marks on an edge set no limits, and they may be all that there is.
        heights = [row.min if row.mean == math.inf else row.mean for row in rows]
        height = max(heights) if max(heights) > 0 else 1.0
        ax.update_datalim([(row.dim, height) for row in rows])
        tick_dimensions(ax, sorted({row.dim for row in rows}))
        ax.set(xlabel="dimension $d$", ylabel=label)
        # A user's own metric may be negative, and an untested F2 may be 0.
        signed = any(row.mean < 0 and (row.dim, row.series) not in unresolved for row in rows)
        if not signed and (tested or all(row.mean > 0 for row in rows if row.series in names)):
            ax.set_yscale("log", nonpositive="mask")
        ax.margins(y=0.05 + 0.06 * len(names) * bool(unresolved))
        ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1))
        figure.supxlabel(caption, size=7)
    return figure


def draw_series(
    ax: Axes,
    own: list[Row],
    floor: list[Row],
    lost: list[int],
    missed: str,
    colour: str,
    place: int,
    mark: str = "estimate",
) -> set[str]:
    """Returns the kinds of mark that it used."""
    dims, means, lows, highs, exact = (
        np.array([getattr(row, name) for row in own])
        for name in ("dim", "mean", "min", "max", "exact")
    )
    hidden, beyond, kinds = np.isin(dims, lost), means == math.inf, set()

    def plot(kind: str, across: Any, up: Any, **style: Any) -> None:
        ax.plot(across, up, color=colour, **_MARKS[kind] | style)
        kinds.add(kind)

    plot(mark, dims, np.where(hidden, np.nan, means))
    shown = ~hidden & np.isfinite(highs) & (lows > 0)
    ax.vlines(dims[shown], lows[shown], highs[shown], color=colour, alpha=0.4, linewidth=2)
    # An interval with no upper end runs to the top of the panel, wherever that comes to be.
    for dim, low in np.column_stack([dims, lows])[~hidden & (highs == math.inf)]:
        bar = {
            "arrowstyle": "-",
            "color": colour,
            "alpha": 0.4,
            "lw": 2,
            "shrinkA": 0,
            "shrinkB": 0,
        }
        ax.annotate("", (dim, low), (dim, 1), textcoords=ax.get_xaxis_transform(), arrowprops=bar)
        ax.update_datalim([(dim, low)])
    if not np.isnan(exact).all():
        plot("exact", dims, exact, marker="_" if len(dims) == 1 else "", markersize=14)
    if floor:
        plot("baseline", dims, [row.mean for row in floor])
    # An estimate within noise has no height worth drawing, so it is marked at the edge.
    edge = 0.03 + 0.035 * place
    for kind, where, height in ((missed, hidden & ~beyond, edge), ("beyond", beyond, 1 - edge)):
        if where.any():
            plot(
                kind, dims[where], np.full(where.sum(), height), transform=ax.get_xaxis_transform()
            )
    return kinds
