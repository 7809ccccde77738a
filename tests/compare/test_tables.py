"""How `compare` reads its columns, labels and pairs."""

import datetime
import itertools
import re
import tracemalloc
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from dateutil.tz import gettz
from numpy.testing import assert_array_equal

import sepmetrics as sm
from reading import design_of, table_of
from sepmetrics._compare.reading.text import parse_number
from sepmetrics._compare.reading.times import parse_date

RUN = np.arange(300)
SCATTERED = np.random.default_rng(0).permutation(10**5)[:600]
TENTHS = np.resize([0.1, 0.2, 0.3], 60)
DAYS = pd.date_range("2020-01-01", periods=30)


def compare(x, y, **options):
    return sm.compare(x, y, **{"n_resamples": 99, "rng": 0} | options)


def frames(name, x, y):
    return [pd.DataFrame({name: side, "other": 0.5}) for side in (x, y)]


def read(x, y, name="a", **options):
    table = table_of(*frames(name, x, y), **options)
    assert not table.left_out
    return table.variables[0]


@pytest.mark.parametrize(
    ("name", "x", "y", "left_out"),
    [
        ("age", 20 + RUN[:30], 60 + RUN[:30], False),
        ("a", 20 + RUN[:30], 50 + RUN[:30], False),
        ("a", RUN[:15], 15 + RUN[:15], False),
        ("year", 1700 + RUN, 2000 + RUN, False),
        ("rank", 1 + RUN, 301 + RUN, False),
        ("day_of_year", 1 + RUN, 1 + RUN, False),
        ("key", RUN[:12], RUN[:12], False),
        ("store_id", RUN % 30, RUN % 30, False),
        ("id", RUN / 7, RUN / 7, False),
        *(
            (name, SCATTERED[:300], SCATTERED[300:], False)
            for name in ("price_index", "body_mass_index", "valid", "GRID", "reynolds_number")
        ),
        *(
            (name, SCATTERED[:300], RUN, True)
            for name in ("order_no", "Order Number", "userId", "key", "Unnamed: 0", "index")
        ),
        ("__index_level_0__", RUN % 5, RUN % 7, True),
        ("id", RUN[:8], RUN[:8], True),
        ("id", RUN, 300 + RUN, True),
        ("id", RUN, np.append(RUN, np.nan), True),
        ("id", 2**60 + RUN, 2**61 + RUN, True),
        ("id", RUN.astype(str), RUN.astype(str), True),
        ("a", RUN, RUN[:200], True),
        ("a", RUN, 300 + RUN, True),
    ],
)
def test_identifiers_are_decided_from_the_pooled_column(name, x, y, left_out, rng):
    shuffled = np.split(rng.permutation(np.concatenate([x, y])), [len(x)])
    for sides in ((x, y), shuffled):
        assert (name in table_of(*frames(name, *sides)).left_out) == left_out


def test_a_run_of_ages_is_found_and_a_stored_index_is_not():
    x, y = frames("age", 20 + RUN[:30], 60 + RUN[:30])
    x.index, y.index = SCATTERED[:30], 10**5 + SCATTERED[:30]
    report = compare(pa.Table.from_pandas(x), pa.Table.from_pandas(y))
    assert report.left_out == ("__index_level_0__",)
    assert report.column_pvalues.tolist() == [0.01, 1, 1]


@pytest.mark.parametrize("categorical", ["id", ["id"], 0, (0,), np.array([0])], ids=repr)
def test_numbers_named_as_labels(categorical):
    x, y = [94107, 94107, 10001], [10001.0, 2.5, np.nan]
    variable = read(x, y, "id", categorical=categorical)
    assert (variable.kind, variable.levels[:3]) == ("category", ("10001", "94107", "2.5"))
    assert_array_equal(variable.values, [1, 1, 0, 0, 2, np.nan])
    assert variable.codes.tolist() == [2, 2, 1, 1, 0, -1]


