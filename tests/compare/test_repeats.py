"""Rows that are copies of one another: in the tests, the distance and the ranking."""

import numpy as np
import pandas as pd
import pytest

import sepmetrics as sm
from oracles import assert_level
from sepmetrics._resampling.equal_rows import row_keys
from sepmetrics._resampling.repeats import Repeats


def compare(x, y, **options):
    return sm.compare(x, y, **{"n_resamples": 199, "alpha": 0.01, "rng": 0} | options)


def bootstrapped(rng, n=200, dim=4):
    return [own[rng.integers(n, size=n)] for own in rng.normal(size=(2, n, dim))]


def distinct(*samples):
    return len(np.unique(np.vstack(samples), axis=0))


def test_rows_have_one_key_exactly_if_they_are_equal(rng):
    rows = rng.choice([0.0, -0.0, 1.0, np.nan, -np.nan, np.inf], (400, 5))
    texts = [str(row + 0.0) for row in rows]
    keys = row_keys(rows.T, len(rows))
    assert len(set(zip(keys, texts, strict=True))) == len(set(keys)) == len(set(texts)) < 400


def test_copies_count_once(rng):
    x, y = bootstrapped(rng)
    report = compare(x, y)
    assert (report.effective_size, report.findings) == (distinct(x, y), ())
    assert f"once: {distinct(x, y)} rows" in report.notes[0]
    assert report.distance_interval[0] == 0


@pytest.mark.parametrize("metric", ["f1", "f2", "sliced", "max_sliced"])
def test_copies_count_once_for_a_single_metric(metric, rng):
    x, y = np.repeat(rng.normal(size=(2, 40, 4)), 20, axis=1)
    assert sm.two_sample_test(x, y, metric=metric, rng=0).pvalue > 0.01
    assert sm.two_sample_test(x, y, metric=metric, paired=True, rng=0).pvalue > 0.01
    assert sm.two_sample_test(x, y + 2, metric=metric, rng=0).pvalue < 0.01


def test_copies_count_once_in_every_design(rng):
    x, y = np.repeat(rng.normal(size=(2, 60, 3)), 10, axis=1)
    groups = np.arange(600) // 100
    for options in ({"paired": True}, {"given": 0}):
        once = compare(x[::10], y[::10], **options)
        assert compare(x, y, **options).effective_size == once.effective_size
    once = compare(x[::10], y[::10], x_groups=groups[::10], y_groups=groups[::10])
    grouped = compare(x, y, x_groups=groups, y_groups=groups)
    # Two p-values of the same rows differ only by their resamples.
    assert grouped.pvalue == pytest.approx(once.pvalue, abs=4 * np.sqrt(2 * once.pvalue / 200))
    assert "counts each set of copies once" in grouped.notes[-1]
    for options in ({"paired": True}, {"given": 0}, {"x_groups": groups, "y_groups": groups}):
        finding = compare(x, y + np.array([0, 0, 2]), **options).findings[0]
        assert (finding.columns[0], len(finding.y_scores)) == (2, 600)
        # The error is that of 60 rows a side, and three times that of 600.
        assert np.ptp(finding.interval) / 4 > 2 * np.sqrt(2 / 600)


@pytest.mark.parametrize("count", [10, 19])
def test_a_collapsed_sample_is_found_by_every_test(count, rng):
    x, y = rng.normal(size=(2, 300, 4))
    y = y[rng.integers(count, size=300)]
    for options in ({}, {"given": 0}):
        assert [finding.kind for finding in compare(x, y, **options).findings] == ["repeats"]
    assert sm.two_sample_test(x, y, metric="f2", rng=0).pvalue <= 0.01


def test_a_sample_that_repeats_more_gets_that_one_finding(rng):
    x, y = rng.normal(size=(2, 300, 4))
    y = y[rng.integers(30, size=300)]
    (finding,) = (report := compare(x, y)).findings
    assert (finding.kind, finding.estimate) == ("repeats", pytest.approx(0.9))
    assert finding.description == "90% of the rows of y repeat an earlier one, against 0% in x"
    assert report.distance_interval[0] > 0.5
    assert compare(x, np.vstack([x, x])).distance_interval[0] == 0
    assert compare(y, x).findings[0].estimate == pytest.approx(-0.9)
    assert report.plot().axes


def test_findings_describe_all_the_rows(rng):
    x, y = (pd.DataFrame(own, columns=list("abcd")) for own in bootstrapped(rng, 400))
    y["b"] = y["b"].where(y["a"] % 0.01 < 0.007)
    finding = compare(x, y, features={"sum": lambda rows: rows.sum(axis=1)}).findings[0]
    assert (finding.kind, finding.estimate) == ("missing", pytest.approx(y["b"].isna().mean()))


@pytest.mark.parametrize("masses", [1, 3, 8])
def test_point_masses_are_found(masses, rng):
    x, y = rng.normal(size=(2, 300, 3))
    y[: 30 * masses] = y[np.arange(30 * masses) % masses]
    report = compare(x, rng.permutation(y))
    assert (report.pvalue <= 0.01, report.effective_size) == (True, 600)


