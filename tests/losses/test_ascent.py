"""The steps that move a learned loss's directions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sepmetrics as sm
from frameworks import (
    NORMALS,
    SCORE,
    THETAS,
    WEIGHTS,
    L,
    X,
    Y,
    assert_close,
    each,
    finite_differences,
)
from oracles import DIFFERENTIABLE, unit
from sepmetrics._formulas.stein import SteinOperator
from sepmetrics.losses._inputs import as_samples, even_sample
from sepmetrics.losses._objectives import BatchGapObjective, BatchLineObjective, BatchSteinObjective

each_learned = each(lambda case: case.learned, activations=DIFFERENTIABLE[2:3])
WEIGHTED = as_samples(X, Y, **WEIGHTS)


def stein_objective(x, score, activation, bias, on_sphere):
    operator = SteinOperator(activation, bias, on_sphere, by_parts=True)
    return BatchSteinObjective((even_sample(x),), operator.drift(x, score), operator)


OBJECTIVES = [
    *(
        BatchLineObjective(samples, p)
        for samples in (WEIGHTED, as_samples(X, Y, None, None), as_samples(X[:7], Y, None, None))
        for p in (1, 2.5)
    ),
    *(BatchGapObjective(WEIGHTED, a, bias) for a in DIFFERENTIABLE for bias in (True, False)),
    *(
        stein_objective(unit(X) if on_sphere else X, SCORE, a, bias, on_sphere)
        for a in DIFFERENTIABLE[2:]
        for bias in (True, False)
        for on_sphere in (True, False)
    ),
]


def both_gradients(objective, directions, rng, step):
    factors = rng.normal(size=objective.values(directions).shape)
    expected = finite_differences(lambda d: (factors * objective.values(d)).sum(), directions, step)
    return objective.gradients(directions, factors), expected


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_gradients_in_the_directions(objective, rng):
    bias = getattr(getattr(objective, "operator", objective), "bias", False)
    directions = (THETAS if bias else NORMALS)["directions"]
    assert_close(*both_gradients(objective, directions, rng, 1e-6), 1e-5)


@pytest.mark.parametrize("on_sphere", [True, False])
def test_the_stein_gradient_has_the_jump_of_the_slope(on_sphere, rng):
    """Against differences wide enough to span many rows' jumps."""
    x = rng.normal(size=(100_000, 3))
    x = unit(x) if on_sphere else x
    objective = stein_objective(x, 1 - x, sm.Activation(1, 1, 0.3), True, on_sphere)
    assert_close(*both_gradients(objective, unit(THETAS["directions"][:2]), rng, 0.05), 0.05)


@each_learned
def test_a_step_never_lowers_the_loss(case):
    directions, losses = case.arrays["directions"], []
    for _ in range(25):
        loss, directions = case(**case.arrays | {"directions": directions})
        losses.append(loss)
    assert np.diff(losses).min() >= -1e-12
    assert losses[-1] > losses[0]
    assert_allclose(np.linalg.norm(directions, axis=1), 1)


@each(lambda case: case.learned)
def test_every_framework_takes_the_same_steps(case, framework):
    moved = framework.run(case.but(steps=3), case.arrays)[1]
    assert_close(framework.numpy(moved), case(**case.arrays, steps=3)[1], 1e-9)


@pytest.mark.parametrize("name", ["f1_ipm", "max_sliced_wasserstein", "f1_stein"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (0.01, 0), (100, 0), (0.2, 0.5), (1, 100)])
def test_many_steps_reach_the_full_search(name, scale, offset, rng):
    x, y = sm.pairs.GaussianPair(5, axis=rng.normal(size=5)).sample(1500, rng=rng)
    arguments, options = (offset + scale * x, offset + scale * y), {}
    if name == "f1_stein":
        arguments, options = (arguments[1], -y / scale), {"domain": "euclidean"}
    start = L.random_directions(16, 5 + name.startswith("f1"), like=x, rng=rng)
    loss, _ = getattr(L, name)(*arguments, start, steps=60, **options)
    assert loss >= 0.95 * getattr(sm, name)(*arguments, rng=rng, **options).value


@pytest.mark.parametrize("loss", [L.f1_ipm, L.max_sliced_wasserstein])
@pytest.mark.parametrize("variance", [0.1, 2.0])
@pytest.mark.slow
def test_small_batches_find_a_hidden_axis_in_high_dimension(loss, variance, rng):
    """A batch has fewer rows than columns, so the axis must add up over the batches."""
    pair = sm.pairs.GaussianPair(300, variance=variance, axis=rng.normal(size=300))
    directions = L.random_directions(16, 300 + (loss is L.f1_ipm), like=pair.axis, rng=rng)
    for _ in range(150):
        _, directions = loss(*pair.sample(256, rng=rng), directions)
    assert np.abs(unit(directions[:, :300]) @ pair.axis).max() > 0.7


@pytest.mark.parametrize("loss", [L.f1_ipm, L.max_sliced_wasserstein])
def test_single_steps_find_a_model_that_is_far_from_the_data(loss, rng):
    shift = 100 * unit(rng.normal(size=(1, 100)))
    directions = L.random_directions(16, 100 + (loss is L.f1_ipm), like=shift, rng=rng)
    for _ in range(40):
        x, y = rng.normal(size=(2, 256, 100))
        value, directions = loss(x + shift, y, directions)
    assert value > 95


def test_a_feature_that_no_row_reaches_comes_back():
    loss, _ = L.f1_ipm(X, Y, np.array([[0.1, 0.1, 0.1, -9.0]]), steps=2)
    assert loss > 0 == L.f1_ipm(X, Y, np.array([[0.1, 0.1, 0.1, -9.0]]))[0]


def test_a_batch_of_problems_shares_out_the_directions(rng):
    x, shifts = rng.normal(size=(50, 4)), np.diag([1.0, 2.0, 3.0, 4.0])[:, None]
    start = L.random_directions(16, 4, like=x, rng=rng)
    loss, directions = L.max_sliced_wasserstein(x, x + shifts, start, steps=40)
    assert directions.shape == start.shape
    assert_allclose(loss, [1, 2, 3, 4], rtol=1e-3)


@each(lambda case: case.learned)
def test_one_bad_batch_does_not_spoil_the_directions(case, library):
    name = case.variables[0]
    spoiled = case.arrays[name].copy()
    spoiled[0, 0] = np.nan
    loss, moved = library.run(case, case.arrays | {name: spoiled})
    assert np.isnan(library.numpy(loss))
    assert_allclose(library.numpy(moved), unit(case.arrays["directions"]))


@each(lambda case: case.learned)
def test_constant_rows_leave_unit_directions(case):
    row = np.array([0.0, 0.0, case.stein * 1.0])
    rows = {n: 0 * a + row for n, a in case.arrays.items() if n in ("x", "y", "score")}
    directions = np.eye(case.arrays["directions"].shape[1])
    moved = case(**case.arrays | rows | {"directions": directions}, steps=3)[1]
    assert_allclose(np.linalg.norm(moved, axis=1), 1)
