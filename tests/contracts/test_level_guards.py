"""Each step that keeps a p-value honest, alone. A simulation of the level is too blunt for these.

A step that is left out raises the level by little, or only on some laws.
"""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats

import sepmetrics as sm
from sepmetrics._check_fit.dependence import chain_blocks
from sepmetrics._compare import testing
from sepmetrics._compare.explaining.edit import Edit
from sepmetrics._compare.learned import stage
from sepmetrics._compare.learned.evidence import Evidence
from sepmetrics._rank import rank as ranking
from sepmetrics._resampling.battery.battery import Battery
from sepmetrics._resampling.battery.family import Fitted, Shape, Statistic
from sepmetrics._resampling.battery.profiles import Profiles, Role
from sepmetrics._resampling.battery.sums import BlockSigns, SignedSums
from sepmetrics._resampling.pvalues import observed_pvalue
from sepmetrics.metrics.goodness_of_fit import mean_test

RESAMPLES = 1000


@pytest.mark.parametrize("weights", [[1], [3, 2, 2, 3]])
def test_the_searches_and_the_battery_share_the_level(weights):
    def share(place):
        """Of the level, that this search gets."""
        found = [Evidence(math.log(1e-6) * (own == place), None) for own in range(len(weights))]
        searches = [(w, lambda own=own: own) for w, own in zip(weights, found, strict=True)]
        return 1e-6 / math.exp(stage.best_evidence(searches, False).log_pvalue)

    shares = np.array([share(place) for place in range(len(weights))])
    battery = 1000 / (1 + stage.battery_resamples(999, stage.SHARE))
    assert 0.999 < battery + shares.sum() <= 1
    assert_allclose(shares / shares.sum(), np.divide(weights, sum(weights)))


def test_compare_draws_the_resamples_that_leave_room_for_the_searches(monkeypatch, rng):
    sizes, merged = [], testing.merged

    def spy(statistics, *others):
        sizes.append(len(statistics) - 1)
        return merged(statistics, *others)

    monkeypatch.setattr(testing, "merged", spy)
    sm.compare(*rng.normal(size=(2, 1000, 2)), n_resamples=99, rng=rng)
    assert sizes == [stage.battery_resamples(99, stage.SHARE)]
    assert sizes[0] > 99


@pytest.mark.parametrize(("tries", "expected"), [(1, 0.02), (7, 0.14), (2.5, 0.05), (80, 1)])
def test_a_claim_pays_for_those_that_could_have_been_made(tries, expected):
    claim = Edit(**dict.fromkeys(Edit.__dataclass_fields__) | {"pvalue": 0.02})
    assert claim.among(tries).pvalue == pytest.approx(expected)


class Fixed:
    """A family whose statistics are given, each with its weight."""

    def __init__(self, weight, *statistics):
        self.weight = lambda shape: weight
        own = [Statistic(values, None, inner) for values, inner in statistics]
        self.fit = lambda data, rng: SimpleNamespace(statistics=lambda sums: own)


def battery(*families):
    return Battery(families, None, Shape(1, 1, 1), lambda fitted: None, None)


