"""The level of `compare`, in every design: by symmetry, and by simulation."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import sepmetrics as sm
from oracles import assert_level
from reading import design_of, table_of
from sepmetrics._compare.comparison import Comparison
from sepmetrics._compare.pooled import Pooled
from sepmetrics._compare.testing import draw_contrasts
from sepmetrics._resampling.pvalues import rank_pvalues

ROWS = np.arange(36)
# The group of each row of x and of y.
GROUPS = {
    "rows": (ROWS, 36 + ROWS),
    "pairs": (ROWS, ROWS),
    "groups on one side": (ROWS // 3, 12 + ROWS // 3),
    "groups on both sides": (ROWS // 3, ROWS // 3),
    "groups of both kinds": (ROWS // 3, 6 + ROWS // 3),
}
KINDS = ["continuous", "nearly equal", "discrete"]


def same_law(design, kind, rng):
    """Rows of three columns that share their group's effect; and the options for that design."""
    groups = np.array(GROUPS[design])
    effects, noise = rng.normal(size=(72, 3)), rng.normal(size=(2, 36, 3))
    if kind == "nearly equal":
        # Copies of one row to a millionth, and a few rows that are drawn afresh.
        effects = effects if "pairs" in design or "both" in design else effects[:1].repeat(72, 0)
        noise *= np.where(rng.random((2, 36, 1)) < 0.02, 1, 1e-6)
    x, y = effects[groups] + noise
    x, y = (np.floor(x / 2) / 10, np.floor(y / 2) / 10) if kind == "discrete" else (x, y)
    if "groups" in design:
        return x, y, {"x_groups": groups[0], "y_groups": groups[1]}
    return x, y, {"paired": design == "pairs"}


@pytest.mark.parametrize("design", GROUPS)
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32), kind=st.sampled_from(KINDS))
def test_any_labelling_could_have_been_the_observed_one(design, seed, kind):
    """So no more than a share α of them has p ≤ α, in any row order: the level, without noise."""
    rng = np.random.default_rng(seed)
    x, y, options = same_law(design, kind, rng)
    table, order = table_of(x, y), rng.permutation(72)
    if (pooled := Pooled.of(table.variables, order)) is None:
        return
    plan = design_of(x, y, **options)
    contrasts = draw_contrasts(plan, order, pooled.variables, (), 19, rng)

    def run(first):
        moved = replace(contrasts, multipliers=np.roll(contrasts.multipliers, -first, axis=1))
        return Comparison(pooled, moved, np.random.default_rng(1))

    pvalues, overall = np.array([run(first).pvalue for first in range(20)]), run(0).statistics
    assert_allclose(pvalues, rank_pvalues(overall, overall), atol=1 / 20 + 1e-9)
    assert all(np.mean(pvalues <= level) <= level for level in (0.05, 0.1, 0.25, 0.5))


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("design", GROUPS)
def test_level(design, kind, rng):
    def pvalue():
        x, y, options = same_law(design, kind, rng)
        return sm.compare(x, y, n_resamples=39, rng=rng, **options).pvalue

    assert_level([pvalue() for _ in range(350)])


@pytest.mark.parametrize("shape", [(100, 1), (100, 7), (1500, 3), (30, 200)])
def test_a_copy_has_a_p_value_of_one(shape, rng):
    x, rows = rng.lognormal(size=shape), np.arange(shape[0])
    for options in ({"paired": True}, {"x_groups": rows, "y_groups": rows}):
        report = sm.compare(x, x.copy(), n_resamples=99, rng=rng, **options)
        assert (report.pvalue, report.column_pvalues.min()) == (1, 1)


def test_three_changed_pairs_have_only_eight_arrangements(rng):
    x = rng.normal(size=(100, 5))
    y = np.vstack([rng.normal(9, size=(3, 5)), x[3:]])
    # The observed one ties with its mirror image.
    assert abs(sm.compare(x, y, paired=True, rng=rng).pvalue - 1 / 4) < 4.5 * (3 / 16 / 999) ** 0.5


@pytest.mark.parametrize("visits", [1, 3])
def test_what_is_fixed_within_a_subject_is_never_blamed(visits, rng):
    subject = np.arange(90) // visits
    options = {"x_groups": subject, "y_groups": subject} if visits > 1 else {"paired": True}
    for _ in range(4):
        x, y = rng.normal(size=(90, 4))[subject] + rng.normal(size=(2, 90, 4)) * [0, 0, 0.5, 0.5]
        report = sm.compare(x, y + np.array([0, 0, 1, 0]), n_resamples=199, rng=rng, **options)
        assert report.findings[0].importance[2] == 1
        assert report.column_pvalues[:2].tolist() == [1, 1]
        assert not any(finding.importance[:2].any() for finding in report.findings)
