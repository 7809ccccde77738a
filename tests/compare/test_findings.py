"""A finding is a claim with fields, and the claim is true of what was planted."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score

import sepmetrics as sm
from sepmetrics._compare.column_edits.account import account_of
from sepmetrics._compare.explaining.sides import Sides
from sepmetrics._compare.joint_edits.relations import correlation_edit
from sepmetrics._compare.reading.variable import Variable
from sepmetrics._reports.sentences import shortened_apart


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def compare(x, y, **options):
    """A low alpha, so that a finding beside the planted ones is a fault and not chance."""
    return sm.compare(x, y, **{"n_resamples": 199, "alpha": 0.01, "rng": 0} | options)


def tables(rng, n=800):
    def one():
        columns = {"u": rng.lognormal(size=n), "v": rng.normal(size=n), "w": rng.normal(size=n)}
        return pd.DataFrame(columns | {"lab": rng.choice(list("PQR"), n)})

    return one(), one()


def claims(report):
    return [(finding.kind, finding.columns) for finding in report.findings]


def assert_near(finding, truth):
    """Within 4 standard errors."""
    low, high = finding.interval
    assert low <= finding.estimate <= high
    assert abs(finding.estimate - truth) <= high - low + 1e-12


def some(rows, share):
    return np.arange(len(rows)) < share * len(rows)


EDITS = {
    "shift": (lambda y: y.assign(u=y.u + 0.5), ("u",), 0.5),
    "factor": (lambda y: y.assign(u=y.u * 2), ("u",), 2),
    "spread": (lambda y: y.assign(v=y.v * 0.6), ("v",), 0.6),
    "values": (lambda y: y.assign(v=y.v.mask(some(y, 0.1), -9999)), ("v",), 0.1),
    "missing": (lambda y: y.assign(w=y.w.mask(some(y, 0.15))), ("w",), 0.15),
    "outside": (lambda y: y.assign(u=y.u.mask(some(y, 0.08), -5 - y.u)), ("u",), 0.08),
    "rounding": (lambda y: y.assign(v=(2 * y.v).round() / 2), ("v",), 0.5),
    "shape": (lambda y: y.assign(v=y.v + np.sin(3 * y.v) / 3), ("v",), None),
    "dependence": (lambda y: y.assign(w=0.6 * y.v + 0.8 * y.w), ("v", "w"), 0.582),
    "segment": (lambda y: y.assign(v=y.v + 0.9 * (y.lab == "R")), ("v", "lab"), 0.9),
}


@pytest.mark.parametrize("kind", EDITS)
def test_each_kind(kind, rng):
    (x, y), (edit, columns, truth) = tables(rng), EDITS[kind]
    report = compare(x, edit(y))
    assert claims(report) == [(kind, columns)]
    (finding,) = report.findings
    assert_near(finding, finding.size if truth is None else truth)
    assert finding.y_scores.mean() > finding.x_scores.mean()
    assert [report.columns[j] for j in np.flatnonzero(finding.importance)] == sorted(
        columns, key=report.columns.index
    )
    figure = report.plot()
    figure.draw_without_rendering()
    assert len(figure.axes) == 1 + (kind == "segment")


def test_sizes_are_w1_over_the_narrower_deviation(rng):
    x, y = rng.exponential(size=(2, 500, 3))
    y = y[:400] * [1, 2, 1] + [1, 0, 0]
    sizes = [
        stats.wasserstein_distance(a, b) / min(a.std(), b.std())
        for a, b in zip(x.T, y.T, strict=True)
    ]
    report = compare(x, y)
    assert_allclose(report.column_sizes, sizes)
    assert_allclose([f.size for f in report.findings], sorted(sizes)[:0:-1])
    assert compare([0] * 9, [3] * 9).column_sizes.tolist() == [2]
    assert compare(x, x[::-1]).column_sizes.max() < 1e-12


def test_the_rank_correlation_and_its_error(rng):
    """Against SciPy, and against the spread over fresh draws of tied, skewed columns."""
    sides, found = Sides(200, np.ones(400)), []
    for _ in range(200):
        a = rng.poisson(2, 400) * 1.0
        b = np.exp(a * np.repeat([0.2, 1], 200) + rng.normal(size=400))
        claim = correlation_edit([Variable(0, "", "number", v) for v in (a, b)], sides)
        found.append((claim.estimate, np.ptp(claim.interval) / 3.92))
    x, y = (stats.spearmanr(a[side], b[side])[0] for side in np.s_[:200, 200:])
    assert_allclose(claim.estimate, y - x)
    estimates, errors = np.transpose(found)
    assert abs(errors.mean() / estimates.std() - 1) < 4 / np.sqrt(2 * 200)


def test_each_column_has_its_own_sign_and_the_largest_is_first(rng):
    x, y = rng.normal(size=(2, 3000, 4))
    report = compare(x, y + np.array([-0.6, 1, 0, -0.8]))
    assert claims(report) == [("shift", (1,)), ("shift", (3,)), ("shift", (0,))]
    for finding, truth in zip(report.findings, (1, -0.8, -0.6), strict=True):
        assert_near(finding, truth)


def test_columns_share_a_finding_only_with_the_same_sign(rng):
    x, y = rng.normal(size=(2, 400, 12))
    report = compare(x, y + np.repeat([1.5, -0.8, 0], 4))
    assert [sorted(f.columns) for f in report.findings] == [[0, 1, 2, 3], [4, 5, 6, 7]]
    assert_near(report.findings[1], -0.8)
    assert report.plot().axes[-1].get_ylabel() == "size"


def test_what_is_left_once_an_edit_is_undone(rng):
    x, y = tables(rng)
    report = compare(x, y.assign(w=0.95 * y.v + 0.31 * y.w + 0.3, u=y.u.mask(some(y, 0.2)) * 3))
    expected = [("dependence", ("v", "w")), ("shift", ("w",)), ("missing", ("u",))]
    assert sorted(claims(report)) == sorted([*expected, ("factor", ("u",))])


def test_a_few_huge_prices_come_before_small_shifts(rng):
    x, y = tables(rng, 8000)
    y = y.assign(u=y.u.mask(some(y, 0.01), 1000 * y.u), v=y.v + 0.12, w=y.w - 0.12)
    first, *others = compare(x, y).findings
    assert (first.kind, first.columns) == ("outside", ("u",))
    assert sorted(finding.columns for finding in others) == [("v",), ("w",)]
    assert roc_auc_score(some(y, 0.01), first.y_scores) > 0.9


def test_a_broken_rule_and_its_rows(rng):
    x, y = (t.assign(free=t.u * rng.uniform(0, 1, 800)) for t in tables(rng))
    y["free"] = y.free.mask(some(y, 0.1), 1.3 * y.u)
    rule = next(f for f in compare(x, y).findings if f.kind == "outside")
    assert rule.columns == ("free", "u")
    assert_allclose(rule.estimate, 0.1)
    assert roc_auc_score(some(y, 0.1), rule.y_scores) == 1


def test_a_shift_that_breaks_a_rule_is_only_a_shift(rng):
    x, y = (t.assign(part=t.v - rng.exponential(size=800)) for t in tables(rng))
    assert claims(compare(x, y.assign(part=y.part + 0.6))) == [("shift", ("part",))]


def test_missing_in_one_lab_and_a_correlation_in_another(rng):
    x, y = tables(rng, 1500)
    y["u"] = y.u.mask((y.lab == "P") & (rng.random(1500) < 0.3))
    y["w"] = y.w.mask(y.lab == "Q", 0.8 * y.v + 0.6 * y.w)
    found = {f.columns: f for f in compare(x, y).findings if f.kind == "segment"}
    assert found["u", "lab"].description.startswith("Among the rows where lab is P,")
    assert found["v", "w", "lab"].description.startswith("Among the rows where lab is Q,")


def test_a_combination_has_its_weights(rng):
    (x, y), axis = rng.normal(size=(2, 1000, 7)), np.array([1, -1, 1, 1, 0, 0, 0]) / 2
    (finding,) = compare(x, y - 0.7 * np.outer(y @ axis, axis)).findings
    assert (finding.kind, sorted(finding.columns)) == ("shape", [0, 1, 2, 3])
    assert abs(axis[list(finding.columns)] @ finding.weights) > 0.98
    assert f"{abs(finding.weights[1]):.2g} × column {finding.columns[1]}" in finding.description


def test_a_missing_class_of_digits(rng):
    digits, order = load_digits(), rng.permutation(1797)
    x, y = order[:900], order[900:][digits.target[order[900:]] != 7]
    report = compare(digits.images[x], digits.images[y])
    finding = report.findings[0]
    assert finding.kind == "region"
    assert_near(finding, 0.1)
    assert roc_auc_score(digits.target[x] == 7, -finding.x_scores) > 0.9
    examples, importance = (ax.images[0].get_array() for ax in report.plot().axes[:2])
    assert (examples.shape, importance.shape) == ((17, 53), (8, 8))


def test_a_border_that_is_no_longer_zero_is_one_small_finding(rng):
    x, y = np.pad(rng.random((2, 300, 3, 3)), [(0, 0), (0, 0), (1, 1), (1, 1)])
    y += 2e-6 * rng.random(y.shape) + 0.3 * (np.arange(25) == 13).reshape(5, 5)
    border, shift = compare(x, y).findings
    assert shift.description.startswith("pixel (2, 3) is higher")
    assert (border.kind, len(border.columns)) == ("values", 16)
    assert border.size < 1e-4


def test_rounding_is_given_once_and_last(rng):
    x, y = rng.normal(size=(2, 1000, 4))
    report = compare((5 * x).round() / 5, y + np.array([0, 0.5, 0, 0]))
    assert [(f.kind, len(f.columns)) for f in report.findings] == [("shift", 1), ("rounding", 4)]


@pytest.mark.parametrize(
    ("edit", "kind"), [(lambda v: v + 1.5, "shift"), (lambda v: 3 * v, "factor")]
)
def test_a_grid_that_only_moved_is_not_rounding(edit, kind, rng):
    x, y = rng.poisson(6, (2, 1000))
    assert claims(compare(x, edit(y))) == [(kind, (0,))]


def test_codes_that_the_other_side_never_has(rng):
    x, y = ([f"c{code}" for code in rng.integers(low, low + 500, 3000)] for low in (0, 250))
    (finding,) = compare(x, y).findings
    assert_allclose(finding.estimate, np.mean(~np.isin(y, x)))


def test_values_are_written_exactly(rng):
    start = pd.Timestamp("2024-07-01 09:30", tz="America/New_York")

    def table(late, flags, zips):
        offsets = rng.integers(300, size=4000) + 700 * some(range(4000), late)
        return pd.DataFrame(
            {
                "when": start + pd.to_timedelta(offsets, "ms"),
                "flag": np.arange(4000) >= 4000 - flags,
                "zip": rng.choice([94107, 10001], 4000, p=[zips, 1 - zips]),
            }
        )

    text = str(compare(table(0, 1, 0.3), table(0.1, 40, 0.5)))
    assert "when is after 2024-07-01 09:30:00.299 EDT in 10% of y, and never in x" in text
    assert "flag is True in 1.0% of y, against 0.025% of x" in text
    assert "zip is 94107 in" in text


def test_groups_with_other_shares_do_not_pass_for_a_change(rng):
    x_groups, y_groups = rng.random((2, 900)) < [[0.2], [0.8]]
    x, y = rng.normal(size=(2, 900)) + 5 * np.array([x_groups, y_groups])
    report = compare(x, y - 0.5, x_groups=x_groups, y_groups=y_groups)
    assert claims(report) == [("shift", (0,))]
    assert_near(report.findings[0], -0.5)


def test_pairs_narrow_the_interval(rng):
    x = rng.normal(size=300)
    (finding,) = compare(x, x + 0.05 + 0.02 * rng.normal(size=300), paired=True).findings
    assert_near(finding, 0.05)
    assert np.ptp(finding.interval) < 0.04


def test_a_change_that_only_pairs_show_is_sized_by_the_wasserstein_distance(rng):
    x = rng.normal(size=300)
    y = x + 0.05 + 0.1 * rng.normal(size=300)
    (finding,) = compare(x, y, paired=True).findings
    assert_allclose(finding.size, stats.wasserstein_distance(x, y) / min(x.std(), y.std()))


def test_alpha_and_min_size_change_the_list_and_not_the_test(rng):
    x, y = rng.normal(size=(2, 2000, 3))
    y += [1, 0.3, 0]
    whole, large, strict = compare(x, y), compare(x, y, min_size=0.6), compare(x, y, alpha=0.001)
    assert whole.pvalue == large.pvalue == strict.pvalue
    assert [len(report.findings) for report in (whole, large, strict)] == [2, 1, 0]
    assert large.notes == ("1 finding is smaller than min_size = 0.6, and not listed.",)
    assert str(compare(x, y, min_size=9)).startswith("x and y differ")


@pytest.mark.parametrize("options", [{"alpha": 0}, {"alpha": 5}, {"min_size": -1}, {"alpha": "a"}])
def test_bad_thresholds(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must be"):
        compare([1, 2], [3, 4], **options)


@pytest.mark.parametrize(("ratio", "n_x", "n_y"), [(0.2, 300, 300), (5, 300, 300), (0.2, 60, 700)])
@pytest.mark.slow
def test_the_errors_of_a_shift_and_a_spread_in_one_column(ratio, n_x, n_y, rng):
    """Against their scatter over fresh draws. A ratio's interval is symmetric in its logarithm."""
    sides, shifts, spreads, draws = Sides(n_x, np.ones(n_x + n_y)), [], [], 600
    for _ in range(draws):
        values = np.append(rng.normal(size=n_x), rng.normal(10, ratio, n_y))
        claims = account_of(Variable(0, "", "number", values), sides, 0.01).edits
        shifts += [(c.estimate, np.ptp(c.interval)) for c in claims if c.kind == "shift"]
        own = [c for c in claims if c.kind == "spread"]
        spreads += [(np.log(c.estimate), np.ptp(np.log(c.interval))) for c in own]
    for found in (shifts, spreads):
        estimates, widths = np.transpose(found)
        errors = widths / (2 * stats.t.ppf(0.975, n_x - 1))
        assert len(found) > 0.9 * draws
        assert abs(errors.mean() / estimates.std() - 1) < 4 / np.sqrt(2 * draws)


