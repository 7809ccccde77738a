import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from oracles import ACTIVATIONS, sigma
from sepmetrics import Activation
from sepmetrics.pairs import LegendrePair
from sepmetrics.sphere import funk_hecke


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
@pytest.mark.parametrize(("degree", "dim"), [(0, 2), (1, 2), (2, 3), (3, 5), (6, 16)])
def test_closed_form_against_quadrature(activation, degree, dim):
    by_quadrature = funk_hecke(lambda z: sigma(activation, z), degree, dim)
    assert_allclose(funk_hecke(activation, degree, dim), by_quadrature, rtol=1e-8, atol=1e-14)


def test_quadrature_against_mpmath():
    expected = mpmath.quad(lambda t: mpmath.tanh(t) * mpmath.legendre(5, t) / 2, [-1, 1])
    assert_allclose(funk_hecke(np.tanh, 5, 3), float(expected), rtol=1e-9)


def test_both_routes_agree_at_degree_and_dimension_200():
    exact = funk_hecke(Activation(), 200, 200)
    assert exact != 0
    assert_allclose(funk_hecke(lambda z: np.maximum(z, 0), 200, 200), exact, rtol=1e-7)


def exponential_eigenvalue(rate, degree, dim):
    order = mpmath.mpf(dim) / 2 - 1
    bessel = mpmath.besseli(order + degree, rate)
    return float(mpmath.gamma(order + 1) * (2 / mpmath.mpf(rate)) ** order * bessel)


@pytest.mark.parametrize(
    ("rate", "degree", "dim"), [(40, 0, 100), (50, 2, 129), (700, 3, 3072), (700, 0, 2)]
)
def test_large_values_where_no_mass_lies_hide_nothing(rate, degree, dim):
    value = funk_hecke(lambda t: np.exp(rate * t), degree, dim)
    assert_allclose(value, exponential_eigenvalue(rate, degree, dim), rtol=1e-10)


def test_a_pairs_exact_values_with_such_an_activation():
    pair = LegendrePair(2, 129)
    factor = exponential_eigenvalue(50, 2, 129) / funk_hecke(Activation(), 2, 129)
    for exact in (pair.f1_ipm, pair.f2_ipm):
        assert_allclose(exact(lambda t: np.exp(50 * t)), factor * exact(), rtol=1e-10)


@pytest.mark.parametrize(("edge", "dim"), [(0.3, 3), (0.9, 100), (0.5, 3000)])
def test_a_cap_however_small_its_mass(edge, dim):
    mass = stats.beta.sf((1 + edge) / 2, (dim - 1) / 2, (dim - 1) / 2)
    assert_allclose(funk_hecke(lambda t: t > edge, 0, dim), mass, rtol=1e-10)


@pytest.mark.parametrize(("degree", "dim"), [(3, 3), (3, 1000), (5, 10**6), (201, 200)])
def test_a_blind_degree_gives_exactly_0(degree, dim):
    assert funk_hecke(lambda t: np.maximum(t, 0), degree, dim) == 0


def test_float32_values_pass_and_noise_does_not():
    rounded = funk_hecke(lambda t: np.tanh(t, dtype=np.float32), 1, 100)
    assert_allclose(rounded, funk_hecke(np.tanh, 1, 100), rtol=1e-6)
    with pytest.raises(ValueError, match="too irregular"):
        funk_hecke(lambda t: np.sin(1e12 * t), 1, 3)
