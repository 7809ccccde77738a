"""`given=`, `ordered=`, and the distance under a design."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.special import ndtr

import sepmetrics as sm
from oracles import assert_level
from reading import table_of
from sepmetrics._compare.designs.given import stratified


def compare(x, y, **options):
    return sm.compare(x, y, **{"n_resamples": 199, "alpha": 0.01, "rng": 0} | options)


def people(rng, older, n=500):
    age, town = (
        rng.normal(40 + older, 10, n),
        rng.choice(list("ABC"), n, p=[0.3, 0.2 + older / 40, 0.5 - older / 40]),
    )
    pay = age + 10 * (town == "B") + 3 * rng.normal(size=n)
    return pd.DataFrame({"age": age, "town": town, "pay": pay, "height": rng.normal(size=n)})


def series(rng, n, rho):
    return np.split(lfilter([1], [1, -rho], rng.normal(size=(2 * n + 200, 2)), axis=0)[200:], 2)


def test_a_change_apart_from_the_given_columns(rng):
    x, y = people(rng, 0), people(rng, 8)
    assert compare(x, y).pvalue <= 0.01
    assert compare(x, y, given=["age", "town"]).pvalue > 0.01
    report = compare(x, y.assign(pay=y.pay - 3), given=["age", "town"])
    (finding,) = report.findings
    assert (finding.kind, finding.columns) == ("shift", ("pay",))
    assert abs(finding.estimate + 3) < np.ptp(finding.interval)
    assert report.column_pvalues[:2].tolist() == [1, 1]
    assert "given age and town" in str(report)


def test_a_changed_relation_to_a_given_column(rng):
    (g, h), (u, v) = rng.normal(size=(2, 2, 400))
    assert compare(np.c_[g, u + g], np.c_[h, v - h], given=0).findings[0].columns == (0, 1)


def test_strata_ignore_the_labels_and_keep_ties_together(rng):
    rows = np.c_[rng.integers(30, size=600), rng.normal(size=(600, 2))]
    rows[:20, 1] = np.nan

    def strata(n_x, given):
        return stratified(table_of(rows[:n_x], rows[n_x:], given=given))[1].groups

    assert np.array_equal(strata(300, [0, 1]), strata(150, [0, 1]))
    assert np.bincount(strata(300, [0, 1])).max() <= 4
    assert len(np.unique(np.c_[strata(300, [0]), rows[:, 0]], axis=0)) == 30


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"given": ["weight"]}, "^given has 'weight', which is neither"),
        ({"given": ["age", "town", "pay", "height"]}, "none is left"),
        ({"given": "age", "paired": True}, "^given cannot be used"),
        ({"ordered": True, "x_groups": "town", "y_groups": "town"}, "^ordered=True cannot"),
        ({"ordered": "yes"}, "^ordered must"),
    ],
)
def test_bad_options_are_named(options, message, rng):
    with pytest.raises(ValueError, match=message):
        compare(people(rng, 0), people(rng, 0), **options)


def test_given_columns_that_never_meet(rng):
    with pytest.raises(ValueError, match=r"^given leaves nothing"):
        compare(people(rng, 0), people(rng, 0).assign(town="Z"), given="town")


def test_strata_stay_narrow_beside_many_categories(rng):
    age = rng.normal(size=(2, 900)) + np.array([[0], [0.8]])
    x, y = np.dstack([age, rng.integers(100, size=(2, 900)), age + 0.3 * rng.normal(size=(2, 900))])
    assert compare(x, y, given=[0, 1], categorical=[1]).pvalue > 0.01


def test_rows_without_a_counterpart_are_counted(rng):
    x, y = people(rng, 0), people(rng, 0)
    (note,) = compare(x, y[y.town != "A"], given="town").notes
    assert note.startswith(f"{np.mean(x.town == 'A'):.0%} of x and 0% of y had no row")


@pytest.mark.parametrize("count", [3, 5])
def test_many_given_numbers_are_refused_with_a_remedy(count, rng):
    x, y = rng.normal(size=(2, 300, 6))
    with pytest.raises(ValueError, match=rf"^given has {count} numeric columns.*one score instead"):
        compare(x, y, given=range(count))


def test_given_numbers_with_few_values_are_matched_exactly(rng):
    x, y = (np.hstack([rng.integers(2, size=(600, 2)), rng.normal(size=(600, 3))]) for _ in "xy")
    y[:, 2] += 0.5
    y[:, 4] += 1
    assert [one.columns[0] for one in compare(x, y, given=range(4)).findings] == [4]


def test_a_series_is_cut_into_blocks(rng):
    x, y = series(rng, 1500, 0.8)
    assert compare(*rng.normal(size=(2, 300, 2))).notes == ()
    report = compare(x, y, ordered=True)
    assert (report.pvalue > 0.01, report.notes) == (True, ())
    assert 8 <= report.effective_size <= 60
    for options in ({}, {"paired": True}):
        finding = compare(x, y + np.array([0, 2]), ordered=True, **options).findings[0]
        assert finding.columns == (1,)
        # The long-run standard error is 5 √(2 / n), and that of independent rows a third of it.
        assert np.ptp(finding.interval) / 4 > 2.5 * np.sqrt(2 / 1500)


def test_too_short_a_series_is_refused(rng):
    with pytest.raises(ValueError, match=r"^ordered=True needs longer series"):
        compare(*series(rng, 200, 0.95), ordered=True)
    with pytest.raises(ValueError, match=r"each sample needs at least 20 rows, and one has 3$"):
        compare([1, 3, 2], [4, 6, 5], ordered=True)


def test_one_outage_is_one_event(rng):
    x, y = rng.normal(size=(2, 3000, 2))
    y[700:770, 0] = np.nan
    report = compare(x, y, ordered=True)
    assert report.effective_size < 6000 / 70
    assert report.pvalue > 0.01


def test_the_findings_of_a_series_describe_all_its_rows(rng):
    x, y = rng.normal(size=(2, 240))
    y[rng.permutation(240)[:60]] = np.nan
    assert compare(x, y, ordered=True).findings[0].estimate == pytest.approx(0.25)


def test_groups_that_cannot_change_sides_are_not_called_blocks(rng):
    x, y = rng.normal(size=(2, 300))
    groups = np.arange(300) // 10
    report = compare(x, y[:240] + 2, x_groups=groups, y_groups=groups[:240])
    assert "the 11% of rows whose groups only one sample has" in str(report)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["given", "ordered"])
def test_level(design, rng):
    def pvalue():
        if design == "ordered":
            return compare(*series(rng, 500, 0.6), ordered=True, n_resamples=39).pvalue
        x, y = people(rng, 0, 100), people(rng, 8, 100)
        return compare(x, y, given=["age", "town"], n_resamples=39).pvalue

    assert_level([pvalue() for _ in range(350)])


@pytest.mark.parametrize(("shift", "n_y"), [(0, 700), (1.5, 700), (1.5, 150), (20, 700)])
def test_the_distance_is_near_the_total_variation(shift, n_y, rng):
    x, y = rng.normal(size=(2, 700, 2))
    report, truth = compare(x, y[:n_y] + np.array([shift, 0])), 2 * ndtr(shift / 2) - 1
    low, high = report.distance_interval
    assert 0 <= low <= report.distance <= high <= 1
    assert truth - 2 * (high - low) < report.distance < truth + high - low
    assert low <= truth
    assert pickle.loads(pickle.dumps(report)).distance_interval == (low, high)
    assert report.to_dict()["distance"] == report.distance


def test_a_group_is_never_scored_by_trees_that_saw_it(rng):
    groups = np.arange(800).reshape(2, -1) // 10
    x, y = rng.normal(size=(80, 4))[groups] + rng.normal(0, 1e-3, (2, 400, 4))
    assert compare(x, y, ordered=False).distance > 0.9
    assert compare(x, y, x_groups=groups[0], y_groups=groups[1]).distance_interval[0] == 0


@pytest.mark.parametrize("count", [4, 6])
@pytest.mark.slow
def test_many_rows_in_few_groups_leave_the_distance_uncertain(count, rng):
    x_groups, y_groups = np.arange(24_000) % count, count + np.arange(18_000) % 2
    effects = rng.normal(size=count + 2)
    x, y = (effects[own] + rng.normal(size=len(own)) for own in (x_groups, y_groups))
    report = compare(x, y, x_groups=x_groups, y_groups=y_groups)
    assert report.distance_interval[0] == 0


def test_too_few_rows_have_no_distance():
    report = compare([1, 2, 3], [7, 8, 9])
    assert (report.distance, report.distance_interval) == (0, (0, 1))
