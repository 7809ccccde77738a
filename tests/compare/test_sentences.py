"""Every number that a finding quotes is recomputed from its sentence, with pandas alone."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy.spatial.distance import jensenshannon
from sklearn import datasets

import sepmetrics as sm
from sepmetrics._compare.explaining.sides import Sides
from sepmetrics._compare.reading.variable import Variable
from sepmetrics._compare.remainder.residuals import residual_edit

NUMBER = r"-?[\d.]+(?:e[-+]\d+)?"
CENTRES = {
    "median": pd.Series.median,
    "mean": pd.Series.mean,
    "sd": pd.Series.std,
    "iqr": lambda column: column.quantile(0.75) - column.quantile(0.25),
}


def compare(x, y, **options):
    return sm.compare(x, y, **{"n_resamples": 99, "ordered": False, "rng": 0} | options)


def meets(column, state, other):
    """The rows of a column that are in the state that a sentence names."""
    if state == "missing":
        return column.isna()
    if "never has" in state:
        return column.notna() & ~column.isin(other)
    if column.dtype.kind not in "fi":
        return column.astype(str).isin(re.split(", | or ", state))
    numbers, rows = list(map(float, re.findall(NUMBER, state))), column.notna()
    if state.startswith("between"):
        return column.between(*numbers)
    if state.startswith("within"):
        return (column - numbers[1]).abs() <= numbers[0]
    for word, cut in re.findall(f"(above|below|at most) ({NUMBER})", state):
        rows &= getattr(column, {"above": "gt", "below": "lt", "at most": "le"}[word])(float(cut))
    return np.isclose(column, numbers[0], 1e-13, 0) if re.fullmatch(NUMBER, state) else rows


def all_hold(rows, text, other):
    names = "|".join(map(re.escape, rows))
    parts = re.split(f"(?:^|, | and )({names}) is ", text)[1:]
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return np.all([meets(rows[name], state, other[name]) for name, state in pairs], axis=0)


def recomputed(finding, rows, other):
    """The finding's statistic on one sample, or None for a region, whose rows its scores give."""
    text, names = finding.description, list(finding.columns)
    if found := re.match(
        r"Among the rows where (.*?), (?=\S+ (?:is|has|and|tends|moves) )(.*)", text
    ):
        rows, other = (own[all_hold(own, found[1], own)] for own in (rows, other))
        text = found[2]
    column = rows[names[0]]
    if finding.weights:
        pooled = pd.concat([rows, other])[names]
        column = ((rows[names] - pooled.mean()) / pooled.std(ddof=0)).fillna(0) @ finding.weights
    if text.startswith("Taken together"):
        return rows[names].apply(CENTRES[finding.statistic]).mean()
    if found := re.search("where (?:it is|they are) not (.*?)(?:: |; |$)", text):
        column = column[
            ~np.any([meets(column, own, None) for own in found[1].split(" or ")], axis=0)
        ].dropna()
    if finding.statistic in CENTRES:
        return CENTRES[finding.statistic](column)
    if finding.statistic == "spearman":
        return rows[names[:2]].corr("spearman").iloc[0, 1]
    if finding.kind in ("region", "repeats"):
        return rows.duplicated().mean() if finding.kind == "repeats" else None
    if found := re.search("related differently in y: (.*) in .*% of y", text):
        return all_hold(rows, found[1], other).mean()
    if "a pair of values" in text:
        pairs, seen = (pd.MultiIndex.from_frame(own[names].dropna()) for own in (rows, other))
        return (
            (~pairs.isin(seen)).sum() / len(rows)
            if f"that {rows.attrs['name']} " not in text
            else 0
        )
    if finding.kind == "outside" and len(names) == 2 and f"{names[0]} is above {names[1]}" in text:
        return (column > rows[names[1]]).mean()
    if "missing entries aside" in text:
        column = column.dropna()
    if "steps" in text:
        offset = re.search(f"it is ({NUMBER}) above a multiple", text)
        steps = (column - float(offset[1] if offset else 0)) / finding.estimate
        return ((steps - steps.round()).abs() < 0.002).mean()
    if "never has" in text and f"that {rows.attrs['name']} never" in text:
        return 0
    if "their range" in text:
        return None
    state = re.search(
        r"(?:it is|has(?= a value)| is| are(?: exactly)?) (.*?) (?:in [\d.]+%|more often)",
        text.rpartition("shape in y: ")[2],
    )[1]
    return meets(column, state, other[names[0]]).mean()


def assert_true(report, x, y):
    x.attrs["name"], y.attrs["name"] = "xy"
    assert report.findings
    for finding in report.findings:
        values = [recomputed(finding, x, y), recomputed(finding, y, x)]
        if values[0] is not None:
            assert_allclose(
                [finding.x_value, finding.y_value], values, 1e-9, 1e-12, err_msg=finding.description
            )
        written = [
            (own, 0.01 if unit else 1)
            for own, unit in re.findall(f"({NUMBER})(%?)", finding.description)
            if own != "."
        ]
        for value in filter(None, (finding.x_value, finding.y_value)):
            # Some number in the sentence is this one, to within half of its last digit.
            assert any(
                abs(float(own) * unit - value) <= 0.51 * unit * 10.0 ** -len(own.partition(".")[2])
                for own, unit in written
            ), finding.description
    information = [finding.information for finding in report.findings]
    assert information == sorted(information, reverse=True)


