import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats

import sepmetrics as sm
from oracles import unit


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def compare(x, y, **options):
    return sm.compare(x, y, **{"n_resamples": 199, "rng": 0} | options)


def table(rng, n=200, shares=(0.4, 0.4, 0.2), gaps=0.02):
    return pd.DataFrame(
        {
            "id": rng.permutation(10**6)[:n],
            "name": [f"row {number}" for number in rng.permutation(10**6)[:n]],
            "mass": np.where(rng.random(n) < gaps, np.nan, rng.lognormal(size=n)),
            "colour": rng.choice(["red", "green", "blue"], n, p=shares),
            "grade": pd.Categorical(rng.choice(["1", "2"], n)),
            "flag": pd.array(rng.choice([True, False, None], n), dtype="boolean"),
            "day": pd.Timestamp("2020-01-01", tz="UTC")
            + pd.to_timedelta(rng.integers(99, size=n), "D"),
        }
    )


@pytest.mark.parametrize("design", ["paired", "groups", "column"])
def test_pairs_and_shared_groups_remove_their_noise(design, rng):
    subject = np.arange(120) // (1 if design == "paired" else 4)
    x, y = 30 * rng.normal(size=(120, 2))[subject] + rng.normal(size=(2, 120, 2))
    x, y = (pd.DataFrame(rows, columns=["a", "b"]) for rows in (x, y + np.array([1, 0])))
    assert compare(x, y).pvalue > 0.05
    options = {"paired": True} if design == "paired" else {"x_groups": subject, "y_groups": subject}
    if design == "column":
        x, y = x.assign(who=subject), y.assign(who=subject)
        options = {"x_groups": "who", "y_groups": "who"}
    report = compare(x, y, **options)
    assert report.effective_size == subject.max() + 1
    assert (report.findings[0].kind, report.findings[0].columns) == ("shift", ("a",))
    assert report.findings[0].estimate > 0


def planted(kind, rng):
    x, y = rng.normal(size=(2, 1000, 8))
    axis = unit(np.ones(8))
    if kind == "spread":
        y[:, 3] *= 1.5
    elif kind == "correlation":
        y[:, 3] = 0.6 * y[:, 2] + 0.8 * y[:, 3]
    elif kind == "narrow axis":
        y -= 0.7 * np.outer(y @ axis, axis)
    elif kind == "two bumps":
        y += np.outer(rng.choice([-1, 1], 1000) - y @ axis, axis)
    elif kind == "parity":
        y[:, 3] = np.abs(y[:, 3]) * np.sign(y[:, 1] * y[:, 2])
    return x, y


@pytest.mark.parametrize(
    ("planted_kind", "kind", "columns"),
    [
        ("narrow axis", "shape", range(8)),
        ("two bumps", "shape", range(8)),
        ("parity", "dependence", [1, 2, 3]),
    ],
)
def test_one_joint_difference_is_one_finding(planted_kind, kind, columns, rng):
    report = compare(*planted(planted_kind, rng))
    (finding,) = report.findings
    assert finding.pvalue == report.pvalue <= 0.01
    assert (finding.kind, sorted(finding.columns)) == (kind, list(columns))
    assert_allclose(finding.importance.sum(), 1)
    assert finding.y_scores.mean() > finding.x_scores.mean() + 0.1
    assert len(report.plot().axes) == 2


@pytest.mark.parametrize("shift", [0.4, 20])
def test_two_differences_are_two_findings_in_any_units(shift, rng):
    x, y = planted("spread", rng)
    y[:, 6] += shift
    units = np.logspace(-6, 6, 8)
    plain, scaled = compare(x, y), compare(x * units + 1e3, y * units + 1e3)
    assert sorted(finding.importance.argmax() for finding in plain.findings) == [3, 6]
    assert np.flatnonzero(plain.column_pvalues <= 0.05).tolist() == [3, 6]
    for first, second in zip(plain.findings, scaled.findings, strict=True):
        assert_allclose(first.importance, second.importance, atol=1e-3)


@pytest.mark.slow
def test_many_changed_columns_share_the_importance_whatever_the_seed(rng):
    x, y = rng.normal(size=(2, 100, 600))
    y[:, :100] += rng.uniform(0.6, 2, 100)
    first, second = (compare(x, y, rng=seed).findings[0].importance for seed in (1, 2))
    assert first[:100].sum() > 0.9
    assert first.max() < 0.05
    assert len(set(first.argsort()[-10:]) & set(second.argsort()[-10:])) >= 7


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_a_mixed_table(convert, rng):
    x, y = table(rng), table(rng, shares=(0.1, 0.4, 0.5), gaps=0.2)
    report = compare(convert(x), convert(y.iloc[:, ::-1]))
    assert report.columns == tuple(x.columns)
    assert report.left_out == ("id", "name")
    assert str(report) == str(compare(x, y))
    missing = f"mass is missing in {y.mass.isna().mean():.0%} of y"
    assert sorted(f.columns for f in report.findings) == [("colour",), ("mass",)]
    assert missing in str(report)
    assert "Left out: id" in str(report)
    report.plot().draw_without_rendering()


