import pytest
from numpy.testing import assert_allclose

import sepmetrics as sm
from oracles import assert_level
from sepmetrics.metrics.goodness_of_fit import mean_test


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["f1", "f2"])
@pytest.mark.parametrize("domain", ["sphere", "euclidean"])
def test_level(metric, domain, rng):
    pair = sm.pairs.SteinPair(3, 3, gamma=5)

    def pvalue():
        x = pair.sample(100, rng=rng)[1] if domain == "sphere" else rng.normal(size=(100, 2))
        score = pair.score if domain == "sphere" else -x
        return sm.goodness_of_fit_test(
            x, score, domain=domain, metric=metric, n_resamples=99, rng=rng
        ).pvalue

    assert_level([pvalue() for _ in range(350)])


@pytest.mark.parametrize(("metric", "degree"), [("f1", 3), ("f2", 3), ("f1", 4)])
def test_power_on_the_sphere(metric, degree, rng):
    pair = sm.pairs.SteinPair(degree, 3, gamma=5)
    x, _ = pair.sample(2000, rng=rng)
    result = sm.goodness_of_fit_test(x, pair.score, domain="sphere", metric=metric, rng=rng)
    assert result.pvalue <= 0.01


@pytest.mark.parametrize("metric", ["f1", "f2"])
def test_power_against_a_doubled_variance(metric, rng):
    _, x = sm.pairs.GaussianPair(5, variance=2).sample(2000, rng=rng)
    assert sm.goodness_of_fit_test(x, -x, domain="euclidean", metric=metric, rng=rng).pvalue <= 0.01


def test_the_f2_statistic_is_the_unbiased_square(rng):
    x = rng.normal(size=(300, 3))
    result = sm.goodness_of_fit_test(x, -2 * x, domain="euclidean", rng=rng)
    assert_allclose(
        result.statistic, sm.f2_stein(x, -2 * x, domain="euclidean", unbiased=True).squared
    )
    assert result.direction is None


@pytest.mark.parametrize(
    ("metric", "message"), [("f1", "too small to split"), ("f2", "from 2 rows")]
)
def test_one_row_is_refused(metric, message):
    with pytest.raises(ValueError, match=message):
        sm.goodness_of_fit_test([1.0], [-1.0], domain="euclidean", metric=metric)


@pytest.mark.parametrize("metric", ["f1", "f2"])
@pytest.mark.parametrize(("mean", "scale"), [(1e3, 1), (0, 1e-4), (-5e4, 1e3)])
def test_power_does_not_depend_on_the_units(metric, mean, scale, rng):
    _, z = sm.pairs.GaussianPair(3, variance=2).sample(1000, rng=rng)
    options = {"domain": "euclidean", "metric": metric, "rng": rng}
    assert sm.goodness_of_fit_test(mean + scale * z, -z / scale, **options).pvalue <= 0.01


@pytest.mark.slow
@pytest.mark.parametrize("metric", ["f1", "f2"])
def test_level_after_standardising(metric, rng):
    options = {"domain": "euclidean", "metric": metric, "n_resamples": 99, "rng": rng}
    draws = rng.normal(size=(350, 40, 2))
    assert_level([sm.goodness_of_fit_test(50 + z / 9, -9 * z, **options).pvalue for z in draws])


@pytest.mark.slow
def test_the_bootstrap_of_a_mean_holds_its_level_on_skewed_terms(rng):
    draws = 1 - rng.exponential(size=(3000, 30))
    pvalues = [mean_test(terms, 99, rng).pvalue for terms in draws]
    assert_level(pvalues, 0.05)


def test_standardising_does_not_absorb_a_gross_misfit(rng):
    x = rng.normal(size=(400, 300))
    x[:, 0] *= 100
    assert sm.goodness_of_fit_test(x, -x, domain="euclidean", rng=rng).pvalue <= 0.01


@pytest.mark.slow
def test_f2_holds_its_level_on_few_rows_far_from_the_origin(rng):
    options = {"domain": "euclidean", "n_resamples": 99, "rng": rng}
    draws = rng.normal(size=(800, 50))
    assert_level([sm.goodness_of_fit_test(z + 5, -z, **options).pvalue for z in draws], 0.05)


@pytest.mark.slow
def test_f2_holds_its_level_on_few_rows_at_a_high_power(rng):
    options = {"domain": "euclidean", "activation": sm.Activation(3), "n_resamples": 39, "rng": rng}
    assert_level(
        [sm.goodness_of_fit_test(x, -x, **options).pvalue for x in rng.normal(size=(350, 25))]
    )
