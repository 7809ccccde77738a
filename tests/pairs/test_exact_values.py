import numpy as np
import pytest
from numpy.testing import assert_allclose

from oracles import REFERENCE, circle, stein_terms
from sepmetrics import Activation
from sepmetrics.pairs import GaussianPair, LegendrePair, SteinPair


def activation_of(case):
    return Activation(case["alpha"], case["a"], case["b"])


@pytest.mark.parametrize("case", REFERENCE["legendre_pair"], ids=str)
def test_legendre_pair(case):
    pair = LegendrePair(case["degree"], case["dim"])
    for name in ("f1_ipm", "f2_ipm"):
        assert_allclose(getattr(pair, name)(activation_of(case)), case[name], rtol=1e-9)


@pytest.mark.parametrize("case", REFERENCE["stein_pair"], ids=str)
def test_stein_pair(case):
    pair = SteinPair(case["degree"], case["dim"], gamma=case["gamma"])
    for name in ("f1_stein", "f2_stein"):
        assert_allclose(getattr(pair, name)(activation_of(case)), case[name], rtol=1e-9)


@pytest.mark.parametrize("case", REFERENCE["gaussian_pair"], ids=str)
def test_gaussian_pair(case):
    pair = GaussianPair(case["dim"], variance=case["variance"])
    for name in ("f1_ipm", "f2_ipm", "sliced_wasserstein", "max_sliced_wasserstein"):
        assert_allclose(getattr(pair, name)(), case[name], rtol=1e-6)
    assert_allclose(pair.f2_ipm(measure="arcsine"), case["f2_ipm_arcsine"], rtol=1e-6)


@pytest.mark.parametrize("activation", [Activation(), Activation(2, 1, 0.5)], ids=str)
def test_stein_pair_on_the_circle_against_the_operator(activation):
    pair, x = SteinPair(2, 2, gamma=-3), circle(4000)
    field = stein_terms(activation, x, pair.score(x), circle(1000), "sphere", 0 * x).mean(axis=0)
    assert_allclose(pair.f1_stein(activation), np.linalg.norm(np.abs(field).max(axis=1)), 1e-4)
    assert_allclose(pair.f2_stein(activation), np.sqrt((field**2).sum(axis=0).mean()), 1e-5)


def test_stein_pair_at_degree_and_dimension_200():
    pair, square = SteinPair(200, 200), Activation(2)
    assert 0 < pair.f2_stein(square) < 1e-55 * pair.f1_stein(square) < np.inf
    assert pair.f1_stein() == pair.f2_stein() == 0


def test_parameters_are_read_only():
    with pytest.raises(AttributeError, match="degree"):
        LegendrePair(2, 3).degree = 4