def test_a_shift_beside_a_spread_is_in_units_of_the_narrower_sample(rng):
    narrow, wide = rng.normal(size=3000), rng.normal(2, 4, 3000)
    for x, y in ((narrow, wide), (wide, narrow)):
        (shift,) = (finding for finding in compare(x, y).findings if finding.kind == "shift")
        assert f"{abs(shift.estimate) / narrow.std():#.2g} standard dev" in shift.description
        # W₁ is the gap in means, up to a noise of about 2 / √n of the wider deviation.
        assert abs(shift.size - abs(shift.estimate) / narrow.std()) < 2 * 4 / np.sqrt(3000)


@pytest.mark.parametrize("swapped", [False, True])
def test_other_units_that_are_stored_as_whole_numbers(swapped, rng):
    metres, centimetres = rng.normal(1.7, 0.1, 400), rng.normal(170, 10, 400).round()
    x, y, ratio = (centimetres, metres, 0.01) if swapped else (metres, centimetres, 100)
    scaled, rounding = compare(x, y).findings
    assert (scaled.kind, rounding.kind, rounding.estimate) == ("factor", "rounding", 1)
    assert abs(scaled.estimate - ratio) < np.ptp(scaled.interval)
    assert rounding.size < 0.1
    # A row moves by a uniform share of half a step, with mean 1/4 and deviation 0.144.
    moved = rounding.size * metres.std() * scaled.estimate ** (-1 if swapped else 1)
    assert abs(moved - 0.25) < 4 * 0.144 / np.sqrt(400)


