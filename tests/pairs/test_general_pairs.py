"""`ZonalPair` and `RidgePair`, against the closed forms of their special cases and other routes."""

import pickle
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import sepmetrics as sm
from oracles import assert_mean, circle, sigma
from sepmetrics.pairs import GaussianPair, LegendrePair, RidgePair, SteinPair, ZonalPair
from sepmetrics.sphere import funk_hecke, legendre, n_harmonics

six_digits = partial(assert_allclose, rtol=1e-6)
slow = partial(pytest.param, marks=pytest.mark.slow)
UNIFORM = np.zeros_like


def as_zonal(degree, dim):
    def side(sign):
        return lambda t: np.log(np.maximum(sign * legendre(degree, dim, t), 0))

    return ZonalPair(side(-1), side(1), dim)


@pytest.mark.parametrize(("degree", "dim"), [(2, 2), (3, 5), slow(6, 16), slow(6, 1000)])
def test_the_legendre_pair_is_a_zonal_pair(degree, dim):
    general, special_case = as_zonal(degree, dim), LegendrePair(degree, dim)
    for activation in (sm.Activation(), sm.Activation(0), lambda z: np.abs(z) ** 1.0):
        six_digits(general.f1_ipm(activation), special_case.f1_ipm(activation))
        six_digits(general.f2_ipm(activation), special_case.f2_ipm(activation))
    assert np.flatnonzero(general.energies(8)).tolist() == [degree - 1]


@pytest.mark.parametrize(("degree", "dim"), [(1, 2), slow(4, 6), slow(5, 6), slow(5, 1000)])
def test_the_stein_pair_is_a_zonal_pair(degree, dim, rng):
    general = ZonalPair(UNIFORM, lambda t: 2 * legendre(degree, dim, t), dim)
    special_case, x = SteinPair(degree, dim, gamma=2), sm.sphere.sample_uniform(5, dim, rng=rng)
    six_digits(general.f1_stein(), special_case.f1_stein())
    six_digits(general.f2_stein(), special_case.f2_stein())
    six_digits(general.score(x), special_case.score(x))


@pytest.mark.parametrize("dim", [1, 2, slow(10), slow(1000)])
def test_the_gaussian_pair_is_a_ridge_pair(dim):
    general, special_case = RidgePair(stats.norm(scale=0.1**0.5), dim), GaussianPair(dim)
    for name in ("f1_ipm", "f2_ipm", "sliced_wasserstein", "max_sliced_wasserstein"):
        six_digits(getattr(general, name)(), getattr(special_case, name)())
    six_digits(general.f2_ipm("arcsine"), special_case.f2_ipm("arcsine"))


@pytest.mark.parametrize(("kappa", "dim"), [(3, 5), slow(1000, 1000), slow(1e4, 3)])
def test_von_mises_fisher_by_its_bessel_series(kappa, dim):
    pair, degrees = (
        ZonalPair(lambda t: kappa * t, UNIFORM, dim),
        np.arange(1, 1001 if dim < 4 else 60),
    )
    means = special.ive(degrees + dim / 2 - 1, kappa) / special.ive(dim / 2 - 1, kappa)
    energies = np.array([float(n_harmonics(k, dim)) for k in degrees]) * means**2
    six_digits(pair.energies(6), energies[:6])
    six_digits(pair.f2_ipm() ** 2, funk_hecke(sm.Activation(), degrees, dim) ** 2 @ energies)
    # A law that is shifted up the axis throughout is moved by the gap of the means.
    six_digits(pair.max_sliced_wasserstein(), means[0])


@pytest.mark.slow
def test_every_metric_on_the_circle_against_a_fine_grid():
    pair = ZonalPair(lambda t: np.sin(3 * t), lambda t: -np.abs(t - 0.3), 2, axis=[3, 4])
    x, thetas = circle(4000), circle(720)
    mu, nu = (special.softmax(own(x @ pair.axis)) for own in (pair.log_mu, pair.log_nu))
    grid = partial(assert_allclose, rtol=3e-4)
    for bias in (False, True):
        for kernel in (None, "ntk", "gaussian"):
            found = sm.f2_ipm(x, x, x_weights=mu, y_weights=nu, bias=bias, kernel=kernel).value
            grid(pair.f2_ipm(bias=bias, kernel=kernel), found)
        for activation in (sm.Activation(), np.tanh):
            options = {"x_weights": mu, "y_weights": nu, "bias": bias, "activation": activation}
            grid(pair.f1_ipm(activation, bias=bias), sm.f1_ipm(x, x, rng=0, **options).value)
    lines = [stats.wasserstein_distance(x @ w, x @ w, mu, nu) for w in thetas[:360]]
    grid([pair.sliced_wasserstein(), pair.max_sliced_wasserstein()], [np.mean(lines), max(lines)])

    # The Stein field by parts, which needs no score of μ, on an axis that is no coordinate's.
    pair = ZonalPair(pair.log_mu, lambda t: t**2, 2, axis=[3, 4])
    z, slopes = x @ thetas.T, mu[:, None] * (1 - np.tanh(x @ thetas.T) ** 2)
    field = (
        (mu * (pair.score(x) - x).T) @ np.tanh(z) + thetas.T * slopes.sum(0) - x.T @ (slopes * z)
    )
    grid(pair.f1_stein(np.tanh), np.linalg.norm(np.abs(field).max(axis=1)))
    grid(pair.f2_stein(np.tanh) ** 2, np.square(field).sum(axis=0).mean())


