"""Work past a limit is refused before it starts; below it, memory is bounded by tiles."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import sepmetrics as sm

# Each would need far more than the cap, and its error names the cheaper way.
REFUSALS = {
    "sm.f2_kernel(line, line)": "f2_ipm sums it in tiles",
    "sm.f2_ipm(line, line, method='kernel')": "use method='features'",
    "sm.f2_ipm(line, line, n_features=10**10)": "lower n_features",
    "sm.f2_stein(line, line, domain='euclidean', method='kernel')": "use method='features'",
    "sm.sliced_wasserstein(wide, wide, n_projections=10**8)": "lower n_projections",
    "sm.sliced_wasserstein(wide, wide, subspace_dim=2)": "use subspace_dim=1",
    "sm.max_sliced_wasserstein(wide, wide, subspace_dim=2)": "use subspace_dim=1",
    "sm.two_sample_test(line, line, n_resamples=10**6)": "lower n_resamples",
    "sm.goodness_of_fit_test(line, line, domain='euclidean')": "metric='f1'",
    "sm.f1_stein(wide.T, wide.T, domain='euclidean')": "use the F2 discrepancy",
    "sm.sphere.spherical_harmonics(20, np.eye(20))": "legendre_harmonic gives the zonal one",
    "sm.sphere.spherical_harmonics(8, np.eye(10).repeat(10**4, 0))": "pass x in batches",
    "sm.sphere.sample_uniform(10**9, 10)": "draw in batches",
    "sm.pairs.LegendrePair(2, 10).sample(10**9)": "draw in batches",
    "sm.two_sample_test(long, long, metric='sliced')": "lower n_resamples",
    "sm.two_sample_test(huge, huge, metric='f2', activation=np.tanh)": "reduce the columns of x",
    "sm.pairs.LegendrePair(2000, 3).sample(10)": "limit of 1,000",
    "sm.pairs.SteinPair(2000, 3).sample(10)": "limit of 1,000",
    "sm.pairs.LegendrePair(10**5, 3).f1_ipm()": "limit of 10,000",
    "sm.pairs.SteinPair(10**5 + 1, 3).f1_stein()": "limit of 10,000",
    "sm.pairs.GaussianPair(10**10)": "lower dim",
    "sm.sphere.legendre_roots(10**6, 3)": "limit of 10,000",
    "sm.sphere.legendre(10**9, 3, 0.5)": "limit of 1,000,000",
    "sm.sphere.legendre(10**6, 3, line)": "at 200,000 points",
    "sm.sphere.n_harmonics(10**8, 10**8)": "limit of 100,000",
    "sm.sphere.funk_hecke(np.tanh, 5000, 3)": "closed form",
}
CAPPED = """
import resource, sys
import numpy as np, sepmetrics as sm
line, long = np.arange(200_000.0), np.arange(2e6)
wide, huge = np.ones((4000, 10)), np.eye(2, 2**18)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, used + 2**29))
for source in sys.argv[1:]:
    try:
        print("accepted", eval(source))
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is set through /proc")
@pytest.mark.slow
def test_refusals_under_a_memory_cap():
    command = [sys.executable, "-c", CAPPED, *REFUSALS]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for line, advice in zip(lines, REFUSALS.values(), strict=True):
        assert advice in line


def peak_megabytes(function, *samples, **options):
    with threadpool_limits(2):
        tracemalloc.start()
        function(*samples, **options)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return peak / 1e6


@pytest.mark.slow
def test_the_kernel_is_summed_in_tiles(rng):
    assert peak_megabytes(sm.f2_ipm, *rng.normal(size=(2, 10_000, 3)), method="kernel") < 50


@pytest.mark.parametrize("unbiased", [False, True])
@pytest.mark.slow
def test_features_are_summed_in_tiles(unbiased, rng):
    # All features at once would take 1300 MB.
    x, y = rng.normal(size=(2, 40_000, 3))
    assert peak_megabytes(sm.f2_ipm, x, y, n_features=4096, unbiased=unbiased) < 50


def test_slices_are_sorted_in_batches(rng):
    # All projections at once would take 160 MB.
    x, y = rng.normal(size=(2, 10_000, 3))
    assert peak_megabytes(sm.sliced_wasserstein, x, y, n_projections=1000) < 50


@pytest.mark.slow
def test_the_sliced_test_projects_one_line_at_a_time(rng):
    # All projections at once would take 200 MB.
    x, y = rng.normal(size=(2, 100_000, 2))
    assert peak_megabytes(sm.two_sample_test, x, y, metric="sliced", n_resamples=1) < 50


@pytest.mark.parametrize(
    ("call", "shape", "advice"),
    [
        (sm.compare, (600_000, 1000), "subsample"),
        (sm.compare, (20, 200_000), "fewer columns"),
        (lambda x, y: sm.rank(x, {"a": y}), (600_000, 1000), "subsample"),
        (lambda x, y: sm.rank(x, {"a": y}), (20, 200_000), "fewer columns"),
        (sm.two_sample_test, (600_000, 1000), "subsample"),
    ],
)
def test_large_samples_are_refused_from_their_shapes(call, shape, advice):
    rows = np.broadcast_to(np.uint8(1), shape)

    def refused():
        with pytest.raises(ValueError, match=advice):
            call(rows, rows)

    assert peak_megabytes(refused) < 1