def test_named_labels_are_exact_and_never_identifiers():
    for labels in (2**60 + RUN, RUN.astype(str), pd.date_range("2020", periods=300)):
        variable = read(labels[:150], labels[150:], "id", categorical="id")
        assert (len(set(variable.codes)), len(set(variable.values))) == (300, 1)
    assert read(TENTHS, TENTHS.astype("f4"), categorical=0).levels[:3] == ("0.1", "0.2", "0.3")
    assert read(DAYS[:1], DAYS[:1], categorical=0).levels[0] == "2020-01-01"
    assert compare(*frames("id", RUN, RUN), categorical="id").left_out == ()


@pytest.mark.parametrize("bad", ["b", ["a", "b"], 2, -1, [True, False], None, [["a"]]], ids=repr)
def test_an_unknown_categorical_column_is_named(bad):
    with pytest.raises(ValueError, match=r"^categorical has"):
        compare(*frames("a", RUN, RUN), categorical=bad)


COPIES = {
    "float32": lambda v: v.astype("f4"),
    "float16": lambda v: v.astype("f2"),
    "float32 and back": lambda v: v.astype("f4").astype(float),
    "float16 and back": lambda v: v.astype("f2").astype(float),
    "arithmetic": lambda v: v * 3 / 3,
}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_a_rounded_copy_is_equal(copy):
    for values in (TENTHS, np.full(9, 0.1), np.resize([0, -0.7, 10.1, 1000.1, np.nan], 70_000)):
        assert_array_equal(*np.split(read(values, copy(values)).values, 2))
        assert len(set(read(values, copy(values)).values[:3])) == len(set(values[:3]))
    assert compare(TENTHS, copy(TENTHS)).pvalue == 1
    x, y = frames("a", TENTHS, copy(TENTHS))
    assert sm.two_sample_test(x, y.iloc[:, ::-1], metric="sliced", n_resamples=19).statistic == 0


def test_ties_do_not_depend_on_the_order_of_the_rows(rng):
    pooled = np.concatenate([copy(TENTHS) for copy in COPIES.values()])
    order = rng.permutation(len(pooled))
    values = read(*np.split(pooled, 2)).values
    assert len(set(values)) == 3
    assert_array_equal(read(*np.split(pooled[order], 2)).values, values[order])


def test_real_differences_are_not_ties(rng):
    noise = rng.normal(size=500)
    for values in (
        [1e9, 1e9 + 1],
        [2.0**52, 2.0**52 + 1],
        [100, 100.01],
        [0, 1e-60],
        [1, 0.9999, 0.5, 0.50001],
        np.append(1e9 + noise, 1e9),
        np.append(1e9, 1e9 + 0.5),
        1.7e9 + RUN / 1e6,
        1e6 + RUN / 100,
        (1.2345 + 1e-4 * noise).astype("f4").astype(float),
    ):
        assert_array_equal(read(values, values).values, np.tile(values, 2))
    assert sm.two_sample_test(1e9 + noise[:50], 1e9 + 2 + noise[:50], rng=0).pvalue <= 0.01


def test_integers_too_long_for_a_float_get_a_note():
    assert len(table_of(2**60 + RUN, 2**60 + RUN).notes) == 1
    assert table_of(2**50 + RUN, 2**50 + RUN).notes == ()


def test_a_metric_still_measures_the_rounding():
    copy = TENTHS.astype("f4")
    distance = sm.sliced_wasserstein(TENTHS, copy, directions=[[1]]).value
    assert distance == pytest.approx(np.abs(TENTHS - copy).mean(), rel=1e-6, abs=0)


DATES = {
    "ISO dates": DAYS.strftime("%Y-%m-%d"),
    "ISO times": DAYS.strftime("%Y-%m-%dT%H:%M:%SZ"),
    "periods": DAYS.to_period("D"),
    "dates": DAYS.date,
    "nanoseconds": DAYS.as_unit("ns"),
    "zoned": DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo"),
}


@pytest.mark.parametrize("form", DATES.values(), ids=DATES)
def test_dates_in_any_form_are_the_same_seconds(form):
    for other in (form, DAYS):
        variable = read(form, other)
        assert variable.kind == "time"
        assert_array_equal(variable.values, np.tile(1577836800 + 86400 * RUN[:30], 2))


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_a_time_keeps_its_zone_and_fractions(convert):
    zone = ZoneInfo("America/New_York")
    times = pd.date_range("2020-01-01", periods=300, freq="1001us", tz=zone)
    sides = frames("a", times.as_unit("ns"), times.as_unit("us"))
    variable = table_of(*map(convert, sides)).variables[0]
    assert str(variable.zone) == str(zone)
    assert_array_equal(variable.values, np.tile(1577854800 + RUN * 1001 / 1e6, 2))
    assert_array_equal(read(times.astype(object), times.astype(str)).values, variable.values)
    assert read(DAYS, DAYS).zone is None
    assert read(times, times.tz_convert("Asia/Tokyo")).zone == datetime.UTC


