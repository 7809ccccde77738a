"""The paper's results, in its order."""

import itertools
import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import sepmetrics as sm
from oracles import DIFFERENTIABLE, REFERENCE, assert_mean, circle, sphere_rule, stein_terms, unit
from sepmetrics import Activation, bounds
from sepmetrics.pairs import GaussianPair, LegendrePair, SteinPair, indistinguishable_pair
from sepmetrics.pairs._legendre import integrated_f2_ipm
from sepmetrics.pairs._stein import integrated_f2_stein


def coupled_squares(pair, n, draws, rng, **options):
    options |= {"n_features": 1000, "unbiased": True, "paired": True, "rng": rng}
    samples = (pair.sample(n, coupled=True, rng=rng) for _ in range(draws))
    return np.array([sm.f2_ipm(x, y, **options).squared for x, y in samples])


def stein_pairs(alphas, dims, degrees):
    """Every case in which the activation sees the pair."""
    for alpha, dim, degree in itertools.product(alphas, dims, degrees):
        if (pair := SteinPair(degree, dim)).f2_stein(Activation(alpha)) > 0:
            yield pair, Activation(alpha)


@pytest.mark.parametrize("alpha", [0, 1, 2])
def test_theorem_1_without_a_bias_two_disjoint_laws_look_alike(alpha, rng):
    activation = Activation(alpha)
    pair = indistinguishable_pair(3, activation=activation)
    assert pair.f1_ipm(activation) == pair.f2_ipm(activation) == 0
    assert not activation.gives_distance(bias=False)
    # The pair of the next lower degree is one that the activation sees.
    seen = LegendrePair(alpha + 1, 3).f2_ipm(activation) ** 2
    squares = coupled_squares(pair, 2000, 30, rng, activation=activation, bias=False)
    assert_mean(squares, 0, seen / 100)


@pytest.mark.parametrize("alpha", [0, 1, 2])
def test_theorem_1_a_bias_tells_them_apart(alpha, rng):
    activation = Activation(alpha)
    x, y = indistinguishable_pair(3, activation=activation).sample(5000, coupled=True, rng=rng)
    assert activation.gives_distance(bias=True)
    assert sm.two_sample_test(x, y, activation=activation, paired=True, rng=rng).pvalue == 0.001


@pytest.mark.parametrize(
    "activation", [Activation(0, 1, 1), Activation(1, 1, -1), Activation(2, 1, 1)]
)
def test_theorem_1_a_polynomial_sees_only_moments(activation):
    # A regular triangle and a square share their moments up to the second.
    assert not activation.gives_distance(bias=True)
    assert sm.f1_ipm(circle(3), circle(4), activation=activation, rng=0).value < 1e-12
    assert sm.f1_ipm(circle(3), circle(4), rng=0).value > 0.01


THEOREM_2 = pytest.mark.parametrize(("activation", "degree"), [(Activation(), 4), (np.tanh, 3)])


@THEOREM_2
@pytest.mark.parametrize("dim", [2, 4, 16, 200])
def test_theorem_2_the_ratio_is_root_n(activation, degree, dim):
    bound = bounds.theorem2(LegendrePair(degree, dim), activation)
    assert bound.holds
    assert_allclose(bound.value**2, sm.sphere.n_harmonics(degree, dim))
    assert_allclose([bound.lower, bound.upper], bound.value)


@pytest.mark.parametrize(
    "activation", [Activation(0), Activation(3, 1, 0.5), Activation(4)], ids=str
)
@pytest.mark.parametrize(
    ("degree", "dim"), [(1, 2), (2, 5), (3, 9), (400, 3), (101, 100), (4, 10**6)]
)
def test_the_integrated_f2_agrees_with_the_formulas(activation, degree, dim):
    legendre, stein = LegendrePair(degree, dim), SteinPair(degree, dim)
    assert_allclose(
        integrated_f2_ipm(legendre, activation), legendre.f2_ipm(activation), rtol=1e-10
    )
    assert_allclose(integrated_f2_stein(stein, activation), stein.f2_stein(activation), rtol=1e-10)


@pytest.mark.parametrize(
    ("check", "pair", "factor"),
    [(bounds.theorem2, LegendrePair(4, 16), 1.001), (bounds.theorem3, SteinPair(5, 16), 3)],
)
@pytest.mark.parametrize("wrong", ["count", "eigenvalue"])
def test_a_wrong_formula_fails_the_theorems(check, pair, factor, wrong, monkeypatch):
    """The fault is planted wherever the formula is used, so it could cancel from the ratio."""

    def count(degree, dim):
        return factor * sm.sphere.n_harmonics(degree, dim)

    def eigenvalue(*arguments):
        value = sm.sphere.funk_hecke(*arguments) / factor
        return np.sign(value), math.log(abs(value))

    assert check(pair).holds
    for module in ("sepmetrics.pairs._legendre", "sepmetrics.pairs._stein"):
        if wrong == "count":
            monkeypatch.setattr(f"{module}.n_harmonics", count)
            monkeypatch.setattr(bounds, "n_harmonics", count)
        else:
            monkeypatch.setattr(f"{module}.log_funk_hecke", eigenvalue)
    assert not check(pair).holds


