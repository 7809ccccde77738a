import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import sepmetrics as sm
from sepmetrics.plotting import plot_direction, plot_null_distribution, plot_projection

LEARNERS = pytest.mark.parametrize(
    "learn", [sm.f1_ipm, sm.max_sliced_wasserstein, sm.two_sample_test]
)


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def tables(rng):
    x, y = (pd.DataFrame(rng.normal(size=(200, 3)), columns=["a", "b", "c"]) for _ in "xy")
    return x, y.assign(b=y.b + 9)[["c", "a", "b"]]


@LEARNERS
def test_projection_shows_the_shift_and_any_witness(learn, tables, ax):
    result = learn(*tables, rng=0)
    assert plot_projection(*tables, result, ax=ax) is ax
    means = []
    for patch in ax.patches:
        heights, edges, _ = patch.get_data()
        means.append(np.average((edges[1:] + edges[:-1]) / 2, weights=heights))
    assert_allclose(abs(means[0] - means[1]), 9, rtol=0.15)
    if learn is not sm.max_sliced_wasserstein:
        at_x, at_y = np.interp(means, *ax.figure.axes[1].lines[0].get_data())
        assert at_x > at_y


@LEARNERS
def test_direction_names_its_largest_columns(learn, tables, ax):
    assert plot_direction(learn(*tables, rng=0), top=2, ax=ax) is ax
    assert (ax.get_yticklabels()[0].get_text(), len(ax.patches)) == ("b", 2)


def test_null_distribution_marks_the_statistic(tables, ax):
    result = sm.two_sample_test(*tables, metric="f2", n_resamples=99, rng=0)
    assert plot_null_distribution(result, ax=ax) is ax
    assert ax.patches[0].get_data().values.sum() == 99
    assert ax.lines[0].get_xdata()[0] == result.statistic


@pytest.mark.parametrize("plot", [plot_direction, plot_null_distribution])
def test_a_result_of_the_wrong_kind(plot):
    with pytest.raises(ValueError, match="result must"):
        plot(sm.f2_ipm([0], [1]))


@LEARNERS
def test_importance_and_its_picture_point_at_the_shifted_column_in_any_units(learn, rng, ax):
    x, y = rng.normal(size=(2, 1000, 5)) * [100, 1, 1, 1, 0.001]
    result = learn(x, y + np.eye(5)[0] * 50, rng=rng)
    assert result.importance[0] > 0.8
    assert plot_direction(result, ax=ax).get_yticklabels()[0].get_text() == "0"


@LEARNERS
def test_importance_is_the_squared_correlation_and_a_constant_gets_no_bar(learn, rng, ax):
    x, y = rng.normal(size=(2, 200, 3)) @ rng.normal(size=(3, 3))
    x, y = (np.column_stack([rows, np.full(200, 0.1)]) for rows in (x, 2 * y))
    result, pooled = learn(x, y, rng=rng), np.vstack([x, y])
    squares = np.corrcoef(pooled @ result.direction[:4], pooled[:, :3].T)[0, 1:] ** 2
    assert_allclose(result.importance, [*squares / squares.sum(), 0])
    assert len(plot_direction(result, ax=ax).patches) == 3


def test_the_importance_of_a_subspace_is_the_variance_that_it_explains(rng, ax):
    x, y = rng.normal(size=(2, 40, 4)) @ rng.normal(size=(4, 4))
    result = sm.max_sliced_wasserstein(x, y, subspace_dim=2, directions=rng.normal(size=(2, 4)))
    pooled = np.vstack([x, y]) - (x + y).mean(axis=0) / 2
    residuals = np.linalg.lstsq(pooled @ result.direction.T, pooled)[1]
    explained = 1 - residuals / (pooled**2).sum(axis=0)
    assert_allclose(result.importance, explained / explained.sum())
    assert len(plot_direction(result, ax=ax).patches) == 4


def test_weights_can_be_drawn_instead(ax):
    result = sm.max_sliced_wasserstein([[0, 0, 0]], [[1, 1, 1]], directions=[3, 0, -4])
    bars = plot_direction(result, kind="weight", ax=ax).patches
    assert_allclose([bar.get_width() for bar in bars], [-0.8, 0.6])


def test_names_are_drawn_as_typed(tables, ax):
    names = ["$a_$", "<b>", r"\frac"]
    plot_direction(sm.f1_ipm(*tables, rng=0), names=names, ax=ax).figure.draw_without_rendering()
    assert {label.get_text() for label in ax.get_yticklabels()} == set(names)


def test_a_null_with_one_value(ax):
    result = sm.two_sample_test([0] * 10, [1] + [0] * 9, metric="f2", rng=0)
    heights, edges, _ = plot_null_distribution(result, ax=ax).patches[0].get_data()
    assert heights.sum() == 999
    assert np.diff(edges).min() > 1e-4 * result.statistic
