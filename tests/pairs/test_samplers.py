import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import eval_gegenbauer

from oracles import assert_mean, sphere_rule, unit
from sepmetrics import sphere
from sepmetrics.pairs import GaussianPair, LegendrePair, SteinPair


@pytest.mark.parametrize(("degree", "dim"), [(3, 2), (4, 3), (2, 7)])
@pytest.mark.parametrize("coupled", [False, True])
def test_zonal_draws_have_the_law_of_rejection_draws(degree, dim, coupled, rng):
    pair = LegendrePair(degree, dim, axis=rng.standard_normal(dim))
    fast = pair.sample(4000, coupled=coupled, rng=rng)
    for ours, theirs in zip(fast, pair.sample(4000, method="rejection", rng=rng), strict=True):
        for probe in (pair.axis, np.eye(dim)[0]):
            assert stats.ks_2samp(ours @ probe, theirs @ probe).pvalue > 1e-4


def test_coupled_rows_share_a_meridian_and_a_rank(rng):
    x, y = LegendrePair(6, 5).sample(500, coupled=True, rng=rng)
    assert_allclose(unit(x[:, :-1]), unit(y[:, :-1]))
    assert np.array_equal(x[:, -1].argsort(), y[:, -1].argsort())


def test_samples_match_quadrature_at_degree_and_dimension_200(rng):
    pair = LegendrePair(200, 200)
    x, y = pair.sample(40_000, coupled=True, rng=rng)
    assert sphere.legendre_harmonic(200, x).max() < 0 < sphere.legendre_harmonic(200, y).min()
    t = np.linspace(-1, 1, 40_001)
    signed = eval_gegenbauer(200, 99, t) * (1 - t * t) ** 98.5
    for sample, side in ((x, -1), (y, 1)):
        assert_mean(sample[:, -1] ** 2, np.average(t * t, weights=np.maximum(side * signed, 0)))


def test_stein_pair_against_quadrature(rng):
    pair = SteinPair(3, 4, gamma=2)
    nodes, weights = sphere_rule(4, 20)
    tilted = weights * np.exp(2 * sphere.legendre_harmonic(3, nodes))
    difference = np.abs(np.average(nodes**3, 0, tilted)).max()
    for sample, masses in zip(pair.sample(20_000, rng=rng), (weights, tilted), strict=True):
        assert_mean(sample**3, np.average(nodes**3, 0, masses), difference / 9)


def test_gaussian_covariances(rng):
    pair = GaussianPair(3, variance=0.3, axis=[1, 2, 2])
    x, y = pair.sample(20_000, rng=rng)
    assert_mean(x[:, None] * x[..., None], np.eye(3))
    assert_mean(y[:, None] * y[..., None], np.eye(3) - 0.7 * np.outer([1, 2, 2], [1, 2, 2]) / 9)


def test_coupled_gaussian_rows_keep_their_laws_and_differ_only_along_the_axis(rng):
    pair = GaussianPair(3, variance=0.3, axis=[1, 2, 2])
    x, y = pair.sample(20_000, coupled=True, rng=rng)
    assert_mean(x[:, None] * x[..., None], np.eye(3))
    assert_mean(y[:, None] * y[..., None], np.eye(3) - 0.7 * np.outer(pair.axis, pair.axis))
    assert np.abs(np.cross(x - y, pair.axis)).max() < 1e-12
