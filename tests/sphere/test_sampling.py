import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from oracles import assert_mean, unit
from sepmetrics import sphere

RARE = 1e-4


@pytest.mark.parametrize("dim", [2, 3, 50])
def test_uniform_coordinates_are_beta(dim, rng):
    x = sphere.sample_uniform(5000, dim, rng=rng)
    law = stats.beta((dim - 1) / 2, (dim - 1) / 2, -1, 2)
    assert stats.kstest(x[:, 0], law.cdf).pvalue > RARE


@pytest.mark.parametrize("dim", [2, 3, 20])
@pytest.mark.parametrize("tilt", [0, 1e-8])
@pytest.mark.parametrize("index", [0, -1])
@pytest.mark.parametrize("sign", [1, -1])
def test_zonal_law_about_a_degenerate_axis(sign, index, tilt, dim, rng):
    axis = unit(sign * np.eye(dim)[index] + tilt)
    x = sphere.sample_zonal(lambda t: (1 + t) ** 2, 4000, dim, axis=axis, rng=rng)
    assert_allclose(np.linalg.norm(x, axis=1), 1)
    law = stats.beta((dim + 3) / 2, (dim - 1) / 2, -1, 2)
    assert stats.kstest(x @ axis, law.cdf).pvalue > RARE
    assert_mean(x, law.mean() * axis)


def test_zonal_against_scipys_von_mises_fisher(rng):
    axis, probe = unit(rng.standard_normal((2, 5)))
    ours = sphere.sample_zonal(lambda t: np.exp(300 * (t - 1)), 5000, 5, axis=axis, rng=rng)
    theirs = stats.vonmises_fisher(axis, 300).rvs(5000, random_state=rng)
    assert min(stats.ks_2samp(ours @ v, theirs @ v).pvalue for v in (axis, probe)) > RARE


def test_rejection_takes_a_density_that_is_not_zonal(rng):
    x = sphere.sample_rejection(lambda p: 1 + 2 * p[:, 0] * p[:, 1], 2, 20_000, 3, rng=rng)
    assert_mean(x[:, 0] * x[:, 1], 2 / 15)


def test_an_envelope_too_low_is_refused():
    with pytest.raises(ValueError, match="above bound"):
        sphere.sample_rejection(lambda p: 1 + p[:, 0], 1.5, 10, 3, rng=0)


@pytest.mark.parametrize("height", [0, 1e-12])
def test_a_hopeless_rate_is_reported(height):
    with pytest.raises(ValueError, match=f"acceptance rate of {height:g}"):
        sphere.sample_rejection(lambda p: np.full(len(p), height), 1, 10, 30, rng=0)


@pytest.mark.parametrize(
    ("density", "cause"),
    [
        (np.zeros_like, "rate is 0"),
        (np.negative, "negative"),
        (lambda t: np.full_like(t, np.nan), "NaN"),
        (lambda t: 1.0, "vectorised"),
        (3, "callable"),
    ],
)
def test_bad_zonal_densities(density, cause):
    with pytest.raises(ValueError, match=f"density.*{cause}"):
        sphere.sample_zonal(density, 10, 3)


@pytest.mark.parametrize(
    ("density", "rate", "dim", "log"),
    [
        (lambda t: 1500 * (t - 1), 1500, 3072, True),
        # It underflows too, but only where there is no mass.
        (lambda t: np.exp(5000 * (t - 1)), 5000, 300, False),
    ],
)
def test_the_mean_height_of_a_steep_density(density, rate, dim, log, rng):
    heights = sphere.sample_zonal(density, 500, dim, log=log, rng=rng)[:, -1]
    top, bottom = (mpmath.besseli(dim / 2 - step, rate, maxterms=10**5) for step in (0, 1))
    assert_mean(heights, float(top / bottom))


@pytest.mark.parametrize(
    ("density", "dim"),
    [
        (lambda t: np.exp(1500 * (t - 1)), 3072),
        (lambda t: 1e200 * np.exp(1500 * (t - 1)), 3072),
        (lambda t: np.exp(300 * (t - 1), dtype=np.float32), 600),
        (lambda t: np.where(t > 0.53, np.exp(1500 * (t - 1)), 0), 3072),
        (lambda t: np.exp(t - 800), 3),
    ],
    ids=["plain", "rescaled", "float32", "flushed to 0", "everywhere"],
)
def test_an_underflow_where_the_mass_lies_is_refused(density, dim):
    with pytest.raises(ValueError, match=r"underflows.*log=True"):
        sphere.sample_zonal(density, 10, dim)


def test_a_true_zero_is_no_underflow():
    plain = sphere.sample_zonal(lambda t: t > 0.5, 20, 10_000, rng=0)
    logs = sphere.sample_zonal(lambda t: np.where(t > 0.5, 0, -np.inf), 20, 10_000, log=True, rng=0)
    assert plain[:, -1].min() > 0.5
    assert_allclose(logs, plain)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "is 0")])
def test_bad_log_densities(value, cause):
    with pytest.raises(ValueError, match=f"density.*{cause}"):
        sphere.sample_zonal(lambda t: np.full_like(t, value), 10, 3, log=True)
