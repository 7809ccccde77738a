"""What `compare` does by default with rows that follow one another, or that were sorted."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import sepmetrics as sm
from oracles import assert_level


def compare(x, y, **options):
    return sm.compare(x, y, **{"n_resamples": 199, "alpha": 0.01, "rng": 0} | options)


def series(rng, n, rho, dim=2):
    return lfilter([1], [1, -rho], rng.normal(size=(2, n + 200, dim)), axis=1)[:, 200:]


def first_line(x, y, **options):
    return str(compare(x, y, **options)).splitlines()[0]


@pytest.mark.parametrize("rho", [0.3, 0.8, 0.95])
def test_a_series_is_cut_into_blocks_unless_the_user_insists(rho, rng):
    x, y = series(rng, 1000, rho)
    assert first_line(x, y).endswith(" blocks).")
    assert first_line(x, y, paired=True).endswith(" blocks).")
    assert first_line(x, y, ordered=False).endswith("; 1,000 and 1,000 rows).")


@pytest.mark.parametrize("kind", ["last column", "category", "flag", "gaps", "spread"])
def test_every_column_is_looked_at(kind, rng):
    slow = series(rng, 600, 0.9, 1)[..., 0]
    column = {
        "last column": slow,
        "category": np.repeat(rng.choice(list("abcdef"), (2, 75)), 8, axis=1),
        "flag": slow > 0,
        "gaps": np.where(slow > 1, np.nan, rng.normal(size=slow.shape)),
        "spread": np.exp(slow / 2) * rng.normal(size=slow.shape),
    }[kind]
    x, y = (pd.DataFrame(rng.normal(size=(600, 66))).assign(last=own) for own in column)
    assert first_line(x, y).endswith(" blocks).")


def test_a_clock_or_a_year_does_not_hide_a_series(rng):
    days = pd.date_range("2020-01-01", periods=1000)
    x, y = (pd.DataFrame(own).assign(day=days, year=days.year) for own in series(rng, 1000, 0.8))
    assert first_line(x, y).endswith(" blocks).")
    x, y = (pd.DataFrame(own).assign(day=days) for own in series(rng, 1000, 0))
    assert first_line(x, y).endswith(" rows).")


@pytest.mark.parametrize("keys", [["a"], ["kind"], ["kind", "a"]])
@pytest.mark.parametrize("hidden", [False, True])
def test_a_sorted_table_keeps_its_rows_and_says_what_it_assumes(keys, hidden, rng):
    def table(shift):
        kind, a = rng.integers(3, size=400), rng.normal(size=400)
        b, c = kind + a + rng.normal(size=400), shift + rng.normal(size=400)
        rows = pd.DataFrame({"kind": np.array(list("uvw"))[kind], "a": a, "b": b, "c": c})
        return rows.sort_values(keys).drop(columns=keys[:hidden])

    report = compare(table(0), table(0.5))
    assert (report.effective_size, report.findings[0].columns) == (800, ("c",))
    assert "assuming independent rows, although neighbours are alike in" in str(report)


def test_a_column_that_follows_the_key_is_no_series(rng):
    x, y = (
        pd.DataFrame({"store": rng.integers(60, size=400), "v": rng.normal(m, 1, 400)})
        for m in (0, 0.5)
    )
    regions = rng.integers(4, size=60)
    x, y = (own.assign(region=regions[own.store]).sort_values("store") for own in (x, y))
    assert compare(x, y).effective_size == 800


def test_the_layout_of_an_experiment_is_no_series(rng):
    doses = np.repeat(rng.integers(4, size=40), 25)
    x, y = (pd.DataFrame({"dose": doses, "v": rng.normal(m, 1, 1000)}) for m in (0, 0.5))
    assert first_line(x, y) == "x and y differ (p = 0.005; 1,000 and 1,000 rows)."


def test_outages_in_one_sample_are_reported_and_a_chain_in_one_sample_is_cut(rng):
    x, y = rng.normal(size=(2, 1000, 2))
    assert first_line(x, series(rng, 1000, 0.8)[0]).endswith(" blocks).")
    y[np.add.outer([100, 450, 800], np.arange(30)), 0] = np.nan
    assert compare(x, y).findings[0].kind == "missing"
    assert "assuming independent rows" in first_line(x, y)


def test_a_series_with_given_columns_says_what_it_assumes(rng):
    assert "given column 0; assuming independent" in first_line(*series(rng, 500, 0.8), given=0)


def test_the_level_of_a_series_does_not_matter_within_pairs(rng):
    x = series(rng, 500, 0.9)[0]
    assert first_line(x, x + rng.normal(size=x.shape), paired=True).endswith("; 500 pairs).")


def test_a_chain_that_stays_put_is_a_series_and_copies_side_by_side_are_not(rng):
    assert " blocks" in first_line(*np.repeat(series(rng, 500, 0.8), 3, axis=1))
    assert compare(*np.repeat(series(rng, 500, 0), 3, axis=1)).effective_size == 1000


def test_ordered_is_a_flag_or_none():
    with pytest.raises(ValueError, match=r"^ordered must be"):
        compare([1, 2, 3], [4, 5, 6], ordered="yes")


@pytest.mark.slow
@pytest.mark.parametrize("rho", [0.3, 0.9])
def test_level(rho, rng):
    assert_level([compare(*series(rng, 500, rho), n_resamples=39).pvalue for _ in range(350)])