def real_tables():
    for name in ("wine", "iris", "breast_cancer"):
        bunch = getattr(datasets, f"load_{name}")(as_frame=True)
        yield pytest.param(bunch.data, bunch.target == 1, id=name)
    bunch = datasets.load_diabetes(as_frame=True, scaled=False)
    yield pytest.param(bunch.data, bunch.target > 140, id="diabetes")


@pytest.mark.parametrize(("table", "in_y"), list(real_tables()))
def test_on_real_tables_the_first_finding_is_the_main_one_and_all_are_true(table, in_y):
    table = table.set_axis([re.sub(r"\W+", "_", name) for name in table], axis=1)
    x, y = table[~in_y], table[in_y]
    report = compare(x, y)
    assert_true(report, x, y)
    best = {report.columns[j] for j in np.argsort(-report.column_information)[:3]}
    assert best & set(report.findings[0].columns)


def random_table(rng, n, changed):
    base = rng.normal(size=n)
    table = pd.DataFrame(
        {
            "age": (40 + 10 * base).round(),
            "pay": rng.lognormal(base / 2),
            "tip": rng.exponential(size=n) * (rng.random(n) < 0.5),
            "kids": 1.0 * rng.poisson(1.5, n),
            "size": rng.normal(size=n),
            "town": rng.choice(list("PQRS"), n),
        }
    )
    table["part"] = table.pay * rng.random(n)
    table["code"] = table.town.str.lower()
    some = rng.random((8, n)) < 0.15
    changes = [
        {"age": table.age + 6},
        {"pay": 1.5 * table.pay**1.5},
        {"tip": table.tip.mask(some[0], 0).mask(some[1])},
        {"kids": table.kids.mask(rng.random(n) < 0.3, 1)},
        {"size": 0.3 + (2 * table["size"]).round() / 2},
        {"size": table["size"].mask(some[2], -9 - table.tip).mask(some[3], 0.25)},
        {"size": table["size"] + 1.5 * (table.town == "R")},
        {"size": 0.8 * base + 0.6 * table["size"]},
        {"part": table.part.mask(some[4], 1.2 * table.pay)},
        {"town": table.town.mask(some[5], "P").mask(some[6])},
        {"code": rng.permutation(table.code)},
        {"age": table.age.clip(30, 50)},
    ]
    return table.assign(**{k: v for j in changed for k, v in changes[j].items()})


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(s, marks=pytest.mark.slow) for s in range(6, 48))]
)
def test_on_random_tables_all_are_true(seed):
    rng = np.random.default_rng(seed)
    changed = {2 * seed % 12, (2 * seed + 1) % 12, *rng.integers(12, size=2)}
    x, y = [random_table(rng, 500, ()), random_table(rng, 700, changed)][:: rng.choice([-1, 1])]
    assert_true(compare(x, y), x, y)


