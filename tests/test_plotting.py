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
