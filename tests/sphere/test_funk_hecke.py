import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from oracles import ACTIVATIONS, sigma
from sepmetrics import Activation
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