def test_information_is_the_jensen_shannon_divergence(rng):
    x, y = (
        pd.DataFrame({"flag": rng.random(20_000) < p, "value": rng.normal(p, size=20_000)})
        for p in (0.33, 0.85)
    )
    bins = pd.qcut(pd.concat([x.value, y.value]), 12, labels=False).to_numpy().reshape(2, -1)
    counts = [[np.bincount(own.flag) for own in (x, y)], list(map(np.bincount, bins))]
    report, expected = compare(x, y), [jensenshannon(*own, base=2) ** 2 for own in counts]
    # The noise floor, which is taken off, is 0.0002 here.
    assert_allclose(report.column_information, expected, atol=1e-3)
    assert_allclose([finding.information for finding in report.findings], expected, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("change", range(12))
def test_undoing_an_edit_makes_no_new_difference(change):
    """Of the columns that were not touched, and in a column whose edit is one of a plain kind."""
    touched = ["age", "pay part", "tip", "kids", "size", "size", "size town", "size age pay part"]
    touched += ["part pay", "town code", "code town", "age"]
    expected, extra = {0: 1, 3: 1, 6: 1, 10: 1, 11: 2, 2: 2, 4: 2, 5: 2}.get(change, 99), []
    for seed in range(8):
        rng = np.random.default_rng([change, seed])
        x, y = random_table(rng, 800, ()), random_table(rng, 800, [change])
        findings = compare(x, y, alpha=0.01, n_resamples=199).findings
        stray = any(not {*touched[change].split()} & {*own.columns} for own in findings)
        extra.append(stray or len(findings) > expected)
    # At a chance of 0.03 a draw, three of eight would happen once in 700 runs.
    assert sum(extra) <= 2


def test_zeros_in_the_thick_of_a_column_are_one_finding(rng):
    x, y = rng.normal(size=(2, 1500))
    (finding,) = compare(x, np.where(np.arange(1500) < 60, 0, y)).findings
    assert finding.description == "column 0 is 0 in 4.0% of y, against 0% of x"


def test_a_grid_with_an_offset_says_so(rng):
    x, y = rng.normal(10, 2, (2, 500))
    (finding,) = compare(x, 0.3 + (2 * y - 0.6).round() / 2).findings
    assert "moves in steps of 0.5 in y: it is 0.3 above a multiple of that in 100%" in str(finding)


def test_a_trifling_correlation_is_left_out(rng):
    x, y = rng.normal(size=(2, 2000, 1)) + rng.normal(size=(2, 2000, 2)) * [[[1e-3]], [[2e-3]]]
    assert "have a rank correlation" not in str(compare(x, y))


def test_unseen_values_are_held_against_a_random_split(rng):
    x, y = (
        pd.DataFrame({"c": rng.integers(low, low + 600, 500)}).astype(str) + "c" for low in (0, 300)
    )
    (finding,) = compare(x, y).findings
    pooled = pd.concat([x, y]).c.to_numpy()
    splits = [np.mean(~np.isin(*np.split(rng.permutation(pooled), 2))) for _ in range(20)]
    assert (
        abs(float(re.search(r"about (\d+)%", finding.description)[1]) - 100 * np.mean(splits)) < 3
    )


def test_rows_from_a_second_source_are_a_region_with_its_typical_rows(rng):
    centres = rng.normal(size=(9, 60))
    x, y = (
        pd.DataFrame(centres[own] + rng.normal(size=(600, 60)))
        for own in (np.arange(600) % 8, np.arange(600) % 9)
    )
    finding = compare(x, y.set_axis([f"text {j}" for j in range(600)])).findings[0]
    assert finding.kind == "region"
    assert [int(label.split()[1]) % 9 for label in finding.y_rows] == [8] * 10
    assert f"the rows of y labelled {finding.y_rows[0]!r}, " in finding.description


def test_many_findings_are_counted_and_each_column_has_a_line(rng):
    x, y = rng.lognormal(sigma=2, size=(2, 300, 30))
    report = compare(x, y ** rng.uniform(1.6, 2, 30) * 9)
    assert f"There are {len(report.findings)} findings in all" in str(report)
    assert "Of the 30 columns, 30 differ" in str(report)
    lines = re.findall(
        r"<td>column (\d+)</td><td>.*?</td><td>median</td><td>(.*?)<", report._repr_html_()
    )
    order = [int(column) for column, _ in lines]
    assert order == np.argsort(-report.column_information).tolist()
    assert_allclose([float(text) for _, text in lines], np.median(x, axis=0)[order], rtol=0.01)
    figure = report.plot()
    assert figure.axes[0].get_xscale() == "log"
    pyplot.close(figure)


def test_counts_do_not_seem_to_tell_more_than_they_do(rng):
    x, y = (
        pd.DataFrame({"a": rng.poisson(rate, 1000), "b": rng.normal(mean, 1, 1000)})
        for rate, mean in ((5, 0), (8, 2.5))
    )
    report = compare(x, y)
    assert report.findings[0].columns == ("b",)
    assert max(own.information for own in report.findings[1:]) <= report.column_information[0]


@pytest.mark.parametrize("code", [-999, np.inf])
def test_a_summary_is_of_the_rows_that_its_sentence_names(code, rng):
    x, y = rng.normal(50, 1, 500), rng.normal(52, 1, 500)
    y[:280] = code
    (shift,) = (own for own in compare(x, y).findings if own.kind == "shift")
    assert_allclose([shift.x_value, shift.y_value], [np.median(x), np.median(y[280:])])


def test_copies_of_a_column_have_no_finding_together(rng):
    flags = (rng.random(600) < share for share in (0.1, 0.5))
    x, y = (pd.DataFrame({"a": own, "b": own * 1, "c": own.astype(str)}) for own in flags)
    assert {own.kind for own in compare(x, y).findings} == {"values"}


def test_a_factor_within_pairs(rng):
    x = rng.lognormal(3, 1, 300)
    finding = compare(x, 1.1 * x, paired=True).findings[0]
    assert (finding.kind, finding.estimate) == ("factor", pytest.approx(1.1))


def test_a_shift_among_like_rows_says_that_its_summary_is_not(rng):
    ages = rng.normal([[40], [47]], 8, (2, 600))
    pays = ages + rng.normal([[0], [-3]], 3, (2, 600))
    x, y = (pd.DataFrame({"age": age, "pay": pay}) for age, pay in zip(ages, pays, strict=True))
    finding = compare(x, y, given="age").findings[0]
    assert finding.estimate < 0 < finding.y_value - finding.x_value
    assert "among like rows; without weights" in finding.description


def test_a_residual_beside_a_constant_column_quotes_its_own_spread(rng):
    residual = rng.normal(size=200) * np.repeat([1, 3], 100)
    pair = Variable(0, "a", "number", residual), Variable(1, "b", "number", np.arange(200) // 150)
    edit = residual_edit(pair, residual, Sides(100, np.ones(200)), 0.01)
    assert_allclose(edit.summary[1:], residual.reshape(2, 100).std(axis=1, ddof=1))
    assert "nan" not in edit.sentence
