from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import sepmetrics as sm
from oracles import ACTIVATIONS, DIFFERENTIABLE, circle, gaps, sphere_rule, unit
from sepmetrics._core.samples import as_two_samples
from sepmetrics._search.geometry import Geometry
from sepmetrics._search.moments import _extreme_eigenvectors
from sepmetrics._search.multistart import multistart
from sepmetrics._search.objectives import (
    FrameObjective,
    GapObjective,
    LineObjective,
    SteinObjective,
)
from sepmetrics.metrics.stein import as_stein_field

BOTH = pytest.mark.parametrize("metric", [sm.f1_ipm, sm.max_sliced_wasserstein])


def cosine(result, axis):
    return abs(unit(result.direction[: len(axis)]) @ axis)


def check_gradients(objective, points, rng, targets=(0, 0, 0)):
    def evaluate(at):
        return objective.value_and_gradient(at, np.array(targets), np.full(3, 0.3))

    step = 1e-7 * rng.normal(size=points.shape)
    values, gradients = evaluate(points)
    rises = (evaluate(points + step)[0] - evaluate(points - step)[0]) / 2
    assert_allclose((gradients * step).reshape(3, -1).sum(axis=1), rises, rtol=1e-5)
    if not objective.discontinuous:
        assert_allclose(values, objective.values(points)[targets, range(3)])


@pytest.fixture
def samples(rng):
    return as_two_samples(rng.normal(size=(30, 4)), rng.normal(size=(21, 4)), rng.random(30))


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
@pytest.mark.parametrize("bias", [False, True])
def test_gap_gradient(samples, activation, bias, rng):
    check_gradients(GapObjective(samples, activation, bias), rng.normal(size=(3, 4 + bias)), rng)


@pytest.mark.parametrize("p", [1, 2, 3.5])
def test_transport_gradients(samples, p, rng):
    check_gradients(LineObjective(samples, p), rng.normal(size=(3, 4)), rng)
    check_gradients(FrameObjective(samples, p, 2), rng.normal(size=(3, 2, 4)), rng)


@pytest.mark.parametrize("activation", DIFFERENTIABLE, ids=str)
@pytest.mark.parametrize("domain", ["sphere", "euclidean"])
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("own", [None, np.zeros_like])
def test_stein_gradient(activation, domain, bias, own, rng):
    field = as_stein_field(unit(rng.normal(size=(30, 4))), np.cos, own, domain, activation, bias)
    check_gradients(SteinObjective(field), rng.normal(size=(3, 4 + bias)), rng, targets=(2, 0, 3))


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-3, 0), (1e3, 0), (1, 30)])
def test_f1_reaches_an_exhaustive_grid(activation, scale, shift, rng):
    x, y = (
        scale * rows + shift for rows in sm.pairs.GaussianPair(2, axis=[1, 2]).sample(150, rng=rng)
    )
    weights = rng.random(150)
    grid = np.abs(gaps(activation, x, y, sphere_rule(3, 60)[0], weights)).max()
    result = sm.f1_ipm(x, y, activation=activation, x_weights=weights, rng=rng)
    assert_allclose(result.value, abs(gaps(activation, x, y, result.direction[None], weights)))
    assert result.value >= (0.95 if activation.alpha == 0 else 0.999) * grid


@pytest.mark.parametrize("p", [1, 2, 4])
def test_max_sliced_reaches_an_exhaustive_grid(p, rng):
    x, y = rng.normal(size=(80, 2)), rng.exponential(size=(55, 2))
    options = {"p": p, "y_weights": rng.random(55)}
    grid = sm.max_sliced_wasserstein(x, y, directions=circle(4000), **options)
    assert_allclose(sm.max_sliced_wasserstein(x, y, rng=rng, **options).value, grid.value, 1e-3)


def test_a_step_on_a_line_gives_the_kolmogorov_distance(rng):
    x, y = rng.normal(size=200), rng.normal(size=90)
    result = sm.f1_ipm(x, y, activation=sm.Activation(0), rng=rng)
    assert_allclose(result.value, stats.ks_2samp(x, y).statistic)


def test_the_legendre_axis_is_found(rng):
    pair = sm.pairs.LegendrePair(6, 16, axis=rng.normal(size=16))
    result = sm.f1_ipm(*pair.sample(50_000, rng=rng), bias=pair.bias, rng=rng)
    assert_allclose(result.value, pair.f1_ipm(), rtol=0.1)
    assert cosine(result, pair.axis) > 0.98
    assert result.converged


@BOTH
@pytest.mark.parametrize("holdout", [0, 0.5])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_the_gaussian_axis_is_found_at_any_scale(metric, holdout, scale, rng):
    pair = sm.pairs.GaussianPair(20, axis=rng.normal(size=20))
    x, y = pair.sample(4000, rng=rng)
    result = metric(scale * x, scale * y, holdout=holdout, rng=rng)
    assert cosine(result, pair.axis) > 0.95


@BOTH
def test_a_difference_in_shape_alone_is_found(metric, rng):
    axis, (x, y) = unit(rng.normal(size=10)), rng.normal(size=(2, 10_000, 10))
    y += np.outer(rng.choice([-1, 1], 10_000) - y @ axis, axis)
    assert cosine(metric(x, y, rng=rng), axis) > 0.98


