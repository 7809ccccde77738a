"""The rows that each test needs."""

import math

from ..._drawing.colours import BLACK
from .._run.cells import MIN_SAMPLES, Cell
from .._studies.crossing import LEVEL
from .._studies.power import PAIRS, POWER, TESTS, growth_rate
from ._style import F1, F2, Sheet, tick_dimensions
from ._user_pair import draw_series

_TESTS = dict(zip(TESTS, (("$F_2$", F2), ("$F_1$", F1), ("compare", BLACK)), strict=True))


def draw(sheet: Sheet, cells: list[Cell]) -> None:
    cell = cells[-1]
    titles = "Gaussian pair", f"Legendre pair of degree {cell.degree}"
    sheet.right.sharey(sheet.left)
    for ax, pair, title in zip((sheet.left, sheet.right), PAIRS, titles, strict=True):
        for place, (test, (name, colour)) in enumerate(_TESTS.items()):
            rows = sheet.rows_of(f"{pair}_{test}")
            beyond = [row.dim for row in rows if row.mean == math.inf]
            sheet.kinds |= draw_series(ax, rows, [], beyond, "beyond", colour, place)
            if rate := growth_rate(rows):
                ax.plot([], [], color=colour, label=f"{name}: $a$ = {rate[0]:.1f} ± {rate[1]:.1f}")
        if ax.get_legend_handles_labels()[0]:
            ax.legend(loc="lower right", handlelength=1, labelspacing=0.2, borderpad=0)
        ax.update_datalim([(dim, cell.samples) for dim in sheet.dims])
        tick_dimensions(ax, sheet.dims)
        ax.set(title=title)
    sheet.left.set(ylabel=f"rows a side for a power of {POWER:g}", ylim=(4, 1.8 * cell.samples))
    sheet.explain(
        dict(_TESTS.values()),
        {
            "estimate": "rows, and a 95% interval",
            "beyond": f"estimated at over {cell.samples:,} rows",
        },
        f"Level {LEVEL:g}; independent samples; a new hidden axis in each of up to "
        f"{cell.draws * (cell.repetition + 1):,} draws a point.\n"
        f"$a$ is the slope of log rows against log $d$ ± its standard error, for the dots above "
        f"{MIN_SAMPLES} rows.",
    )
