import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import sepmetrics as sm
from oracles import assert_level


def test_a_feature_finds_what_no_family_does(rng):
    x, points = rng.random((500, 3)), rng.random((1500, 3))

    def wave(rows):
        return np.sin(200 * rows.sum(axis=1))

    y = points[2 * rng.random(1500) < 1 + wave(points)][:500]
    assert sm.compare(x, y, n_resamples=199, rng=0).pvalue > 0.05
    features = {"noise": np.cos, "$wave": wave}
    report = sm.compare(x, y, features=features, n_resamples=199, rng=0)
    assert report.pvalue == 1 / 200
    assert "$wave" in report.findings[0].description
    assert np.corrcoef(report.findings[0].y_scores, wave(y))[0, 1] > 0.99


@pytest.mark.slow
def test_the_place_of_a_row_says_nothing_of_its_sample(rng):
    options = {"features": {"place": lambda rows: np.arange(len(rows))}, "n_resamples": 39}
    draws = rng.normal(size=(350, 2, 15))
    assert_level([sm.compare(x, y, rng=rng, **options).pvalue for x, y in draws])


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_a_table_comes_as_a_shuffled_table(convert):
    x = pd.DataFrame({"a": np.arange(20), "b": ["u", None] * 10})
    y, seen = pd.DataFrame({"b": ["v"] * 20, "a": np.arange(20, 40) + 0.0}), []

    def feature(table):
        seen.append(table)
        return table["a"]

    sm.compare(convert(x), convert(y), features={"a": feature}, n_resamples=19, rng=0)
    (table,) = seen
    assert type(table) is type(convert(x))
    a, b = np.asarray(table["a"]), np.asarray(table["b"], dtype=object)
    assert_array_equal(np.sort(a), np.arange(40))
    assert_array_equal(b == "v", a >= 20)
    assert (np.diff(a) < 0).sum() > 10


def test_images_keep_their_shape(rng):
    x, y = rng.normal(size=(2, 30, 4, 5))
    features = {"rows": lambda images: images.reshape(60, 4, 5).sum(axis=2)}
    assert sm.compare(x, y + 1, features=features, n_resamples=99, rng=0).pvalue == 0.01


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.sin, "^features must be a mapping"),
        ({"a": 3}, "^features must be a mapping"),
        ({"a": np.sum}, r"features\['a'\] must have a row for each of the 18"),
        ({"a": lambda rows: rows * np.nan}, r"features\['a'\] must be finite"),
    ],
)
def test_a_bad_feature_is_named(features, message):
    with pytest.raises(ValueError, match=message):
        sm.compare(np.eye(9, 2), np.eye(9, 2), features=features)


def given(x, y):
    seen = []
    features = {"f": lambda rows: seen.append(rows) or np.arange(len(rows))}
    sm.compare(x, y, features=features, n_resamples=19, rng=0)
    return seen[0]


LIBRARIES = [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas]
TYPED = pd.DataFrame(
    {
        "time": pd.date_range("2020", periods=12, tz="America/New_York", unit="us"),
        "level": pd.Categorical(["b", "a"] * 6),
        "count": pd.array([1, None] * 6, dtype="Int64"),
        "flag": pd.array([True, None] * 6),
        "single": np.arange(12, dtype="f4") / 10,
    }
)


@pytest.mark.parametrize("convert", LIBRARIES)
def test_a_table_keeps_its_types(convert):
    x = convert(TYPED)
    assert nw.from_native(given(x, x)).schema == nw.from_native(x).schema


@pytest.mark.parametrize("other", LIBRARIES)
@pytest.mark.parametrize("convert", LIBRARIES)
def test_two_types_come_as_one(convert, other):
    y = TYPED.assign(
        time=TYPED.time.dt.as_unit("ns"),
        level=pd.Categorical(["c", "a"] * 6),
        single=np.arange(12) / 10,
    )
    table = nw.from_native(given(convert(TYPED), other(y)))
    assert table["time"].dt.hour().to_list() == [0] * 24
    assert table["level"].dtype == nw.Categorical
    assert (table["single"].n_unique(), table["count"].null_count()) == (12, 12)


@pytest.mark.parametrize("convert", LIBRARIES)
def test_rounding_is_tied_and_text_is_not_a_number(convert):
    x = pd.DataFrame({"a": np.arange(1, 10, dtype="f4") / 10})
    table = nw.from_native(given(convert(x), convert(x * 3 / 3)))
    assert (table["a"].n_unique(), table["a"].dtype) == (9, nw.Float32)
    x = pd.DataFrame({"a": np.arange(30)})
    with pytest.raises(ValueError, match=r"^features needs .* column 'a'"):
        given(convert(x), convert(x.astype(str)))


def test_wide_integers_stay_exact():
    x = pl.DataFrame({"a": pl.Series([2**100, 1], dtype=pl.Int128)})
    assert sorted(given(x, x)["a"]) == [1, 1, 2**100, 2**100]
    assert sorted(given(x, pl.DataFrame({"a": [2, 3]}))["a"]) == [1, 2, 3, 2**100]


def test_an_array_has_its_gaps_and_ties():
    x = np.ma.masked_array([0.1, 0.2, -999], [0, 0, 1])
    rows = given(x, x.astype("f4"))
    assert_array_equal(np.sort(rows), np.repeat(np.float32([0.1, 0.2, np.nan]), 2))


@pytest.mark.parametrize(
    ("kept", "paired"), [(np.ones(40), False), (np.ones(40), True), (np.arange(40) / 7, True)]
)
@pytest.mark.parametrize("moved", [0, 1])
def test_a_feature_may_read_a_left_out_column(kept, paired, moved):
    x = pd.DataFrame({"kept": kept, "text": [f"a{k}" for k in range(40)]})
    y = x.assign(kept=kept + moved * (np.arange(40) == 0), text=x.text + " and more")
    features = {"length": lambda rows: rows.text.str.len()}
    report = sm.compare(x, y, features=features, paired=paired, n_resamples=99, rng=0)
    assert (report.pvalue, report.left_out) == (0.01, ("text",))
    assert "length" in report.findings[0].description
    assert report.findings[0].importance.sum() == pytest.approx(1)
    assert sm.compare(x, x, features=features, paired=paired, n_resamples=99, rng=0).pvalue == 1


@pytest.mark.parametrize("convert", LIBRARIES)
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "dateutil/Asia/Tokyo"])
def test_times_in_two_units_keep_their_zone(zone, convert):
    times = pd.date_range("2020", periods=12, tz=zone)
    x, y = (pd.DataFrame({"time": times.as_unit(unit)}) for unit in ("s", "ns"))
    assert given(x, y).time.dt.hour.tolist() == [0] * 24
    x = convert(x.assign(time=x.time.dt.tz_convert("Asia/Tokyo")))
    assert nw.from_native(given(x, y))["time"].dt.hour().to_list() == [0] * 24
