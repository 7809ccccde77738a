import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_digits

import sepmetrics as sm
from oracles import assert_level, unit

LEARNED = ["f1", "max_sliced"]


def every_metric(test):
    return pytest.mark.parametrize("metric", [*LEARNED, "f2", "sliced"])(test)


@pytest.mark.slow
@every_metric
def test_level_with_sorted_heavy_tailed_rows(metric, rng):
    def pvalue():
        x, y = rng.standard_cauchy((24, 2)), rng.standard_cauchy((16, 2))
        x = x[x[:, 0].argsort()]
        return sm.two_sample_test(x, y, metric=metric, n_resamples=39, rng=rng).pvalue

    assert_level([pvalue() for _ in range(350)])


@every_metric
def test_pairing_removes_the_shared_noise(metric, rng):
    x = rng.normal(size=(200, 2))
    y = x + rng.normal(0.03, 0.01, size=x.shape)
    assert sm.two_sample_test(x, y, metric=metric, paired=True, rng=rng).pvalue <= 0.01
    assert sm.two_sample_test(x, y, metric=metric, rng=rng).pvalue > 0.01


@pytest.mark.parametrize(
    ("metric", "function"), [("f2", sm.f2_ipm), ("sliced", sm.sliced_wasserstein)]
)
@pytest.mark.parametrize(("kind", "n_y"), [("independent", 4), ("samples", 5)])
def test_against_scipys_exact_permutation_test(metric, function, kind, n_y, rng):
    x, y = rng.normal(size=5), rng.normal(1, size=n_y)
    exact = stats.permutation_test(
        (x, y),
        lambda a, b: round(function(a, b).value, 12),
        permutation_type=kind,
        alternative="greater",
    )
    options = {"standardize": False, "paired": kind == "samples", "n_resamples": 9999}
    result = sm.two_sample_test(x, y, metric=metric, rng=rng, **options)
    assert_allclose(result.statistic, exact.statistic)
    assert abs(result.pvalue - exact.pvalue) < 4.5 * np.sqrt(exact.pvalue / 9999)
    assert result.direction is None


def test_f2_by_features_agrees_with_the_kernel(rng):
    x, y = rng.normal(size=(50, 3)), rng.normal(1, size=(40, 3))
    options = {"metric": "f2", "standardize": False, "rng": rng}
    result = sm.two_sample_test(x, y, activation=lambda z: np.maximum(z, 0), **options)
    error = sm.f2_ipm(x, y, directions=rng.normal(size=(1024, 4))).monte_carlo_error
    assert abs(result.statistic - sm.f2_ipm(x, y).value) < 4.5 * error
    assert result.pvalue == 0.001


@every_metric
def test_p_is_never_zero(metric, rng):
    x, y = rng.normal(size=(50, 2)), rng.normal(20, size=(50, 2))
    result = sm.two_sample_test(x, y, metric=metric, n_resamples=99, rng=rng)
    assert (result.pvalue, result.null_distribution.shape) == (0.01, (99,))


@every_metric
@pytest.mark.parametrize("standardize", [False, True])
def test_ties_count(metric, standardize):
    x, y = np.full((30, 3), 0.7), np.full((23, 3), 0.7)
    assert sm.two_sample_test(x, y, metric=metric, standardize=standardize, rng=0).pvalue == 1


@pytest.mark.parametrize("metric", LEARNED)
def test_a_narrow_axis_among_a_hundred(metric, rng):
    pair = sm.pairs.GaussianPair(100, axis=rng.normal(size=100))
    assert sm.two_sample_test(*pair.sample(600, rng=rng), metric=metric, rng=rng).pvalue <= 0.05


@pytest.mark.parametrize("metric", LEARNED)
def test_one_marked_pixel_of_the_digits(metric, rng):
    images, labels = load_digits(return_X_y=True)
    x, y = np.array_split(rng.permutation(images[labels == 3]), 2)
    y[:, 0] += rng.choice([-4, 4], len(y))
    result = sm.two_sample_test(x, y, metric=metric, rng=rng)
    assert result.pvalue <= 0.05
    assert np.abs(result.direction).argmax() == 0


@pytest.mark.parametrize("metric", LEARNED)
def test_the_direction_is_in_the_units_of_x(metric, rng):
    x, y = sm.pairs.GaussianPair(2, axis=[1, 1]).sample(1000, rng=rng)
    units = np.array([1, 1000])
    plain = sm.two_sample_test(x, y, metric=metric, rng=1)
    scaled = sm.two_sample_test(x * units + 5, y * units + 5, metric=metric, rng=1)
    assert_allclose(abs(unit(scaled.direction * units) @ plain.direction), 1, atol=1e-3)
    if metric == "f1":
        assert_allclose(scaled.witness(x * units + 5), plain.witness(x), atol=0.05)
        assert plain.witness(x).mean() > plain.witness(y).mean()


def test_a_learned_test_needs_held_out_rows():
    with pytest.raises(ValueError, match="holdout must be above 0"):
        sm.two_sample_test(np.arange(9), np.arange(9), holdout=0)
    with pytest.raises(ValueError, match="x is too small to split"):
        sm.two_sample_test([0, 1], [2, 3])


def test_without_a_bias_the_features_pass_through_the_origin(rng):
    x, y = rng.normal(5, 1, (60, 3)), rng.normal(6, 1, (60, 3))
    result = sm.two_sample_test(x, y, metric="f2", bias=False, standardize=False, rng=rng)
    assert_allclose(result.statistic, sm.f2_ipm(x, y, bias=False).value)
    witness = sm.two_sample_test(x, y, bias=False, rng=rng).witness
    assert_allclose(witness(3 * x), 3 * witness(x))
    assert witness(x).mean() > witness(y).mean()
