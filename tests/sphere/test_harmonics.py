import numpy as np
import pytest
from numpy.testing import assert_allclose

from oracles import REFERENCE, sphere_rule, unit
from sepmetrics import Activation, sphere

CASES = [(0, 2), (3, 2), (0, 4), (1, 3), (4, 3), (3, 4), (3, 6)]


@pytest.mark.parametrize("case", REFERENCE["n_harmonics"], ids=str)
def test_count_is_an_exact_int(case):
    count = sphere.n_harmonics(case["degree"], case["dim"])
    assert type(count) is int
    assert count == int(case["value"])


@pytest.mark.parametrize(("degree", "dim"), CASES)
def test_orthonormal_within_and_across_degrees(degree, dim):
    nodes, weights = sphere_rule(dim, degree + 3)
    basis = np.hstack([sphere.spherical_harmonics(k, nodes) for k in (degree, degree + 2)])
    assert_allclose(basis.T * weights @ basis, np.eye(basis.shape[1]), atol=1e-12)


@pytest.mark.parametrize(("degree", "dim"), [*CASES, (300, 3), (2, 40)])
def test_addition_theorem_at_and_beside_the_poles(degree, dim, rng):
    poles = np.vstack([np.eye(dim), -np.eye(dim)])
    x = unit(np.vstack([poles, poles + 1e-9, rng.standard_normal((8, dim))]))
    basis = sphere.spherical_harmonics(degree, x)
    expected = sphere.legendre(degree, dim, x @ x.T)
    assert_allclose(basis @ basis.T / sphere.n_harmonics(degree, dim), expected, atol=1e-10)


@pytest.mark.parametrize(("degree", "dim"), [(2, 2), (2, 3), (4, 4)])
@pytest.mark.parametrize(
    ("activation", "error"), [(np.exp, 1e-12), (Activation(3), 1e-5)], ids=["smooth", "kinked"]
)
def test_funk_hecke_formula(activation, error, degree, dim, rng):
    nodes, weights = sphere_rule(dim, 30)
    thetas = unit(rng.standard_normal((3, dim)))
    means = activation(thetas @ nodes.T) * weights @ sphere.spherical_harmonics(degree, nodes)
    eigenvalue = sphere.funk_hecke(activation, degree, dim)
    assert_allclose(means, eigenvalue * sphere.spherical_harmonics(degree, thetas), atol=error)


def test_first_column_is_the_zonal_harmonic(rng):
    x = unit(rng.standard_normal((5, 4)))
    assert_allclose(sphere.spherical_harmonics(3, x)[:, 0], 4 * sphere.legendre_harmonic(3, x))


def test_legendre_harmonic_has_no_laplacian(rng):
    x, axis = rng.standard_normal((2, 5))
    stencil = np.vstack([x, x + 1e-3 * np.eye(5), x - 1e-3 * np.eye(5)])
    values = sphere.legendre_harmonic(3, stencil, axis=axis)
    assert abs(values[1:].mean() - values[0]) < 1e-12 < abs(values[0])


def test_gradient_by_finite_differences(rng):
    x, axis = unit(rng.standard_normal((6, 4))), rng.standard_normal(4)

    def value(points):
        return sphere.legendre_harmonic(5, unit(points), axis=axis)

    expected = [(value(x + step) - value(x - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    assert_allclose(sphere.legendre_harmonic_gradient(5, x, axis=axis).T, expected, atol=1e-7)


def test_mean_squares_of_equation_41_and_lemma_7():
    nodes, weights = sphere_rule(4, 8)
    count = sphere.n_harmonics(5, 4)
    assert_allclose(weights @ sphere.legendre_harmonic(5, nodes) ** 2, 1 / count)
    gradients = sphere.legendre_harmonic_gradient(5, nodes)
    assert_allclose(weights @ (gradients**2).sum(axis=1), 5 * 7 / count)
