"""The figures claim only what they show."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from sepmetrics._migrations import upgraded_cell
from sepmetrics.experiments._figures import _growth, _sweeps, summarise
from sepmetrics.experiments._figures._style import Sheet
from sepmetrics.experiments._studies.catalogue import EXPERIMENTS
from sepmetrics.experiments._studies.series import unbiased_row
from sepmetrics.pairs import SteinPair


def measured(figure):
    study = EXPERIMENTS[figure]
    cells = study.cells(dims=[3], samples=2000, features=32, repetitions=1)
    return cells, study.measure(cells[0], np.random.default_rng(cells[0].seed))


def shows(ax, value):
    heights = np.concatenate([np.asarray(line.get_ydata(), float) for line in ax.lines])
    return np.isclose(heights, value, rtol=1e-12, atol=0).any()


@pytest.mark.parametrize("release", ["present", "coupled only", "independent only"])
def test_figure_4_names_the_rows_of_each_series(release):
    cells, values = measured("4")
    expected = {"Independent": values["f2_ipm_independent_squared"]}
    expected["Coupled"] = values["f2_ipm_coupled_squared"]
    if release == "coupled only":
        values = {name: value for name, value in values.items() if "independent" not in name}
        del expected["Independent"]
    elif release == "independent only":
        absent = ("coupled", "sliced_independent")
        values = {
            name.replace("independent", "unbiased"): value
            for name, value in values.items()
            if name != "sliced_learned" and not any(word in name for word in absent)
        }
        del expected["Coupled"]
    figure, values = Figure(), upgraded_cell("sliced_separation", values)
    _sweeps.draw_sliced(figure, summarise({cells[0]: values}), cells, "uncoupled" not in values)
    for rows, square in expected.items():
        assert [ax.get_title().split()[0] for ax in figure.axes if shows(ax, square**0.5)] == [rows]


@pytest.mark.parametrize(("squares", "resolved"), [([-1, 0, 1, 2], False), ([1, 2, 3, 4], True)])
def test_noise_that_happens_to_be_positive_is_not_drawn_as_a_value(squares, resolved):
    row = unbiased_row(3, "f2", np.array(squares, dtype=float), 1.0)
    sheet = Sheet(Figure(), [row])
    sheet.draw(sheet.left, "f2", "black", "unbiased")
    assert shows(sheet.left, row.mean) == resolved
    assert ("unresolved" in sheet.kinds) != resolved


def test_figure_3_shows_the_discrepancies_themselves():
    cells, values = measured("3")
    sheet, pair = Sheet(Figure(), summarise({cells[0]: values})), SteinPair(5, 3)
    _sweeps.draw_stein(sheet, cells)
    assert shows(sheet.left, pair.f1_stein())
    assert shows(sheet.left, pair.f2_stein())


def test_the_separation_shows_both_sides_of_each_ratio():
    figure = Figure()
    last = {row.series: row.exact for row in _growth.draw(figure) if row.dim == 200}
    for ax, kind in zip(figure.axes, ("ipm", "stein"), strict=True):
        f1, f2, ratio = (last[f"{series}_{kind}"] for series in ("f1", "f2", "ratio"))
        assert all(shows(ax, value) for value in (f1, f2, ratio))
        assert_allclose(f1 / f2, ratio)