@pytest.mark.parametrize("y_type", [float, str, object])
def test_numbers_with_a_stray_entry_are_numbers(y_type, rng):
    x, y = rng.normal(size=(2, 60)).round(3) + np.array([[0], [2]])
    sides = frames("mass", ["?", *x[1:].astype(str)], y.astype(y_type))
    table = table_of(*sides)
    assert_array_equal(table.variables[0].values, [np.nan, *x[1:], *y])
    (note,) = table.notes
    assert "mass" in note
    assert "'?'" in note
    report = compare(*sides)
    assert report.column_pvalues[0] == 0.01
    assert note in str(report)


@pytest.mark.parametrize(
    ("name", "entries", "kind"),
    [
        ("a", ["007", "12", "?"], "category"),
        ("a", ["94107", "10001", "?"], "category"),
        ("zip", ["8001", "1010", "?"], "category"),
        ("a", ["1", "2", "3"], "category"),
        ("a", ["2", "3", "4+"], "category"),
        ("a", ["2019-20", "2020-21", "2010-11"], "category"),
        ("a", ["45000", "52000", "?"], "number"),
        ("a", ["0", "1", "NA"], "number"),
        ("a", ["2020-01-01", "2020-02-01", "?"], "time"),
    ],
)
def test_which_text_stays_a_category(name, entries, kind):
    assert read(entries * 10, entries * 10, name).kind == kind
    assert read(pd.Categorical(entries * 10), entries * 10, name).kind == "category"


def test_codes_match_the_numbers_that_they_were_read_as():
    variable = read([2134, 94107] * 10, ["02134", "94107"] * 10)
    assert variable.kind == "category"
    assert_array_equal(*np.split(variable.codes, 2))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *((DAYS.as_unit("us").to_numpy(), form) for form in DATES.values()),
        (DAYS.to_numpy().astype("M8[D]"), DAYS.to_numpy().astype("M8[ns]")),
        (RUN[:30].astype("m8[s]"), RUN[:30].astype("m8[s]").astype("m8[ns]")),
        (RUN[:30].astype("M8[ns]"), pd.DatetimeIndex(RUN[:30], tz="UTC")),
        (RUN[:30], RUN[:30].astype(float)),
        (RUN[:30], RUN[:30].astype(str)),
        (RUN[:30], pl.Series(RUN[:30], dtype=pl.Int128)),
        (RUN[:30] / 10, (RUN[:30] / 10).astype("f4")),
        (RUN[:30].astype("S"), RUN[:30].astype(str)),
        (["0" * k + "7" for k in range(30)],) * 2,
    ],
)
def test_a_group_label_is_the_same_in_any_type(first, second):
    x = np.zeros(30)
    design = design_of(x, x, x_groups=first, y_groups=second)
    assert design.size == 30


def test_images_are_aligned_by_name(rng):
    labels = {"lat": [10, 20, 30], "lon": list("abc")}
    x = xr.DataArray(rng.normal(size=(20, 3, 3)), labels, ("row", "lat", "lon"))
    y = x.isel(lat=[2, 0, 1], lon=[1, 0, 2]).transpose("lon", "row", "lat")
    for other in (y, y.rename(row="sample")):
        for variable in table_of(x, other).variables:
            assert_array_equal(*np.split(variable.values, 2))
    with pytest.raises(ValueError, match=r"^y must have the labels of x along 'lat'"):
        compare(x, y.assign_coords(lat=[1, 2, 3]))
    with pytest.raises(ValueError, match=r"^y must have the dimensions of x"):
        compare(x, y.rename(row="sample", lon="east"))


