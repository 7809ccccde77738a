"""The cells' numbers against the exact values, and their summaries."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from oracles import assert_mean, off_diagonal_mean
from sepmetrics import Activation
from sepmetrics.experiments._studies.catalogue import EXPERIMENTS
from sepmetrics.experiments._studies.series import separation_rows
from sepmetrics.experiments._studies.streaming import stream
from sepmetrics.pairs import GaussianPair, LegendrePair, SteinPair


def measured(figure, **options):
    experiment = EXPERIMENTS[figure]
    cells = experiment.cells(repetitions=20, features=256, **options)
    values = [experiment.measure(cell, np.random.default_rng(cell.seed)) for cell in cells]
    return {name: np.array([one[name] for one in values]) for name in values[0]}


@pytest.mark.parametrize("activation", [Activation(), Activation(3, 1, 0.5)], ids=str)
@pytest.mark.slow
def test_figure_2(activation):
    values, pair = (
        measured("2", dims=[4], samples=10_000, activation=activation),
        LegendrePair(6, 4),
    )
    assert_mean(values["f1_ipm"], pair.f1_ipm(activation))
    assert_mean(values["f2_ipm_unbiased_squared"], pair.f2_ipm(activation) ** 2)
    assert 0.9 < values["f1_ipm_learned"].mean() / pair.f1_ipm(activation) < 1.1


@pytest.mark.parametrize(("activation", "degree"), [(Activation(), 5), (Activation(2), 4)], ids=str)
@pytest.mark.slow
def test_figure_3(activation, degree):
    values = measured("3", dims=[4], samples=20_000, activation=activation, degree=degree)
    pair = SteinPair(degree, 4)
    assert_mean(values["f2_stein_unbiased_squared"], pair.f2_stein(activation) ** 2)
    assert np.all(values["f2_stein"] ** 2 > values["f2_stein_unbiased_squared"])
    assert 0.85 < values["f1_stein_learned"].mean() / pair.f1_stein(activation) < 1.15


@pytest.mark.slow
def test_figure_4():
    values, pair = measured("4", dims=[3], samples=2000), GaussianPair(3)
    for rows in ("coupled", "independent"):
        assert_mean(values[f"f2_ipm_{rows}_squared"], pair.f2_ipm() ** 2)
        assert_mean(values[f"f2_ipm_arcsine_{rows}_squared"], pair.f2_ipm("arcsine") ** 2)
    assert_mean(values["f1_ipm_learned"], pair.f1_ipm())
    for series in ("sliced_learned", "sliced_independent"):
        assert_mean(values[series], pair.sliced_wasserstein())
    for series in ("max_sliced", "max_sliced_learned"):
        assert_mean(values[series], pair.max_sliced_wasserstein())


def test_streaming_uses_every_row_once_and_drops_the_diagonal(rng):
    sizes, means = [], []

    def block_mean(rows):
        sizes.append(rows)
        means.append(rng.normal())
        return means[-1]

    mean, square = stream(EXPERIMENTS["2"].cells(samples=1001)[0], block_mean)
    assert sum(sizes) == 1001
    assert_allclose(mean, np.average(means, weights=sizes))
    assert_allclose(square, off_diagonal_mean(np.outer(means, means), np.array(sizes)))


def summary(squares):
    values = {"f2_ipm": np.array([1.0, 3.0]), "f2_ipm_unbiased_squared": np.array(squares)}
    return {
        row.series: row for row in separation_rows(3, "ipm", np.array([6.0, 10.0]), values, 8, 2)
    }


def test_squares_are_averaged_before_the_root():
    rows = summary([-1.0, 9.0])
    assert rows["f2_ipm_unbiased"].mean == 2
    assert rows["ratio_unbiased"].mean == 4
    assert rows["ratio"][2:5] == pytest.approx((4, 2, 10))


def test_a_mean_square_below_zero_leaves_the_ratio_empty():
    assert math.isnan(summary([-3.0, 1.0])["ratio_unbiased"].mean)
