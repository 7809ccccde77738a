from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_digits

import sepmetrics as sm
from oracles import ACTIVATIONS, assert_mean, circle, sigma
from sepmetrics._formulas.gaussian import coordinate_moment, feature_mean, transport_cost


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
def test_gaussian_features_against_quadrature(activation):
    expected = stats.norm(0.4, 1.3).expect(partial(sigma, activation), points=[0], lb=-20, ub=20)
    assert_allclose(feature_mean(activation, np.array(0.4), np.array(1.3)), expected)


def test_gaussian_transport_and_sphere_moments():
    assert_allclose(transport_cost(np.array([2.0]), np.array([3.0]), 4), stats.norm(2, 3).moment(4))
    assert_allclose(coordinate_moment(7, 3), stats.beta(0.5, 3).expect(lambda square: square**1.5))


@pytest.mark.parametrize(("p", "law"), [(1, "exponential"), (3, "normal"), (1, "standard_cauchy")])
@pytest.mark.slow
def test_sliced_is_unbiased_and_no_worse_than_the_plain_mean(p, law, rng):
    x, y = getattr(rng, law)(size=(2, 60, 2)) * np.array([[[1, 1]], [[2, 1]]]) + [[[0]], [[1]]]
    metric = partial(sm.sliced_wasserstein, x, y, p=p)
    ours = np.array([metric(n_projections=32, rng=rng).value ** p for _ in range(100)])
    plain = [metric(directions=rng.normal(size=(32, 2))).value ** p for _ in range(100)]
    assert_mean(ours, metric(directions=circle(5000)).value ** p)
    assert ours.var() < np.var(plain)


@pytest.mark.parametrize(
    "options", [{}, {"bias": False}, {"unbiased": True}, {"activation": ACTIVATIONS[4]}], ids=str
)
@pytest.mark.slow
def test_f2_is_unbiased(options, rng):
    x, y = rng.exponential(size=(50, 4)), rng.normal(size=(40, 4))
    squares = [sm.f2_ipm(x, y, n_features=64, rng=rng, **options).squared for _ in range(60)]
    assert_mean(squares, sm.f2_ipm(x, y, method="kernel", **options).squared)


@pytest.mark.parametrize("p", [1, 2])
def test_the_variance_on_the_digits_falls_a_hundredfold(p, rng):
    images, labels = load_digits(return_X_y=True)
    metric = partial(sm.sliced_wasserstein, images[labels == 3], images[labels == 8], p=p)
    plain = metric(directions=rng.normal(size=(256, 64))).monte_carlo_error
    assert np.std([metric(rng=rng).value for _ in range(20)]) < plain / 10


@pytest.mark.parametrize("metric", [sm.sliced_wasserstein, partial(sm.f2_ipm, n_features=99)])
def test_symmetric_and_zero_on_equal_samples(metric, rng):
    x, y = rng.normal(size=(30, 5)), rng.random((20, 5))
    assert_allclose(metric(x, y, rng=1).value, metric(y, x, rng=1).value)
    assert metric(x, x, rng=1).value == 0


@pytest.mark.parametrize("p", [1, 8, 16])
def test_a_pure_shift_is_exact(p, rng):
    x = rng.normal(size=(20, 100))
    result = sm.sliced_wasserstein(x, x + 0.3, p=p, rng=rng)
    exact = 3 * stats.beta(0.5, 49.5).expect(lambda square: square ** (p / 2), epsabs=0) ** (1 / p)
    assert_allclose(result.value, exact, rtol=1e-5)