@pytest.mark.slow
@THEOREM_2
@pytest.mark.parametrize("dim", [3, 6, 12])
def test_theorem_2_on_samples(activation, degree, dim, rng):
    pair, count = LegendrePair(degree, dim), sm.sphere.n_harmonics(degree, dim)
    x, y = pair.sample(400_000, coupled=True, rng=rng)
    gaps = activation(x @ pair.axis) - activation(y @ pair.axis)
    assert_mean(gaps * np.sign(gaps.mean()), pair.f1_ipm(activation))
    squares = coupled_squares(pair, 10_000, 20, rng, activation=activation, bias=pair.bias)
    assert_mean(squares, pair.f2_ipm(activation) ** 2)
    # The same from the samples alone, with the errors of both estimates.
    ratios = count * squares / gaps.mean() ** 2
    error = math.hypot(ratios.std() / 20**0.5, 2 * gaps.std() / gaps.mean() / len(gaps) ** 0.5)
    assert abs(ratios.mean() - 1) < 4.5 * error < 0.5


@pytest.mark.parametrize("activation", DIFFERENTIABLE, ids=str)
@pytest.mark.parametrize("domain", ["sphere", "euclidean"])
def test_steins_identity(activation, domain, rng):
    pair = SteinPair(3, 3, gamma=2)
    x = pair.sample(40_000, rng=rng)[1] if domain == "sphere" else rng.normal(size=(40_000, 3))
    scores = pair.score(x) if domain == "sphere" else -x
    thetas = rng.normal(size=(4, 4))
    doubled = np.abs(stein_terms(activation, x, 2 * scores, thetas, domain).mean(axis=0)).max()
    assert_mean(stein_terms(activation, x, scores, thetas, domain), 0, doubled / 9)
    options = {"domain": domain, "activation": activation, "bias": True, "unbiased": True}
    parts = np.split(np.arange(10_000), 100)
    plug_in = options | {"unbiased": False}
    floor = np.mean([sm.f2_stein(x[rows], scores[rows], **plug_in).squared for rows in parts])
    squares = [sm.f2_stein(x[rows], scores[rows], **options).squared for rows in parts]
    assert_mean(squares, 0, floor / 4.5)


def test_lemma_10_and_theorem_3():
    cases = list(stein_pairs(range(4), range(2, 9), range(1, 12)))
    assert len(cases) > 150
    assert all(bounds.lemma10(*case).holds and bounds.theorem3(*case).holds for case in cases)


def test_lemma_11_holds_but_for_its_known_exceptions():
    failures = {
        (activation.alpha, pair.dim, pair.degree)
        for pair, activation in stein_pairs(range(4), range(2, 41), range(1, 21))
        if not bounds.lemma11(pair, activation).holds
    }
    assert failures == {(c["alpha"], c["dim"], c["degree"]) for c in REFERENCE["lemma11_fails_at"]}


def test_theorem_3_on_samples(rng):
    pair = SteinPair(5, 6)
    x, _ = pair.sample(100_000, rng=rng)
    options = {"domain": "sphere", "bias": pair.bias, "sample_score": np.zeros_like, "rng": rng}
    f1 = sm.f1_stein(x, pair.score, holdout=0.8, **options).value
    f2 = sm.f2_stein(x, pair.score, n_features=1000, unbiased=True, **options).value
    assert f2 < bounds.lemma11(pair).upper
    assert f1 / f2 > bounds.theorem3(pair).lower


@pytest.mark.parametrize("dim", range(6, 17, 2))
def test_theorem_3_is_slack_by_a_constant_factor(dim):
    bound = bounds.theorem3(SteinPair(5, dim))
    assert 1.415 < bound.value / bound.lower < 1.435


@pytest.mark.parametrize("dim", [20, 100, 200])
def test_the_ratios_grow_exponentially_when_the_degree_grows_too(dim):
    assert bounds.theorem2(LegendrePair(dim, dim)).value > 1.7**dim
    assert bounds.theorem3(SteinPair(dim - 1, dim)).lower > 1.5**dim


