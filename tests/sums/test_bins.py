"""W₁ by the compiled bins, against SciPy's."""

import os

import numpy as np
import pytest
from scipy.stats import wasserstein_distance

import sepmetrics as sm
from sepmetrics._sums import binned

needs_bins = pytest.mark.skipif(
    not (binned.COMPILED or os.environ.get("SEPMETRICS_TEST_TILE")), reason="not compiled"
)
SIZES = 30_000, 21_001


def with_a_far_row(rng, n):
    return np.append(1e15 * (n == SIZES[0]), rng.normal(size=n - 1))


SUITED = {
    "equal laws": lambda rng, n: rng.normal(size=n),
    "apart": lambda rng, n: rng.normal(n / 100, size=n),
    "sorted": lambda rng, n: np.sort(rng.normal(n / 1e5, size=n)),
    "far from 0": lambda rng, n: 1e3 + rng.random(n),
    "one far row": with_a_far_row,
    "ties that differ": lambda rng, n: np.round(rng.normal(n / 1e4, size=n), 2),
}
OTHERS = {
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "ties": lambda rng, n: rng.integers(5, size=n),
    "constant": lambda rng, n: np.full(n, 2.0),
    "tiny": lambda rng, n: 1e-30 * rng.normal(size=n),
}


@needs_bins
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", SUITED | OTHERS)
def test_against_scipy(name, weighted, dtype, rng):
    x, y = ((SUITED | OTHERS)[name](rng, n).astype(dtype) for n in SIZES)
    weights = tuple(rng.dirichlet(np.ones(n)) for n in SIZES) * weighted
    expected = wasserstein_distance(x, y, *weights)
    found = binned.binned_distance(x, y, weights)
    assert found == pytest.approx(expected, rel=1e-8, abs=0) or (found is None and name in OTHERS)


@needs_bins
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e308])
@pytest.mark.parametrize("row", [0, 1])
def test_what_overflows_is_left_to_the_sort(value, row, rng):
    x, y = rng.normal(size=(2, 10_000))
    x[row] = value
    assert binned.binned_distance(x, y) is None


@pytest.mark.parametrize("far", [1e3, 1e9, 1e20, -1e20])
def test_weights_leave_no_rounding_across_the_gap_to_a_far_row(far, rng):
    x, y, weights = rng.normal(size=20_000), rng.normal(0.3, size=20_000), rng.random(20_000)
    x[-1] = y[-1] = far
    found = sm.sliced_wasserstein(x, y, directions=[[1]], x_weights=weights, y_weights=weights)
    # The far rows have equal mass, so they only take their share from the others.
    rest = wasserstein_distance(x[:-1], y[:-1], weights[:-1], weights[:-1])
    assert found.value == pytest.approx(rest * (1 - weights[-1] / weights.sum()), rel=1e-9)


@pytest.mark.parametrize("step", [2**-15, 2**-30, 2**-40])
def test_nearly_equal_ties_keep_their_digits(step):
    x = 1.0 * (np.arange(200_000) % 50 > 0)
    found = sm.sliced_wasserstein(x, x * (1 + step), directions=[[1]])
    assert found.value == pytest.approx(0.98 * step, rel=1e-9, abs=0)


@needs_bins
def test_sizes_that_do_not_agree_are_refused():
    x = np.ones(10_000)
    with pytest.raises(ValueError, match="sizes do not agree"):
        binned.binned_distance(x, x, (x, x[1:]))


def test_the_metric_is_the_same_without_a_compiler_and_0_for_equal_samples(rng, monkeypatch):
    x, y = (rng.normal(size=(n, 3)) for n in SIZES)
    options = {"directions": np.eye(3), "x_weights": rng.random(2 * len(x))[::2]}
    found = sm.sliced_wasserstein(x, y, **options).value
    assert sm.sliced_wasserstein(x, x[::-1], directions=np.eye(3)).value == 0
    monkeypatch.setattr(binned, "COMPILED", False)
    assert found == pytest.approx(sm.sliced_wasserstein(x, y, **options).value, rel=1e-9)
