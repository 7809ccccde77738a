"""The level, power and cost of `spectrum`, and the levels of tests with other features."""

import time
import tracemalloc
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import chi2, ncx2

import sepmetrics as sm
from sepmetrics.pairs import ZonalPair
from sepmetrics.sphere import legendre, n_harmonics, sample_uniform

from .report import Table

LEVEL = 0.05
energies_only = partial(sm.spectrum, learned=False, n_resamples=199)


def _cluster(n, dim, rng):
    rows = rng.standard_normal((n, dim)) + 3 * np.eye(dim)[0]
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _paired(rng):
    shared = _cluster(300, 5, rng)
    x, y = shared + 0.1 * rng.standard_normal((2, 300, 5))
    x, y = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (x, y))
    return energies_only(x, y, paired=True, rng=rng)


def _two(draw, n_x, n_y):
    return lambda rng: energies_only(draw(n_x, rng), draw(n_y, rng), rng=rng)


def _kernel_test(kernel):
    def test(rng):
        x, y = rng.exponential(size=(30, 4)), rng.exponential(size=(120, 4))
        return sm.two_sample_test(x, y, metric="f2", kernel=kernel, n_resamples=199, rng=rng)

    return test


def _stein_test(metric, activation):
    options = {"domain": "euclidean", "metric": metric, "activation": activation}
    return lambda rng: sm.goodness_of_fit_test(
        rng.standard_normal((500 if metric == "f2" else 200, 2)), np.negative, rng=rng, **options
    )


NULLS = {
    "uniform law, 100 rows, d = 3": lambda rng: energies_only(
        sample_uniform(100, 3, rng=rng), rng=rng
    ),
    "uniform law, 300 rows, d = 100": lambda rng: energies_only(
        sample_uniform(300, 100, rng=rng), rng=rng
    ),
    "one cluster, 400 rows a side, d = 10": _two(lambda n, rng: _cluster(n, 10, rng), 400, 400),
    "one cluster, 10 rows against 800": _two(lambda n, rng: _cluster(n, 10, rng), 10, 800),
    "four distinct points": _two(lambda n, rng: np.eye(4)[rng.integers(4, size=n)], 100, 100),
    "both samples bootstrapped": _two(lambda n, rng: rng.choice(_cluster(n, 10, rng), n), 200, 200),
    "300 coupled pairs": _paired,
    '`two_sample_test`, `kernel="ntk"`, 30 rows against 120': _kernel_test("ntk"),
    '`two_sample_test`, `kernel="gaussian"`, 30 rows against 120': _kernel_test("gaussian"),
    "`goodness_of_fit_test`, F2 with tanh, 500 rows": _stein_test("f2", np.tanh),
    "`goodness_of_fit_test`, F1 with tanh, 200 rows": _stein_test("f1", np.tanh),
}


def _outcomes(function, draws, seed):
    streams = np.random.default_rng(seed).spawn(draws)
    return np.array(Parallel(-1)(delayed(function)(rng) for rng in streams))


def level(draws=400):
    table = Table("No difference", f"Rejected of {draws}, at level {LEVEL}")
    for seed, (name, test) in enumerate(NULLS.items()):
        share = _outcomes(lambda rng, test=test: test(rng).pvalue <= LEVEL, draws, seed).mean()
        table.row(name, table.judged(f"{share:.3f}", share <= LEVEL + 3 * (LEVEL / draws) ** 0.5))
    return table.all_met


def _against_sobolev(pair, rows, degree, rng):
    """Whether `spectrum` rejects, the Sobolev test of that degree, and that of degrees 1 to 6."""
    found = sm.spectrum(pair.sample(rows, rng=rng)[0], learned=False, rng=rng)
    counts = np.array([n_harmonics(k, pair.dim) for k in range(1, 7)])
    statistics = (rows - 1) * found.energies[:6] + counts
    told, together = (
        chi2.sf(statistics, counts)[degree - 1],
        chi2.sf(statistics.sum(), counts.sum()),
    )
    return np.array([found.pvalue, told, together]) <= LEVEL


def power(draws=200, rows=150):
    """Densities 1 + c P_k, at the sizes where the test that is told k has two powers."""
    table = Table("Degree", "Told the degree", "Degrees 1 to 6 together", "`spectrum`")
    for degree in range(1, 7):
        count = n_harmonics(degree, 3)
        sizes = np.linspace(1, 60, 600)
        powers = ncx2.sf(chi2.isf(LEVEL, count), count, sizes)
        found = []
        for aim in (0.8, 0.97):
            height = (np.interp(aim, powers, sizes) * count / rows) ** 0.5
            log_density = partial(
                lambda k, c, t: np.log(np.maximum(1 + c * legendre(k, 3, t), 1e-9)), degree, height
            )
            trial = partial(
                _against_sobolev, ZonalPair(log_density, np.zeros_like, 3), rows, degree
            )
            found.append(_outcomes(trial, draws, [degree, round(100 * aim)]).mean(axis=0))
        ours, *peers = np.transpose(found)
        texts = [", ".join(f"{value:.2f}" for value in own) for own in (*peers, ours)]
        table.row(str(degree), *texts[:2], table.judged(texts[2], np.all(ours >= peers[0] - 0.15)))
    return table.all_met


def scaling():
    table = Table("Rows in all", "Columns", "`learned`", "Seconds", "MB beside the samples")
    for dim, learned, sizes in ((3, True, (10**5, 10**6)), (768, False, (10**5, 10**6))):
        seconds = []
        for rows in sizes:
            points = np.random.default_rng(0).standard_normal((rows, dim), np.float32)
            points /= np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
            tracemalloc.start()
            start = time.perf_counter()
            sm.spectrum(*np.split(points, 2), learned=learned, rng=0)
            seconds.append(time.perf_counter() - start)
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            text = table.judged(f"{seconds[-1]:.0f}", seconds[-1] <= 11 * seconds[0])
            table.row(f"{rows:,}", str(dim), str(learned), text, f"{peak:.0f}")
    return table.all_met
