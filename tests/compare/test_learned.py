"""The learned stage: what it finds, and that its p-values are valid."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import sepmetrics as sm
from oracles import unit
from reading import table_of
from sepmetrics._compare.learned import scans, stage, waves
from sepmetrics._compare.pooled import Pooled
from sepmetrics._resampling.designs import Design
from sepmetrics._resampling.pvalues import merged, rank_pvalues


def tilted(points, tilt, rng, n=1500):
    return points[:n], points[n:][2 * rng.random(len(points) - n) < 1 + tilt[n:]][:n]


def compare(x, y):
    report = sm.compare(x, y, n_resamples=199, alpha=0.01, rng=0)
    null = report.null_distribution
    assert len(null) == 199
    assert report.pvalue == (1 + np.sum(null >= report.statistic)) / 200 == 1 / 200
    return report.findings[0]


def test_a_wave_is_found_with_its_axis(rng):
    points, axis = rng.normal(size=(6000, 8)), unit(rng.normal(size=8))
    finding = compare(*tilted(points, 0.7 * np.sin(3.5 * points @ axis), rng))
    assert finding.kind == "shape"
    assert abs(axis[list(finding.columns)] @ finding.weights) > 0.97


def test_a_checkerboard_is_found_with_its_columns(rng):
    points = rng.random((6000, 26))
    squares = (-1) ** np.floor(4 * points[:, [3, 11]]).sum(axis=1)
    finding = compare(*tilted(points, 0.45 * squares, rng))
    assert (finding.kind, finding.columns) == ("dependence", (3, 11))


def test_three_signs_are_found_with_their_columns(rng):
    points = rng.normal(size=(6000, 45))
    finding = compare(*tilted(points, 0.5 * np.sign(points[:, [1, 20, 40]].prod(axis=1)), rng))
    assert (finding.kind, finding.columns) == ("dependence", (1, 20, 40))


def test_a_subgroup_is_found_as_a_segment(rng):
    x, y = rng.normal(size=(2, 2000, 26))
    inside = (y[:, 2] > 0.7) & (y[:, 9] < -0.7)
    y[:, 17] += 1.5 * (inside - inside.mean())
    finding = compare(x, y)
    assert (finding.kind, finding.columns[0], sorted(finding.columns)) == (
        "segment",
        17,
        [2, 9, 17],
    )


def pooled_and_swaps(x, y, rng):
    order = rng.permutation(len(x) + len(y))
    pooled = Pooled.of(table_of(x, y).variables, order)
    return pooled, Design(len(x), len(y)).swaps(order, rng)


def test_importance_sampling_gives_the_mean_over_the_prior(rng):
    """Against a grid, in two dimensions."""
    points = rng.normal(size=(2000, 2))
    pooled, swaps = pooled_and_swaps(*tilted(points, np.sin(3 * points[:, 0]), rng, 300), rng)
    steps = np.arange(-5, 5, 0.08)
    grid = np.dstack(np.meshgrid(steps, steps[steps > 0])).reshape(-1, 2)
    factors = waves._log_factors(grid, pooled.cloud.white(swaps.rows), swaps)
    exact = logsumexp(factors + waves._log_prior(grid)) + np.log(2 * 0.08**2)
    found = np.exp([-waves.evidence(pooled, swaps, rng).log_pvalue - exact for _ in range(20)])
    assert exact > 10
    assert abs(found.mean() - 1) < 4 * found.std() / np.sqrt(20) + 0.01


@pytest.mark.parametrize("dim", [2, 7])
def test_the_prior_has_mass_one(dim, rng):
    radii = np.geomspace(0.5001, 15.999, 2000)
    density = np.exp(waves._log_prior(radii[:, None] * unit(rng.normal(size=dim))))
    area = {2: 2 * np.pi, 7: 16 * np.pi**3 / 15}[dim]
    assert_allclose(np.trapezoid(area * radii ** (dim - 1) * density, radii), 1, rtol=1e-3)


@pytest.mark.parametrize(
    ("scan", "size"), [(scans.pairs, 2), (scans.triples, 3), (scans.segments, 3)]
)
def test_a_scan_reports_the_z_score_of_its_witness(scan, size, rng):
    x, y = rng.normal(size=(2, 300, 4))
    y[:, 0] += 2 * (y[:, 1] > 0.6) * (y[:, 2] > 0.6)
    pooled, swaps = pooled_and_swaps(x, y, rng)
    evidence = scan(scans.Ranks(pooled, swaps))
    witness = evidence.witness()
    terms = (witness.values[swaps.rows] * swaps.weights).reshape(-1, 2).sum(axis=1)
    tries = {scans.pairs: [6 * 81], scans.triples: [4 * 8], scans.segments: [48 / 0.75, 144 / 0.25]}
    alone = scans.log_tail_bound(terms.sum() / np.linalg.norm(terms))
    assert len(set(witness.coordinates)) == size
    assert np.abs(np.log(tries[scan]) + alone - evidence.log_pvalue).min() < 1e-3


@pytest.mark.parametrize("count", [19, 199, 999])
def test_the_two_stages_together_keep_the_level(count):
    """Exactly, even if they never reject at once."""
    null, ranks = np.arange(stage.battery_resamples(count, stage.SHARE), dtype=float), []
    for observed in np.arange(len(null) + 1) - 0.5:
        both = merged(np.append(observed, null), count, 1.0)
        ranks.append(np.sum(both >= both[0]))
    for k in (1, (1 + count) // 20, (1 + count) // 2):
        level = k / (1 + count)
        assert np.mean(np.array(ranks) <= k) + stage.SHARE * level <= level + 1e-12
        for pvalue, expected in ((level * 0.999, k), (level * 1.001, k + 1)):
            both = merged(np.append(-1, null), count, pvalue)
            assert rank_pvalues(both[:1], both)[0] == expected / (1 + count)


@pytest.mark.slow
@pytest.mark.parametrize("law", ["normal", "poisson"])
def test_each_search_keeps_its_own_level(law, rng):
    def pvalues():
        pooled, swaps = pooled_and_swaps(*getattr(rng, law)(1, size=(2, 800, 3)), rng)
        return [search().log_pvalue for _, search in stage.searches(pooled, swaps, rng)]

    rates = np.mean(np.array([pvalues() for _ in range(200)]) <= np.log(0.1), axis=0)
    assert rates.max() < 0.1 + 3 * np.sqrt(0.09 / 200)