def test_a_callable_kernel_has_the_eigenvalues_of_its_profile():
    pair = ZonalPair(lambda t: 8 * t**2, UNIFORM, 20)
    expected = funk_hecke(np.exp, np.arange(1, 11), 20) @ pair.energies(10)
    six_digits(pair.f2_ipm(kernel=lambda a, b: np.exp(a @ b.T)) ** 2, expected)
    with pytest.raises(ValueError, match="kernel must depend only on the angle"):
        pair.f2_ipm(kernel=lambda a, b: np.outer(a[:, 0], b[:, 0]))


@pytest.mark.parametrize("law", [stats.laplace(scale=0.5), stats.t(3), stats.chi2(1, loc=-1)])
def test_a_ridge_on_its_axis_against_the_gap_of_the_cdfs(law):
    edges = np.r_[-np.inf, np.linspace(-4, 4, 33), np.inf]
    parts = (
        integrate.quad(lambda t: abs(law.cdf(t) - special.ndtr(t)), a, b, epsabs=1e-11)[0]
        for a, b in pairwise(edges)
    )
    six_digits(RidgePair(law, 7).max_sliced_wasserstein(), sum(parts))


@pytest.mark.parametrize(
    "law", [stats.binom(30, 0.7, loc=0.3), stats.poisson(3, loc=6.1), stats.pareto(1.5, loc=9)]
)
def test_a_law_above_the_gaussian_is_as_far_as_its_mean(law):
    six_digits(RidgePair(law, 5).max_sliced_wasserstein(), law.mean())


@pytest.mark.slow
@pytest.mark.parametrize("activation", [sm.Activation(), np.tanh])
def test_a_ridge_of_signs_against_its_samples(activation, rng):
    pair = RidgePair(stats.rv_discrete(values=([-2, 1], [0.2, 0.8])), 3, axis=[1, 2, 2])
    options = {"activation": activation, "unbiased": True, "paired": True, "n_features": 300}
    draws = [pair.sample(2000, coupled=True, rng=rng) for _ in range(30)]
    squares = [sm.f2_ipm(x, y, rng=rng, **options).squared for x, y in draws]
    assert_mean(squares, pair.f2_ipm(activation=activation) ** 2)
    theta = sm.f1_ipm(*draws.pop(), activation=activation, rng=rng).direction
    gaps = [
        np.diff([sigma(activation, own @ theta[:3] + theta[3]).mean() for own in d]) for d in draws
    ]
    assert_mean(np.abs(gaps), pair.f1_ipm(activation))


def test_samples_have_their_laws_and_pairs_pickle(rng):
    zonal = pickle.loads(pickle.dumps(ZonalPair(np.log1p, UNIFORM, 3, axis=[1, 1, 0])))
    ridge = pickle.loads(pickle.dumps(RidgePair(stats.expon(), 3, axis=[1, 1, 0])))
    laws = stats.beta(2, 1, -1, 2), stats.uniform(-1, 2), stats.norm(), stats.expon()
    for coupled in (False, True):
        draws = [
            own for pair in (zonal, ridge) for own in pair.sample(5000, coupled=coupled, rng=rng)
        ]
        for rows, law in zip(draws, laws, strict=True):
            assert stats.kstest(rows @ zonal.axis, law.cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ZonalPair(np.log, UNIFORM, 3), "log_mu must be finite"),
        (lambda: ZonalPair(UNIFORM, lambda t: 0, 3), "log_nu must be vectorised"),
        (lambda: ZonalPair(lambda t: np.log(t > 2), UNIFORM, 3), "log_mu is −inf"),
        (lambda: ZonalPair(lambda t: 1.0 * (t > 0.2), UNIFORM, 3).f2_stein(), "log_mu has a jump"),
        (lambda: as_zonal(2, 3).f1_stein(), "density of 0"),
        (lambda: ZonalPair(lambda t: np.sin(1e6 * t), UNIFORM, 3).f1_ipm(), "too rough"),
        (lambda: RidgePair(stats.t, 3), "law must be a SciPy law"),
        (lambda: RidgePair(stats.norm(scale=-1), 3), "one valid value for each parameter"),
        (lambda: RidgePair(stats.cauchy(), 3).f1_ipm(), "tails so heavy"),
    ],
)
def test_what_cannot_be_exact_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