def check_theorems_4_and_5(x, y, normals, **weights):
    """With suprema and means taken over a grid of every normal and every tilt."""
    tilts = circle(360)
    tilts = tilts[tilts[:, 0] > 0]
    thetas = np.array([[*(cos * normal), sin] for normal in normals for cos, sin in tilts])
    f1, f2 = (metric(x, y, directions=thetas, **weights) for metric in (sm.f1_ipm, sm.f2_ipm))
    largest = sm.max_sliced_wasserstein(x, y, directions=normals, **weights)
    assert bounds.theorem4(f1, largest).holds
    assert bounds.theorem5(f2, sm.sliced_wasserstein(x, y, directions=normals, **weights)).holds
    return largest.value


@given(st.integers(1, 2), st.integers(1, 30), st.integers(1, 30), st.integers(0, 2**32))
def test_theorems_4_and_5_in_the_unit_ball(dim, n_x, n_y, seed):
    rng = np.random.default_rng(seed)
    x, y = (
        unit(rng.normal(size=(n, dim))) * rng.random((n, 1)) ** rng.uniform(0, 3)
        for n in (n_x, n_y)
    )
    normals = circle(90) if dim == 2 else np.array([[1.0], [-1.0]])
    weights = rng.random(n_x)
    largest = check_theorems_4_and_5(x, y, normals, x_weights=weights)
    robust = sm.max_sliced_wasserstein(x, y, subspace_dim=dim, x_weights=weights)
    assert largest <= robust.value * (1 + 1e-9)


@pytest.mark.parametrize(("degree", "dim"), [(2, 2), (6, 2), (4, 3)])
def test_theorems_4_and_5_on_the_legendre_pair(degree, dim, rng):
    x, y = LegendrePair(degree, dim).sample(1000, rng=rng)
    assert check_theorems_4_and_5(x, y, sphere_rule(dim, 8)[0]) > 0.05


@pytest.mark.parametrize("gap", [1e-4, 0.25, 1.0])
def test_theorems_4_and_5_give_the_limits_of_their_proofs(gap):
    """A limit that is too loose still holds. The proofs give W ≤ edge + 2 √area, rounded up."""
    fourth, fifth = bounds.theorem4(gap, 0.0), bounds.theorem5(gap, 0.0)
    assert_allclose([fourth.lower, fifth.lower], [gap, gap**2])
    for bound, edge, area in [
        (fourth, math.sqrt(2), math.sqrt(2) + math.asinh(1)),
        (fifth, math.sqrt(math.pi / (math.pi / 8 - 1 / 4)), math.sqrt(56 * math.pi / 15)),
    ]:
        assert 1 <= bound.upper / (edge * gap + 2 * math.sqrt(area * gap)) < 1.004


def test_a_false_claim_does_not_hold():
    assert not bounds.theorem4(0.5, 0.4).holds
    assert not bounds.theorem5(0.0, 0.1).holds


def test_on_the_gaussian_pair_maxima_stay_and_means_sink():
    low, high = GaussianPair(3), GaussianPair(1000)
    assert high.f1_ipm() == low.f1_ipm() == pytest.approx(high.max_sliced_wasserstein() / 2)
    assert high.sliced_wasserstein() < low.sliced_wasserstein() / 100
    assert high.f2_ipm() < low.f2_ipm() / 100


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_a_peak_is_between_the_root_of_its_energy_and_root_n_times_that(degree, rng):
    """Both metrics with the activation P_k, between two finite measures, which are not zonal."""
    count, activation = sm.sphere.n_harmonics(degree, 4), partial(sm.sphere.legendre, degree, 4)
    x, y = unit(rng.normal(size=(2, 12, 4)))
    energy = count * sm.f2_ipm(x, y, kernel=lambda a, b: activation(a @ b.T)).squared
    peak = count * sm.f1_ipm(x, y, activation=activation, bias=False, rng=rng).value
    assert bounds.Bound(math.sqrt(energy), peak, math.sqrt(count * energy)).holds


@pytest.mark.parametrize(("degree", "dim"), [(3, 3), (6, 16)])
def test_the_legendre_pair_attains_the_bound_on_a_peak(degree, dim):
    """The peak is from the pair's closed form, and the energy from quadrature of its densities."""
    count, activation = sm.sphere.n_harmonics(degree, dim), partial(sm.sphere.legendre, degree, dim)
    sides = (lambda t, sign=sign: np.log(np.maximum(sign * activation(t), 0)) for sign in (-1, 1))
    energy = sm.pairs.ZonalPair(*sides, dim).energies(degree)[-1]
    peak = count * LegendrePair(degree, dim).f1_ipm(activation)
    assert_allclose(peak, math.sqrt(count * energy), rtol=1e-9)
