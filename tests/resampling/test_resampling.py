import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from sepmetrics._resampling.autocorrelation import autocovariances
from sepmetrics._resampling.battery.family import Fitted
from sepmetrics._resampling.battery.sums import contrast_sums
from sepmetrics._resampling.combining import Combination
from sepmetrics._resampling.contrasts import contrasts_of
from sepmetrics._resampling.designs import Design
from sepmetrics._resampling.swaps import log_tail_bound


class Table(Fitted):
    def __init__(self, table):
        self.table = table.astype(np.float32)

    def features(self, rows):
        return self.table[rows]


def drawn(groups, n_x, count, rng):
    design, order = Design(n_x, len(groups) - n_x, groups), np.arange(len(groups))
    return contrasts_of(order < n_x, design.units(order, rng), np.not_equal, count, rng)


def test_combining_keeps_the_order_of_one_statistic_and_sees_past_the_floor(rng):
    first, second = rng.exponential(size=(2, 200))
    assert Combination([[first]], [1], [[1]]).pvalue == np.mean(first >= first[0])
    first[0] = 50
    assert Combination([[first], [second]], [1, 9], [[1], [1]]).pvalue == 1 / 200


def test_groups_move_whole_or_are_permuted_within(rng):
    groups = np.array([0, 0, 1, 4, 4, 2, 2, 2, 3, 4])
    contrasts = drawn(groups, 5, 500, rng)
    by_row = contrast_sums(contrasts, Table(np.eye(10))).totals
    in_x = by_row < 0
    assert in_x[:, 0].tolist() == [True] * 5 + [False] * 5
    assert np.all(in_x[0] == in_x[1])
    assert np.all(in_x[groups == 4].sum(axis=0) == 2)
    assert np.unique(in_x, axis=1).shape[1] == 6 * 3
    assert_allclose(np.linalg.norm(by_row, axis=0), 1, rtol=1e-5)
    assert_allclose(by_row[:, 0], contrasts.observed, rtol=1e-5)


@pytest.mark.parametrize("size", [1, 7, 1500])
def test_sums_over_units_against_the_definition(size, rng):
    """Groups span tiles, and some lie on one side."""
    groups = np.append(np.arange(4500) // size, (1500 + np.arange(4500)) // size)
    table, in_y = rng.normal(5, size=(9000, 3)), np.arange(9000) >= 4500
    contrasts = drawn(groups, 4500, 3, rng)
    observed, shared = (
        contrasts.observed,
        np.isin(groups, groups[~in_y]) & np.isin(groups, groups[in_y]),
    )
    assert_allclose(
        contrast_sums(contrasts, Table(table)).totals[:, 0], observed @ table, atol=1e-3
    )
    assert np.all((observed > 0) == in_y)
    assert_allclose(np.linalg.norm(observed), 1, rtol=1e-4)
    assert_allclose(np.bincount(groups[shared], observed[shared]), 0, atol=1e-5)


@pytest.mark.parametrize("groups", [None, np.tile(np.arange(7), 900)], ids=["rows", "strata"])
def test_bins_keep_every_row_and_the_variance_of_a_sum(groups, rng):
    design, order = Design(1703, 4597, groups), rng.permutation(6300)
    units = design.units(order, rng)
    assert sorted(np.concatenate([blocks.rows.ravel() for blocks in units])) == list(range(6300))
    assert max(blocks.rows.shape[1] for blocks in units) > 1
    assert all(np.ptp(1 * (order[b.rows] < 1703), axis=1).sum() == 0 for b in units if b.rows.size)
    contrasts = contrasts_of(order < 1703, units, np.not_equal, 99, rng)
    totals = contrast_sums(contrasts, Table(rng.normal(3, size=(6300, 200)))).totals
    assert abs(np.mean(totals**2) - 1) < 4 * np.sqrt(2 / totals.size + 2 / (200 * 800))


@pytest.mark.parametrize(
    "design",
    [
        Design(40, 60),
        Design(50, 50, np.tile(np.arange(50), 2), paired=True),
        Design(40, 60, np.arange(100) % 9, strata=True),
        Design(40, 60, np.append(np.arange(40) // 3, 10 + np.arange(60) // 4)),
    ],
)
def test_a_match_could_be_swapped_under_its_design(design, rng):
    order = rng.permutation(100)
    swaps = design.swaps(order, rng)
    rows = order[swaps.rows]
    assert len(set(rows)) == len(rows) > 60
    assert np.all((swaps.weights > 0) == (rows >= design.n_x))
    assert_allclose(swaps.differences(np.ones((len(rows), 1))), 0, atol=1e-6)
    for match in range(len(swaps) * (design.groups is not None)):
        own = design.groups[rows[swaps.matches == match]]
        within = len(own) == 2 and own[0] == own[1]
        assert within or (np.isin(design.groups, own).sum() == len(own) and len(set(own)) == 2)


@pytest.mark.parametrize("count", [2, 5, 40, 1000])
def test_the_tail_bound_holds_for_equal_terms(count):
    heads = np.arange(count // 2 + 1, count + 1)
    exact = np.log(2) + stats.binom(count, 0.5).logsf(heads - 1)
    assert np.all(log_tail_bound((2 * heads - count) / np.sqrt(count)) >= exact)


@pytest.mark.parametrize("length", [37, 40])  # padded to an odd length, and to an even one
def test_autocovariances_are_the_sums_of_lagged_products(length, rng):
    chains = rng.normal(size=(2, length))
    sums = [np.sum(chains[:, lag:] * chains[:, : length - lag]) / 2 for lag in range(length)]
    assert_allclose(autocovariances(chains), sums, atol=1e-12)