def test_repeated_names_are_refused():
    frame = pd.DataFrame(np.eye(2), columns=["a", "a"])
    for x in (frame, pa.table([[1, 0], [0, 1]], names=["a", "a"])):
        with pytest.raises(ValueError, match=r"^x has repeated column names"):
            compare(x, x)


def test_a_long_array_is_copied_once_and_not_sorted(rng, monkeypatch):
    x, y = rng.normal(size=(2, 200_000, 10))
    monkeypatch.setattr(np, "unique", None)
    tracemalloc.start()
    table_of(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * (x.nbytes + y.nbytes)


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_arithmetic_in_a_short_float_is_a_tie(dtype):
    x = np.resize(np.arange(1, 10) / 10, (200, 2)).astype(dtype)
    assert (x != x * 3 / 3).any()
    assert compare(x, x * 3 / 3).pvalue == 1
    assert sm.two_sample_test(x, x * 3 / 3, metric="sliced", n_resamples=19).statistic == 0
    fevers = (np.arange(360, 400) / 10).astype(dtype)
    assert len(set(read(fevers, fevers).values)) == 40


FIVE = RUN[:60] % 5
MOMENTS = pd.to_datetime(FIVE * 123456789)
FORMS = {
    "float32 levels": (pd.Categorical(FIVE / 10), pd.Categorical((FIVE / 10).astype("f4"))),
    "bytes": (np.array(["a", "é"] * 30), np.array([b"a", "é".encode()] * 30)),
    "boolean levels": (pd.Categorical(FIVE > 1), (FIVE > 1) * 1),
    "date levels": (pd.Categorical(DAYS[FIVE]), pd.Categorical(DAYS[FIVE].date)),
    "long levels": (pd.Categorical([None, *(2**60 + FIVE).tolist()]),) * 2,
    "units": (MOMENTS, MOMENTS.as_unit("us")),
    "units of levels": (pd.Categorical(MOMENTS), pd.Categorical(MOMENTS.as_unit("ms"))),
    "marks": (np.where(FIVE, FIVE.astype(str), "?"), np.where(FIVE, FIVE, np.nan)),
    "marks in text": tuple(np.where(FIVE, FIVE.astype(str), gap) for gap in ("?", None)),
}


@pytest.mark.parametrize("categorical", [(), "a"])
@pytest.mark.parametrize("sides", FORMS.values(), ids=FORMS)
def test_equal_data_in_two_forms_is_equal(sides, categorical):
    x, y = np.split(read(*sides, categorical=categorical).values, 2)
    assert_array_equal(x, y)
    assert len(np.unique(x)) == len(set(map(str, sides[0])))


def test_whole_seconds_do_not_round_the_other_durations():
    x = FIVE.astype("m8[s]")
    assert_array_equal(read(x, x + np.timedelta64(500, "ms")).values, np.r_[FIVE, FIVE + 0.5])


@pytest.mark.parametrize(
    ("name", "first", "value"), [("a", "07", 7), ("lines_of_code", "?", np.nan)]
)
def test_a_slip_or_a_word_does_not_make_numbers_codes(name, first, value):
    variable = read([first, *RUN[1:].astype(str)], 5000 + RUN, name)
    assert_array_equal(variable.values, [value, *RUN[1:], *(5000 + RUN)])


def test_a_category_of_rare_values_gets_a_note():
    assert "100% of its rows" in str(compare(RUN / 7, 50 + RUN / 7, categorical=0))
    assert table_of(FIVE, FIVE, categorical=0).notes == ()


@pytest.mark.parametrize(
    ("x_sizes", "y_sizes", "tested"),
    [
        ([20] * 12, [2] * 40, 104),
        ([5] * 40, [10] * 20, 300),
        ([1, 3, 9, 4], [2, 8, 5, 12], 34),
        ([5] * 12, [5] * 40, None),
        ([1, 3, 9], [9, 1, 3, 3, 1, 9], None),
    ],
)
def test_groups_are_cut_to_like_sizes(x_sizes, y_sizes, tested):
    x, y = (np.repeat(np.arange(len(sizes)), sizes) for sizes in (x_sizes, y_sizes))
    report = compare(0 * x, 0 * y, x_groups=x, y_groups=100 + y)
    assert re.findall(r"The test takes (\d+) of", str(report)) == [str(tested)] * bool(tested)


AMOUNTS = np.random.default_rng(0).lognormal(5, 1, 600)
MINUTES = pd.Timestamp("2021-03-25") + pd.to_timedelta(SCATTERED, "min")
FORMATTED = {
    "thousands": [f"{1000 * value:,.2f}" for value in AMOUNTS],
    "currency": [f"${value:.2f}" for value in AMOUNTS],
    "decimal comma": [f"{value:.2f}".replace(".", ",") for value in AMOUNTS],
    "dates": list(MINUTES.strftime("%m/%d/%Y %H:%M")),
    "a comma above 999": [f"{value:,.2f}" for value in AMOUNTS],
    "a few dates": [*MINUTES[:590].astype(str), *MINUTES[590:].strftime("%m/%d/%Y")],
    "rounded": [f"${value:.0f}" for value in AMOUNTS],
    "mostly 0": [f"${value * (value > 250):.2f}" for value in AMOUNTS],
}


@pytest.mark.parametrize("texts", FORMATTED.values(), ids=FORMATTED)
def test_formatted_text_is_uncompared_and_an_entry_is_shown(texts):
    table = table_of(*frames("a", texts[:300], texts[300:]))
    assert table.uncompared == ("a",)
    said = " ".join([*table.left_out.values(), *table.notes])
    shown = said.partition("such as '")[2].partition("'")[0]
    assert shown in set(texts) - {"$0.00"}
    assert parse_number(shown) is parse_date(shown) is None
    assert "pandas.to_numeric" in said
    assert "missing" not in said
    assert "identifier" not in said
    assert not any(np.isnan(variable.values).any() for variable in table.variables)
    turned = table_of(*frames("a", texts[:199:-1], texts[199::-1]))
    assert (turned.left_out, turned.notes) == (table.left_out, table.notes)


def test_text_that_partly_parses_beside_numbers_is_not_missing():
    sides = frames("a", AMOUNTS, FORMATTED["a comma above 999"])
    assert table_of(*sides).uncompared == ("a",)
    assert compare(*sides).findings == ()


@pytest.mark.parametrize("x", [AMOUNTS, FORMATTED["currency"][300:]], ids=["numbers", "text"])
def test_an_error_about_text_shows_an_entry_and_the_remedy(x):
    with pytest.raises(ValueError, match=r"such as '\$.*pandas.to_numeric"):
        compare(x, FORMATTED["currency"][:300])
    with pytest.raises(ValueError, match=r"such as '\$"):
        sm.two_sample_test(x, FORMATTED["currency"][:300])


def test_a_word_among_numbers_is_missing_and_the_rest_are_compared():
    texts = [f"{value:.3f}" for value in AMOUNTS]
    report = compare(*frames("a", texts[:300], ["err", *(f"9{text}" for text in texts[301:])]))
    assert report.findings
    assert "with 'err' as missing (1 row)" in report.notes[-1]


def test_the_first_line_names_what_was_not_compared():
    x, y = (
        own.assign(b=AMOUNTS[:300])
        for own in frames("a", *np.split(np.array(FORMATTED["currency"]), 2))
    )
    assert str(compare(x, y)).splitlines()[0].endswith("rows; a was not compared).")


def test_identifiers_and_plain_categories_are_not_uncompared():
    x = pd.DataFrame({"user_id": FORMATTED["dates"], "a": [*"uv" * 298, *"wxyz"], "row": SCATTERED})
    assert table_of(x, x[:0:-2]).uncompared == ()


def with_dead_columns(rng, residue):
    rows = rng.normal(size=(100, 40)) / 6
    rows[:, 3], rows[:, 7] = residue * rng.normal(1, 0.2, (2, 100)) * [[1e-33], [1e-8]]
    return rows.astype("f4")


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, lambda rows: rows.astype(float)])
def test_columns_that_are_0_up_to_rounding_are_ties(form, rng):
    x = with_dead_columns(rng, 1)
    y = x.copy()
    y[:, [3, 7]] = with_dead_columns(rng, -3)[:, [3, 7]]
    report = compare(form(x), form(y))
    assert report.column_sizes.max() == 0
    assert "columns 3 and 7 are 0 up to rounding" in " ".join(report.notes)
    assert sm.two_sample_test(form(x), form(y), metric="sliced", n_resamples=19).statistic == 0


