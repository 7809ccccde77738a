"""Speed and memory, as ratios within one run."""

import itertools
from collections.abc import Callable
from functools import partial
from unittest import mock

import dcor
import jax
import numpy as np
import ot
from numpy.testing import assert_allclose

import sepmetrics as sm
from sepmetrics._sums import binned

from .report import Table
from .timing import Array, peak_megabytes, problem, race

ROWS, FEATURES, SLICES = 100_000, 2048, 200


def our_features(x: Array, y: Array, w: Array) -> float:
    return sm.f2_ipm(x, y, bias=False, directions=w).value


def our_sliced(
    x: Array, y: Array, w: Array, a: Array | None = None, b: Array | None = None
) -> float:
    return sm.sliced_wasserstein(x, y, directions=w, x_weights=a, y_weights=b).value


def our_search(x: Array, y: Array, _: Array) -> float:
    return sm.f1_ipm(x, y, holdout=0.5, rng=0).value


def chunked_numpy(x: Array, y: Array, w: Array) -> float:
    chunks = np.split(w, len(w) // 256)
    gaps = [np.maximum(x @ c.T, 0).mean(0) - np.maximum(y @ c.T, 0).mean(0) for c in chunks]
    return np.sqrt(np.mean(np.square(gaps)))


def pot_sliced(
    x: Array, y: Array, w: Array, a: Array | None = None, b: Array | None = None
) -> float:
    return ot.sliced_wasserstein_distance(x, y, a, b, p=1, projections=w.T)


def numpy_sliced(x: Array, y: Array, w: Array) -> float:
    return abs(np.sort(w @ x.T) - np.sort(w @ y.T)).mean()


@jax.jit
def jax_features(x: Array, y: Array, w: Array) -> float:
    def mean(rows: Array) -> Array:
        def add(total: Array, tile: Array) -> tuple[Array, None]:
            return total + jax.nn.relu(tile @ w.T).sum(axis=0), None

        return jax.lax.scan(add, 0 * w[:, 0], rows.reshape(-1, 250, w.shape[1]))[0] / len(rows)

    return jax.numpy.sqrt(((mean(x) - mean(y)) ** 2).mean())


@jax.jit
def jax_stein_features(x: Array, score: Array, w: Array) -> float:
    def add(total: Array, tile: tuple[Array, Array]) -> tuple[Array, None]:
        z = tile[0] @ w.T
        return total + tile[1].T @ jax.nn.relu(z) + w.T * (z > 0).sum(axis=0), None

    tiles = tuple(rows.reshape(-1, 250, w.shape[1]) for rows in (x, score))
    field = jax.lax.scan(add, 0 * w.T, tiles)[0] / len(x)
    return jax.numpy.sqrt((field**2).sum(axis=0).mean())


@jax.jit
def jax_kernel(x: Array, y: Array) -> float:
    """The arc-cosine kernel, in strips of rows."""
    xp, rows = jax.numpy, jax.numpy.vstack([x, y])
    norms = xp.linalg.norm(rows, axis=1)
    units, weights = rows / norms[:, None], norms * xp.repeat(xp.array([1, -1]), len(x)) / len(x)

    def strip(own: Array) -> Array:
        cosines = xp.clip(own @ units.T, -1, 1)
        return (xp.sqrt(1 - cosines**2) + (np.pi - xp.arccos(cosines)) * cosines) @ weights

    sums = jax.lax.map(strip, units.reshape(-1, 250, x.shape[1])).ravel()
    return xp.sqrt(sums @ weights / (2 * np.pi * x.shape[1]))


def ratios() -> bool:
    table = Table("Work", "Against", "Theirs, s", "Ours, s", "Ratio", "Target")

    def report(work: str, peer: str, theirs: float, ours: float, target: float | None) -> None:
        ratio = theirs / ours
        text = table.judged(f"{ratio:,.{2 if ratio < 2 else 1}f}×", ratio >= (target or 0))
        table.row(work, peer, f"{theirs:.3g}", f"{ours:.3g}", text, f"{target}×" if target else "")

    x, y, w = problem(ROWS, 100, SLICES, np.float64)
    works = [partial(f, x, y, w) for f in (our_sliced, numpy_sliced, pot_sliced)]
    (ours, line), values = race(*works[:2])
    (pot,), (value,) = race(works[2], rounds=1)
    assert_allclose(values, value, rtol=1e-7)
    memory = "one line of NumPy, in {1:.0f} MB against our {0:.0f}".format(
        *map(peak_megabytes, works[:2])
    )
    report("`sliced_wasserstein`, n = 10⁵, d = 100, 200 given slices", memory, line, ours, 2.5)
    report("the same", "POT", pot, ours, 30)

    # A plain mean's time is linear in its slices, so it is scaled to the number that it needs.
    moved = 1.2 * y + 0.1
    (ours,), _ = race(lambda: sm.sliced_wasserstein(x, moved, n_projections=64, rng=0).value)
    few = [sm.sliced_wasserstein(x, moved, n_projections=64, rng=seed).value for seed in range(8)]
    plain = sm.sliced_wasserstein(x, moved, directions=w)
    assert np.std(few, ddof=1) < 0.003 * np.mean(few)
    needed = (plain.monte_carlo_error / plain.value / 0.003) ** 2
    work = "its own 64 slices, for an error under 0.3%"
    report(work, f"that line, scaled to {needed * SLICES:,.0f} slices", line * needed, ours, 10)
    report("the same", "POT, scaled likewise", pot * needed, ours, None)

    y, rng = y[:70_000], np.random.default_rng(2)
    a, b = rng.dirichlet(np.ones(len(x))), rng.dirichlet(np.ones(len(y)))
    (ours, pot), values = race(
        *(partial(f, x, y, w, a, b) for f in (our_sliced, pot_sliced)), rounds=2
    )
    assert_allclose(*values, rtol=1e-7)
    report("200 given slices with weights, 10⁵ against 7·10⁴ rows", "POT", pot, ours, 3)

    x, y, w = problem(ROWS, 16, FEATURES, np.float32)
    on_device = partial(jax_features, *map(jax.device_put, (x, y, w)))
    works = [partial(f, x, y, w) for f in (our_features, chunked_numpy)]
    (ours, plain, jitted), values = race(*works, on_device, rounds=8)
    assert_allclose(values, values[0], rtol=1e-3)
    report("`f2_ipm`, float32, n = 10⁵, m = 2048, d = 16", "chunked NumPy", plain, ours, 10)
    report("the same", "a jitted, tiled JAX loop", jitted, ours, 1.5)

    options = {"bias": False, "directions": w}
    (ours, plug_in), _ = race(
        *(lambda u=u: sm.f2_ipm(x, y, unbiased=u, **options).value for u in (True, False)), rounds=8
    )
    report("the same, unbiased", "our plug-in value", plug_in, ours, 0.72)

    (ours, jitted), values = race(
        lambda: sm.f2_stein(y, -y, domain="euclidean", **options).value,
        partial(jax_stein_features, *map(jax.device_put, (y, -y, w))),
    )
    assert_allclose(*values, rtol=1e-3)
    report("`f2_stein`, the same sizes", "a jitted, tiled JAX loop", jitted, ours, 2.4)

    x, y, _ = problem(5000, 16, 1, np.float64)
    with jax.enable_x64():
        (ours, jitted), values = race(
            lambda: sm.f2_ipm(x, y, bias=False, method="kernel").value,
            partial(jax_kernel, *map(jax.device_put, (x, y))),
        )
    assert_allclose(*values, rtol=1e-6)
    report("`f2_ipm` by its kernel, n = 5000, d = 16", "jitted JAX, in strips", jitted, ours, 4.1)

    x, y, w = problem(ROWS, 256, FEATURES, np.float32)
    square = rng.standard_normal((4096, 4096), dtype=np.float32)
    (ours, product), _ = race(partial(our_features, x, y, w), lambda: (square @ square)[0, 0])
    equal_work = product * (2 * ROWS * FEATURES * 256) / 4096**3
    report(
        "`f2_ipm` by 2048 features, n = 10⁵, d = 256",
        "its multiply-adds at a 4096³ product's rate",
        equal_work,
        ours,
        0.6,
    )

    pair, few, many = sm.pairs.LegendrePair(6, 16), 2000, 1_000_000
    (ours, rejection), _ = race(
        lambda: pair.sample(many, rng=0)[0][0, 0],
        lambda: pair.sample(few, method="rejection", rng=0)[0][0, 0],
    )
    work = "`LegendrePair(6, 16).sample`, 10⁶ rows"
    report(work, "vectorised rejection, scaled from 2000 rows", rejection * many / few, ours, 300)

    x, y, _ = problem(2000, 50, 1, np.float64)
    (ours,), _ = race(lambda: sm.two_sample_test(x, y, metric="f2", rng=0).pvalue)
    energy_test = partial(dcor.homogeneity.energy_test, random_state=0)
    energy_test(x, y, num_resamples=1)
    (few, more), _ = race(
        *(lambda k=k: energy_test(x, y, num_resamples=k).pvalue for k in (9, 39)), rounds=1
    )
    work = '`two_sample_test(metric="f2")`, n = 2000, d = 50, 999 resamples'
    report(work, "dcor's `energy_test`, scaled from 39", few + (more - few) * 33, ours, 10)
    return table.all_met


def lines() -> bool:
    """The sliced distance against one line of NumPy, and by its bins against its own sort."""
    table = Table(f"{SLICES} slices of 10⁵ rows", "Against", "Theirs, s", "Ours, s", "Ratio")

    def report(name: str, peer: str, arrays: tuple, other: Callable, target: float) -> None:
        (ours, theirs), values = race(*(partial(f, *arrays) for f in (our_sliced, other)))
        assert_allclose(*values, rtol=1e-4)
        ratio = table.judged(f"{theirs / ours:.2f}×", theirs >= target * ours)
        table.row(name, peer, f"{theirs:.2f}", f"{ours:.2f}", ratio)

    for (dim, target), dtype in itertools.product(((16, 3), (100, 2.5)), (np.float32, np.float64)):
        arrays = problem(ROWS, dim, SLICES, dtype)
        report(f"d = {dim}, {dtype.__name__}", "NumPy", arrays, numpy_sliced, target)
    x, y, w = problem(ROWS, 16, SLICES, np.float64)
    for name, arrays in {
        "ties": (x[np.arange(ROWS) % 50], y[np.arange(ROWS) % 50]),
        "heavy tails": (x / x[::-1, :1] ** 2, y / y[::-1, :1] ** 2),
        "one far row": (np.vstack([1e3 * x[:1], x[1:]]), y),
        "equal samples": (x, x),
    }.items():
        by_sorting = mock.patch.object(binned, "COMPILED", False)(our_sliced)
        report(name, "our sort", (*arrays, w), by_sorting, 1 / 1.2)
    return table.all_met


def search() -> bool:
    x, y, _ = problem(20_000, 800, 1, np.float64)
    (ours, moments), _ = race(
        lambda: sm.f1_ipm(x, y, holdout=0.5, rng=0).value,
        lambda: np.linalg.eigh(np.cov(x.T) - np.cov(y.T))[0][0],
        rounds=3,
    )
    table = Table("`f1_ipm` with `holdout`, s", "Two covariances and `eigh`, s", "Ratio")
    ratio = table.judged(f"{ours / moments:.1f}×", ours <= 6 * moments)
    table.row(f"{ours:.2f}", f"{moments:.2f}", ratio)
    return table.all_met


def scaling() -> bool:
    table = Table("10⁵ → 10⁶ rows", "Time, s", "At most 13×", "Extra memory, MB", "At most 10×")
    for name, function, sizes in (
        ("`f2_ipm`, float32, m = 2048, d = 16", our_features, (16, FEATURES, np.float32)),
        ("`f1_ipm` with `holdout`, d = 50", our_search, (50, 1, np.float64)),
        ("`sliced_wasserstein`, d = 100, 200 slices", our_sliced, (100, SLICES, np.float64)),
    ):
        works = [partial(function, *problem(rows, *sizes)) for rows in (ROWS, 10 * ROWS)]
        (short, long), _ = race(*works, rounds=2)
        small, large = map(peak_megabytes, works)
        table.row(
            name,
            f"{short:.3g} → {long:.3g}",
            table.judged(f"{long / short:.1f}×", long <= 13 * short),
            f"{small:.0f} → {large:.0f}",
            table.judged(f"{large / small:.1f}×", large <= 10 * small),
        )
    return table.all_met
