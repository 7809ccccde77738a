import numpy as np
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

import sepmetrics as sm
from oracles import ACTIVATIONS, assert_mean, features, gaps, off_diagonal_mean, unit


@pytest.mark.parametrize("activation", [*ACTIVATIONS, np.tanh], ids=str)
@pytest.mark.parametrize("bias", [False, True])
def test_f2_on_given_directions(activation, bias, rng):
    x, y, thetas = (
        rng.normal(size=(30, 3)),
        rng.normal(size=(17, 3)),
        rng.normal(size=(9, 3 + bias)),
    )
    weights = {"x_weights": rng.random(30), "y_weights": rng.random(17)}
    result = sm.f2_ipm(x, y, activation=activation, bias=bias, directions=thetas, **weights)
    assert_allclose(result.squared, np.mean(gaps(activation, x, y, thetas, **weights) ** 2))
    assert (float(result), result.method) == (pytest.approx(result.squared**0.5), "features")


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-10), (np.float32, 1e-4)])
@pytest.mark.parametrize(("dim", "bias"), [(5, False), (5, True), (60, True), (300, True)])
@pytest.mark.parametrize("activation", [sm.Activation(), sm.Activation(1, 0.5, -2)], ids=str)
def test_tiles_join_up(activation, dim, bias, dtype, error, rng):
    x, y = rng.normal(size=(4500, dim)).astype(dtype), rng.normal(size=(2112, dim)).astype(dtype)
    thetas = rng.normal(size=(600, dim + bias))
    options = {"activation": activation, "bias": bias, "x_weights": rng.random(4500)}
    expected = np.mean(gaps(activation, x, y, thetas, options["x_weights"]) ** 2)
    with threadpool_limits(3):
        assert_allclose(sm.f2_ipm(x, y, directions=thetas, **options).squared, expected, error)


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
@pytest.mark.parametrize("method", ["kernel", "features"])
@pytest.mark.parametrize("paired", [False, True])
def test_unbiased_drops_the_diagonal(activation, method, paired, rng):
    x, y = rng.normal(size=(300, 2)), rng.normal(0.3, size=(300 if paired else 70, 2))
    u = rng.random(300)
    v = u if paired else rng.random(70)
    thetas = rng.normal(size=(7, 3)) if method == "features" else None

    def gram(a, b):
        if thetas is None:
            return sm.f2_kernel(a, b, activation=activation)
        return features(activation, a, thetas) @ features(activation, b, thetas).T / 7

    cross = (
        off_diagonal_mean(gram(x, y), u) if paired else np.average(gram(x, y), None, np.outer(u, v))
    )
    expected = off_diagonal_mean(gram(x, x), u) + off_diagonal_mean(gram(y, y), v) - 2 * cross
    options = {"method": method, "directions": thetas, "x_weights": u, "y_weights": v}
    result = sm.f2_ipm(x, y, activation=activation, unbiased=True, paired=paired, **options)
    assert_allclose(result.squared, expected)


def test_unbiased_is_centred_on_zero_and_plug_in_is_not(rng):
    draws = rng.normal(size=(300, 2, 20, 3))
    results = [sm.f2_ipm(x, y, unbiased=True) for x, y in draws]
    plug_in = [sm.f2_ipm(x, y).squared for x, y in draws]
    assert_mean([result.squared for result in results], 0, np.mean(plug_in) / 9)
    assert all(result.value == 0 for result in results if result.squared < 0)
    assert min(plug_in) > 0


@pytest.mark.parametrize("measure", ["uniform", "arcsine"])
@pytest.mark.slow
def test_unbiased_f2_matches_the_gaussian_pair(measure, rng):
    pair = sm.pairs.GaussianPair(5)
    options = {"bias": pair.bias, "measure": measure, "n_features": 500, "unbiased": True}
    results = [sm.f2_ipm(*pair.sample(3000, rng=rng), rng=rng, **options) for _ in range(60)]
    assert_mean([result.squared for result in results], pair.f2_ipm(measure) ** 2)


@pytest.mark.slow
def test_monte_carlo_error_is_the_spread_over_directions(rng):
    x, y = rng.normal(size=(50, 4)), rng.normal(1, size=(60, 4))
    exact = sm.f2_ipm(x, y)
    assert (exact.method, exact.monte_carlo_error) == ("kernel", 0)
    results = [sm.f2_ipm(x, y, n_features=200, rng=rng) for _ in range(600)]
    assert_mean([((r.value - exact.value) / r.monte_carlo_error) ** 2 for r in results], 1)
    assert sm.f2_ipm(x, x, method="features").monte_carlo_error == 0