def test_noise_in_a_dead_column_is_not_sized_by_its_rounding(rng):
    x, y = with_dead_columns(rng, 1), with_dead_columns(rng, 1)
    y[:, 3] = rng.normal(0, 1e-3, 100)
    report = compare(x, y)
    assert report.findings[0].columns == (3,)
    assert report.column_sizes[3] < 0.01


def test_small_measurements_are_not_rounding(rng):
    signed, small = rng.normal(size=(50, 40)), 1 + rng.random((50, 1))
    for rows in (
        np.hstack([signed[:, :5], 1e-27 * small]),
        np.hstack([signed, 1e-9 * small]),
        np.hstack([1e7 * signed, 1e-3 * small]).astype("f4"),
        np.hstack([np.abs(signed), 1e-20 * small]).astype("f4"),
        (signed * np.logspace(0, -20, 40)).astype("f4"),
        (signed * 1e-20).astype("f4"),
    ):
        assert_array_equal(table_of(rows, rows).variables[-1].values[:50], rows[:, -1])


BINNED = {
    "cut": pd.cut(np.where(FIVE, FIVE / 7, np.nan), 3),
    "cut on the left": pd.cut(FIVE, [0, 2, 5], right=False),
    "cut dates": pd.cut(DAYS[FIVE], 2),
    "intervals": pd.IntervalIndex.from_arrays(FIVE, FIVE + 1),
    "periods": DAYS[FIVE].to_period("D"),
}