@pytest.mark.parametrize(("value", "share"), [(-999, 0.15), (-999, 0.04), (20, 0.3)])
def test_a_shift_beside_a_value_that_stays_in_both_samples(value, share, rng):
    x, y = np.where(rng.random((2, 600)) < share, value, rng.normal([[50], [65]], 10, (2, 600)))
    (shift,) = compare(x, y).findings
    assert abs(shift.estimate - 15) < np.ptp(shift.interval)
    deviations = shift.estimate / min(own[own != value].std() for own in (x, y))
    assert f"{deviations:.1f} standard deviations, where it is not {value}: " in shift.description


def test_a_sentinel_does_not_hide_the_size_of_a_shift(rng):
    ages = rng.normal([[50], [65]], 10, (2, 600)).round()
    x, y = np.where(rng.random((2, 600)) < 0.04, -999, ages)
    (shift,) = compare(x, y, min_size=1).findings
    assert shift.kind == "shift"


def test_multiplied_counts_lose_no_value(rng):
    sides = Sides(200, np.ones(400))
    for _ in range(20):
        values = rng.poisson(0.7, 400) * np.repeat([1.0, 12.0], 200)
        (claim,) = account_of(Variable(0, "", "number", values), sides, 1e-3).edits
        assert claim.kind == "factor"
        assert abs(np.log(claim.estimate / 12)) < np.ptp(np.log(claim.interval))


