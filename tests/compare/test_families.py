"""Every family keeps the protocol, and has a problem that it sees better than the others."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from oracles import unit
from reading import table_of
from sepmetrics._compare.comparison import Comparison
from sepmetrics._compare.encoding import rank_basis
from sepmetrics._compare.families import FAMILIES, moments
from sepmetrics._compare.pooled import Pooled
from sepmetrics._compare.testing import draw_contrasts
from sepmetrics._resampling.battery.family import Sums
from sepmetrics._resampling.designs import Design

each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)


def one_of_many_is_rounded(rng):
    x, y = rng.normal(size=(2, 200, 50))
    y[:, 3] = y[:, 3].round()
    return x, y


def a_fine_checkerboard(rng):
    x, points = rng.random((1200, 2)), rng.random((3600, 2))
    wave = np.sin(8 * np.pi * points).prod(axis=1)
    return x, points[2 * rng.random(3600) < 1 + wave][:1200]


def a_small_hole(rng):
    x, points = rng.random((900, 3)), rng.random((1200, 3))
    return x, points[np.linalg.norm(points - 0.4, axis=1) > 0.25][:900]


def one_correlation_of_many(rng):
    x, y = rng.normal(size=(2, 200, 50))
    y[:, 1] = 0.65 * y[:, 0] + 0.76 * y[:, 1]
    return x, y


def two_bumps_on_a_hidden_axis(rng):
    (x, y), axis = rng.normal(size=(2, 400, 12)), unit(rng.normal(size=12))
    along = 0.97 * rng.choice([-1, 1], 400) + 0.24 * rng.normal(size=400)
    return x, y + np.outer(along - y @ axis, axis)


def a_small_far_group(rng):
    x, y = rng.normal(size=(2, 1500, 50))
    y[:24] += 4.3 * unit(rng.normal(size=50))
    return x, y


def modes_that_tilt_each_its_own_way(rng):
    modes, (x, y) = rng.integers(4, size=(2, 300)), rng.normal(size=(2, 300, 3))
    centres = 200 * np.array([[0, 0, 0], [1, 1, 0], [1, 0, 1], [0, 1, 1]])
    tilts = 0.7 * (-1) ** modes[1]
    y[:, 1] = tilts * y[:, 0] + np.sqrt(1 - tilts**2) * y[:, 1]
    return centres[modes[0]] + x, centres[modes[1]] + y


def three_signs(rng):
    x, y = rng.normal(size=(2, 150, 20))
    y[:, 0] *= np.sign(y[:, :3].prod(axis=1))
    return x, y


def noise_on_a_curved_relation(rng):
    x, y = rng.normal(size=(2, 500, 5))
    for rows, noise in ((x, 0.02), (y, 0.2)):
        rows[:, 4] = rows[:, 0] * rows[:, 1] + rows[:, 2] + noise * rows[:, 4]
    return np.tanh(x / 4), np.tanh(y / 4)


def a_stronger_common_factor(rng):
    own, common = rng.normal(size=(2, 80, 400)), rng.normal(size=(2, 80, 1))
    links = np.array([0.5, 0.55])[:, None, None]
    return np.sqrt(1 - links) * own + np.sqrt(links) * common


PROBLEMS = {
    "residuals": noise_on_a_curved_relation,
    "leverage": a_stronger_common_factor,
    "columns": one_of_many_is_rounded,
    "kernels": a_fine_checkerboard,
    "neighbourhoods": a_small_hole,
    "moments": one_correlation_of_many,
    "projections": two_bumps_on_a_hidden_axis,
    "tails": a_small_far_group,
    "clusters": modes_that_tilt_each_its_own_way,
    "interactions": three_signs,
}


def test_every_problem_has_its_family():
    assert sorted(PROBLEMS) == sorted(family.name for family in FAMILIES)


def pool(samples):
    return Pooled.of(table_of(*samples).variables, np.arange(2 * len(samples[0])))


def battery(x, y, rng):
    order = rng.permutation(len(x) + len(y))
    pooled = Pooled.of(table_of(x, y).variables, order)
    return Comparison(pooled, draw_contrasts(Design(len(x), len(y)), order, (), (), 199, rng), rng)


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.slow
def test_a_problem_that_needs_the_family(name, rng):
    runs = [battery(*PROBLEMS[name](rng), rng) for _ in range(5)]
    assert np.median([run.pvalue for run in runs]) <= 0.02
    assert sum(run.by_strength()[0].name == name for run in runs) >= 3


@each_family
@pytest.mark.parametrize("dim", [2, 30])
def test_the_protocol(family, dim, rng):
    pooled = pool(rng.exponential(size=(2, 150, dim)))
    fitted, rows = family.fit(pooled, rng), rng.permutation(300)
    features = fitted.features(rows)
    assert features.dtype == np.float32
    assert features.shape[1] <= family.size(pooled.shape)
    assert_allclose(np.hstack([part.features(rows) for part in fitted.parts()]), features)
    blocks = features.reshape(60, 5, -1).sum(axis=1)
    assert_allclose(fitted.block_sums(rows.reshape(60, 5)), blocks, rtol=1e-3, atol=1e-3)

    totals = (features - features.mean(axis=0)).T @ rng.normal(size=(300, 9)).astype("f4")
    moved = fitted.statistics(Sums(np.roll(totals, 4, axis=1)))
    for statistic, other in zip(fitted.statistics(Sums(totals)), moved, strict=True):
        assert_allclose(np.roll(statistic.values, 4), other.values, rtol=1e-3, atol=1e-4)
        assert statistic.witness() is not None


def test_the_first_rank_feature_is_van_der_waerdens(rng):
    values = rng.poisson(30, 300).astype(float)
    features = rank_basis(values, 8).features()
    scores = stats.norm.ppf((stats.rankdata(values) - 0.5) / 300)
    assert np.corrcoef(features[:, 0], scores)[0, 1] > 0.9999
    assert_allclose(features[:, :8].T @ features[:, :8], np.eye(8), atol=1e-5)


def test_the_moment_norms_against_eigenvalues(rng):
    rows = rng.normal(size=(2, 750, 6)) @ rng.normal(size=(6, 6))
    pooled, contrasts = pool(rows), rng.normal(size=(1500, 40))
    fitted, white = moments.fit(pooled, rng), pooled.cloud.white()
    found = fitted.statistics(Sums(fitted.features(np.arange(1500)).T @ contrasts.astype("f4")))
    assert_allclose(np.cov(white.T, bias=True), np.eye(6), atol=1e-3)
    values = np.linalg.eigvalsh(np.einsum("ni,nb,nj->bij", white, contrasts, white))
    assert_allclose(found[1].values, np.linalg.norm(values, axis=1), rtol=1e-2)
    assert_allclose(found[2].values, np.abs(values).max(axis=1), rtol=2e-2)
