import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import roots_jacobi

from oracles import REFERENCE
from sepmetrics import sphere


def hypergeometric(degree, dim, t):
    with mpmath.workdps(60):
        return mpmath.hyp2f1(-degree, degree + dim - 2, (dim - 1) / 2, (1 - mpmath.mpf(t)) / 2)


@pytest.mark.parametrize("case", REFERENCE["legendre"], ids=str)
def test_reference_values(case):
    value = sphere.legendre(case["degree"], case["dim"], case["t"])
    assert_allclose(value, case["value"], rtol=1e-9)


@pytest.mark.parametrize(("degree", "dim"), [(0, 2), (1, 5), (7, 2), (6, 16), (200, 200)])
def test_value_and_derivative_against_mpmath(degree, dim):
    for t in (-1, -0.83, 0.11, 0.999):
        assert_allclose(
            sphere.legendre(degree, dim, t), float(hypergeometric(degree, dim, t)), 1e-10
        )
        with mpmath.workdps(60):
            step = mpmath.mpf(10) ** -20
            rise = hypergeometric(degree, dim, t + step) - hypergeometric(degree, dim, t - step)
        assert_allclose(sphere.legendre_derivative(degree, dim, t), float(rise / step / 2), 1e-10)


def test_the_circle_and_a_high_degree():
    assert sphere.legendre(3, 2, 0.5) == -1
    assert_allclose(sphere.legendre(1000, 1000, 0.999), 0.134657227527, rtol=1e-11)


@pytest.mark.parametrize(("degree", "dim"), [(1, 3), (2, 2), (9, 2), (6, 16), (60, 200)])
def test_roots_against_scipy(degree, dim):
    expected = roots_jacobi(degree, (dim - 3) / 2, (dim - 3) / 2)[0]
    assert_allclose(sphere.legendre_roots(degree, dim), expected, atol=1e-13)


def test_shape_follows_t():
    assert sphere.legendre(0, 3, np.zeros((2, 5))).shape == (2, 5)