def test_a_logarithm_is_not_only_a_factor(rng):
    x, y = rng.gamma(2, 3, (2, 600))
    assert "shape" in [finding.kind for finding in compare(x, np.log(y)).findings]


def test_long_names_that_differ_in_the_middle_stay_apart(rng):
    question = "How satisfied are you overall with the quality of the {} at this hotel last week?"
    names = [question.format(word) for word in ("food", "room", "roof", "bar")]
    x, y = (pd.DataFrame(rows, columns=names) for rows in rng.normal(size=(2, 200, 4)))
    findings = compare(x, y + np.array([2, -1, 0, 0])).findings
    assert [finding.description.partition(" is ")[0] for finding in findings] == names[:2]
    ticks = shortened_apart([*names, "short", "short"], 20)
    assert max(map(len, ticks)) == 20
    assert ticks[4:] == ["short", "short"]
    assert len(set(shortened_apart([who + name for who in "AB" for name in names], 20))) == 8
    assert all(w in tick for w, tick in zip(("food", "room", "roof", "bar"), ticks, strict=False))


def test_users_text_stays_text_and_stays_short(rng):
    names = ["<b>$x^$</b>" + "n" * 500, ("a", 1), pd.Timestamp("2020-01-01")]
    x, y = (pd.DataFrame(rows, columns=names) for rows in rng.normal(size=(2, 200, 3)))
    report = compare(x, y + 2)
    plain = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert plain["columns"] == [names[0], ["a", 1], "2020-01-01 00:00:00"]
    assert plain["findings"][0]["interval"] == list(report.findings[0].interval)
    assert "x_scores" not in plain["findings"][0]
    assert "<td>&lt;b&gt;$x^$&lt;/b&gt;nnn" in report._repr_html_()
    figure = report.plot()
    figure.draw_without_rendering()
    assert max(len(ax.get_xlabel()) for ax in figure.axes) <= 64


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize(("slope", "offset"), [(1, 1), (3, 0)])
def test_findings_are_the_same_in_any_unit(unit, slope, offset, rng):
    x, y = rng.lognormal(size=(2, 300))
    plain, scaled = (compare(u * x, u * (slope * y + offset)).findings[0] for u in (1, unit))
    assert scaled.kind == plain.kind
    assert_allclose(scaled.interval, np.multiply(plain.interval, unit if offset else 1))


