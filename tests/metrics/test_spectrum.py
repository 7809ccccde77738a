"""`spectrum`, against the definitions and against exact values."""

import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy.special import eval_gegenbauer

import sepmetrics as sm
from oracles import assert_level, assert_mean, off_diagonal_mean, unit
from sepmetrics.metrics import _energies
from sepmetrics.pairs import LegendrePair, ZonalPair
from sepmetrics.sphere import legendre, n_harmonics, sample_uniform

TILTED = ZonalPair(lambda t: t + 2 * t**2, np.zeros_like, 4, axis=[1, 2, 3, 4])


def gram(degree, a, b):
    order = a.shape[1] / 2 - 1
    return eval_gegenbauer(degree, order, a @ b.T) / eval_gegenbauer(degree, order, 1)


@pytest.mark.parametrize("rows", [30, 310])
@pytest.mark.parametrize("design", ["two", "paired", "uniform"])
def test_energies_are_the_u_statistics(design, rows, rng):
    x, y = TILTED.sample(rows, coupled=True, rng=rng)
    y = {"two": y[7:], "paired": y, "uniform": None}[design]
    found = sm.spectrum(x, y, max_degree=4, learned=False, paired=design == "paired", rng=rng)
    for k in found.degrees:
        expected = off_diagonal_mean(gram(k, x, x))
        if y is not None:
            across = off_diagonal_mean if design == "paired" else np.mean
            expected += off_diagonal_mean(gram(k, y, y)) - 2 * across(gram(k, x, y))
        assert_allclose(found.energies[k - 1], n_harmonics(k, 4) * expected, rtol=1e-8)
    assert np.isnan(found.peaks).all()


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(
    ("options", "tolerance"),
    # What degrees past 64 would add falls slowly for the tangent kernel, which has a cusp.
    [
        ({}, 1e-7),
        ({"activation": sm.Activation(2, 1, 0.3)}, 1e-9),
        ({"kernel": "ntk"}, 1e-4),
        ({"kernel": "gaussian"}, 1e-10),
        ({"kernel": lambda a, b: (1 + a @ b.T) ** 3}, 1e-10),
    ],
)
def test_the_parts_add_up_to_f2(options, tolerance, bias, rng):
    x, y = TILTED.sample(200, rng=rng)
    parts = sm.spectrum(x, y, max_degree=64, learned=False, n_resamples=1, rng=rng).f2_parts
    whole = sm.f2_ipm(x, y, bias=bias, unbiased=True, **options).squared
    assert_allclose(parts(bias=bias, **options).sum(), whole, rtol=100 * tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("blocks", [False, True])
@pytest.mark.parametrize("design", ["two", "paired", "uniform"])
def test_energies_are_unbiased_with_true_errors(design, blocks, rng, monkeypatch):
    monkeypatch.setattr(_energies, "_POOL_ROWS", 0)
    if blocks:
        monkeypatch.setattr(_energies, "_WHOLE_ROWS", 200)
        monkeypatch.setattr(_energies, "_LEAST_BLOCK", 100)
    paired, found = design == "paired", []
    for _ in range(300):
        x, y = TILTED.sample(200, coupled=paired, rng=rng)
        options = {"max_degree": 5, "learned": False, "paired": paired, "n_resamples": 1}
        found.append(sm.spectrum(x, None if design == "uniform" else y, rng=rng, **options))
    energies, errors = np.array([(own.energies, own.standard_errors) for own in found]).swapaxes(
        0, 1
    )
    assert_mean(energies, TILTED.energies(5))
    # The spread of 300 skewed draws is itself uncertain by 6%, and the floor makes errors cautious.
    ratios = np.sqrt(np.mean(errors**2, axis=0)) / energies.std(axis=0)
    assert np.all((ratios > 0.75) & (ratios < 1.5))


@pytest.mark.parametrize(
    ("degree", "dim", "rows"),
    [
        (4, 10, 2000),
        *(pytest.param(*own, 8000, marks=pytest.mark.slow) for own in [(4, 30), (6, 16)]),
    ],
)
def test_the_peak_is_found_on_a_hidden_axis(degree, dim, rows, rng):
    pair = LegendrePair(degree, dim, axis=rng.normal(size=dim))
    found = sm.spectrum(*pair.sample(rows, rng=rng), max_degree=degree, rng=rng)
    exact = n_harmonics(degree, dim) * pair.f1_ipm(lambda t: legendre(degree, dim, t))
    assert abs(found.peaks[-1] - exact) < 4 * found.peak_errors[-1] < 0.25 * exact
    assert abs(found.directions[-1] @ pair.axis) > 0.98
    assert found.pvalue == found.pvalues[-1] == 0.001


@pytest.mark.slow
@pytest.mark.parametrize("design", ["two", "uniform", "blocks"])
def test_the_level(design, rng, monkeypatch):
    if design == "blocks":
        monkeypatch.setattr(_energies, "_WHOLE_ROWS", 300)
        monkeypatch.setattr(_energies, "_LEAST_BLOCK", 200)

    def pvalue():
        x, y = np.split(TILTED.sample(560, rng=rng)[design == "uniform"], [140])
        y = None if design == "uniform" else y
        return sm.spectrum(x, y, max_degree=3, learned=False, n_resamples=99, rng=rng).pvalue

    assert_level([pvalue() for _ in range(400)])


def test_copies_are_no_difference(rng):
    x, y = (np.repeat(sample_uniform(60, 30, rng=rng), 3, axis=0) for _ in range(2))
    found = sm.spectrum(x, y, learned=False, rng=rng)
    assert found.pvalue > 0.001
    whole = sm.f2_ipm(x, y, kernel=lambda a, b: a @ b.T, unbiased=True).squared
    assert_allclose(found.energies[0], 30 * whole)


@pytest.mark.slow
@pytest.mark.parametrize("others", [0, 300])
def test_a_degree_is_not_named_because_another_differs(others, rng):
    """The law is symmetric, so its odd degrees are 0, but much noisier than uniform ones."""
    pair = ZonalPair(lambda t: 20 * t**2, np.zeros_like, 10)

    def odd_pvalue():
        x, y = pair.sample(300, rng=rng)
        found = sm.spectrum(
            x[:60], y if others else None, max_degree=3, learned=False, n_resamples=99, rng=rng
        )
        return found.pvalues[::2].min()

    assert_level([odd_pvalue() for _ in range(400)])


def test_the_map_shows_where_x_is_denser(rng):
    axis = np.array([0.0, 1.0, 1.0]) / 2**0.5
    x = ZonalPair(np.log1p, np.zeros_like, 3, axis=axis).sample(2000, rng=rng)[0]
    found = pickle.loads(pickle.dumps(sm.spectrum(x, max_degree=3, rng=rng)))
    figure = found.plot()
    values = figure.axes[2].collections[0].get_array()
    up, across = np.unravel_index(values.argmax(), values.shape)
    # One step of the grid is 2°, and the density 1 + t exceeds the uniform one by 1 at most.
    assert_allclose([2 * across - 180, 2 * up - 90], [90, 45], atol=15)
    assert_allclose([values.max(), found.directions[0] @ axis], 1, atol=0.2)
    assert "differs from the uniform law at degree 1 " in figure.get_suptitle()
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": np.ones((9, 3))}, "x must lie on the unit sphere.*normalise"),
        ({"y": np.ones((9, 3))}, "y must lie on the unit sphere"),
        ({"y": np.eye(3)}, "y must have at least 8 rows"),
        ({"max_degree": 65}, "max_degree is limited to 64"),
        ({"paired": True}, "paired=True needs y"),
    ],
)
def test_bad_input_is_named(changes, message, rng):
    with pytest.raises(ValueError, match=message):
        sm.spectrum(**{"x": unit(rng.normal(size=(9, 3)))} | changes)