@pytest.mark.parametrize("holdout", [0, 0.3])
def test_a_planted_plane_is_found(holdout, rng):
    plane, (x, y) = np.linalg.qr(rng.normal(size=(6, 2)))[0], rng.normal(size=(2, 200, 6))
    y -= 0.9 * y @ plane @ plane.T
    frame = sm.max_sliced_wasserstein(x, y, subspace_dim=2, holdout=holdout, rng=rng).direction
    assert_allclose(frame @ frame.T, np.eye(2), atol=1e-12)
    assert np.linalg.svd(frame @ plane, compute_uv=False).min() > 0.95


def test_stein_ascent_improves_on_a_poor_start(rng):
    pair = sm.pairs.SteinPair(3, 4, gamma=20)
    x, _ = pair.sample(50_000, rng=rng)
    field = as_stein_field(x, pair.score, None, "sphere", sm.Activation(), pair.bias)
    start = unit(np.array([[1.0, 1.0, 1.0, 1.0]]))
    first = field.means(start)[:, 0]
    assert np.linalg.norm(first) < 0.6 * pair.f1_stein()
    reached = multistart(SteinObjective(field), start, Geometry(x[:2000], False), rng).values
    assert np.all(np.abs(reached) > np.abs(first))
    assert np.linalg.norm(reached) > 1.5 * np.linalg.norm(first)


def test_f1_stein_matches_the_stein_pair(rng):
    pair = sm.pairs.SteinPair(3, 4, gamma=20)
    x, _ = pair.sample(50_000, rng=rng)
    result = sm.f1_stein(x, pair.score, domain="sphere", bias=pair.bias, rng=rng)
    assert_allclose(result.value, pair.f1_stein(), rtol=0.1)


@BOTH
def test_more_columns_than_rows_some_of_them_constant(metric, rng):
    x, y = rng.normal(size=(2, 15, 400))
    x[:, :50] = y[:, :50] = 2
    y[:, 77] += 60
    result = metric(x, y, holdout=0.3, rng=rng)
    assert np.abs(result.direction).argmax() == 77
    assert_allclose(result.value, 60, rtol=0.1)


@BOTH
def test_too_small_to_split(metric):
    with pytest.raises(ValueError, match="y is too small to split"):
        metric(np.arange(20), [1, 2], holdout=0.5)


@BOTH
@pytest.mark.parametrize("holdout", [0, 0.5])
def test_higher_moments_lead_to_a_shape_in_many_dimensions(metric, holdout, rng):
    axis, (x, y) = unit(rng.normal(size=20)), rng.normal(size=(2, 8000, 20))
    y += np.outer(rng.choice([-1, 1], 8000) - y @ axis, axis)
    assert cosine(metric(x, y, holdout=holdout, rng=rng), axis) > 0.95


def test_a_step_does_not_depend_on_the_origin_or_the_units(rng):
    x, y = sm.pairs.GaussianPair(6, axis=rng.normal(size=6)).sample(1000, rng=rng)
    units, origin = np.logspace(-2, 3, 6), 1e5 * rng.normal(size=6)
    plain = sm.f1_ipm(x, y, activation=sm.Activation(0), rng=rng)
    moved = sm.f1_ipm(x * units + origin, y * units + origin, activation=sm.Activation(0), rng=rng)
    assert_allclose(moved.value, plain.value, rtol=0.05)


@BOTH
def test_projection_pursuit_finds_two_bumps_among_thirty_columns(metric, rng):
    axis, (x, y) = unit(rng.normal(size=30)), rng.normal(size=(2, 2000, 30))
    y += np.outer(rng.normal(rng.choice([-0.95, 0.95], 2000), 0.31) - y @ axis, axis)
    on_axis = axis if metric is sm.max_sliced_wasserstein else np.outer([1, -1], [*axis, 0])
    assert metric(x, y, rng=rng).value >= 0.95 * metric(x, y, directions=on_axis).value
    name = "f1" if metric is sm.f1_ipm else "max_sliced"
    assert cosine(sm.two_sample_test(x, y, metric=name, rng=rng), axis) > 0.9


@pytest.mark.parametrize("dim", [2, 3])
def test_discontinuous_objectives_reach_a_dense_grid(dim, rng):
    grid = rng.normal(size=(20_000, dim + 1))
    for x, y in [*rng.lognormal(size=(3, 2, 80, dim)), *rng.poisson(3, size=(3, 2, 80, dim))]:
        step = partial(sm.f1_ipm, x, y, activation=sm.Activation(0))
        relu = partial(sm.f1_stein, x, (x.mean(0) - x) / x.var(0), domain="euclidean")
        assert all(f(rng=rng).value > 0.95 * f(directions=grid).value for f in (step, relu))


def test_the_extreme_eigenvectors_of_a_large_matrix(rng):
    matrix = np.cov(rng.normal(size=(250, 600)))
    expected = np.linalg.eigh(matrix)[1].T[[0, -1]]
    assert_allclose(np.abs(_extreme_eigenvectors(matrix) @ expected.T), np.eye(2), atol=1e-8)