def rivals(count):
    """Statistics whose p-values are exactly uniform, and never small in the same resample.

    Bonferroni's bound is then tight. The first has an observed p-value of 0.02.
    """
    values = -np.log(np.roll(np.arange(1, RESAMPLES + 1), -19) / RESAMPLES)
    return [np.roll(values, place * RESAMPLES // count) for place in range(count)]


@pytest.mark.parametrize("share", [0.25, 0.5, 0.8])
@pytest.mark.parametrize("within", [False, True], ids=["families", "statistics"])
def test_a_p_value_is_divided_by_its_prior_weight(share, within):
    first, second = rivals(2)
    if within:
        found = battery(Fixed(1, (first, 5 * share), (second, 5 - 5 * share)))
    else:
        found = battery(Fixed(5 * share, (first, 1)), Fixed(5 - 5 * share, (second, 1)))
    # The maximum is soft, so it is Bonferroni's only roughly. Equal weights would give 0.04.
    assert found.pvalue == pytest.approx(0.02 / share, rel=0.15)


def test_a_family_and_its_findings_are_judged_against_all_families():
    statistics = rivals(4)
    families = [Fixed(1, (values, 1)) for values in statistics]
    found, step = battery(*families), 4 / RESAMPLES
    assert found.own_pvalue(families[0]) == pytest.approx(0.02)
    assert found.family_pvalue(families[0]) == pytest.approx(4 * 0.02, abs=step)
    assert_allclose(found.adjusted_pvalues(families[0], statistics[0][:1]), 4 * 0.02, atol=step)


def test_a_column_is_judged_against_all_columns():
    z = stats.norm.isf(np.exp(-np.array(rivals(4))) / 2).astype(np.float32)
    assert Profiles([(Role.LOCATION,)] * 4, z).pvalues[0] == pytest.approx(4 * 0.02)


def test_sums_that_differ_only_by_their_order_tie(rng):
    terms = rng.exponential(size=500).astype(np.float32)
    sums = np.sort([rng.permutation(terms).cumsum()[-1] for _ in range(100)])[::-1]
    assert sums[0] > sums[-1]
    assert observed_pvalue(sums.astype(float)) == 1


def overfitted(pvalues):
    """A search that had seen the tested rows would reject each time, and an honest one seldom."""
    return max(pvalues) <= 0.05


@pytest.mark.parametrize("metric", ["f1", "max_sliced"])
def test_a_direction_is_tested_on_rows_that_it_was_not_fitted_to(metric, rng):
    pairs = rng.normal(size=(4, 2, 60, 60))
    options = {"metric": metric, "n_resamples": 99, "rng": rng}
    assert not overfitted([sm.two_sample_test(x, y, **options).pvalue for x, y in pairs])


def test_a_stein_field_is_tested_on_rows_that_it_was_not_fitted_to(rng):
    options = {"domain": "euclidean", "metric": "f1", "n_resamples": 99, "rng": rng}
    samples = rng.normal(size=(4, 100, 30))
    assert not overfitted([sm.goodness_of_fit_test(x, -x, **options).pvalue for x in samples])


def skewed(count, mean):
    """With a long lower tail."""
    terms = -stats.expon.ppf((np.arange(count) + 0.5) / count)
    return terms - terms.mean() + mean


def test_a_mean_opposite_to_the_long_tail_is_judged_by_the_studentised_bootstrap(rng):
    terms, count = skewed(30, 0.45), 9999
    draws = rng.choice(terms - terms.mean(), (count, len(terms)))
    naive = np.mean(draws.mean(axis=1) / draws.std(axis=1) >= terms.mean() / terms.std())
    assert abs(mean_test(terms, count, rng).pvalue - naive) < 4 * math.sqrt(2 * naive / count)


def test_few_terms_are_judged_by_their_signs(rng):
    chance, count = 2**-4, 9999
    pvalue = mean_test(np.array([1.0, 1.1, 1.2, 1.3]), count, rng).pvalue
    assert pvalue > chance - 4 * math.sqrt(chance / count)


def test_a_signed_sum_opposite_to_the_long_tail_is_shrunk():
    terms = np.column_stack([skewed(100, 0.1), skewed(100, -0.1)])

    class Terms(Fitted):
        def features(self, rows):
            return terms[rows]

    # The one resample has the observed signs, and so shows the sum as it was.
    blocks = BlockSigns(np.arange(100)[:, None], np.ones((100, 2), np.float32))
    observed, plain = SignedSums(blocks, Terms()).totals.T
    edgeworth = stats.skew(terms[:, 0]) * plain[0] ** 2 / (3 * math.sqrt(100))
    assert_allclose(observed, plain + np.array([edgeworth, 0]), rtol=1e-5)


@pytest.mark.parametrize("length", [600, 4000])
def test_blocks_of_a_chain_are_long_and_apart(length, rng):
    x = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(length, 1)), axis=0)
    blocks = chain_blocks(x, -x, 1)
    starts, ends = blocks.rows[0, :, 0], blocks.rows[0, :, -1]
    span = starts[1] - starts[0]
    assert blocks.time > 4
    assert span >= math.floor(3 * blocks.time)
    assert np.all(starts[1:] - ends[:-1] - 1 >= math.floor(min(blocks.time, span / 4)))


def test_rank_pays_for_every_ordered_pair(monkeypatch, rng):
    monkeypatch.setattr(ranking, "_nearer", lambda *_: 0.01)
    real, *models = rng.normal(size=(4, 40, 1))
    pvalues = sm.rank(real, dict(enumerate(models)), rng=rng).pvalues
    assert_allclose(list(pvalues.values()), [6 * 0.01] * 6)
