"""Activations that are callables, and kernels other than the features' own."""

import math
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import expit

import oracles
import sepmetrics as sm
from oracles import assert_mean, circle, off_diagonal_mean, stein_terms, unit
from sepmetrics.pairs import LegendrePair, SteinPair
from sepmetrics.sphere import legendre


def relu(z):
    return np.maximum(z, 0)


@pytest.mark.parametrize(
    ("activation", "degree"),
    [(np.tanh, 3), (expit, 3), (np.cos, 4), (partial(legendre, 4, 6), 4), (np.sign, 3)],
)
def test_the_search_reaches_the_exact_f1(activation, degree, rng):
    pair = LegendrePair(degree, 6, axis=rng.normal(size=6))
    x, y = pair.sample(3000, coupled=True, rng=rng)
    found = sm.f1_ipm(x, y, activation=activation, bias=False, rng=rng)
    on_axis = sm.f1_ipm(x, y, activation=activation, bias=False, directions=[pair.axis])
    assert found.value >= 0.99 * on_axis.value
    assert_allclose(found.witness(x).mean() - found.witness(y).mean(), found.value)


@pytest.mark.parametrize("domain", ["euclidean", "sphere"])
@pytest.mark.parametrize("activation", [np.tanh, relu])
def test_the_stein_field_is_its_definition(activation, domain, rng):
    x, scores, thetas = unit(rng.normal(size=(20, 3))), *rng.normal(size=(2, 20, 4))
    field = stein_terms(activation, x, scores[:, :3], thetas, domain).mean(axis=0)
    options = {"domain": domain, "activation": activation, "bias": True, "directions": thetas}
    f1, f2 = (own(x, scores[:, :3], **options).value for own in (sm.f1_stein, sm.f2_stein))
    assert_allclose(f1, np.linalg.norm(np.abs(field).max(axis=1)), rtol=1e-6)
    assert_allclose(f2**2, np.square(field).sum(axis=0).mean(), rtol=1e-6)


def test_the_stein_search_does_as_well_on_a_kink_that_it_was_not_told_of(rng):
    pair = SteinPair(2, 5, gamma=3)
    x = pair.sample(1000, rng=rng)[0]
    told, untold = (
        sm.f1_stein(x, pair.score, domain="sphere", activation=own, rng=0).value
        for own in (sm.Activation(), relu)
    )
    assert untold > 0.98 * told


@pytest.mark.parametrize("metric", ["f1", "f2"])
def test_the_tests_take_a_callable(metric, rng):
    x, options = rng.normal(size=(120, 2)), {"metric": metric, "n_resamples": 49, "rng": rng}
    assert sm.two_sample_test(x, x[::-1] + 2, activation=np.tanh, **options).pvalue == 0.02
    options |= {"domain": "euclidean", "activation": np.tanh}
    assert sm.goodness_of_fit_test(x + 2, np.negative, **options).pvalue == 0.02


def test_the_kernel_of_a_callable_in_a_stein_test_is_that_of_its_features(rng):
    x, options = unit(rng.normal(1, size=(40, 3))), {"domain": "sphere", "n_resamples": 1}
    test = partial(sm.goodness_of_fit_test, x, 0 * x, rng=rng, **options)
    assert_mean([test(activation=relu).statistic for _ in range(20)], test().statistic)


@pytest.mark.parametrize(
    ("activation", "message"),
    [
        (math.tanh, "activation must be vectorised"),
        (lambda z: max(z, 0), "activation must be vectorised"),
        (np.sum, "activation must be vectorised"),
        (lambda z: z - z.mean(), "activation must act on each entry alone"),
        (np.log, "activation must be finite"),
        (lambda z: np.where(z > 1.5, np.nan, z), "activation (is not|must be) finite"),
    ],
)
def test_a_bad_activation_is_named(activation, message, rng):
    x = rng.normal(size=(30, 2))
    for call in (sm.f1_ipm, sm.two_sample_test, partial(sm.f2_stein, domain="euclidean")):
        with pytest.raises(ValueError, match=message):
            call(x, 1 - x, activation=activation, rng=rng)


@pytest.mark.parametrize("activation", [np.sign, lambda z: z**3 + (z > 0.3), np.floor])
def test_the_stein_operator_refuses_a_jump(activation, rng):
    x = 20 * rng.normal(size=(30, 2))
    with pytest.raises(ValueError, match="activation jumps"):
        sm.f2_stein(x, -x, domain="euclidean", activation=activation)


@pytest.mark.parametrize("unbiased", [False, True])
def test_the_gaussian_kernel_is_that_of_the_loss(unbiased, rng):
    x, y = rng.normal(size=(270, 3)), rng.normal(1, size=(20, 3))
    options = {"x_weights": rng.random(270), "y_weights": rng.random(20), "unbiased": unbiased}
    found = sm.f2_ipm(x, y, kernel="gaussian", **options).squared
    assert_allclose(found, oracles.mmd(x, y, squared=True, **options))


@pytest.mark.parametrize("activation", oracles.DIFFERENTIABLE[:3], ids=str)
def test_the_tangent_kernel_is_that_of_a_network_with_gaussian_weights(activation, rng):
    points, thetas, alpha = rng.normal(size=(9, 1)), circle(100_000), activation.alpha
    lifted = np.column_stack([points, np.ones(9)])
    z = lifted @ thetas.T
    values = oracles.sigma(activation, z)
    slopes = alpha * values / z
    # In the plane, E ‖w‖^2α = 2^α α! for Gaussian weights w.
    gram = (values @ values.T + lifted @ lifted.T * (slopes @ slopes.T) / (2 * alpha)) / len(thetas)
    contrast = np.r_[np.full(4, 1 / 4), np.full(5, -1 / 5)]
    found = sm.f2_ipm(points[:4], points[4:], activation=activation, kernel="ntk").squared
    assert_allclose(found, contrast @ gram @ contrast, rtol=1e-4)


def test_a_callable_kernel_is_summed_in_tiles(rng):
    x, y, largest = rng.normal(size=(400, 2)), rng.normal(1, size=(400, 2)), []

    def kernel(a, b):
        largest.append(len(a) * len(b))
        return -cdist(a, b)

    found = sm.f2_ipm(x, y, kernel=kernel, unbiased=True, confidence_level=0.95, rng=rng)
    within = off_diagonal_mean(cdist(x, x)) + off_diagonal_mean(cdist(y, y))
    assert_allclose(found.squared, 2 * cdist(x, y).mean() - within)
    assert found.interval[0] < found.value < found.interval[1]
    tested = sm.two_sample_test(x, y, metric="f2", kernel=kernel, standardize=False, rng=rng)
    assert max(largest) <= 256**2
    assert_allclose(tested.statistic, sm.f2_ipm(x, y, kernel=kernel).value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "rbf"}, "kernel must be 'ntk', 'gaussian' or a callable"),
        ({"kernel": cdist}, "kernel must be symmetric and positive definite"),
        ({"kernel": lambda a, b: (a * b).sum(axis=1)}, "kernel must be vectorised"),
        ({"kernel": "ntk", "activation": np.tanh}, "needs an activation that is an Activation"),
        ({"kernel": "gaussian", "activation": np.tanh}, "activation has no part"),
        ({"kernel": "ntk", "n_features": 9}, "kernel has no random features"),
    ],
)
def test_a_bad_kernel_is_named(options, message, rng):
    with pytest.raises(ValueError, match=message):
        sm.f2_ipm(*rng.normal(size=(2, 9, 2)), **options)