def test_infinite_entries_take_no_part_in_an_edit(rng):
    x, y = np.where(some(range(500), 0.2), np.inf, rng.normal(size=(2, 500)))
    report = compare(x, y + 1)
    assert claims(report) == [("shift", (0,))]
    assert_near(report.findings[0], 1)
    assert {f.kind for f in compare([-np.inf] * 50, [np.inf] * 50).findings} == {"values"}


def test_a_cap_is_not_a_factor(rng):
    x, y = rng.normal(size=(2, 800))
    report = compare(x, y.clip(-1, 1))
    assert claims(report) == [("values", (0,))] * 2
    assert "x goes above it instead" in str(report)


def test_a_date_at_the_end_of_the_calendar(rng):
    x, y = np.datetime64("2020-01-01", "us") + rng.integers(10**13, size=(2, 300))
    y[:60] = np.datetime64("9999-12-31T23:59:59.999999")
    report = compare(x, y)
    assert_allclose(report.findings[0].estimate, 0.2)
    report.plot().draw_without_rendering()


def test_a_whole_sample_is_a_share_of_one(rng):
    (finding,) = compare(rng.normal(size=500), np.full(500, np.nan)).findings
    assert finding.interval[0] <= finding.estimate <= finding.interval[1] == 1


def test_a_share_says_if_it_leaves_out_missing_entries():
    """It is of all the rows, unless the missing ones would distort it."""
    x, y = pd.DataFrame({"c": ["a", "b"] * 200}), pd.DataFrame({"c": ["a", "", "", None] * 100})
    assert "c is '' in 50% of y, against 0% of x; " in str(compare(x, y))
    y = pd.concat([y, pd.DataFrame({"c": [None] * 200})])
    assert "c is '' in 67% of y, against 0% of x, missing entries aside" in str(compare(x, y))