def test_a_point_mass_keeps_its_share_among_copies(rng):
    x, y = bootstrapped(rng, 1000)
    x[:100], y[:300] = 0, 0
    rows, in_y = np.vstack([x, y]), np.arange(2000) >= 1000
    kept, places = Repeats.of(list(rows.T), in_y).thinning(rng)
    assert np.array_equal(rows[kept][places], rows)
    shares = [np.mean(rows[kept[in_y[kept] == side], 0] == 0) for side in (False, True)]
    assert shares == pytest.approx([0.1, 0.3], abs=0.002)


def test_a_discrete_table_keeps_all_its_rows(rng):
    x, y = rng.poisson([[[1]], [[1.5]]], (2, 300, 4))
    assert compare(x, y).effective_size == 600


def fares(rng, n):
    miles = rng.lognormal(0.5, 0.8, n).round(2)
    return np.column_stack([miles, np.round(2 * (2.5 + 2.5 * miles + rng.normal(size=n))) / 2])


@pytest.mark.parametrize("n", [300, 3000])
def test_rounding_a_column_makes_no_copies_and_blames_no_other(n, rng):
    x, y = fares(rng, n), fares(rng, n)
    y[:, 0] = y[:, 0].round()
    report = compare(x, y)
    assert report.effective_size == 2 * n
    assert "repeats" not in [finding.kind for finding in report.findings]
    assert report.column_pvalues[0] <= 0.01 < report.column_pvalues[1]


def test_rows_that_meet_at_a_bound_are_no_copies(rng):
    x, y = rng.normal(size=(2, 1000, 2))
    y = np.column_stack([y[:, 0].round(1), y[:, 1].clip(-1, 1)])
    assert compare(x, y).effective_size == 2000


def test_copies_on_a_grid_still_count_once(rng):
    x, y = (fares(rng, 500)[rng.integers(500, size=500)] for _ in range(2))
    assert compare(x, y).effective_size < 700


@pytest.mark.parametrize("distinct_rows", [1000, 900, 500])
def test_rows_in_both_samples_do_not_hide_those_that_moved(distinct_rows, rng):
    x = rng.permutation(rng.normal(size=(1000, 4))[np.arange(1000) % distinct_rows])
    y = rng.permutation(x + 8 * (np.arange(1000) < 200)[:, None])
    report = compare(x, y)
    # The witness may also take a few of the rows of x that have moved away.
    assert report.distance == pytest.approx(0.2, abs=3 * np.sqrt(0.2 * 0.8 / 1000))
    assert report.distance_interval[0] < 0.2 < report.distance_interval[1]
    assert compare(x, x).distance == 0


def test_a_model_made_of_real_rows_is_flagged_and_behind_an_honest_one(rng):
    real, honest = rng.normal(size=(2, 400, 4))
    leaky = rng.permutation(np.vstack([real[:300], 5 + rng.normal(size=(100, 4))]))
    found = sm.rank(real, {"leaky": leaky, "honest": honest}, rng=0)
    assert found.order == ("honest", "leaky")
    assert found.intervals["leaky"][0] < 0.25 < found.intervals["leaky"][1]
    assert found.notes[0].startswith("75% of the rows of leaky are also rows of real.")
    assert str(found).count("has real rows") == 1


def test_discrete_rows_that_meet_by_chance_are_not_flagged(rng):
    real, honest = rng.poisson(1, (2, 400, 4))
    assert sm.rank(real, {"honest": honest}, rng=0).notes == ()


def test_the_count_of_repeats_against_its_formula(rng):
    """Ten rows of y occur twice. The test is two-sided, and this count has half of the weight."""
    rows = rng.normal(size=200)[np.append(np.arange(200), np.arange(190, 200))]
    both_in_y = 110**2 / (100**2 + 110**2)
    found = Repeats.of([rows], np.arange(210) >= 100)
    assert found.pvalue == pytest.approx(2 * 2 * both_in_y**10)


def test_the_count_of_repeats_holds_its_level(rng):
    def pvalue():
        x, y = (rng.integers(n, size=n) for n in (100, 400))
        rows = rng.normal(size=500)[np.append(x, 100 + y)]
        return Repeats.of([rows], np.arange(500) >= 100).pvalue

    assert np.mean([pvalue() <= 0.1 for _ in range(400)]) <= 0.1


@pytest.mark.slow
@pytest.mark.parametrize("how", ["bootstrap", "join", "groups"])
def test_level(how, rng):
    def pvalue():
        if how == "bootstrap":
            return compare(*bootstrapped(rng, 100), n_resamples=39).pvalue
        if how == "join":
            rows = rng.normal(size=(2, 60, 3))
            x, y = (np.repeat(own, rng.geometric(0.3, 60), axis=0) for own in rows)
            return compare(x, y, n_resamples=39).pvalue
        groups = np.repeat(np.arange(52), [20] * 12 + [2] * 40)
        rows = rng.normal(size=(52, 3))[groups] + rng.normal(0, 0.5, (320, 3))
        options = {"x_groups": groups[:240], "y_groups": groups[240:], "n_resamples": 39}
        return compare(rows[:240], rows[240:], **options).pvalue

    assert_level([pvalue() for _ in range(350)])