def test_auto_takes_features_for_many_rows(rng):
    assert sm.f2_ipm(*rng.normal(size=(2, 5001))).method == "features"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kernel", "directions": [[1, 0]]}, "with directions"),
        ({"method": "kernel", "measure": "arcsine"}, "with measure"),
        ({"method": "kernel", "activation": np.tanh}, "with a callable"),
        ({"measure": "arcsine", "bias": False}, "needs bias=True"),
        ({"paired": True}, "as many rows"),
        ({"unbiased": True}, "at least 2 rows with weight in y"),
    ],
)
def test_contradictions(options, message):
    with pytest.raises(ValueError, match=message):
        sm.f2_ipm([0, 1], [2], **options)


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
@pytest.mark.parametrize("bias", [False, True])
def test_f1_takes_the_best_given_direction(activation, bias, rng):
    x, y, thetas = (
        rng.normal(size=(30, 3)),
        rng.normal(size=(17, 3)),
        rng.normal(size=(9, 3 + bias)),
    )
    weights = rng.random(30)
    sizes = np.abs(gaps(activation, x, y, thetas, weights))
    result = sm.f1_ipm(x, y, activation=activation, bias=bias, directions=thetas, x_weights=weights)
    assert_allclose(result.value, sizes.max())
    assert_allclose(result.direction, unit(thetas[sizes.argmax()]))
    gap = np.average(result.witness(x), weights=weights) - result.witness(y).mean()
    assert_allclose(gap, result.value)


@pytest.mark.slow
def test_held_out_f1_has_no_upward_bias(rng):
    draws = rng.normal(size=(60, 2, 40, 4))
    bias = sm.f1_ipm(*draws[0], rng=rng).value
    assert_mean([sm.f1_ipm(x, y, holdout=0.5, rng=rng).value for x, y in draws], 0, bias / 9)


@pytest.mark.parametrize("metric", [sm.f1_ipm, sm.max_sliced_wasserstein])
def test_paired_rows_are_split_together(metric, rng):
    x = rng.normal(size=(60, 3))
    assert metric(x, x, holdout=0.5, paired=True, rng=0).value == 0
    assert metric(x, x, holdout=0.5, rng=0).value != 0


def shared_column(x, y):
    x[:, 0] = y[:, 0] = 1e9 * x[:, 0]


def shared_row(x, y):
    x[7] = y[7] = 1e11


@pytest.mark.parametrize("share", [shared_column, shared_row])
def test_something_large_and_shared_does_not_turn_f2_into_rounding(share, rng):
    x, y = rng.normal(size=(2, 400, 3))
    y[:, 1] += 1
    share(x, y)
    result = sm.f2_ipm(x, y, rng=rng)
    squares = gaps(sm.Activation(), x, y, rng.normal(size=(4096, 4))) ** 2
    assert abs(result.value - squares.mean() ** 0.5) < 4.5 * 2**0.5 * result.monte_carlo_error
    with pytest.raises(ValueError, match="differ by under a millionth"):
        sm.f2_ipm(x, y, method="kernel")
    options = {"metric": "f2", "standardize": False, "paired": True, "rng": rng}
    assert sm.two_sample_test(x, y, **options).pvalue <= 0.01


def test_a_wide_float32_column_does_not_hide_the_offset_of_another(rng):
    x, y = rng.normal([0, 5000], [300, 0.01], size=(2, 500, 2)).astype(np.float32)
    y[:, 0] = x[:, 0]
    exact = sm.f1_ipm(x.astype(float), y.astype(float), rng=0).value
    assert_allclose(sm.f1_ipm(x, y, rng=0).value, exact, rtol=1e-3)


def test_the_kernel_accepts_equal_samples_of_mixed_scales(rng):
    x = rng.normal(size=(300, 3)) * [1e-3, 1, 1e3]
    assert sm.f2_ipm(x, rng.permutation(x), method="kernel").value < 1e-7 * np.abs(x).max()


def test_a_tiny_shift_is_measured_by_features(rng):
    x = rng.normal(size=(300, 3))
    tiny, small = (sm.f2_ipm(x, x + shift, rng=rng) for shift in (1e-9, 1e-4))
    assert (tiny.method, small.method) == ("features", "kernel")
    assert abs(tiny.value - 1e-5 * small.value) < 4.5 * tiny.monte_carlo_error


@pytest.mark.slow
def test_features_that_hit_nothing_never_give_zero(rng):
    x, y = rng.normal(1e4, size=(2, 5001, 3))
    y[:, 0] += 2
    step = {"activation": sm.Activation(0), "rng": rng}
    assert_allclose(sm.f2_ipm(x, y, **step).value, sm.f2_ipm(x[1:], y[1:], **step).value, 1e-2)
    assert (
        sm.two_sample_test(x, y, metric="f2", standardize=False, n_resamples=19, **step).pvalue
        == 0.05
    )
    assert sm.f2_ipm(x, x[::-1], method="features", **step).value < 1e-12
    for method in ("auto", "features"):
        with pytest.raises(ValueError, match="centre and scale"):
            sm.f2_ipm(x[:500, 0], y[:500, 0], method=method, **step)


def test_the_seed_of_the_data_does_not_aim_the_features():
    x, y = np.random.default_rng(3).normal(size=(2, 20, 2000))
    drawn = sm.f2_ipm(x, y, bias=False, n_features=40, rng=3)
    assert drawn.value < 2 * sm.f2_ipm(x, y, bias=False).value
    pair = sm.pairs.GaussianPair(300, axis=np.random.default_rng(3).normal(size=300))
    x, y = pair.sample(5000, rng=4)
    assert sm.sliced_wasserstein(x, y, n_projections=1, rng=3).value < 0.2