@pytest.mark.parametrize("column", BINNED.values(), ids=BINNED)
def test_a_table_equals_its_arrow_copy(column):
    x = pd.DataFrame({"a": column})
    copy = pa.Table.from_pandas(x)
    for sides in ((x, copy), (copy, x), (copy, copy)):
        assert_array_equal(*np.split(table_of(*sides).variables[0].values, 2))
        assert compare(*sides, features={"none": lambda rows: np.zeros(len(rows))}).pvalue == 1


def test_nanosecond_times_equal_their_text():
    times = pd.to_datetime(1_700_000_000 * 10**9 + FIVE * 123_456_789)
    forms = (times.astype(str), times.strftime("%Y-%m-%d %H:%M:%S.%f"), times.astype(object))
    for x, y in itertools.product((times, times.astype(object)), forms):
        values = read(*(pd.Series(side, dtype=side.dtype) for side in (x, y))).values
        assert_array_equal(*np.split(values, 2))
        assert len(set(values)) == 5


@pytest.mark.parametrize("zone", [ZoneInfo("America/New_York"), gettz("America/New_York")], ids=str)
def test_the_repeated_hour_of_autumn_is_two_hours(zone):
    times = pd.date_range("2021-11-07 04:30", periods=6, freq="30min", tz="UTC").tz_convert(zone)
    moments = pd.Series(times.to_pydatetime(), dtype=object)
    for x in (times, times.tz_convert("America/New_York")):
        variable = read(x, moments)
        assert_array_equal(variable.values, np.tile(1636259400 + 1800 * RUN[:6], 2))
        assert times[0].tz_convert(variable.zone).hour == 0
    x = np.zeros(6)
    assert design_of(x, x, x_groups=moments, y_groups=moments).size == 6


@pytest.mark.parametrize("zone", ["America/New_York", "dateutil/America/New_York"])
def test_times_as_levels_keep_their_offsets(zone):
    """pandas 2 takes the first from pytz, whose zones hold one offset each."""
    times = pd.date_range("2021-11-07 05:30", periods=2, freq="h", tz="UTC").tz_convert(zone)
    levels = pd.Categorical(times)
    for variable in (read(times, times, categorical=["a"]), read(levels, levels)):
        assert variable.levels[:2] == ("2021-11-07 01:30:00-04:00", "2021-11-07 01:30:00-05:00")


def test_a_record_is_no_label_of_a_group():
    x = pl.DataFrame({"a": RUN, "g": [{"site": int(value) % 3} for value in RUN]})
    with pytest.raises(ValueError, match=r"^x_groups has lists or records"):
        compare(x, x, x_groups="g", y_groups="g")