def test_dates_and_a_category_on_one_side_only(rng):
    x, y = table(rng), table(rng)
    y["day"] += pd.Timedelta(days=400)
    y.loc[:39, "colour"] = "$a_$ <b>"
    report = compare(x, y)
    (later,) = (finding for finding in report.findings if finding.columns == ("day",))
    assert abs(later.estimate - 400 * 86_400) < np.ptp(later.interval)
    assert f"day is later in y by {later.estimate / 86_400:.0f} days" in str(report)
    assert "colour is $a_$ <b> in 20% of y, against 0% of x" in str(report)
    assert "$a_$ &lt;b&gt;" in report._repr_html_()
    report.plot().draw_without_rendering()


def test_images_keep_their_shape_in_the_picture(rng):
    x, y = rng.normal(size=(2, 80, 3, 6, 5))
    y[:, :, 1:3, 3] += 2
    report = compare(x, y)
    image = report.plot().axes[1].images[0].get_array()
    assert (len(report.columns), image.shape) == (90, (6, 5))
    assert image[1:3, 3].sum() > 0.9


@pytest.mark.parametrize("wild", [-9999, np.inf, 1e300])
def test_a_wild_entry_hides_nothing(wild, rng):
    x, y = planted("correlation", rng)
    x[0, 2] = wild
    gap = stats.spearmanr(y[:, 2:4])[0] - stats.spearmanr(x[:, 2:4])[0]
    assert_allclose(compare(x, y).findings[0].estimate, gap)


def test_few_rows(rng):
    assert sm.compare(np.ones((5, 2)), np.zeros((5, 2)), rng=rng).pvalue <= 0.02
    assert sm.compare(rng.normal(size=(5000, 3)), [[9, 9, 9]], rng=rng).pvalue <= 0.01
    assert "no difference could reach" in str(compare([1, 2], [8, 9]))


@pytest.mark.parametrize(
    ("x", "y"), [([0.7] * 9, [0.7] * 7), ([0] * 10, [1] + [0] * 9), ([1], [2])]
)
def test_ties_count(x, y):
    report = compare(x, y)
    assert (report.pvalue, report.findings) == (1, ())
    report.plot().draw_without_rendering()


def test_other_forms_of_an_array_give_the_same_report(rng):
    x, y = rng.integers(9, size=(2, 40, 3)).astype(float)
    x[0, 0], y[:, 1] = np.nan, y[:, 1] + 4
    expected = str(compare(x, y))
    for same in (
        x.tolist(),
        np.ma.masked_invalid(x),
        x.astype(object),
        x.astype("f4"),
        pd.DataFrame(x),
    ):
        assert str(compare(same, y.astype(np.uint8))) == expected
    assert str(pickle.loads(pickle.dumps(compare(x, y)))) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": np.ones((9, 3))}, "^y has the wrong shape"),
        ({"y": np.ones((0, 2))}, "^y is empty"),
        ({"y": [["a", "b"]] * 9}, "^y column 0 holds text"),
        ({"x": np.ones((9, 2)) * 1j}, "^x must be real"),
        ({"x": [[1], [2, 3]]}, "^x is not a rectangular"),
        ({"x": list("abcdefghi"), "y": list("jklmnopqr")}, "no column that can be compared"),
        ({"x_groups": range(9)}, "^y_groups must be given"),
        ({"x_groups": range(8), "y_groups": range(9)}, "^x_groups must have length 9"),
        ({"x_groups": [None] * 9, "y_groups": range(9)}, "^x_groups has missing"),
        ({"x_groups": "who", "y_groups": "who"}, "^x_groups is 'who'"),
        ({"paired": True, "y": np.ones((8, 2))}, "^paired=True needs as many"),
        ({"n_resamples": 10**8}, "lower n_resamples"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        compare(**{"x": np.eye(9, 2), "y": np.eye(9, 2)} | options)


def test_odd_columns(rng):
    x, y = (
        pd.DataFrame({"a": rng.normal(size=60), "none": np.nan, "list": [[1]] * 60}) for _ in "xy"
    )
    x["grade"], y["grade"] = pd.Categorical([1, 2] * 30), pd.Categorical([1.0, 2.0] * 30)
    x["lost"], y["lost"] = rng.normal(size=60), None
    report = compare(x, y)
    assert [f.description for f in report.findings] == [
        "lost is missing in 100% of y, against 0% of x"
    ]
    assert report.left_out == ("list",)


def test_one_odd_row_among_very_many_equal_ones():
    x = np.zeros((30_000, 2))
    x[5] = 1
    assert compare(x, np.zeros((30_000, 2)), n_resamples=19).pvalue == 1


def test_a_family_that_applies_only_to_the_remaining_columns(rng):
    x, y = rng.normal(size=(2, 600, 43))
    y[:, 0] += 1
    y[:, 3] = np.abs(y[:, 2]) * np.sign(y[:, 3])
    blamed = [np.flatnonzero(f.importance > 0.2).tolist() for f in compare(x, y).findings]
    assert sorted(blamed) == [[0], [2, 3]]
