"""Figures 2, 3 and 4."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from .._run.cells import Cell
from .._studies import ipm_separation as _ipm_separation
from .._studies import stein_separation as _stein_separation
from .._studies.series import Row
from .._studies.sliced_separation import LEARNED_ROWS
from ._style import (
    F1,
    F2,
    F2_ARCSINE,
    MAX_SLICED,
    RATIO,
    SLICED,
    Sheet,
    activation_name,
    tick_dimensions,
)

_KINDS = {
    "exact": "exact",
    "bound": "the paper's lower bound",
    "estimate": "plug-in: mean, min to max",
    "unbiased": "unbiased ± standard error",
    "baseline": "baseline: no difference",
    "learned": "learned, held out",
}


def draw_ipm(sheet: Sheet, cells: list[Cell]) -> None:
    for kind in ("exact", "estimate"):
        sheet.draw(sheet.left, "f1_ipm", F1, kind)
    _draw_f2_and_ratio(sheet, "f2_ipm")
    learned = _draw_learned(
        sheet, "f1_ipm_learned", min(_ipm_separation.LEARNED_ROWS, cells[-1].samples)
    )
    sheet.left.set(title="Integral probability metrics", ylabel="distance")
    sheet.right.set(title=r"Their ratio: exactly $\sqrt{N_{k,d}}$", ylabel="$F_1$ / $F_2$")
    sheet.explain(
        {"$F_1$": F1, "$F_2$": F2, "ratio": RATIO},
        _KINDS,
        f"Legendre pair of degree {cells[0].degree}, {activation_name(cells[0].activation)}, "
        "coupled rows, which reveal the axis. Plug-in $F_1$ is taken along it.\n"
        f"{_sizes(cells)}{learned}",
    )


def draw_stein(sheet: Sheet, cells: list[Cell]) -> None:
    _draw_f2_and_ratio(sheet, "f2_stein")
    sheet.draw(sheet.left, "f1_stein", F1, "exact")
    sheet.draw(sheet.left, "f1_stein_bound", F1, "bound")
    learned = _draw_learned(
        sheet, "f1_stein_learned", max(map(_stein_separation.learned_size, cells))
    )
    sheet.draw(sheet.right, "ratio_bound", RATIO, "bound")
    sheet.left.set(title="Stein discrepancies", ylabel="discrepancy")
    sheet.right.set(title="Their ratio", ylabel="$F_1$ / $F_2$")
    sheet.explain(
        {"$F_1$": F1, "$F_2$": F2, "ratio": RATIO},
        _KINDS,
        f"Stein pair of degree {cells[0].degree}, γ = 1, {activation_name(cells[0].activation)}. "
        f"The ratio takes $F_1$ from its formula.\n{_sizes(cells)}{learned}",
    )


def draw_sliced(figure: Figure, rows: list[Row], cells: list[Cell], coupled: bool) -> None:
    """`coupled` says whether the `*_unbiased` series came from coupled rows."""
    sheet = Sheet(figure, rows, 2 + coupled)
    maxima = {"max_sliced": MAX_SLICED, "f1_ipm": F1}
    means = {"sliced": SLICED, "f2_ipm": F2, "f2_ipm_arcsine": F2_ARCSINE}
    for series, colour in (maxima | means).items():
        sheet.draw(sheet.left, series, colour, "exact")
        sheet.draw(sheet.left, series, colour, "estimate")
        if series in means:
            sheet.draw(sheet.left, f"{series}_baseline", colour, "baseline")

    def draw(ax: Axes, series: str, ending: str) -> None:
        if sheet.rows_of(name := f"{series}_{ending}"):
            colour = (maxima | means)[series]
            sheet.draw(ax, series, colour, "exact")
            sheet.draw(ax, name, colour, "unbiased" if series.startswith("f2") else "learned")

    hidden = sheet.panels[1]
    hidden.set(title="Independent rows,\naxis hidden")
    for series in maxima:
        draw(hidden, series, "learned")
    for series in means:
        draw(hidden, series, "independent")
        draw(sheet.right, series, "learned" if series == "sliced" else "unbiased")
    if coupled:
        sheet.right.set(title="Coupled rows, whose\ndifferences reveal the axis")
        if not sheet.rows_of("sliced_independent"):
            absent = "The fixed metrics were\nnot measured here."
            hidden.text(0.5, 0.4, absent, transform=hidden.transAxes, ha="center", size=7)
    for ax in sheet.panels:
        tick_dimensions(ax, sheet.dims)
        ax.tick_params(axis="x", labelsize=7)
    for ax in sheet.panels[1:]:
        ax.sharey(sheet.left)
        ax.tick_params(labelleft=False)
    # An error bar that reaches 0 would otherwise stretch the axis without end.
    lowest = min(
        value
        for suffix, field in (("", "exact"), ("_baseline", "mean"))
        for value in sheet.column(f"f2_ipm_arcsine{suffix}", field)
        if value > 0
    )
    # Marks of unresolved points stay well under the exact lines, so as not to pass for values.
    bottom = lowest / (12 if "unresolved" in sheet.kinds else 3)
    sheet.left.set(
        title="Independent rows, axis\nknown, as in the paper",
        ylabel="distance",
        ylim=(bottom, None),
    )
    names = ["max-sliced $W_1$", "$F_1$", "sliced $W_1$", "$F_2$", r"$\tilde F_2$ (arcsine)"]
    sheet.explain(
        dict(zip(names, (MAX_SLICED, F1, SLICED, F2, F2_ARCSINE), strict=True)),
        _KINDS,
        f"Gaussian pair, ReLU with bias. Learned{' and unbiased' if coupled else ''}: at most "
        f"{min(LEARNED_ROWS, cells[-1].samples):,} rows.\n"
        f"{_sizes(cells, 'features or slices')}",
    )


def _draw_learned(sheet: Sheet, series: str, rows: int) -> str:
    """Returns its part of the caption, if the cells have the series."""
    if not sheet.rows_of(series):
        return ""
    sheet.draw(sheet.left, series, F1, "learned")
    return f" Learned: up to {rows:,} rows."


def _draw_f2_and_ratio(sheet: Sheet, f2: str) -> None:
    for suffix, kind in (("", "exact"), ("", "estimate"), ("_unbiased", "unbiased")):
        sheet.draw(sheet.left, f2 + suffix, F2, kind)
        sheet.draw(sheet.right, "ratio" + suffix, RATIO, kind)
    for ax in (sheet.left, sheet.right):
        ax.set_xticks(sheet.dims)
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.yaxis.set_major_formatter(lambda value, _: _tick(value))
        ax.yaxis.set_minor_formatter(NullFormatter())


def _tick(value: float) -> str:
    """As "g" gives it, but that would turn to exponents within the paper's own range."""
    return f"{value:.6f}".rstrip("0") if 1e-6 <= value < 1e-4 else f"{value:g}"


def _sizes(cells: list[Cell], directions: str = "features") -> str:
    def extent(sizes: list[int]) -> str:
        return " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))

    return (
        f"Rows: {extent([cell.samples for cell in cells])}; "
        f"{directions}: {extent([cell.features for cell in cells])}; "
        f"repetitions: {cells[-1].repetition + 1}."
    )