def test_beside_rounding_values_and_shares_are_those_of_the_rows(rng):
    x, y = 5 * rng.random((2, 1000))
    x = x.round()
    y = np.where(some(y, 0.2), 7.6 + y / 10, y)
    x[:20] = 9
    assert "is within 0.5 of 8 in 20% of y" in str(compare(x, y))
    x, y = 10 * rng.beta(0.5, 0.5, 2000), (10 * rng.beta(3, 3, 2000)).round()
    y[:60] = [0, 10] * 30
    text = str(compare(x, y))
    low, high, share = re.search(r"above (\S+) and at most (\S+) in .*? (\S+)% of x", text).groups()
    assert abs(100 * np.mean((x > float(low)) & (x <= float(high))) - float(share)) <= 0.5


def test_columns_on_average_have_no_panel_of_equal_bars(rng):
    x, y = rng.normal(size=(2, 200, 100))
    report = compare(x, y + 0.07)
    assert len(report.findings[0].columns) == 100
    assert "importance" not in [ax.get_xlabel() for ax in report.plot().axes]


@pytest.mark.parametrize(("odd", "where"), [([0.5] * 60, "0.5"), (-20 - np.arange(60), "below -")])
def test_a_shift_says_which_rows_it_leaves_out(odd, where, rng):
    x, y = rng.normal(size=(2, 1000))
    (shift,) = (f for f in compare(x, np.r_[y + 1, odd]).findings if f.kind == "shift")
    assert f", where it is not {where}" in shift.description


@pytest.mark.parametrize(
    ("odd", "end"),
    [(-999, ", where they are not -999"), ([-99, -99, -999, -999], ", with some rows set aside")],
)
def test_a_shared_shift_says_which_rows_it_leaves_out(odd, end, rng):
    x, y = rng.normal(size=(2, 500, 4))
    y = np.where(rng.random(y.shape) < 0.2, odd, y + 1)
    (shift,) = (f for f in compare(x, y).findings if f.kind == "shift")
    assert f"on average{end}; " in shift.description


def test_a_shared_share_says_that_it_leaves_out_missing_entries(rng):
    flags = rng.random((2, 500, 4)) < [[[0.2]], [[0.6]]]
    x, y = np.where(rng.random(flags.shape) < 0.5, np.nan, flags)
    assert "on average, missing entries aside" in str(compare(x, y))


WILD = {
    "equal": lambda values: values,
    "shift": lambda values: values + 2,
    "shape": lambda values: values + np.sin(3 * values) * (np.abs(values) < np.pi / 3),
    "zeros": lambda values: values * (np.arange(len(values)) % 3 > 0),
}


@pytest.mark.parametrize("change", WILD.values(), ids=WILD)
@pytest.mark.parametrize("n", [80, 500])
def test_one_wild_entry_decides_no_size(n, change, rng):
    x, y = rng.normal(size=(2, n))
    y = change(y)
    size = stats.wasserstein_distance(x, y) / min(x.std(), y.std())
    clean = compare(x, y).findings
    for sides in ((x, np.append(y, 99999)), (np.append(x, -99999), np.append(y, 99999))):
        report = compare(*(pd.DataFrame({"a": side}) for side in sides))
        assert report.column_sizes[0] == pytest.approx(size)
        assert [finding.kind for finding in report.findings] == [own.kind for own in clean]
        assert_allclose([finding.size for finding in report.findings], [own.size for own in clean])


def test_a_wild_entry_among_zeros_and_many_wild_entries(rng):
    x = 1.0 * (np.arange(1000) < 3)
    assert compare(x, np.append(x, 99999)).column_sizes[0] == pytest.approx(0)
    x = rng.normal(size=4000)
    y = np.where(np.arange(4000) < 20, 1000, x)
    assert compare(x, y).column_sizes[0] == pytest.approx(
        stats.wasserstein_distance(x, y) / x.std()
    )
